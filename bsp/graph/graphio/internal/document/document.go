// Package document parses the formats that hold a whole graph in one text: GraphML, GEXF, GML, Pajek and
// node-link JSON. Each becomes a table of nodes and a table of edges.
package document

import (
	"bytes"
	"errors"
	"fmt"
	"path"
	"regexp"
	"strings"

	"github.com/lockstep-bsp/lockstep/bsp/internal/record"
)

// The limits on a document, which is held in memory.
const (
	// MaxSize is in bytes, once unpacked.
	MaxSize    = 1 << 30
	maxNodes   = 1 << 24
	maxEdges   = 1 << 26
	maxColumns = 2000
	// maxDepth is the limit that encoding/json has too.
	maxDepth = 10000
)

var errTooDeep = fmt.Errorf("the nesting is deeper than the limit of %d levels", maxDepth)

// Document is a graph.
type Document struct {
	// Nodes starts with the column id, and Edges with source and target.
	Nodes, Edges Table
	// Undirected is set if the file says so, and no edge is directed.
	Undirected bool

	// line is where the parser is, for its errors.
	line int
}

// Format is a kind of document.
type Format struct {
	// Flag is its value of --format, and Name is for people.
	Flag, Name string
	suffix     string
	start      *regexp.Regexp
	parse      func(d *Document, text []byte) error
}

const xmlProlog = `^\s*(?s:<\?.*?\?>\s*|<!--.*?-->\s*|<!DOCTYPE[^>]*>\s*)*<(\w+:)?`

// A .net file may as well be a plain list, so Pajek goes by its first line alone.
var formats = []Format{
	{"graphml", "GraphML", ".graphml", regexp.MustCompile(xmlProlog + `graphml[\s>]`), parseGraphML},
	{"gexf", "GEXF", ".gexf", regexp.MustCompile(xmlProlog + `gexf[\s>]`), parseGEXF},
	{"gml", "GML", ".gml", regexp.MustCompile(`^\s*((#[^\r\n]*[\r\n]|(Creator|Version)\s+("[^"]*"|[\d.]+))\s*)*graph\s*\[\s*[\w#]+\s`), parseGML},
	{"pajek", "Pajek", ".paj", regexp.MustCompile(`^\s*(%[^\r\n]*[\r\n]\s*)*\*(?i:vertices[ \t]+\d|network\s)`), parsePajek},
	{"json", "node-link JSON", ".json", regexp.MustCompile(`^\s*\{\s*"(directed|multigraph|graph|nodes|links|edges)"\s*:`), parseJSON},
}

// Recognize gives the format that the user's flag, else the start of the text, else the name stands for, or nil.
func Recognize(flag string, start []byte, name string) *Format {
	start = start[record.PastMark(start, 0):]
	var named *Format
	for i, f := range formats {
		if flag == f.Flag || flag == "" && f.start.Match(start) {
			return &formats[i]
		}
		if flag == "" && strings.EqualFold(path.Ext(record.Unpacked(name)), f.suffix) {
			named = &formats[i]
		}
	}
	return named
}

// Parse reads a whole text of at most [MaxSize] bytes. An error about one line is a [*record.Error].
func (f *Format) Parse(text []byte) (*Document, error) {
	d := &Document{Nodes: newTable("node", maxNodes, "id"), Edges: newTable("edge", maxEdges, "source", "target"), line: 1}
	if err := f.parse(d, text[record.PastMark(text, 0):]); err != nil {
		if _, placed := errors.AsType[*record.Error](err); !placed {
			err = errorAt(d.line, "%w", err)
		}
		return nil, err
	}
	for i, row := range d.Edges.rows {
		d.Undirected = row.undirected && (i == 0 || d.Undirected)
	}
	return d, nil
}

func errorAt(line int, format string, args ...any) error {
	return &record.Error{Line: int64(line), Cause: fmt.Errorf(format, args...)}
}

// pass moves the line on, past some text.
func (d *Document) pass(text []byte) {
	for i, c := range text {
		if c == '\n' || c == '\r' && !bytes.HasPrefix(text[i+1:], []byte("\n")) {
			d.line++
		}
	}
}

// checkIDs refuses two nodes with one id and, if closed is set, an edge to what is no node. That is the sign of
// edges that go by labels or positions, which would double the vertices.
func (d *Document) checkIDs(closed bool) error {
	ids := make(map[string]struct{}, d.Nodes.Len())
	for i := range d.Nodes.Len() {
		id := d.Nodes.Key(i, 0)
		if ids[string(id)] = struct{}{}; len(ids) == i {
			return errorAt(d.Nodes.Line(i), "a second node has the id %s", record.Quote(id))
		}
	}
	for i := 0; closed && len(ids) > 0 && i < d.Edges.Len(); i++ {
		for end := range 2 {
			id := d.Edges.Key(i, end)
			if _, ok := ids[string(id)]; !ok {
				return errorAt(d.Edges.Line(i), "the edge's %s is %s, but no node has that id", d.Edges.Names[end], record.Quote(id))
			}
		}
	}
	return nil
}

// IDs gives those of the nodes, or only of the isolated ones.
func (d *Document) IDs(isolated bool) [][]byte {
	touched := map[string]bool{}
	for i := 0; isolated && i < d.Edges.Len(); i++ {
		touched[string(d.Edges.Key(i, 0))], touched[string(d.Edges.Key(i, 1))] = true, true
	}
	var ids [][]byte
	for i := range d.Nodes.Len() {
		if id := d.Nodes.Key(i, 0); !touched[string(id)] {
			ids = append(ids, id)
		}
	}
	return ids
}
