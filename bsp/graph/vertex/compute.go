package vertex

import (
	"slices"
	"sync/atomic"

	"github.com/lockstep-bsp/lockstep/bsp/graph"
	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/parallel"
	"github.com/lockstep-bsp/lockstep/bsp/internal/raw"
)

// cacheLine is the number of bytes that keeps what one core writes away from another's.
const cacheLine = 128

// A piece records what a run of the active vertices did in a superstep. The cuts depend only on which
// vertices are active, and pieces are read in order, so no result depends on the cores.
type piece[V, M any] struct {
	awake     int               // they have been moved to the front of the run
	senders   [2][]graph.Vertex // of the values that wait in each fanout
	arcs      [2]int64          // of the senders
	core      int               // that ran it, and holds its terms and parcels
	spans     [lanes]span       // of its terms
	parcels   span
	requests  []request
	additions []addition[V]
	idUses    []idUse
}

// emptied returns a piece with nothing in it and the memory of p.
func (p *piece[V, M]) emptied() piece[V, M] {
	return piece[V, M]{
		senders:  [2][]graph.Vertex{p.senders[0][:0], p.senders[1][:0]},
		requests: p.requests[:0], additions: p.additions[:0], idUses: p.idUses[:0],
	}
}

// workload says which exchanges a superstep needs, so that all tasks skip the same ones.
type workload struct {
	IDs, Envelopes, Requests int
	// Shipments is the most that any task needs for its envelopes.
	Shipments int
	// Arcs counts the loaded edges that a fanout has a value for, and Idle the others.
	Arcs, Idle [2]int64
}

func (p *piece[V, M]) workload() workload {
	return workload{IDs: len(p.idUses), Requests: len(p.requests) + len(p.additions), Arcs: p.arcs}
}

func (w workload) plus(x workload) workload {
	w.IDs, w.Envelopes, w.Requests = w.IDs+x.IDs, w.Envelopes+x.Envelopes, w.Requests+x.Requests
	w.Shipments = max(w.Shipments, x.Shipments)
	for way := range w.Arcs {
		w.Arcs[way], w.Idle[way] = w.Arcs[way]+x.Arcs[way], w.Idle[way]+x.Idle[way]
	}
	return w
}

// compute calls the program for each active vertex, and leaves those that did not halt in j.active.
func (j *Job[V, M]) compute(step int, program func(*Vertex[V, M], []M)) {
	active := j.active
	j.directory.g.Peer().Activity(int64(len(active)), 0)
	if j.inbox.combine == nil { // Messages are then sent in the order in which they must arrive.
		j.directory.sortByKey(active)
	}
	j.prepare(step)
	cuts := j.cut(active)
	count := len(cuts) - 1
	j.pieces = slices.Grow(j.pieces[:0], count)[:count]
	for _, a := range j.aggregators {
		a.open(count)
	}
	for done := 0; done < count; {
		first := done
		done = j.round(first, func(v *Vertex[V, M], i int) { j.visit(v, active[cuts[i]:cuts[i+1]], program) })
		j.addRound(j.pieces[first:done])
	}
	for _, a := range j.aggregators {
		a.close()
	}
	awake := 0
	for i := range j.pieces {
		if awake < cuts[i] {
			copy(active[awake:], active[cuts[i]:][:j.pieces[i].awake])
		}
		awake += j.pieces[i].awake
	}
	j.active = active[:awake]
	j.inbox.discardRead()
}

// prepare readies each core for a superstep.
func (j *Job[V, M]) prepare(step int) {
	for len(j.cursors) < j.directory.g.Cores() {
		j.cursors = append(j.cursors, &Vertex[V, M]{job: j, edges: j.edges})
	}
	j.outbox.pool.reset()
	j.outbox.packer.reset()
	for _, v := range j.cursors {
		v.step, v.issued = step, j.directory.issued()
		v.packer.reset()
		for way, c := range j.fanouts {
			w := &v.sides[way]
			w.loaded, w.edits = *j.edges.loaded[way], j.edges.edits[way]
			if c != nil {
				w.sent = c.sent
			}
		}
	}
}

// cut returns where each piece of the active vertices starts, and then their number. A piece has few vertices, since a
// program may do much for each, and few edges, since it may send along each.
func (j *Job[V, M]) cut(active []graph.Vertex) []int {
	r, t := j.directory, j.edges
	whole := len(active) == int(r.g.Owned()) && len(r.own) == 0
	if whole && j.wholeCuts != nil {
		return j.wholeCuts
	}
	cuts, size, arcs := []int{0}, min(max(len(active)/256, 64), 4096), 0
	for i, at := range active {
		if at < r.g.Owned() {
			arcs += max(t.loaded[outward].Degree(at), t.loaded[inward].Degree(at))
		}
		if arcs >= parallel.Chunk || i+1-cuts[len(cuts)-1] == size || i+1 == len(active) {
			cuts, arcs = append(cuts, i+1), 0
		}
	}
	if whole {
		j.wholeCuts = cuts
	}
	return cuts
}

// round runs the pieces from first on, until some core has listed enough terms, and returns the next piece to run.
func (j *Job[V, M]) round(first int, run func(v *Vertex[V, M], piece int)) int {
	var taken atomic.Int64
	var full atomic.Bool
	left := len(j.pieces) - first
	j.directory.g.Parallel(min(len(j.cursors), left), func(core, _ int) {
		for v := j.cursors[core]; !full.Load(); j.outbox.pool.budget.Pace() {
			i := first + int(taken.Add(1)) - 1
			if i >= len(j.pieces) {
				return
			}
			v.piece = j.pieces[i].emptied()
			v.core, v.parcels.From = core, len(v.packer.parcels)
			for lane := range v.terms {
				v.spans[lane].From = len(v.terms[lane])
			}
			run(v, i)
			for lane := range v.terms {
				v.spans[lane].To = len(v.terms[lane])
			}
			v.packer.seal()
			v.parcels.To = len(v.packer.parcels)
			j.pieces[i] = v.piece
			for _, a := range j.aggregators {
				a.file(core, i)
			}
			if v.listed()*raw.Size[term[M]]() >= roundBytes {
				full.Store(true)
			}
		}
	})
	return first + min(int(taken.Load()), left)
}

// visit is the loop that every vertex goes through. It empties the inbox as it goes, while that is in cache.
func (j *Job[V, M]) visit(v *Vertex[V, M], run []graph.Vertex, program func(*Vertex[V, M], []M)) {
	values, in, awake := j.values, &j.inbox, 0
	if c := j.fanouts[outward]; c != nil {
		c.claim(run)
		v.senders[outward] = slices.Grow(v.senders[outward], len(run))
	}
	for _, at := range run {
		v.at, v.Value, v.halted = at, values[at], false
		if in.combine == nil {
			v.from = j.directory.key(at)
		}
		program(v, in.of(at))
		values[at] = v.Value
		in.empty(at)
		if !v.halted {
			run[awake] = at
			awake++
		}
	}
	v.awake = awake
	for way, senders := range v.senders {
		rows, arcs := j.edges.loaded[way], 0
		for _, at := range senders {
			arcs += rows.Degree(at)
		}
		v.arcs[way] = int64(arcs)
	}
}

// schedule adds the vertices that were woken to those that did not halt.
func (j *Job[V, M]) schedule() {
	in, r := &j.inbox, j.directory
	switch owned := int(r.g.Owned()) + len(r.own); {
	case len(j.active) == owned:
	case in.dense || len(j.active)+len(in.woken) > owned/16:
		marked := slices.Clone(in.Got)
		for _, list := range [][]graph.Vertex{j.active, in.woken} {
			for _, at := range list {
				marked[at] = true
			}
		}
		j.active = j.active[:0]
		for at, active := range marked {
			if active {
				j.active = append(j.active, graph.Vertex(at))
			}
		}
	default:
		j.active = append(j.active, in.woken...)
		slices.Sort(j.active)
		j.active = slices.Compact(j.active)
	}
	in.woken, in.dense = in.woken[:0], false
	if r.Gone == 0 {
		return
	}
	j.active = slices.DeleteFunc(j.active, func(at graph.Vertex) bool {
		gone := !r.present(r.key(at))
		if gone {
			in.empty(at)
		}
		return gone
	})
}
