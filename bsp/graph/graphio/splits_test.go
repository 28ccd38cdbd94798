package graphio

import (
	"encoding/csv"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/lockstep-bsp/lockstep/bsp/storage"
)

// randomFile writes random edges in a random dialect, and gives the edges too.
func randomFile(r *rand.Rand) fileCase {
	pick := func(choices ...string) string { return choices[r.IntN(len(choices))] }
	table, weighted, words := r.IntN(2) == 0, r.IntN(2) == 0, r.IntN(3) == 0
	id := func() string {
		switch {
		case words && table:
			return "v" + pick("", "\n", "\"", ",", "\n1,2\n", "\",\"\n\"", ";", "\t", "é") + pick("a", "b", "\n\"c\"")
		case words && r.IntN(4) == 0:
			return pick("007", "x", "é", "18446744073709551616", "a#b", "twenty-letters-long")
		}
		return strconv.FormatInt(r.Int64()>>r.IntN(64)*int64(1-2*(r.IntN(20)/19)), 10)
	}
	c := fileCase{name: "e.txt", settings: "header=false"}
	var text strings.Builder
	writer, blank, end := csv.NewWriter(&text), pick(" ", "\t"), pick("\n", "\r\n", "\r")
	if table {
		c.name, c.settings = "e.csv", ""
		writer.Comma, writer.UseCRLF = rune(pick(",", ";", "\t", "|")[0]), end == "\r\n"
		_ = writer.Write([]string{"source", "target", "weight"})
	}
	if weighted {
		c.settings += " weights"
	}
	var want []string
	for range 1 + r.IntN(12) {
		weight := []float64{float64(r.IntN(1000)), float64(r.IntN(100000)) / 100, r.Float64(), r.ExpFloat64() * 1e-9}[r.IntN(4)]
		row := []string{id(), id(), fmt.Sprint(weight)}
		edge := row[0] + ">" + row[1]
		if weighted {
			edge += ":" + row[2]
		}
		if want = append(want, edge); table {
			_ = writer.Write(row)
			continue
		}
		if !weighted {
			row = row[:2]
		}
		text.WriteString(pick("", "", "", "", end, "# note"+end) + strings.Join(row, blank) + pick("", "", " ") + end)
	}
	writer.Flush()
	if c.text, c.want = text.String(), strings.Join(want, " "); r.IntN(2) == 0 {
		c.text = strings.TrimRight(c.text, "\r\n")
	}
	return c
}

func TestEveryCutReadsEachEdgeOnce(t *testing.T) {
	for seed := range uint64(60) {
		r := rand.New(rand.NewPCG(seed, 1))
		c := randomFile(r)
		// The first cut makes a range of every byte. Since a range's records depend only on its two ends,
		// that covers every place where any cut could fall.
		var everywhere []int64
		for at := range len(c.text) {
			everywhere = append(everywhere, int64(at))
		}
		check := func(cuts []int64, size sizes) {
			if g, err := c.readIn(t, cuts, size); err != nil || g.String() != c.want {
				t.Fatalf("seed %d: %q cut at %v in %v:\n got %q, %v\nwant %q", seed, c.text, cuts, size, g, err, c.want)
			}
		}
		check(nil, sizes{piece: 1, block: 64})
		for range 6 {
			cuts := slices.DeleteFunc(slices.Clone(everywhere), func(int64) bool { return r.IntN(len(c.text)) > 3 })
			check(cuts, sizes{piece: 1 + r.Int64N(400), block: 1 + r.IntN(400)})
		}
	}
}

// The head shows no quote, and the cuts fall more than a row's limit into the file, so that a task has
// to work out from the middle whether it starts inside quotes.
func TestLateQuotedLineBreak(t *testing.T) {
	long := strings.Repeat("x", 1000)
	for _, filler := range []string{"a,b," + long + "\n", "\"a\",\"b\",\"" + long + "\"\n", "a,b,\"" + long + "\n\"\n"} {
		const rows = 1100
		head := "src,dst,note\n" + strings.Repeat(filler, rows)
		c := fileCase{name: "e.csv", text: head + "c,d,\"\nnot,edge\n\"\"x\"\",y\n\"\ne,f\n"}
		for _, past := range []int{3, 7, 16, 24} {
			g, err := c.read(t, []int64{int64(len(head) + past)})
			if err != nil || len(g.edges) != rows+2 || !slices.Equal(g.edges[rows:], []string{"c>d", "e>f"}) {
				t.Fatalf("cut %d bytes in: got %d edges, %v", past, len(g.edges), err)
			}
		}
	}
}

func TestEarliestBadLineIsReported(t *testing.T) {
	good := strings.Repeat("10 20\r\n", 400)
	c := fileCase{name: "e.txt", text: good + "first\r\n" + good + "second\n" + good}
	for _, cuts := range [][]int64{nil, {7}, {2799}, {2800, 2803}} {
		_, err := c.readIn(t, cuts, sizes{piece: 500, block: 50})
		wantError(t, err, "e.txt:401: ", "first")
	}
}

// FuzzRead checks that any bytes, in any format, give the same graph or some error however they are cut.
func FuzzRead(f *testing.F) {
	for _, cases := range []map[string]fileCase{readable, refused} {
		for _, c := range cases {
			f.Add(c.name, c.text, c.settings == "weights", c.settings == "vertices", uint8(len(c.text)/3))
		}
	}
	f.Fuzz(func(t *testing.T, name, text string, weights, vertices bool, step uint8) {
		c := fileCase{name: name, text: text}
		if weights {
			c.settings = "weights"
		} else if vertices {
			c.settings = "vertices"
		}
		if head, err := detect(strings.NewReader(text), Options{}.request(name, false)); err == nil &&
			head.Declared != nil && max(head.Declared.Sources, head.Declared.Targets) > 1000 {
			t.Skip("too many vertices to be quick")
		}
		whole, wholeErr := c.read(t, nil)
		pieces, err := c.readIn(t, []int64{int64(len(text) / 2)}, sizes{piece: int64(step) + 1, block: int(step)/2 + 1})
		if (err == nil) != (wholeErr == nil) || pieces.String() != whole.String() {
			t.Fatalf("whole: %q, %v\npieces: %q, %v", whole, wholeErr, pieces, err)
		}
	})
}

func TestALongListGoesOutInBatches(t *testing.T) {
	const n = 150_000
	var adjacency, metis, back strings.Builder
	var want []string
	for v := 2; v <= n+1; v++ {
		fmt.Fprintf(&adjacency, " %d:%d", v, v%7)
		fmt.Fprintf(&metis, " %d %d", v, v%7)
		fmt.Fprintf(&back, "9 1 %d\n", v%7)
		want = append(want, fmt.Sprintf("1>%d:%d", v, v%7))
	}
	remark := strings.Repeat(" x", 10_000) + "\n"
	for name, text := range map[string]string{
		"e.adj":   "1" + adjacency.String() + " #" + remark + "#" + remark,
		"e.metis": fmt.Sprintf("%d %d 11\n%%%s9%s \n%s", n+1, n, remark, &metis, &back),
	} {
		c := fileCase{name: name, text: text, settings: "weights"}
		if g, err := c.read(t, []int64{1000}); err != nil || !slices.Equal(g.edges, want) {
			t.Errorf("%s: got %d edges, %v", name, len(g.edges), err)
		}
		full, split := errors.New("full"), cut(storage.File{URL: name, Size: int64(len(text))}, "", nil)[0]
		_, err := Read(t.Context(), memory{files: map[string]string{name: text}}, split, Options{}, 1, func(_ int, b *Batch) error {
			if len(b.Src) > n/2 {
				t.Errorf("%s: a batch has %d edges", name, len(b.Src))
			}
			return full
		})
		if err != full { //nolint:errorlint // It is no fault of a line, and must not be given one.
			t.Errorf("%s: the caller's error became %v", name, err)
		}
	}
}
