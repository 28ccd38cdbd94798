// Package markup spells a graph as GraphML or GEXF, piece by piece: the head, the nodes, the middle, the edges and
// the foot. It takes tables as they are written elsewhere: nodes with their id first, and edges with a source, a
// target and perhaps a weight.
package markup

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/lockstep-bsp/lockstep/bsp/graph/graphio"
)

// A Speller gathers pieces of a file.
type Speller struct {
	gexf bool
	text []byte
	err  error
}

// New returns a speller for "graphml" or "gexf".
func New(format string) *Speller { return &Speller{gexf: format == "gexf"} }

// Take returns what was spelt since the last call, or the first text that XML cannot hold.
func (s *Speller) Take() ([]byte, error) {
	text := s.text
	s.text = make([]byte, 0, len(text))
	return text, s.err
}

// Head declares the graph and its attributes.
func (s *Speller) Head(nodes []graphio.Column, directed, weighted bool) {
	direction := "undirected"
	if directed {
		direction = "directed"
	}
	s.put(`<?xml version="1.0" encoding="UTF-8"?>`, "\n")
	if s.gexf {
		s.put(`<gexf xmlns="http://www.gexf.net/1.2draft" version="1.2">`, "\n",
			`<graph mode="static" defaultedgetype="`, direction, "\">\n", `<attributes class="node">`, "\n")
		s.declare(nodes, `<attribute id="`, `" title="`, `" type="`)
		s.put("</attributes>\n<nodes>\n")
		return
	}
	s.put(`<graphml xmlns="http://graphml.graphdrawing.org/xmlns">`, "\n")
	s.declare(nodes, `<key id="`, `" for="node" attr.name="`, `" attr.type="`)
	if weighted {
		s.put(`<key id="weight" for="edge" attr.name="weight" attr.type="double"/>`, "\n")
	}
	s.put(`<graph edgedefault="`, direction, "\">\n")
}

func (s *Speller) declare(nodes []graphio.Column, beforeID, beforeName, beforeType string) {
	for i, c := range nodes[1:] {
		kind := "string" // Neither format has a number that holds every uint64.
		if c.Floats != nil {
			kind = "double"
		} else if c.Ints != nil && !c.Unsigned {
			kind = "long"
		}
		s.put(beforeID, key(i), beforeName)
		s.escape("name of a column", c.Name)
		s.put(beforeType, kind, "\"/>\n")
	}
}

func key(attribute int) string { return "d" + strconv.Itoa(attribute) }

// Nodes spells nodes. A null is left out.
func (s *Speller) Nodes(nodes []graphio.Column) {
	start, before, between, after, end := `">`, `<data key="`, `">`, "</data>", "</node>\n"
	if s.gexf {
		start, before, between, after, end = `"><attvalues>`, `<attvalue for="`, `" value="`, `"/>`, "</attvalues></node>\n"
	}
	label, opens := &nodes[0], make([]string, len(nodes)-1)
	for i := range opens {
		// A reader of GEXF has one place for the label and an attribute of that name.
		if opens[i] = before + key(i) + between; strings.EqualFold(nodes[i+1].Name, "label") {
			label = &nodes[i+1]
		}
	}
	for row := range nodes[0].Len() {
		s.put(`<node id="`)
		if s.cell(&nodes[0], row); s.gexf && !label.Null(row) {
			s.put(`" label="`)
			s.cell(label, row)
		}
		s.put(start)
		for i, open := range opens {
			if c := &nodes[i+1]; !c.Null(row) {
				s.put(open)
				s.cell(c, row)
				s.put(after)
			}
		}
		s.put(end)
	}
}

// Middle follows the last node.
func (s *Speller) Middle() {
	if s.gexf {
		s.put("</nodes>\n<edges>\n")
	}
}

// Edges spells edges, of which the first has the given number in the file.
func (s *Speller) Edges(edges []graphio.Column, first int64) {
	beforeWeight, afterWeight := `"><data key="weight">`, "</data></edge>\n"
	if s.gexf {
		beforeWeight, afterWeight = `" weight="`, "\"/>\n"
	}
	for row := range edges[0].Len() {
		if s.put("<edge"); s.gexf {
			s.put(` id="`, strconv.FormatInt(first+int64(row), 10), `"`)
		}
		s.put(` source="`)
		s.cell(&edges[0], row)
		s.put(`" target="`)
		if s.cell(&edges[1], row); len(edges) == 2 {
			s.put("\"/>\n")
			continue
		}
		s.put(beforeWeight)
		s.cell(&edges[2], row)
		s.put(afterWeight)
	}
}

// Foot follows the last edge.
func (s *Speller) Foot() {
	if s.gexf {
		s.put("</edges>\n</graph>\n</gexf>\n")
	} else {
		s.put("</graph>\n</graphml>\n")
	}
}

func (s *Speller) put(texts ...string) {
	for _, text := range texts {
		s.text = append(s.text, text...)
	}
}

func (s *Speller) cell(c *graphio.Column, row int) {
	switch {
	case len(c.Ints) > 0:
		s.text = c.AppendInt(s.text, row)
	case len(c.Texts) > 0:
		s.escape(c.Name, c.Texts[row])
	case c.Width > 0:
		s.text = c.AppendVector(s.text, row)
	case math.IsInf(c.Floats[row], 1): // as Java spells it, for Gephi; Python and C read that too
		s.put("Infinity")
	case math.IsInf(c.Floats[row], -1):
		s.put("-Infinity")
	default:
		s.text = strconv.AppendFloat(s.text, c.Floats[row], 'g', -1, 64)
	}
}

// A reader would turn a bare tab or line break in an attribute into a space.
var escapes = [utf8.RuneSelf]string{'&': "&amp;", '<': "&lt;", '>': "&gt;", '"': "&quot;", '\t': "&#9;", '\n': "&#10;", '\r': "&#13;"}

func (s *Speller) escape(what, text string) {
	holdable := utf8.ValidString(text)
	for _, r := range text {
		if r < utf8.RuneSelf && escapes[r] != "" {
			s.put(escapes[r])
			continue
		}
		holdable = holdable && r >= ' ' && r != 0xfffe && r != 0xffff
		s.text = utf8.AppendRune(s.text, r)
	}
	if !holdable && s.err == nil {
		s.err = fmt.Errorf("XML cannot hold the %s %.80q, which has a control character or is not UTF-8; "+
			"write tables with --output and --edges-output instead", what, text)
	}
}
