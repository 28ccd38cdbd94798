package document

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"

	"github.com/lockstep-bsp/lockstep/bsp/internal/record"
)

func parseGraphML(d *Document, text []byte) error {
	return parseXML(d, text, "graphml", func(p *xmlParser, e element) error {
		switch e.Name.Local {
		case "key":
			if e.get("yfiles.type") != "" { // a drawing
				return nil
			}
			tables := map[string][]*Table{"node": {&d.Nodes}, "edge": {&d.Edges}, "all": {&d.Nodes, &d.Edges}}
			return p.declare(e.get("id"), cmp.Or(e.get("attr.name"), e.get("id")), e.get("attr.type"), tables[cmp.Or(e.get("for"), "all")]...)
		case "graph":
			if err := p.firstGraph(); err != nil {
				return err
			}
			d.Undirected = e.get("edgedefault") == "undirected"
			return p.graphMLGraph(e, false)
		}
		return nil
	})
}

// graphMLGraph reads a graph. One inside a node or an edge adds to the same tables.
func (p *xmlParser) graphMLGraph(graph element, undirected bool) error {
	switch word := graph.get("edgedefault"); word {
	case "directed", "undirected":
		undirected = word == "undirected"
	case "":
	default:
		return fmt.Errorf("edgedefault is %s, but must be directed or undirected", record.Quote(word))
	}
	return p.each(func(e element) error {
		switch e.Name.Local {
		case "node":
			return p.graphMLRow(&p.Nodes, e, undirected)
		case "edge":
			word := cmp.Or(e.get("directed"), strconv.FormatBool(!undirected))
			directed, err := strconv.ParseBool(word)
			if err != nil {
				return fmt.Errorf("directed is %s, but must be true or false", record.Quote(word))
			}
			return p.graphMLRow(&p.Edges, e, !directed)
		case "hyperedge":
			return errors.New("a hyperedge cannot be read; make it a node, with an edge to each of its ends")
		case "locator":
			return errLocator
		}
		return nil
	})
}

var errLocator = errors.New("a locator, which points to a graph in another file, cannot be read")

func (p *xmlParser) graphMLRow(t *Table, e element, undirected bool) error {
	values := e.keys(t)
	err := p.each(func(child element) error {
		switch child.Name.Local {
		case "data":
			text, err := p.children(nil)
			if err == nil {
				values, err = p.data(t, values, child.get("key"), text)
			}
			return err
		case "graph":
			return p.graphMLGraph(child, undirected)
		case "locator":
			return errLocator
		}
		return nil
	})
	if err != nil {
		return err
	}
	return t.add(e.line, undirected, values)
}
