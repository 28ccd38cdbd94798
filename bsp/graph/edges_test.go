package graph_test

import (
	"encoding/xml"
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/bsptest"
	"github.com/lockstep-bsp/lockstep/bsp/graph"
	"github.com/lockstep-bsp/lockstep/bsp/graph/graphio"
	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/sample"
)

func networkJob(t *testing.T, format, edges string, tasks int) bsptest.Job {
	return bsptest.Job{Tasks: tasks, Inputs: []string{sample.File(t, edges)}, Format: format, SingleFile: true}
}

func TestGraphFiles(t *testing.T) {
	for format, want := range map[string]string{
		"graphml": `<?xml version="1.0" encoding="UTF-8"?>
<graphml xmlns="http://graphml.graphdrawing.org/xmlns">
<key id="d0" for="node" attr.name="far" attr.type="double"/>
<key id="d1" for="node" attr.name="parent" attr.type="long"/>
<key id="d2" for="node" attr.name="label" attr.type="string"/>
<key id="weight" for="edge" attr.name="weight" attr.type="double"/>
<graph edgedefault="undirected">
<node id="1"><data key="d0">0.5</data><data key="d2">&lt;a&amp;&quot;&gt;</data></node>
<node id="2"><data key="d0">Infinity</data><data key="d1">1</data><data key="d2">é&#13;&#10;&#9;</data></node>
<node id="3"><data key="d0">2</data><data key="d1">2</data><data key="d2"></data></node>
<edge source="1" target="2"><data key="weight">0.25</data></edge>
<edge source="1" target="3"><data key="weight">4</data></edge>
<edge source="3" target="3"><data key="weight">1</data></edge>
</graph>
</graphml>
`,
		"gexf": `<?xml version="1.0" encoding="UTF-8"?>
<gexf xmlns="http://www.gexf.net/1.2draft" version="1.2">
<graph mode="static" defaultedgetype="undirected">
<attributes class="node">
<attribute id="d0" title="far" type="double"/>
<attribute id="d1" title="parent" type="long"/>
<attribute id="d2" title="label" type="string"/>
</attributes>
<nodes>
<node id="1" label="&lt;a&amp;&quot;&gt;"><attvalues><attvalue for="d0" value="0.5"/><attvalue for="d2" value="&lt;a&amp;&quot;&gt;"/></attvalues></node>
<node id="2" label="é&#13;&#10;&#9;"><attvalues><attvalue for="d0" value="Infinity"/><attvalue for="d1" value="1"/><attvalue for="d2" value="é&#13;&#10;&#9;"/></attvalues></node>
<node id="3" label=""><attvalues><attvalue for="d0" value="2"/><attvalue for="d1" value="2"/><attvalue for="d2" value=""/></attvalues></node>
</nodes>
<edges>
<edge id="0" source="1" target="2" weight="0.25"/>
<edge id="1" source="1" target="3" weight="4"/>
<edge id="2" source="3" target="3" weight="1"/>
</edges>
</graph>
</gexf>
`} {
		for _, tasks := range []int{1, 2, 5} {
			options := graph.Options{Undirected: true, Weights: graphio.RequireWeights}
			got := onGraph(t, networkJob(t, format, "3 1 4\n2 1 0.25\n1 2 7\n3 3 1\n", tasks), options, func(g *graph.Graph) error {
				return g.Write(
					graph.Distances("far", byKey(g, func(k int) float64 { return []float64{0.5, math.Inf(1), 2}[k] })),
					graph.Labels("parent", byKey(g, func(k int) graph.Key { return []graph.Key{graph.NoKey, 0, 1}[k] })),
					graph.Texts("label", byKey(g, func(k int) string { return []string{`<a&">`, "é\r\n\t", ""}[k] })))
			}).Output
			if got != want {
				t.Errorf("%d tasks wrote\n%s\nwant\n%s", tasks, got, want)
			}
		}
	}
}

func TestNodesOfManyRoundsComeInOrder(t *testing.T) {
	const n = 70_000
	var edges strings.Builder
	for i := 1; i < n; i++ {
		fmt.Fprintln(&edges, i-1, i)
	}
	write := func(g *graph.Graph) error { return g.Write(graph.Scores("n", byKey(g, func(k int) int { return k }))) }
	spread := networkJob(t, "gexf", edges.String(), 2)
	spread.Workers = 2
	one, two := onGraph(t, networkJob(t, "gexf", edges.String(), 1), graph.Options{}, write), onGraph(t, spread, graph.Options{}, write)
	if nodes := strings.Count(one.Output, "<node "); nodes != n || one.Output != two.Output {
		t.Errorf("one task wrote %d nodes in %d bytes, and two wrote %d bytes that may differ", nodes, len(one.Output), len(two.Output))
	}
}

func TestAPathIsWrittenWithTheEdgesAmongIt(t *testing.T) {
	for _, c := range []struct {
		path []graph.Key
		want string
	}{{[]graph.Key{2, 0, 2}, "{[{c} {a}] [{a c} {c a}]}"}, {nil, "{[] []}"}} {
		result := onGraph(t, networkJob(t, "graphml", "a b\nb c\nc a\na c\nc d\n", 3), graph.Options{}, func(g *graph.Graph) error { return g.WritePath(c.path) })
		var file struct {
			Nodes []struct {
				ID string `xml:"id,attr"`
			} `xml:"graph>node"`
			Edges []struct {
				Source string `xml:"source,attr"`
				Target string `xml:"target,attr"`
			} `xml:"graph>edge"`
		}
		if err := xml.Unmarshal([]byte(result.Output), &file); err != nil || fmt.Sprint(file) != c.want {
			t.Errorf("got %v, %v, want %s", file, err, c.want)
		}
	}
}

func TestGraphFilesAreWholeOrRefused(t *testing.T) {
	text := func(s string) func(*graph.Graph) error {
		return func(g *graph.Graph) error { return g.Write(graph.Texts("name", graph.Fill(g, s))) }
	}
	for words, write := range map[string]func(*graph.Graph) error{
		`cannot hold the name "a\x01"`:  text("a\x01"),
		`cannot hold the name "\xe9"`:   text("\xe9"),
		`cannot hold the name "\uffff"`: text("\uffff"),
		"twice":                         func(g *graph.Graph) error { return errors.Join(text("a")(g), text("b")(g)) },
		"need a graph program": func(g *graph.Graph) error {
			fmt.Fprintln(g.Peer().Output(), "a title")
			return text("a")(g)
		},
		"after the Supersteps loop": func(g *graph.Graph) error {
			for range g.Peer().Supersteps() {
				return text("a")(g)
			}
			return nil
		},
	} {
		job := networkJob(t, "graphml", "1 2\n", 2)
		job.CrashEverySuperstep = true
		_, err := bsptest.Run(t.Context(), func(p *bsp.Peer) error {
			g, err := graph.Load(p, graph.Options{})
			if err != nil {
				return err
			}
			return write(g)
		}, job)
		if err == nil || !strings.Contains(err.Error(), words) {
			t.Errorf("got %v, want %q", err, words)
		}
	}
}
