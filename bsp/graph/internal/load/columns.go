package load

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/graph/graphio"
	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/data"
	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/property"
)

// VertexColumns returns the properties in the tables of vertices, with a row for each owned vertex. It
// follows [Assemble], and is collective.
func (in *Intake) VertexColumns(p *bsp.Peer, v *data.Vertices, first []graphio.Property) ([]property.Column, error) {
	sheets := in.takeSheets(true)
	headings, err := in.headings(p, sheets, first)
	if err != nil || len(headings) == 0 {
		return nil, err
	}
	globals, columns := in.deliver(p, &v.Directory, sheets, headings)
	var conflict error
	for i := 0; i < len(columns) && conflict == nil; i++ {
		columns[i], conflict = byVertex(v, globals, &columns[i])
	}
	return columns, FirstError(p, conflict)
}

// FirstError gives every task the error of the lowest rank that has one. It is collective.
func FirstError(p *bsp.Peer, own error) error {
	var text string
	if own != nil {
		text = own.Error()
	}
	if text = cmp.Or(bsp.AllGather(p, text)...); text != "" {
		return errors.New(text)
	}
	return nil
}

// headings returns first, and then the names and types of the other columns in all tasks' sheets, in the order of the input.
func (in *Intake) headings(p *bsp.Peer, sheets []*sheet, first []graphio.Property) ([]graphio.Property, error) {
	type heading struct {
		graphio.Property
		Part int
	}
	var own []heading
	seen := map[heading]bool{}
	for _, s := range sheets {
		for _, c := range s.columns {
			if h := (heading{c.Property, slices.Index(in.parts, s.part)}); !seen[h] {
				own, seen[h] = append(own, h), true
			}
		}
	}
	all := slices.Concat(bsp.AllGather(p, own)...)
	slices.SortStableFunc(all, func(a, b heading) int { return cmp.Compare(a.Part, b.Part) })
	headings, known := slices.Clone(first), map[string]heading{}
	for _, h := range first {
		known[h.Name] = heading{Property: h}
	}
	for _, h := range all {
		switch earlier, ok := known[h.Name]; {
		case !ok:
			headings, known[h.Name] = append(headings, h.Property), h
		case earlier.Type != h.Type:
			there, here := cmp.Or(in.parts[earlier.Part].name, "the vertices"), "another of its files"
			if h.Part != earlier.Part {
				here = in.parts[h.Part].name
			}
			return nil, fmt.Errorf("the column %q holds %s in %s, but %s in %s; give it one type, or two names",
				h.Name, typeNames[earlier.Type], there, typeNames[h.Type], here)
		}
	}
	return headings, nil
}

var typeNames = map[graphio.Type]string{graphio.Int: "integers", graphio.Float: "floats", graphio.Text: "text"}

// byVertex puts each row of a column in the place of its vertex. Rows may repeat a value, but not contradict it.
func byVertex(v *data.Vertices, globals []uint32, rows *property.Column) (property.Column, error) {
	from := slices.Repeat([]int{-1}, int(v.Owned()))
	for row, global := range globals {
		switch at := global - uint32(v.Base); {
		case rows.Null(row):
		case from[at] < 0:
			from[at] = row
		case rows.Compare(from[at], row) != 0:
			return property.Column{}, fmt.Errorf("the vertex %q is listed twice, with %.80s and with %.80s in the column %q; leave one row out",
				v.ID(Vertex(at)), rows.Quote(from[at]), rows.Quote(row), rows.Name)
		}
	}
	c := property.Column{Property: rows.Property, Texts: rows.Texts, Words: make([]int64, len(from)), Nulls: make([]bool, len(from))}
	for at, row := range from {
		c.Nulls[at] = row < 0
		if row >= 0 {
			c.Words[at] = rows.Words[row]
		}
	}
	return c, nil
}
