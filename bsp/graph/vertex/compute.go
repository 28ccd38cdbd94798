package vertex

import (
	"slices"

	"github.com/lockstep-bsp/lockstep/bsp/graph"
)

// cacheLine is the number of bytes that keeps what one core writes away from another's.
const cacheLine = 128

// A piece records what a run of the active vertices did in a superstep. The cuts depend only on the
// number of active vertices, and pieces are read in order, so no result depends on the cores.
type piece[V, M any] struct {
	awake     int               // they have been moved to the front of the run
	senders   [2][]graph.Vertex // of the values that wait in each fanout
	arcs      [2]int64          // of the senders
	sends     []send[M]
	requests  []request
	additions []addition[V]
	idUses    []idUse
	keys      []Key // of the idUses, once they are resolved
}

// emptied returns a piece with nothing in it and the memory of p.
func (p *piece[V, M]) emptied() piece[V, M] {
	return piece[V, M]{
		senders: [2][]graph.Vertex{p.senders[0][:0], p.senders[1][:0]},
		sends:   p.sends[:0], requests: p.requests[:0], additions: p.additions[:0], idUses: p.idUses[:0],
	}
}

// workload says which exchanges a superstep needs, so that all tasks skip the same ones.
type workload struct {
	IDs, Sends, Requests int
	// Arcs counts the loaded edges that a fanout has a value for, and Idle the others.
	Arcs, Idle [2]int64
}

func (p *piece[V, M]) workload() workload {
	return workload{IDs: len(p.idUses), Sends: len(p.sends), Requests: len(p.requests) + len(p.additions), Arcs: p.arcs}
}

func (w workload) plus(x workload) workload {
	w.IDs, w.Sends, w.Requests = w.IDs+x.IDs, w.Sends+x.Sends, w.Requests+x.Requests
	for way := range w.Arcs {
		w.Arcs[way], w.Idle[way] = w.Arcs[way]+x.Arcs[way], w.Idle[way]+x.Idle[way]
	}
	return w
}

// compute calls the program for each active vertex, and leaves those that did not halt in j.active.
func (j *Job[V, M]) compute(step int, program func(*Vertex[V, M], []M)) {
	g, active := j.directory.g, j.active
	g.Peer().Activity(int64(len(active)), 0)
	for core := len(j.cursors); core < g.Cores(); core++ {
		j.cursors = append(j.cursors, &Vertex[V, M]{job: j, edges: j.edges, core: core})
	}
	for _, v := range j.cursors {
		v.step = step
		for way, c := range j.fanouts {
			v.sides[way] = side[M]{loaded: *j.edges.loaded[way], edits: j.edges.edits[way], sorted: v.sides[way].sorted}
			if c != nil {
				v.sides[way].sent = c.sent
			}
		}
	}
	size := min(max(len(active)/256, 64), 4096)
	count := (len(active) + size - 1) / size
	j.pieces = slices.Grow(j.pieces[:0], count)[:count]
	for _, a := range j.aggregators {
		a.open(count)
	}
	g.Parallel(count, func(core, i int) {
		v := j.cursors[core]
		v.piece = j.pieces[i].emptied()
		j.visit(v, active[i*size:min(len(active), (i+1)*size)], program)
		j.pieces[i] = v.piece
		for _, a := range j.aggregators {
			a.file(core, i)
		}
	})
	for _, a := range j.aggregators {
		a.close()
	}
	awake := 0
	for i := range j.pieces {
		if awake < i*size {
			copy(active[awake:], active[i*size:][:j.pieces[i].awake])
		}
		awake += j.pieces[i].awake
	}
	j.active = active[:awake]
	j.inbox.discardRead()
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
		for _, at := range append(j.active, in.woken...) {
			marked[at] = true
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
