package document

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/lockstep-bsp/lockstep/bsp/graph/graphio/internal/table"
	"github.com/lockstep-bsp/lockstep/bsp/internal/record"
)

// gexfUndirected has the types of edge.
var gexfUndirected = map[string]bool{"directed": false, "undirected": true, "mutual": true}

func parseGEXF(d *Document, text []byte) error {
	err := parseXML(d, text, "gexf", func(p *xmlParser, e element) error {
		if e.Name.Local != "graph" {
			return nil
		}
		word, ok := cmp.Or(e.get("defaultedgetype"), "undirected"), false
		if d.Undirected, ok = gexfUndirected[word]; !ok {
			return fmt.Errorf("defaultedgetype is %s, but must be directed, undirected or mutual", record.Quote(word))
		}
		if err := p.firstGraph(); err != nil {
			return err
		}
		return p.each(p.gexfPart)
	})
	if err != nil {
		return err
	}
	return d.Edges.weighOne()
}

// gexfPart reads a part of the graph. Nodes and edges inside a node add to the same tables.
func (p *xmlParser) gexfPart(e element) error {
	switch e.Name.Local {
	case "attributes":
		tables := map[string][]*Table{"node": {&p.Nodes}, "edge": {&p.Edges}}[e.get("class")]
		return p.each(func(a element) error {
			return p.declare(a.get("id"), cmp.Or(a.get("title"), a.get("id")), a.get("type"), tables...)
		})
	case "nodes", "edges":
		return p.each(p.gexfPart)
	case "node":
		return p.gexfRow(&p.Nodes, e)
	case "edge":
		return p.gexfRow(&p.Edges, e)
	}
	return nil
}

func (p *xmlParser) gexfRow(t *Table, e element) error {
	values := e.keys(t)
	err := p.each(func(child element) error {
		if child.Name.Local != "attvalues" {
			return p.gexfPart(child)
		}
		return p.each(func(a element) (err error) {
			values, err = p.data(t, values, cmp.Or(a.get("for"), a.get("id")), a.get("value"))
			return err
		})
	})
	if err != nil {
		return err
	}
	undirected := p.Undirected
	for _, a := range e.Attr {
		kind := table.Text
		switch name := a.Name.Local; {
		case a.Name.Space != "" || name == "xmlns" || name == "id" || slices.Contains(t.Names[:t.keys], name):
			continue
		case name == "type":
			// NetworkX also writes the user's own attribute of this name here.
			if said, ok := gexfUndirected[a.Value]; ok {
				undirected = said
				continue
			}
		case name == "weight":
			kind = table.Float
		}
		column, err := t.attribute(a.Name.Local, kind)
		if err != nil {
			return err
		}
		if !slices.ContainsFunc(values, func(v value) bool { return v.column == column }) {
			values = append(values, value{column, trimmed(a.Value, kind)})
		}
	}
	return t.add(e.line, undirected, values)
}
