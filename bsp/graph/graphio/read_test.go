package graphio

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/unicode"

	"github.com/lockstep-bsp/lockstep/bsp/graph/graphio/internal/layout"
	"github.com/lockstep-bsp/lockstep/bsp/private/splitter"
	"github.com/lockstep-bsp/lockstep/bsp/storage"
)

func packed[W io.WriteCloser](open func(io.Writer) W) func(string) string {
	return func(text string) string {
		var b bytes.Buffer
		w := open(&b)
		_, _ = io.WriteString(w, text)
		w.Close()
		return b.String()
	}
}

var (
	gzipped = packed(gzip.NewWriter)
	zstded  = packed(func(w io.Writer) *zstd.Encoder {
		e, _ := zstd.NewWriter(w, zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(1<<16))
		return e
	})
)

func utf16(order unicode.Endianness) func(string) string {
	return func(text string) string {
		text, _ = unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(text)
		return text
	}
}

func TestWrappedFiles(t *testing.T) {
	for suffix, wrap := range map[string]func(string) string{
		".gz": gzipped, ".zst": zstded, "": utf16(unicode.LittleEndian),
		".GZ": func(text string) string { return gzipped(utf16(unicode.BigEndian)(text)) },
	} {
		for _, c := range []fileCase{
			{"e.txt", "From\tTo\r\nLa Paz\tMalmö\r\nMalmö\t大阪\r\n", "", "La Paz>Malmö Malmö>大阪"},
			readable["METIS"], readable["symmetric matrix"], readable["line breaks in quotes"],
		} {
			c.name, c.text = c.name+suffix, wrap(c.text)
			for _, cuts := range someCuts(len(c.text)) {
				if g, err := c.read(t, cuts); err != nil || g.String() != c.want {
					t.Fatalf("%s cut at %v: got %q, %v; want %q", c.name, cuts, g, err, c.want)
				}
			}
		}
		_, err := fileCase{name: "e" + suffix, text: wrap("1 2\n3 4\n5\n")}.read(t, []int64{5})
		wantError(t, err, "e"+suffix+":3: ")
		_, err = fileCase{name: "e" + suffix, text: wrap("source,target")}.read(t, nil)
		wantError(t, err, "no edge")
	}
}

func TestArchiveCutShort(t *testing.T) {
	var text strings.Builder
	for i := range 30000 {
		fmt.Fprintln(&text, i, i*i)
	}
	for _, archive := range []string{gzipped(text.String()), zstded(text.String())} {
		for _, keep := range []int{5, 100, len(archive) * 3 / 4, len(archive) - 1} {
			_, err := fileCase{name: "e", text: archive[:keep]}.read(t, nil)
			wantError(t, err, "e: ", "cut short")
		}
	}
}

func TestLineLimit(t *testing.T) {
	long := strings.Repeat("x", layout.MaxRow)
	for text, line := range map[string]string{
		"a " + long + "y\n": "e.txt:1: ", strings.Repeat("a b\n", 30) + "a " + long + long + "\na b\n": "e.txt:31: ",
	} {
		for _, cuts := range [][]int64{nil, {200, 1 << 20}} {
			_, err := fileCase{name: "e.txt", text: text}.read(t, cuts)
			wantError(t, err, line, "limit of 1 MiB")
		}
	}
	_, err := fileCase{name: "e.txt", text: strings.Repeat("1 ", layout.MaxColumns+1)}.read(t, nil)
	wantError(t, err, "e.txt:1: ", "limit of 2000 fields")
	hub := fileCase{name: "g.adj", text: "a" + strings.Repeat(" "+long[:3999], 1100) + "\nb a\n"}
	if g, err := hub.read(t, []int64{9}); err != nil || len(g.edges) != 1101 {
		t.Fatalf("a long list of neighbours gave %d edges, %v", len(g.edges), err)
	}
}

// summarize writes files, given as names and texts in turn, to a folder and reads it.
func summarize(t *testing.T, opts Options, files ...string) (Summary, error) {
	dir := t.TempDir()
	for file := range slices.Chunk(files, 2) {
		if err := os.WriteFile(filepath.Join(dir, file[0]), []byte(file[1]), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	found, err := splitter.Expand(t.Context(), storage.Local{}, []storage.Input{{URL: dir}})
	if err != nil {
		t.Fatal(err)
	}
	report, err := Read(t.Context(), storage.Local{}, splitter.Cut(found, 1)[0], opts, 1, func(int, *Batch) error { return nil })
	if err != nil {
		return Summary{}, err
	}
	return Merge([]Report{report})
}

func TestSummaryOfSeveralFiles(t *testing.T) {
	got, err := summarize(t, Options{Undirected: true, Weights: OptionalWeights},
		"a.csv", "Trips\nsrc;dst;weight\n1;2;0,5\n", "b.csv.gz", gzipped("dst,src\n1,2\nx,x\n"), "c.csv", "# none\n")
	want := Summary{Undirected: true, Weighted: true, Unweighted: true, facts: []Fact{
		{Name: "format", Value: "CSV (semicolons, decimal commas); CSV (gzip)"},
		{Name: "columns", Value: `source "src", target "dst", weight "weight"; source "src", target "dst"`},
		{Name: "direction", Value: "undirected"},
		{Name: "passed over", Value: "1 (titles, comments among the rows, repeated headers)"},
	}}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Fatalf("got %+v, %v\nwant %+v", got, err, want)
	}
}

func TestFilesThatDisagree(t *testing.T) {
	mixed := []string{"a", "% sym unweighted\n1 2\n", "b", "3 4\n"}
	_, err := summarize(t, Options{}, mixed...)
	wantError(t, err, "a says that the graph is undirected", "--undirected")
	if _, err := summarize(t, Options{Undirected: true}, mixed...); err != nil {
		t.Fatal(err)
	}
	_, err = summarize(t, Options{}, "xaa", "id,src,dst\n1,5,6\n", "xab", "2,6,7\n")
	wantError(t, err, "xab has no header")
	_, err = summarize(t, Options{}, "edges.csv", "src,dst\n5,6\n", "nodes.csv", "id,age\n5,40\n")
	wantError(t, err, "nodes.csv have different headers")
	_, err = summarize(t, Options{}, "edge.csv", "0,1\n1,2\n2,0\n", "node-feat.csv", "0.5,0.1\n0.2,0.3\n")
	wantError(t, err, "node-feat.csv have a decimal point", "--format edges")
}

func TestSummaryTellsOfADoubtfulFirstRow(t *testing.T) {
	for _, c := range []fileCase{
		{"e.csv", "0,1\n1,2\n", "", `"0, 1" is read as an edge; if these are pandas' numbers for the columns, pass --header`},
		{"e.txt", "4 3\n3 2\n2 1\n1 0\n", "", `"4, 3" is read as an edge; if it counts vertices and edges, pass --skip 1`},
		{"v.csv", "New York\nLos Angeles\n", "vertices header", `"New York" is read as the header of the vertices`},
		{"e.csv", "0,1\n1,2\n", "header=false", ""},
		{"e.txt", "4 3\n3 2\n2 1\n", "", ""},
	} {
		g, err := c.read(t, nil)
		var got string
		if i := slices.IndexFunc(g.Facts(), func(f Fact) bool { return f.Name == "first row" }); i >= 0 {
			got = g.Facts()[i].Value
		}
		if err != nil || got != c.want {
			t.Errorf("%q: got %q, %v; want %q", c.text, got, err, c.want)
		}
	}
}

// failing is a file system whose one file cannot be read past a point.
type failing struct {
	storage.FS
	text string
	err  error
}

func (f failing) Open(context.Context, storage.File) (storage.Reader, error) { return f, nil }
func (failing) Close() error                                                 { return nil }

func (f failing) ReadAt(p []byte, offset int64) (int, error) {
	n, err := strings.NewReader(f.text).ReadAt(p, offset)
	if err != nil {
		err = f.err
	}
	return n, err
}

func TestOtherPeoplesErrorsPassThrough(t *testing.T) {
	text, broken := strings.Repeat("1 2\n", 30000), errors.New("broken")
	split := cut(storage.File{URL: "s3://b/e", Size: int64(len(text))}, "", nil)[0]
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	for _, c := range []struct {
		ctx        context.Context
		fs         failing
		emit, want error
	}{
		{t.Context(), failing{text: text[:10], err: broken}, nil, broken},
		{t.Context(), failing{text: text[:100000], err: broken}, nil, broken},
		{t.Context(), failing{text: text[:100000], err: fmt.Errorf("lost the server: %w", io.EOF)}, nil, io.EOF},
		{t.Context(), failing{text: text[:100000], err: io.EOF}, nil, storage.ErrChanged},
		{t.Context(), failing{text: text, err: io.EOF}, broken, broken},
		{cancelled, failing{text: text, err: io.EOF}, nil, context.Canceled},
	} {
		if _, err := Read(c.ctx, c.fs, split, Options{}, 2, func(int, *Batch) error { return c.emit }); !errors.Is(err, c.want) {
			t.Errorf("got %v, want %v", err, c.want)
		}
	}
}
