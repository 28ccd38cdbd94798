package graphio

import (
	"archive/zip"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/lockstep-bsp/lockstep/bsp/graph/graphio/internal/document"
	"github.com/lockstep-bsp/lockstep/bsp/storage"
)

const (
	payments = `{"nodes": [{"id": "NA", "age": 30}, {"id": "2.0", "city": "Oslo"}, {"id": 7}, {"id": "alone"}], "links": [
{"source": "NA", "target": "2.0", "weight": 2, "km": 5, "to": "shop"},
{"source": "2.0", "target": 7, "weight": 3, "km": 6, "to": "bank"}]}`
	mixedPajek = "*Vertices 4\n*Edges\n1 2 5\n2 2\n*Arcs\n2 3\n"
)

func zipped(name, text string) string {
	var b strings.Builder
	w := zip.NewWriter(&b)
	file, _ := w.Create(name)
	fmt.Fprint(file, text)
	w.Close()
	return b.String()
}

func TestDocuments(t *testing.T) {
	for _, c := range []fileCase{
		{"g.json", payments, "weights", "NA>2.0:2 2.0>7:3 +alone"},
		{"g.json", payments, "weights columns=source,target,km", "NA>2.0:5 2.0>7:6 +alone"},
		{"g.json", payments, "columns=source,to", "NA>shop 2.0>bank"},
		{"g.json", payments, "where=km>5", "2.0>7 +NA +alone"},
		{"g.json", payments, "missing=NA", "2.0>7 +alone"},
		{"g.json", `{"nodes": [{"id": 1}, {"id": 2}, {"id": "alone"}], "links": [{"source": 1, "target": 2}]}`, "kinds=a,b", "a:1>b:2 +a:alone"},
		{"g.json", payments, "vertices", "+2.0 +7 +NA +alone"},
		{"g.JSON.gz", gzipped(`{"name": "x", "links": [{"source": 1, "target": 2, "key": 0}]}`), "weights?", "1>2:1"},
		{"g.txt", `{"name": "x", "links": [{"source": 1, "target": 2}]}`, "format=json", "1>2"},
		{"g.net", mixedPajek, "weights", "1>2:5 2>1:5 2>2:1 2>3:1 +4"},
		{"g.net", utf16(unicode.LittleEndian)(mixedPajek), "undirected", "undirected 1>2 2>2 2>3 +4"},
		{"g.net", "*Vertices 2\n*Arcs\n1 2 w 3\n", "weights", "1>2:1"},
		{"g.json", `{"links": [{"Source": "a book", "source": 1, "target": 2}]}`, "", "1>2"},
		{"g.net", "1 2\n2 3\n", "", "1>2 2>3"},
		{"g.gml", "graph [ node [ id 1 ] ]", "weights", "undirected +1"},
		{"g.gml", "graph [ edge [ source 1 target 2 value 4 ] ]", "weights", "undirected 1>2:4"},
		{"g.gml", `<graphml><graph edgedefault="undirected"><edge source="a" target="b"/></graph></graphml>`, "", "undirected a>b"},
		{"g.gexf", `<gexf><graph><edges><edge source="a" target="b"/></edges></graph></gexf>`, "weights", "undirected a>b:1"},
		{"g.zip", zipped("data/g.adj", "a b c\n"), "", "a>b a>c"},
		{"g.zip", zipped("g.json", `{"name": "x", "links": [{"source": 1, "target": 2}]}`), "", "1>2"},
	} {
		for _, cuts := range [][]int64{nil, {1, 7}} {
			if g, err := c.readIn(t, cuts, sizes{piece: 16, block: 16}); err != nil || g.String() != c.want {
				t.Errorf("%s with %q, cut at %v: got %q, %v; want %q", c.name, c.settings, cuts, g, err, c.want)
			}
		}
	}
}

func TestDocumentsRefused(t *testing.T) {
	for _, c := range []fileCase{
		{"g.json", strings.Replace(payments, `"weight": 3,`, "", 1), "weights", "g.json:3: the edge has no weight"},
		{"g.json", `{"links": [{"source": 1, "target": 2, "key": 0}]}`, "weights", "--columns"},
		{"g.json", payments, "columns=source,target,miles", "bank"},
		{"g.json", `{"nodes": [{"id": "a\u0000"}], "links": []}`, "", "NUL"},
		{"g.json", `{"nodes": [], "links": []}`, "", "no edge and no vertex"},
		{"g.json", payments, "where=miles>5", "miles"},
		{"g.json", payments, "skip=1", "--skip does not apply"},
		{"g.net.gz", gzipped("*Vertices 2\n*Arcs\n1 2 heavy\n"), "weights", `g.net.gz:3: the weight "heavy"`},
	} {
		_, err := c.read(t, []int64{3})
		wantError(t, err, c.want)
	}
}

func TestDocumentPastTheLimit(t *testing.T) {
	files := memory{files: map[string]string{"g.json": payments + strings.Repeat(" ", headSize)}}
	splits := cut(storage.File{URL: "g.json", Size: document.MaxSize + 1}, "", nil)
	_, err := readSplits(t.Context(), files, splits, Options{}, defaultSizes)
	wantError(t, err, "g.json: ", "limit of 1 GiB")
}

func TestDocumentOfManyBatches(t *testing.T) {
	var text strings.Builder
	text.WriteString("*Vertices 20001\n*Arcs\n")
	for i := range 19999 {
		fmt.Fprintln(&text, i+1, i+2)
	}
	g, err := fileCase{name: "g.net", text: text.String()}.read(t, nil)
	if err != nil || len(g.edges) != 19999 || len(g.declared) != 20001 || !strings.HasSuffix(g.String(), "19999>20000 +20001") {
		t.Fatalf("got %d edges and %d vertices, %v", len(g.edges), len(g.declared), err)
	}
}

func TestDocumentProperties(t *testing.T) {
	for _, c := range []struct {
		text, role string
		opts       Options
		want       []Column
	}{
		{payments, storage.RoleVertices, Options{AllProperties: true}, []Column{
			{Name: "age", Ints: []int64{30, 0, 0, 0}, Nulls: []bool{false, true, true, true}},
			{Name: "city", Texts: []string{"", "Oslo", "", ""}, Nulls: []bool{true, false, true, true}},
		}},
		{mixedPajek, "", Options{Properties: []Property{{Name: "weight"}}}, []Column{{Name: "weight", Floats: []float64{5, 5, 1, 1}}}},
	} {
		split, batches := cut(storage.File{URL: "g", Size: int64(len(c.text))}, c.role, nil)[0], 0
		_, err := Read(t.Context(), memory{files: map[string]string{"g": c.text}}, split, c.opts, 1, func(_ int, b *Batch) error {
			if batches++; batches == 1 && !reflect.DeepEqual(b.Properties, c.want) || batches > 1 && b.Properties[0].Len() > 0 {
				t.Errorf("batch %d has %v, want %v", batches, b.Properties, c.want)
			}
			return nil
		})
		if err != nil || batches == 0 {
			t.Errorf("got %d batches, %v", batches, err)
		}
	}
}
