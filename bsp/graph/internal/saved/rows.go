package saved

import (
	"math"
	"slices"

	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/data"
	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/load"
	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/parallel"
	"github.com/lockstep-bsp/lockstep/bsp/internal/memory"
	"github.com/lockstep-bsp/lockstep/bsp/internal/raw"
)

// rows returns the rows of one direction, with the weights that a form asks for.
func (f *part) rows(name string, form data.Form) *data.Rows {
	if f.sides[name] == nil {
		f.sides[name] = f.plainRows(name)
	}
	r := *f.sides[name]
	if !form.Weighted || f.err != nil {
		return &r
	}
	// Sums are the least weights, and those are 1, but for what is stored.
	stored := []string{name + ".least", name + ".sum"}[:1+raw.OneIf(form.SumRepeats)]
	if f.has(stored[len(stored)-1]) {
		stored = stored[len(stored)-1:]
	}
	for _, name := range stored {
		if f.has(name) {
			r.Strengths = memory.Array[float64](load.Budget(f.p), f.owned())
			r.Weights = array(f, name, len(r.Targets), func(all []float64, from, to int) bool { return weigh(&r, all, from, to) })
		} else if f.has(name + ".changes") {
			f.change(&r, name+".changes")
		}
	}
	if r.Weights == nil {
		f.change(&r, "")
	}
	return &r
}

func (f *part) plainRows(name string) *data.Rows {
	r := &data.Rows{Offsets: f.offsets(name+".offsets", f.owned(), name+".targets", 4)}
	if f.err != nil {
		return r
	}
	known := f.known()
	r.Heads = memory.Array[data.Vertex](load.Budget(f.p), f.owned())
	r.Targets = array(f, name+".targets", anyLength, func(all []data.Vertex, from, to int) bool {
		// If no target but the first of a row fails to rise, the last of each row is its greatest. That leaves one
		// comparison for each edge, and no branch.
		falls := countFalls(all[max(from-1, 0):to])
		for v := firstRowFrom(r, from); r.Offsets[v] < int64(to); v++ {
			start, end := r.Offsets[v], r.Offsets[v+1]
			if start == end {
				continue
			} else if int64(all[end-1]) >= known {
				return false
			}
			r.Heads[v] = all[start]
			falls -= raw.OneIf(start > 0 && all[start-1] >= all[start])
		}
		return falls == 0
	})
	return r
}

func firstRowFrom(r *data.Rows, entry int) int {
	v, _ := slices.BinarySearch(r.Offsets, int64(entry))
	return v
}

// countFalls counts the entries that are not above the one before.
func countFalls(s []data.Vertex) int {
	rises, pairs := uint64(0), len(s)-1
	rise := func(a, b data.Vertex) uint64 { return (uint64(a) - uint64(b)) >> 63 }
	for ; len(s) > 8; s = s[8:] {
		rises += rise(s[0], s[1]) + rise(s[1], s[2]) + rise(s[2], s[3]) + rise(s[3], s[4]) +
			rise(s[4], s[5]) + rise(s[5], s[6]) + rise(s[6], s[7]) + rise(s[7], s[8])
	}
	for ; len(s) > 1; s = s[1:] {
		rises += rise(s[0], s[1])
	}
	return pairs - int(rises)
}

// weigh sets the strengths of the rows that start among some weights, and reports whether those are weights at all.
func weigh(r *data.Rows, weights []float64, from, to int) bool {
	for v := firstRowFrom(r, from); r.Offsets[v] < int64(to); v++ {
		r.Strengths[v] = raw.Sum(weights[r.Offsets[v]:r.Offsets[v+1]])
	}
	return !slices.ContainsFunc(weights[from:to], notWeight)
}

func notWeight(x float64) bool { return !(x >= 0 && x <= math.MaxFloat64) }

// change gives rows a copy of their weights, or of ones, with the changes in an array, if the part has it.
func (f *part) change(r *data.Rows, name string) {
	var changes []change
	if f.has(name) {
		changes = array(f, name, anyLength, func(all []change, from, to int) bool {
			return !slices.ContainsFunc(all[from:to], func(c change) bool { return uint64(c.At) >= uint64(len(r.Targets)) || notWeight(c.Weight) })
		})
	}
	if f.err != nil {
		return
	}
	budget, old := load.Budget(f.p), r.Weights
	r.Weights, r.Strengths = memory.Array[float64](budget, len(r.Targets)), memory.Array[float64](load.Budget(f.p), f.owned())
	inPieces := func(n int, work func(from, to int)) {
		parallel.Ranges(f.p.Cores(), n, func(from, to int) {
			budget.Pace()
			work(from, to)
		})
	}
	inPieces(len(r.Weights), func(from, to int) {
		for i := from; i < to; i++ {
			if r.Weights[i] = 1; old != nil {
				r.Weights[i] = old[i]
			}
		}
	})
	for i, c := range changes {
		if r.Weights[c.At] = c.Weight; i%64 == 0 {
			budget.Pace()
		}
	}
	inPieces(len(r.Weights), func(from, to int) { weigh(r, r.Weights, from, to) })
}
