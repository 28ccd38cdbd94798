package load

import (
	"cmp"
	"math"
	"slices"

	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/graph/graphio"
	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/data"
	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/property"
	"github.com/lockstep-bsp/lockstep/bsp/internal/memory"
	"github.com/lockstep-bsp/lockstep/bsp/internal/raw"
)

// A sheet holds the properties of one batch. They take no part in building the graph, and follow it to the owners
// once it stands. Only the sheet's block is renumbered with the edges, so that its codes become global numbers.
type sheet struct {
	block   // the vertex of each row, or its two ends
	coding  coding
	rows    int
	part    *Part
	order   int64
	columns []property.Column // their texts are codes of Intake.values
	// A spilled sheet has its block in a file, and the cells of its columns at these places in the same file.
	extents []columnExtent
}

type columnExtent struct{ words, nulls int64 } // Nulls is -1 if there are none.

// spillTo moves a sheet's rows to a file.
func (s *sheet) spillTo(file *memory.File) *sheet {
	s.block, s.extents = s.spill(file), make([]columnExtent, len(s.columns))
	for i := range s.columns {
		c := &s.columns[i]
		s.extents[i] = columnExtent{file.Append(raw.Bytes(c.Words)), -1}
		if c.Nulls != nil {
			s.extents[i].nulls = file.Append(raw.Bytes(c.Nulls))
		}
		c.Words, c.Nulls = nil, nil
	}
	return s
}

// fetch returns a sheet in memory, which is a copy if s has been spilled.
func (s *sheet) fetch() *sheet {
	if !s.spilled() {
		return s
	}
	copied := &sheet{block: s.open(new(block), false), rows: s.rows, columns: slices.Clone(s.columns)}
	for i, at := range s.extents {
		c := &copied.columns[i]
		c.Words = make([]int64, s.rows)
		s.file.Read(raw.Bytes(c.Words), at.words)
		if at.nulls >= 0 {
			c.Nulls = make([]bool, s.rows)
			s.file.Read(raw.Bytes(c.Nulls), at.nulls)
		}
	}
	return copied
}

// newSheet copies the properties of a batch, given the codes of its ids. It returns nil if there are none.
func (t *Part) newSheet(s *scratch, b *graphio.Batch, ids idLists) *sheet {
	rows := &sheet{part: t, order: b.Order}
	switch {
	case t.vertices && len(b.Properties) > 0:
		rows.rows, rows.ends = len(ids[2]), make([]uint32, len(ids[2]))
		for i, code := range ids[2] {
			rows.ends[i] = uint32(code)
		}
	case t.in.KeepRepeats && len(b.Src) > 0:
		rows.rows, rows.ends = len(b.Src), make([]uint32, 2*len(b.Src))
		pair(rows.ends, ids[0], ids[1])
	default:
		return nil
	}
	for _, cells := range b.Properties {
		c := property.Column{Property: graphio.Property{Name: cells.Name, Type: graphio.Int}, Words: make([]int64, rows.rows)}
		if slices.Contains(cells.Nulls, true) {
			c.Nulls = slices.Clone(cells.Nulls)
		}
		switch {
		case cells.Texts != nil:
			c.Type, s.codes = graphio.Text, internStrings(t.in.values, s.codes[:0], cells.Texts, &s.internScratch)
			for i, code := range s.codes {
				c.Words[i] = int64(code)
			}
		case cells.Floats != nil:
			c.Type = graphio.Float
			for i, x := range cells.Floats {
				c.Words[i] = int64(math.Float64bits(x))
			}
		default:
			copy(c.Words, cells.Ints)
		}
		rows.columns = append(rows.columns, c)
	}
	return rows
}

// takeSheets removes the sheets of vertices or of edges from an intake, and returns them in the order of the input.
func (in *Intake) takeSheets(vertices bool) (all []*sheet) {
	for _, t := range in.parts {
		first := len(all)
		for i := 0; i < len(t.readers) && t.vertices == vertices; i++ {
			all, t.readers[i].sheets = append(all, t.readers[i].sheets...), nil
		}
		slices.SortFunc(all[first:], func(a, b *sheet) int { return cmp.Compare(a.order, b.order) })
	}
	return all
}

// A delivery takes the rows of some sheets to the owners of their vertices, a column at a time.
type delivery struct {
	p      *bsp.Peer
	values *interner[string]
	sheets []*sheet
	// bound has, for each task and sheet, the rows that go there.
	bound [][][]uint32
}

// deliver returns the rows that concern this task's vertices: the global numbers in each, and the columns with the
// given headings. It is collective.
func (in *Intake) deliver(p *bsp.Peer, names *data.Directory, sheets []*sheet, headings []graphio.Property) ([]uint32, []property.Column) {
	d := delivery{p: p, values: in.values, sheets: sheets, bound: make([][][]uint32, p.Size())}
	for task := range d.bound {
		d.bound[task] = make([][]uint32, len(sheets))
	}
	ends := make([][]uint32, p.Size())
	for i, s := range sheets {
		for row, width := 0, len(s.ends)/max(s.rows, 1); row < s.rows; row++ {
			own, last := s.ends[row*width:][:width], -1
			for _, global := range own {
				if task := names.Owner(global); task != last {
					d.bound[task][i], ends[task], last = append(d.bound[task][i], uint32(row)), append(ends[task], own...), task
				}
			}
		}
		s.ends = nil
	}
	received := slices.Concat(bsp.HandOver(p, ends)...)
	columns := make([]property.Column, len(headings))
	for i, heading := range headings {
		columns[i] = d.column(heading)
	}
	return received, columns
}

func (d *delivery) column(heading graphio.Property) property.Column {
	p, c := d.p, property.Column{Property: heading}
	words, nulls := d.takeCells(heading.Name)
	if c.Type == graphio.Text {
		texts := d.dictionaries(words)
		words, texts = bsp.HandOver(p, words), HandOverIDs(p, texts)
		for task, list := range words {
			for row := range list {
				list[row] += int64(len(c.Texts))
			}
			c.Texts = append(c.Texts, texts[task]...)
		}
	} else {
		words = bsp.HandOver(p, words)
	}
	if c.Words, c.Nulls = slices.Concat(words...), slices.Concat(bsp.HandOver(p, nulls)...); !slices.Contains(c.Nulls, true) {
		c.Nulls = nil
	}
	return c
}

// takeCells moves a column out of the sheets, into a list for each task. A sheet that lacks it has no values.
// The word for no value is -1.
func (d *delivery) takeCells(name string) (words [][]int64, nulls [][]bool) {
	words, nulls = make([][]int64, len(d.bound)), make([][]bool, len(d.bound))
	for task, bySheet := range d.bound {
		size := 0
		for _, rows := range bySheet {
			size += len(rows)
		}
		words[task], nulls[task] = make([]int64, 0, size), make([]bool, 0, size)
	}
	for i, s := range d.sheets {
		at := slices.IndexFunc(s.columns, func(c property.Column) bool { return c.Name == name })
		for task, bySheet := range d.bound {
			for _, row := range bySheet[i] {
				word, null := int64(-1), at < 0 || s.columns[at].Null(int(row))
				if !null {
					word = s.columns[at].Words[row]
				}
				words[task], nulls[task] = append(words[task], word), append(nulls[task], null)
			}
		}
		if at >= 0 {
			s.columns = slices.Delete(s.columns, at, at+1)
		}
	}
	return words, nulls
}

// dictionaries returns the distinct texts in each task's list, and turns the codes there into indices among those.
func (d *delivery) dictionaries(words [][]int64) [][]string {
	texts, places := make([][]string, len(words)), make([]uint32, d.values.limit()) // one more than each code's index
	for task, list := range words {
		clear(places)
		for row, code := range list {
			if code < 0 {
				continue
			}
			if places[code] == 0 {
				texts[task] = append(texts[task], d.values.id(uint32(code)))
				places[code] = uint32(len(texts[task]))
			}
			list[row] = int64(places[code] - 1)
		}
	}
	return texts
}
