package graphio

import (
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
			file := storage.File{URL: filepath.Join(b.TempDir(), c.name), Size: int64(len(text))}
			if err := os.WriteFile(file.URL, text, 0o600); err != nil {
				b.Fatal(err)
			}
			b.SetBytes(file.Size)
			b.ReportAllocs()
			best := time.Hour
			for b.Loop() {
				start := time.Now()
				report, err := Read(b.Context(), storage.Local{}, cut(file, "", nil)[0], Options{Weights: c.weights},
					runtime.GOMAXPROCS(0), func(int, *Batch) error { return nil })
				if err != nil || report.Files[0].Tally.Edges != edges {
					b.Fatal(report, err)
				}
				best = min(best, time.Since(start))
			}
			b.ReportMetric(edges/best.Seconds()/1e6, "best-Medges/s")
			if filepath.Ext(c.name) == ".txt" {
				list = best
			} else if list > 0 {
				b.ReportMetric(float64(best)/float64(list), "x-list")
			}
		})
	}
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
