package document

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/lockstep-bsp/lockstep/bsp/graph/graphio/internal/table"
	"github.com/lockstep-bsp/lockstep/bsp/internal/record"
)

// String gives the header, with a letter for each type, and then the rows. An undirected edge ends with ~.
func (t *Table) String() string {
	var header []string
	for i, name := range t.Names {
		header = append(header, name+map[table.Type]string{table.Int: ":i", table.Float: ":f", table.Bool: ":b"}[t.Types[i]])
	}
	text, cells := strings.Join(header, ","), make([][]byte, len(t.Names))
	for i := range t.Len() {
		t.Row(i, cells)
		separator := "; "
		for _, cell := range cells {
			text, separator = text+separator+string(cell), ","
		}
		if t.what == "edge" && t.Undirected(i) {
			text += "~"
		}
	}
	return text
}

func graphML(graph string) string {
	return `<graphml><graph edgedefault="directed">` + graph + `</graph></graphml>`
}

var readable = map[string]struct{ format, text, nodes, edges string }{
	"keys, defaults and both directions": {
		"graphml", `<?xml version="1.0"?><!-- a note -->
<graphml xmlns="http://graphml.graphdrawing.org/xmlns">
<key id="a" for="edge" attr.name="weight" attr.type="long"><default> 1 </default></key>
<key id="b" for="edge" attr.name="weight" attr.type="double"/><key id="c" attr.name="id"/><key id="g" for="graph"/>
<graph edgedefault="undirected"><data key="g">x</data>
<edge source="a" target="d &amp; e"><data key="b">
 2.5
</data></edge><edge source="a" target="z" directed="true"><data key="note">n</data></edge>
<node id="a"><data key="c"><![CDATA[<A>]]></data></node><node id="d &amp; e"/></graph></graphml>`,
		"id,attr_id; a,<A>; d & e,", "source,target,weight:f,id,note; a,d & e,2.5,,~; a,z,1,,n",
	},
	"yEd's groups and drawings": {
		"graphml", `<graphml xmlns:y="y"><key id="d" for="node" yfiles.type="nodegraphics"/><graph edgedefault="directed">
<node id="g"><data key="d"> <y:Shape><y:node id="no">x</y:node></y:Shape> </data><port name="p"/>
<graph><node id="g::0"/><edge source="g::0" target="g"/></graph></node></graph></graphml>`,
		"id; g::0; g", "source,target; g::0,g",
	},
	"a declared encoding": {
		"graphml", `<?xml version="1.0" encoding="ISO-8859-1"?>` + graphML("<node id='Malm\xf6'/>"), "id; Malmö", "source,target",
	},
	"attributes, weights and types": {
		"gexf", `<gexf xmlns:viz="v"><meta><creator>x</creator></meta><graph>
<attributes class="node"><attribute id="0" title="old" type="boolean"><default>true</default></attribute></attributes>
<attributes class="edge"><attribute id="0" title="year" type="integer"/></attributes>
<nodes><node id="0" label="ash"><viz:size value="2"/><nodes><node id="1" label="ash">
<attvalues><attvalue for="0" value="false"/></attvalues></node></nodes></node></nodes>
<edges><edge id="7" source="0" target="1" weight="2"><attvalues><attvalue for="0" value="1999"/></attvalues></edge>
<edge source="1" target="0" type="directed"/><edge source="1" target="1" type="pay"/></edges></graph></gexf>`,
		"id,old:b,label; 1,false,ash; 0,true,ash", "source,target,year:i,weight:f,type; 0,1,1999,2,~; 1,0,,1,; 1,1,,1,pay~",
	},
	"weights over time are no number": {
		"gexf", `<gexf><graph defaultedgetype="directed"><edges><edge source="a" target="b"><attvalues>
<attvalue for="weight" value="1" start="1"/><attvalue for="weight" value="2" start="2"/></attvalues></edge></edges></graph></gexf>`,
		"id", "source,target,weight; a,b,1|2",
	},
	"lists, entities and a late direction": {
		"gml", `# a note
Creator "me" graph
[ node [ id 1 label "Malm&#246; &amp; [co]&copy=1" graphics [ x 1.5 ] tag "a" tag "b" ] style [ node [ id 9 ] ]
  node[label "K` + "\xf6" + `ln" id 2] edge [ target 1 source 2 value 3 ] edge [ source 1 target 1 value -1e3 ] directed 1 ]`,
		"id,label,graphics_x:f,tag; 1,Malmö & [co]&copy=1,1.5,a|b; 2,Köln,,", "source,target,value:f; 2,1,3; 1,1,-1e3",
	},
	"undirected unless it says": {
		"gml", "graph [ edge [ source 1 target 2 ] ]", "id", "source,target; 1,2~",
	},
	"every section": {
		"pajek", `% a note
*Network trees
*Vertices 4
2 "big "elm"" 0.1 0.2 box ic Red [1-3, 5]
1 7
*Arcs :1 "likes"
1 2 2.5 c Blue
*edges
2	03
*Arcslist
3 1 2
*Edgeslist
4 1
*Partition sides
*Vertices 4
1
`,
		`id,label,x:f,y:f,shape,ic; 2,big "elm",0.1,0.2,box,Red; 1,7,,,,; 3,,,,,; 4,,,,,`,
		"source,target,relation,weight:f,c; 1,2,likes,2.5,Blue; 2,3,,1,~; 3,1,,1,; 3,2,,1,; 4,1,,1,~",
	},
	"a matrix":          {"pajek", "*Vertices 2\n*Matrix\n0 3\n1 0", "id; 1; 2", "source,target,weight:f; 1,2,3; 2,1,1"},
	"a two-mode matrix": {"pajek", "*Vertices 3 1\n*Matrix\n0 3\n", "id; 1; 2; 3", "source,target,weight:f; 1,3,3~"},
	"NetworkX": {
		"json", `{"graph": {"nodes": 1}, "edges": [{"weight": 2, "source": [0, 1], "target": 9007199254740993, "ok": true}],
"nodes": [{"id": [0,
1], "age": null}, {"age": 3, "id": 9007199254740993}], "directed": false}`,
		"id,age:i; [0,1],; 9007199254740993,3", "source,target,weight:i,ok:b; [0,1],9007199254740993,2,true~",
	},
	"d3 without ids": {
		"json", `{"nodes": [{"name": "a"}, {"name": "b"}], "links": [{"source": 1, "target": 0}]}`, "id,name; 0,a; 1,b", "source,target; 1,0",
	},
	"d3 by position": {
		"json", `{"nodes": [{"id": "a"}, {"id": "b"}], "links": [{"source": 1, "target": 0, "value": 4}]}`, "id; a; b", "source,target,value:i; b,a,4",
	},
}

func TestReadable(t *testing.T) {
	for name, c := range readable {
		for _, text := range []string{c.text, record.ByteOrderMark + strings.ReplaceAll(c.text, "\n", "\r\n"), strings.ReplaceAll(c.text, "\n", "\r")} {
			format := Recognize("", []byte(text), "download")
			if format == nil || format.Flag != c.format {
				t.Fatalf("%s: %s is taken for %v", name, c.format, format)
			}
			if d, err := format.Parse([]byte(text)); err != nil {
				t.Errorf("%s: %v", name, err)
			} else if d.Nodes.String() != c.nodes || d.Edges.String() != c.edges {
				t.Errorf("%s: got\n%s\n%s\nwant\n%s\n%s", name, &d.Nodes, &d.Edges, c.nodes, c.edges)
			}
		}
	}
}

func TestCutShort(t *testing.T) {
	for name, c := range readable {
		for keep := range len(c.text) {
			// Pajek neither counts its edges nor marks its end.
			if _, err := Recognize(c.format, nil, "").Parse([]byte(c.text[:keep])); err == nil && c.format != "pajek" {
				t.Errorf("%s: the first %d bytes pass for the whole", name, keep)
			}
		}
	}
}

func TestRefused(t *testing.T) {
	var wide strings.Builder
	for i := range maxColumns {
		fmt.Fprintf(&wide, "a%d 1 ", i)
	}
	for _, c := range []struct{ format, text, want string }{
		{"graphml", graphML("\n<hyperedge/>"), "2: a hyperedge"},
		{"graphml", graphML("<node id='a'><locator/></node>"), "1: a locator"},
		{"graphml", graphML("</graph>\n<graph>"), "2: the file holds a second graph"},
		{"graphml", graphML("\n\n<edge source='a'>\n</edge>"), "3: the edge has no target"},
		{"graphml", graphML("<node id='a'/>\n<node id='a'/>"), `2: a second node has the id "a"`},
		{"graphml", graphML("<edge source='a' target='b' directed='both'/>"), `1: directed is "both"`},
		{"graphml", `<!DOCTYPE graphml [<!ENTITY e "x">]>` + graphML("<node id='&e;'/>"), "1: the XML is not well formed"},
		{"graphml", `<?xml version="1.0" encoding="x"?><graphml/>`, "the encoding is unknown"},
		{"graphml", "<graphml>\n<graph>", "2: the XML is cut short"},
		{"graphml", "<html/>", `the root "html"`},
		{"graphml", "1 2\n", "has no <graphml>"},
		{"graphml", graphML(strings.Repeat("<node><graph>", maxDepth)), "limit of 10000 levels"},
		{"gexf", "<gexf>" + strings.Repeat("<a>", maxDepth), "limit of 10000 levels"},
		{"gexf", `<gexf><graph defaultedgetype="both"/></gexf>`, `defaultedgetype is "both"`},
		{"gml", "graph [ node [ id 1 label \"a\nb\" ]\r\nedge [ source 1 target \"a\" ] ]", `3: the edge's target is "a", but no node`},
		{"gml", "graph [ node [ id 1 id 2 ] ]", "more than one id"},
		{"gml", "graph [ node [ id ] ]", `the key "id" has no value`},
		{"gml", "graph [ ] graph [ ]", "second graph"},
		{"gml", "<?xml version='1.0'?>", "where GML has a key"},
		{"gml", strings.Repeat("a [ ", maxDepth+1), "limit of 10000 levels"},
		{"gml", "graph [ node [ " + strings.Repeat("a [ ", maxName), "limit of 1024 bytes"},
		{"gml", "graph [ node [ " + wide.String(), "limit of 2000 columns"},
		{"pajek", "*Vertices 2\r\n\r\n*Arcs\r\n1 3\r\n", `4: "3" is not a vertex number from 1 to 2`},
		{"pajek", "*Vertices 2\n1 a\n2 b\n1 2\n", "4: vertex 1 is described twice"},
		{"pajek", "*Vertices 2\n*Matrix\n0 1\n1\n", "has 3 numbers, but must have 2 rows of 2"},
		{"pajek", "*Vertices 2\n*Events\n", `2: the Pajek section "*Events"`},
		{"pajek", "*Vertices 2\n*Network b\n", "2: the file holds a second graph"},
		{"pajek", "*Vertices 99999999999\n", "past the limit of 16777216"},
		{"pajek", "1 2\n", "1: a Pajek file starts with *Vertices"},
		{"json", `{"source": 1, "target": 2}`, "not node-link"},
		{"json", `[[1, 2]]`, "not node-link"},
		{"json", `{"nodes": [{"id": 1}], "adjacency": [[]]}`, "not node-link"},
		{"json", `{"links": []} {"links": []}`, "not node-link"},
		{"json", `{"directed": "no", "links": []}`, "must be true or false"},
		{"json", "{\"links\": [\n{\"source\": 1, \"target\": 2},\n{\"weight\": NaN}]}", `3: the JSON is not well formed at "NaN}]}"`},
		{"json", "{\"nodes\": [{\"id\": 1}, {\"id\": 2}],\n\"links\": [{\"source\": 0, \"target\": 1}]}", `2: the edge's source is "0"`},
		{"json", `{"nodes": [{"name": "1"}, {"name": "0"}], "links": [{"source": "0", "target": "1"}]}`, `the nodes have no "id"`},
		{"json", `{"nodes": [{"id": 5}, {}], "links": []}`, "some have none"},
		{"json", "{\"nodes\": [{\"id\": \"\xf6\"}], \"links\": []}", "not UTF-8"},
		{"json", `{"graph": ` + strings.Repeat("[", maxDepth+1), "limit of 10000 levels"},
	} {
		_, err := Recognize(c.format, nil, "").Parse([]byte(c.text))
		if bad, ok := errors.AsType[*record.Error](err); !ok || !strings.Contains(fmt.Sprintf("%d: %v", bad.Line, bad), c.want) {
			t.Errorf("%s %s: got the error %#v: %[3]v, want %q", c.format, record.Quote(c.text), err, c.want)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, c := range readable {
		f.Add([]byte(c.text))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		for _, format := range formats {
			d, err := format.Parse(text)
			if bad, ok := errors.AsType[*record.Error](err); ok && bad.Line >= 1 {
				continue
			} else if err != nil {
				t.Fatalf("%s: an error without a line: %v", format.Name, err)
			}
			for _, part := range []*Table{&d.Nodes, &d.Edges} {
				cells := make([][]byte, len(part.Names))
				for i := range min(part.Len(), 1000) {
					if part.Row(i, cells); len(cells[0]) == 0 || len(cells[part.keys-1]) == 0 {
						t.Fatalf("%s: %s %d lacks an id", format.Name, part.what, i)
					}
				}
			}
		}
	})
}
