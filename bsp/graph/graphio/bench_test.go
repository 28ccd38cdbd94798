package graphio

import (
	"cmp"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"testing"
	"time"

	"github.com/lockstep-bsp/lockstep/bsp/storage"
)

// BenchmarkRead reads the same edges in several spellings. For a CSV file it reports x-list, its best time
// as a multiple of that of the list before it. Without quotes that should stay under 1.5.
func BenchmarkRead(b *testing.B) {
	const edges = 2 << 20
	var list time.Duration
	for _, c := range []struct {
		name, header, row string
		weights           Weights
	}{
		{"plain.txt", "", "%d %d\n", IgnoreWeights},
		{"plain.csv", "source,target\n", "%d,%d\n", IgnoreWeights},
		{"crlf.csv", "source,target\r\n", "%d,%d\r\n", IgnoreWeights},
		{"padded.csv", "source, target\n", "%d, %d\n", IgnoreWeights},
		{"floats.csv", "source,target\n", "%d,%d.0\n", IgnoreWeights},
		{"index.csv", ",source,target\n", "%[3]d,%[1]d,%[2]d\n", IgnoreWeights},
		{"weights.txt", "", "%d %d %[4]d\n", RequireWeights},
		{"fractions.txt", "", "%d %d %[4]d.25\n", RequireWeights},
		{"fractions.csv", "source,target,weight\n", "%d,%d,%[4]d.25\n", RequireWeights},
		{"long.txt", "", "1000000%d 1000000%d\n", IgnoreWeights},
		{"names.txt", "", "user%d user%d\n", IgnoreWeights},
		{"names.csv", "source,target\n", "user%d,user%d\n", IgnoreWeights},
		{"quoted.csv", "source,target\n", "\"user %d\",\"user %d\"\n", IgnoreWeights},
	} {
		b.Run(c.name, func(b *testing.B) {
			r, text := rand.New(rand.NewPCG(1, 2)), []byte(c.header)
			for i := range edges {
				text = fmt.Appendf(text, c.row+"%.0[5]s", r.IntN(1<<20), r.IntN(1<<20), i, r.IntN(255)+1, "")
			}
			best := bestRead(b, c.name, text, edges, Options{Weights: c.weights})
			if filepath.Ext(c.name) == ".txt" {
				list = best
			} else if list > 0 {
				b.ReportMetric(float64(best)/float64(list), "x-list")
			}
		})
	}
}

// BenchmarkRows reads one table of payments in several ways. It reports x-plain, the best time as a multiple of that
// with no options. Building the graph, which takes longer than any of them, is left out.
func BenchmarkRows(b *testing.B) {
	const rows = 2 << 20
	for _, ids := range []string{"", "user"} {
		r, text := rand.New(rand.NewPCG(1, 2)), []byte("source,target,amount,type\n")
		for range rows {
			text = fmt.Appendf(text, "%s%d,%s%d,%d.%02d,%s\n", ids, r.IntN(1<<20), ids, r.IntN(1<<20), r.IntN(600), r.IntN(100),
				[]string{"TRANSFER", "TRANSFER", "FEE"}[r.IntN(3)])
		}
		var plain time.Duration
		for _, c := range []struct {
			name string
			opts Options
		}{
			{"plain", Options{}},
			{"where", Options{Where: "type == 'TRANSFER' and amount >= 100"}},
			{"where-all", Options{Where: "type != 'NONE' and amount >= 0"}},
			{"missing", Options{Missing: []string{"NULL"}}},
			{"kinds", Options{Kinds: [2]string{"customer", "shop"}, BareIDs: true}},
			{"properties", Options{Properties: []Property{{Name: "amount", Type: Float}, {Name: "type", Type: Text}}}},
		} {
			b.Run(ids+"1/"+c.name, func(b *testing.B) {
				best := bestRead(b, "payments.csv", text, rows, c.opts)
				plain = cmp.Or(plain, best)
				b.ReportMetric(float64(best)/float64(plain), "x-plain")
			})
		}
	}
}

// bestRead times the reading of a file that lists a number of edges.
func bestRead(b *testing.B, name string, text []byte, edges int64, opts Options) time.Duration {
	file := storage.File{URL: filepath.Join(b.TempDir(), name), Size: int64(len(text))}
	if err := os.WriteFile(file.URL, text, 0o600); err != nil {
		b.Fatal(err)
	}
	b.SetBytes(file.Size)
	b.ReportAllocs()
	best := time.Hour
	for b.Loop() {
		start := time.Now()
		report, err := Read(b.Context(), storage.Local{}, cut(file, "", nil)[0], opts, runtime.GOMAXPROCS(0), func(int, *Batch) error { return nil })
		if err != nil || report.Files[0].Tally.Edges != edges {
			b.Fatal(report, err)
		}
		best = min(best, time.Since(start))
	}
	b.ReportMetric(float64(edges)/best.Seconds()/1e6, "best-Medges/s")
	return best
}

func BenchmarkWrite(b *testing.B) {
	r := rand.New(rand.NewPCG(1, 2))
	ids, ranks := make([]int64, 1<<20), make([]float64, 1<<20)
	for i := range ids {
		ids[i], ranks[i] = int64(i), r.Float64()/(1<<19)
	}
	for _, format := range []string{"tsv", "jsonl"} {
		b.Run(format, func(b *testing.B) {
			for b.Loop() {
				w, _ := NewTableWriter(io.Discard, format, false, runtime.GOMAXPROCS(0))
				if err := w.Write([]Column{{Name: "id", Ints: ids}, {Name: "rank", Floats: ranks}}); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
