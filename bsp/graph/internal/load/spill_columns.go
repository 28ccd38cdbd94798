package load

// The properties of edges go through files as rows do: they are dealt out to runs of vertices, and each run is indexed
// as a whole graph would be. So a row's cells are stored again for each run that lists it.

import (
	"math"
	"slices"

	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/graph/graphio"
	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/data"
	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/property"
	"github.com/lockstep-bsp/lockstep/bsp/internal/memory"
)

// spillEdgeColumns is [Intake.EdgeColumns] for rows that do not fit in memory.
func (l *loader) spillEdgeColumns(in *Intake, g *data.Graph, sheets []*sheet, headings []graphio.Property) (*property.Edges, error) {
	room, file := int(l.room()/rowCost(headings))+1, l.budget.NewFile()
	defer file.Close()
	e := &property.Edges{Columns: make([]property.Column, len(headings))}
	words, nulls := make([]*memory.List[int64], len(headings)), make([]*memory.List[bool], len(headings))
	for i, heading := range headings {
		e.Columns[i].Property, words[i] = heading, memory.NewList[int64](l.budget).Spill()
	}
	var received []*sheet
	for bsp.AllReduce(l.p, len(sheets), bsp.Max) > 0 {
		var round []*sheet
		for rows := 0; len(sheets) > 0 && rows < room; sheets = sheets[1:] {
			round, rows = append(round, sheets[0].fetch()), rows+sheets[0].rows
		}
		s := l.receive(in, round, headings)
		for i := range s.columns {
			shareTexts(&e.Columns[i], &s.columns[i])
			if s.columns[i].Nulls != nil && nulls[i] == nil {
				nulls[i] = memory.NewList[bool](l.budget).Spill()
			}
		}
		received = append(received, s.spillTo(file))
	}
	in.sheetFile().Close()

	stored := 0
	build := func(sides ...int) *property.Index {
		offsets, edges := memory.NewList[int64](l.budget).Spill(), memory.NewList[property.Edge](l.budget).Spill()
		file := l.budget.NewFile()
		defer file.Close()
		runs := l.cutRuns(received, room, sides)
		for i, dealt := range dealSheets(received, runs, sides, file) {
			rows := joinSheets(dealt, e.Columns)
			x := index(l.p.Cores(), g, runs[i], rows, sides...)
			arrange(l.p.Cores(), &property.Edges{Columns: rows.columns, Out: x, In: x}, rows.rows)
			for v := range x.Offsets {
				x.Offsets[v] += int64(edges.Len())
			}
			for k := range x.Edges {
				x.Edges[k].Row += uint32(stored)
			}
			offsets.Add(x.Offsets[:len(x.Offsets)-1])
			edges.Add(x.Edges)
			for k, c := range rows.columns {
				words[k].Add(c.Words)
				if nulls[k] != nil {
					nulls[k].Add(c.Nulls)
				}
				stored = words[k].Len()
			}
		}
		offsets.Add([]int64{int64(edges.Len())})
		return &property.Index{Offsets: offsets.Join(), Edges: edges.Join()}
	}
	if g.Undirected {
		e.Out = build(0, 1)
		e.In = e.Out
	} else {
		e.Out, e.In = build(0), build(1)
	}
	for i := range e.Columns {
		e.Columns[i].Words = words[i].Join()
		if nulls[i] != nil {
			e.Columns[i].Nulls = nulls[i].Join()
		}
	}
	if stored > math.MaxUint32 {
		return nil, errTooManyRows
	}
	return e, nil
}

// shareTexts moves the texts of some rows to the column of all.
func shareTexts(all, some *property.Column) {
	for row := range some.Words {
		some.Words[row] += int64(len(all.Texts))
	}
	all.Texts, some.Texts = append(all.Texts, some.Texts...), nil
}

// cutRuns divides the owned vertices into spans that have about so many rows on some sides.
func (l *loader) cutRuns(sheets []*sheet, room int, sides []int) (runs []data.Span) {
	counts, buffer := make([]uint32, l.Known()), new(block)
	for _, s := range sheets {
		ends := s.open(buffer, false).ends
		for _, side := range sides {
			for e := side; e < len(ends); e += 2 {
				counts[ends[e]] = addCounts(counts[ends[e]], 1)
			}
		}
	}
	taken := 0
	for v := range l.Owned() {
		if taken += 1 + int(counts[v]); v == 0 || taken > room {
			runs, taken = append(runs, data.Span{From: v}), 1+int(counts[v])
		}
		runs[len(runs)-1].To = v + 1
	}
	return runs
}

// dealSheets returns the rows that each run has on some sides, spilled to a file.
func dealSheets(sheets []*sheet, runs []data.Span, sides []int, file *memory.File) [][]*sheet {
	dealt, picks := make([][]*sheet, len(runs)), make([][]uint32, len(runs)+1) // the last is for mirrors
	for _, s := range sheets {
		s = s.fetch()
		for row := range s.rows {
			last := -1
			for _, side := range sides {
				run, _ := slices.BinarySearchFunc(runs, Vertex(s.ends[2*row+side]), func(run data.Span, v Vertex) int { return int(run.To) - 1 - int(v) })
				if run != last {
					picks[run], last = append(picks[run], uint32(row)), run
				}
			}
		}
		for run, rows := range picks {
			picks[run] = nil
			if run < len(runs) && len(rows) > 0 {
				dealt[run] = append(dealt[run], s.pick(rows).spillTo(file))
			}
		}
	}
	return dealt
}

// pick returns a sheet of some rows of edges.
func (s *sheet) pick(rows []uint32) *sheet {
	some := &sheet{rows: len(rows), columns: slices.Clone(s.columns)}
	for _, row := range rows {
		some.ends = append(some.ends, s.ends[2*row:][:2]...)
	}
	for i := range some.columns {
		pickCells(1, &some.columns[i], rows)
	}
	return some
}

// joinSheets fetches some sheets as one, whose columns are like the given ones.
func joinSheets(sheets []*sheet, like []property.Column) *sheet {
	all := &sheet{columns: slices.Clone(like)}
	for _, s := range sheets {
		s = s.fetch()
		all.ends, all.rows = append(all.ends, s.ends...), all.rows+s.rows
		for i, from := range s.columns {
			to := &all.columns[i]
			to.Words, to.Nulls = append(to.Words, from.Words...), append(to.Nulls, from.Nulls...)
			to.Nulls = append(to.Nulls, make([]bool, all.rows-len(to.Nulls))...)
		}
	}
	return all
}
