package vertex

import (
	"slices"

	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/parallel"
	"github.com/lockstep-bsp/lockstep/bsp/internal/memory"
	"github.com/lockstep-bsp/lockstep/bsp/internal/raw"
)

// An outbox takes a superstep's envelopes to their tasks. They go a shipment at a time, since all that one exchange brings
// from other workers is held in memory, outside the budget.
type outbox[M any] struct {
	pool      pool[M]
	packer    packer[M] // for totals, and then for what arrives
	shipments [][]parcel[M]
	routed    [2][]envelope[M] // shipments in order of task; two take turns, since a receiver may read one until its next collective
	owners    []int32          // scratch: the task of each envelope in a shipment
}

// leastShare is the number of messages that are worth waking another core for.
const leastShare = 1 << 12

// share calls work for each i from 0 to n, on as many cores as a number of messages is worth.
func (j *Job[V, M]) share(messages, n int, work func(core, i int)) {
	parallel.Paced(j.outbox.pool.budget, min(j.directory.g.Cores(), 1+messages/leastShare), n, work)
}

// gatherParcels cuts all that was sent into shipments, in order, and returns the number of envelopes.
func (j *Job[V, M]) gatherParcels() (count int) {
	o, g := &j.outbox, j.directory.g
	var parcels []parcel[M]
	for i := range j.pieces {
		p := &j.pieces[i]
		parcels = append(parcels, j.cursors[p.core].packer.parcels[p.parcels.From:p.parcels.To]...)
	}
	g.Peer().Activity(0, int64(envelopesIn(parcels)))
	if j.totals != nil {
		j.packTotals()
		parcels = append(parcels, o.packer.parcels...)
		o.packer.reset()
	}
	o.shipments = o.shipments[:0]
	first, size, most := 0, 0, max(8, 2*g.Cores())*blockLen[M]()
	for i, c := range parcels {
		if size += len(c.envelopes); size >= most || i == len(parcels)-1 {
			o.shipments, first, count, size = append(o.shipments, parcels[first:i+1]), i+1, count+size, 0
		}
	}
	return count
}

func envelopesIn[M any](parcels []parcel[M]) (count int) {
	for _, c := range parcels {
		count += len(c.envelopes)
	}
	return count
}

// deliver takes all envelopes to their receivers' inboxes. It is collective.
func (j *Job[V, M]) deliver(all workload) {
	o, p := &j.outbox, j.directory.g.Peer()
	j.directory.locate(func(yield func(Key) bool) {
		for _, c := range slices.Concat(o.shipments...) {
			o.pool.budget.Pace()
			for i := range c.envelopes {
				if !yield(c.envelopes[i].To) {
					return
				}
			}
		}
	})
	arrived := j.newArrivals(all.Envelopes / p.Size())
	for _, parcels := range extend(o.shipments, all.Shipments) {
		if p.Size() == 1 && raw.Flat[M]() { // There is nothing to route, and nothing to copy.
			lists := make([][]envelope[M], len(parcels))
			for i, c := range parcels {
				lists[i] = c.envelopes
			}
			arrived.add(lists, func(int) int { return 0 })
		} else {
			arrived.add(bsp.AllToAll(p, j.route(parcels)), func(task int) int { return task })
		}
		o.pool.free(parcels)
	}
	arrived.file()
}

// route returns a shipment's envelopes for each task, in order. It goes over the parcels twice: to count what each
// has for each task, and then to write that in its place.
func (j *Job[V, M]) route(parcels []parcel[M]) [][]envelope[M] {
	r, o := j.directory, &j.outbox
	tasks, count := r.g.Peer().Size(), envelopesIn(parcels)
	stride := tasks + cacheLine/8
	next, out := make([]int, len(parcels)*stride), make([][]envelope[M], tasks)
	o.routed[0], o.routed[1] = memory.Resize(o.pool.budget, o.routed[1], count), o.routed[0]
	o.owners = memory.Resize(o.pool.budget, o.owners, count)
	routed, owners, rest := o.routed[0], make([][]int32, len(parcels)), o.owners
	for i, c := range parcels {
		owners[i], rest = rest[:len(c.envelopes)], rest[len(c.envelopes):]
	}
	j.share(count, len(parcels), func(_, i int) {
		findOwners(r, owners[i], parcels[i].envelopes)
		counts := next[i*stride:]
		for _, task := range owners[i] {
			counts[task]++
		}
	})
	size := 0
	for task := range out {
		start := size
		for i := task; i < len(next); i += stride {
			next[i], size = size, size+next[i]
		}
		out[task] = routed[start:size]
	}
	j.share(count, len(parcels), func(_, i int) { scatter(routed, parcels[i].envelopes, owners[i], next[i*stride:]) })
	return out
}

func findOwners[M any](r *directory, owners []int32, envelopes []envelope[M]) {
	if g := r.g; r.partitioned == nil && len(r.Added) == 0 { // This loop makes no call.
		for i := range owners {
			owners[i] = int32(g.Owner(envelopes[i].To))
		}
		return
	}
	for i := range owners {
		owners[i] = int32(r.owner(envelopes[i].To))
	}
}

// scatter moves each envelope to the next free place of its group.
func scatter[M any](to, from []envelope[M], groups []int32, next []int) {
	for i, group := range groups[:len(from)] {
		at := next[group]
		next[group], to[at] = at+1, from[i]
	}
}
