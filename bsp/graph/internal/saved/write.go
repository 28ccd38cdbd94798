package saved

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"iter"
	"math"
	"slices"

	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/graph/graphio"
	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/data"
	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/load"
	"github.com/lockstep-bsp/lockstep/bsp/internal/memory"
	"github.com/lockstep-bsp/lockstep/bsp/internal/raw"
	"github.com/lockstep-bsp/lockstep/bsp/private/savedfile"
)

// Content is one task's share of what is saved.
type Content struct {
	Source savedfile.Source
	// Rows all have the same vertices.
	Rows []Rows
	// Columns have a cell for each owned vertex.
	Columns []graphio.Column
}

// Rows are the same rows with several weights, of which any may be nil.
type Rows struct {
	// Plain has any weights or none. Least may be Plain without weights, if all are 1.
	Plain, Least, Sum *data.Graph
	// merged has the sums of the undirected view that differ from those that a view of Sum has, on any task.
	merged    []change
	hasMerged bool
}

// A change is the weight of one entry of some rows.
type change struct {
	At     int64
	Weight float64
}

// RowsOf returns a graph in just its own form.
func RowsOf(g *data.Graph) Rows {
	switch {
	case g.SumRepeats:
		return Rows{Plain: g, Sum: g}
	case g.Weighted:
		return Rows{Plain: g, Least: g}
	}
	return Rows{Plain: g}
}

// Merge adds to directed rows the summed weights of their undirected form. It is collective.
func (r *Rows) Merge(p *bsp.Peer, undirected *data.Graph) error {
	view, err := load.View(p, r.Sum, undirected.Form)
	if err != nil {
		return err
	}
	r.merged = slices.Collect(changes(load.Budget(p), view.Out.Weights, undirected.Out.Weights))
	r.hasMerged = slices.Contains(bsp.AllGather(p, len(r.merged) > 0), true)
	return nil
}

// changes yields the weights that differ from some others, or from 1 if those are nil.
func changes(budget *memory.Budget, from, to []float64) iter.Seq[change] {
	return func(yield func(change) bool) {
		for i, weight := range to {
			if i%(savedfile.BlockSize/8) == 0 {
				budget.Pace()
			}
			old := 1.0
			if from != nil {
				old = from[i]
			}
			if math.Float64bits(weight) != math.Float64bits(old) && !yield(change{int64(i), weight}) {
				return
			}
		}
	}
}

// Write writes the task's part. The parts' identity follows from what all of them hold, so a save gives the same
// bytes whatever failed on the way. It is collective.
func Write(p *bsp.Peer, to io.Writer, c Content) error {
	w, header := writeBody(p, to, c)
	identity := sha256.Sum256(raw.Bytes(bsp.AllGather(p, w.Digest())))
	header.Identity = hex.EncodeToString(identity[:16])
	return w.Close(header)
}

// WriteAs is [Write] under a given identity. It is not collective.
func WriteAs(p *bsp.Peer, to io.Writer, c Content, identity string) error {
	w, header := writeBody(p, to, c)
	header.Identity = identity
	return w.Close(header)
}

type writer struct {
	*savedfile.Writer
	budget *memory.Budget
}

func writeBody(p *bsp.Peer, to io.Writer, c Content) (writer, savedfile.Header) {
	w, v := writer{savedfile.NewWriter(to), load.Budget(p)}, c.Rows[0].Plain.Vertices
	g := savedfile.Graph{First: v.First, Textual: v.Textual, Partitioned: v.Ints.Partition != nil, Source: c.Source}
	if v.Textual {
		w.texts("ids", v.Texts.IDs)
		w.texts("cuts", v.Texts.Cuts)
	} else {
		put(w, "ids", v.Ints.IDs)
		put(w, "cuts", v.Ints.Cuts)
	}
	put(w, "order", v.ByKey)
	put(w, "mirrors", v.Mirrors.Globals)
	for i, r := range c.Rows {
		g.Rows = append(g.Rows, w.rows(i, r, c.Source.Weighted))
	}
	for i, column := range c.Columns {
		g.Columns = append(g.Columns, w.column(columnName(i), column))
	}
	return w, savedfile.Header{Graph: g, Part: p.Rank()}
}

func rowsName(i int, side string) string { return fmt.Sprintf("rows%d.%s", i, side) }

func columnName(i int) string { return fmt.Sprint("column", i) }

func (w writer) rows(i int, r Rows, weighted bool) savedfile.Rows {
	g := r.Plain
	side := func(name string, of func(*data.Graph) *data.Rows) {
		put(w, name+".offsets", of(g).Offsets)
		put(w, name+".targets", of(g).Targets)
		var least []float64
		if r.Least != nil && r.Least.Weighted {
			least = of(r.Least).Weights
			w.weights(name+".least", nil, least, weighted)
		}
		if r.Sum != nil {
			w.weights(name+".sum", least, of(r.Sum).Weights, weighted)
		}
	}
	if side(rowsName(i, "out"), func(g *data.Graph) *data.Rows { return g.Out }); !g.Undirected {
		side(rowsName(i, "in"), func(g *data.Graph) *data.Rows { return g.In })
	}
	if len(r.merged) > 0 {
		put(w, rowsName(i, "merged.changes"), r.merged)
	}
	return savedfile.Rows{
		Undirected: g.Undirected, DropLoops: g.DropLoops, Edges: g.Edges(), Loops: g.Loops,
		Least: r.Least != nil, Sum: r.Sum != nil, Merged: r.hasMerged,
	}
}

// weights stores none that equal the ones before them. Others that the input gave are stored whole, to be used in
// place. But few programs ask how often each edge without a weight was listed, so that is stored as changes.
func (w writer) weights(name string, before, weights []float64, given bool) {
	changed := 0
	for range changes(w.budget, before, weights) {
		if changed++; given {
			break
		}
	}
	if changed > 0 && given || changed > len(weights)/2 {
		put(w, name, weights)
	} else if changed > 0 {
		w.Array(name+".changes", func(add func([]byte)) {
			for c := range changes(w.budget, before, weights) {
				add(raw.Bytes([]change{c}))
			}
		})
	}
}

func (w writer) column(name string, c graphio.Column) savedfile.Column {
	described := savedfile.Column{Name: c.Name, Width: c.Width, Unsigned: c.Unsigned, Infinite: c.Infinite}
	switch {
	case c.Width > 0:
		described.Type = "vector"
		put(w, name, c.Vectors)
	case c.Ints != nil:
		described.Type = "int"
		put(w, name, c.Ints)
	case c.Floats != nil:
		described.Type = "float"
		put(w, name, c.Floats)
	default:
		described.Type = "text"
		w.texts(name, c.Texts)
	}
	if slices.Contains(c.Nulls, true) {
		put(w, name+".nulls", c.Nulls)
	}
	return described
}

func (w writer) texts(name string, texts []string) {
	offsets := make([]int64, len(texts)+1)
	w.Array(name, func(add func([]byte)) {
		var letters []byte
		for i, text := range texts {
			letters, offsets[i+1] = append(letters[:0], text...), offsets[i]+int64(len(text))
			add(letters)
		}
	})
	put(w, name+".offsets", offsets)
}

func put[T any](w writer, name string, values []T) {
	w.Array(name, func(add func([]byte)) {
		for piece := range slices.Chunk(raw.Bytes(values), savedfile.BlockSize) {
			w.budget.Pace()
			add(piece)
		}
	})
}
