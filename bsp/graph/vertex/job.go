package vertex

import (
	"errors"
	"fmt"
	"sync"

	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/graph"
	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/load"
)

// A Job is one task's share of a vertex program, whose vertices hold a V and send an M. Both can be any
// type that a [bsp.Queue] carries. Every task must set its job up in the same way, before [Job.Run].
type Job[V, M any] struct {
	// Master, if set, runs before each superstep, and once more when no vertex is active. It runs in every
	// task and sees the same in all, so it may set variables that the compute function reads. Those that
	// it does not set each time are state: pass them to [bsp.Peer.Keep].
	Master func(*Master)
	// CreateMissing says what becomes of a message or a new edge for a vertex that is not in the graph once
	// the superstep's removals and additions are made. If it is set, the vertex is added with the zero value.
	// Otherwise the message or edge is dropped if the vertex was removed, and fails the job if it never existed.
	CreateMissing bool

	directory   *directory
	edges       *topology
	values      []V            // by vertex
	active      []graph.Vertex // each once
	inbox       inbox[M]
	fanouts     [2]*fanout[M] // by direction; nil if each edge carries a message of its own
	totals      *totals[M]    // nil if there are no fanouts
	aggregators []aggregator

	initial   []initialValue[V]
	ran       bool
	cursors   []*Vertex[V, M] // by core
	pieces    []piece[V, M]
	wholeCuts []int       // of the pieces, when all loaded vertices are active
	sorted    [2]lazyRows // by direction
	outbox    outbox[M]
	sorters   []sorter[M] // by core
}

type initialValue[V any] struct {
	id    ID
	value V
}

// New returns a job on a graph from [graph.Load] or [graph.Build]. It is collective.
func New[V, M any](g *graph.Graph) *Job[V, M] {
	var zero V
	r := newDirectory(g)
	return &Job[V, M]{directory: r, edges: newTopology(r), values: graph.Fill(g, zero)[:g.Owned()]}
}

// Set gives a vertex the value that it starts with, in place of the zero value. It is for a program's own
// reader, so any task may set any vertex. If a vertex is set twice, the last call of the highest rank counts.
func (j *Job[V, M]) Set(id ID, value V) {
	j.beforeRun("Set")
	j.initial = append(j.initial, initialValue[V]{id, value})
}

// beforeRun refuses a change to a job's setup that no checkpoint would hold.
func (j *Job[V, M]) beforeRun(call string) {
	if j.ran {
		panic("vertex: " + call + " must be called before the job's Run")
	}
}

// Run calls compute for each active vertex in each superstep, until no vertex is active or the master
// halts the job. All are active in superstep 0. It is collective, and can be called once.
//
// Compute runs on all of the task's cores, so it must change nothing but v. Both v and the slice of messages
// are good until it returns. With a combiner there is at most one message. Without one they come in the order
// of their senders' keys, and then in the order sent, whatever the number of tasks or cores.
func (j *Job[V, M]) Run(compute func(v *Vertex[V, M], messages []M)) error {
	if j.ran {
		return errors.New("a vertex job can run only once: keep the phase in its master step, or make another job")
	}
	j.ran = true
	if err := j.setInitialValues(); err != nil {
		return err
	}
	r, p := j.directory, j.directory.g.Peer()
	j.inbox.open(r.g)
	j.outbox.pool.budget = load.Budget(p)
	for way := range j.edges.back + 1 {
		j.sorted[way].get = sync.OnceValue(func() *sortedRows { return j.newSortedRows(way) })
	}
	defer j.release()
	j.active = r.everyone()
	for i, a := range j.aggregators {
		a.join(p, i)
	}
	active := bsp.NewAggregator(p, "active vertices", 0, bsp.Sum)
	for step := range p.Supersteps(j.state()...) {
		r.catchUp()
		master := Master{step: step, vertices: r.vertices(), active: active.Value()}
		if step == 0 {
			master.active = master.vertices
		}
		if !j.begin(&master) {
			break
		}
		j.compute(step, compute)
		if err := j.finish(); err != nil {
			return err
		}
		active.Add(len(j.active))
	}
	return p.Err()
}

// release gives back the arrays that only supersteps need, so that a program's next job has the room.
func (j *Job[V, M]) release() {
	j.outbox.pool.release()
	for _, rows := range j.sorted {
		if rows.made != nil {
			graph.Release(j.directory.g, rows.made.keys)
			graph.Release(j.directory.g, rows.made.weights)
		}
	}
}

// state points to all that a checkpoint holds.
func (j *Job[V, M]) state() []any {
	return []any{&j.values, &j.active, &j.inbox.delivered, &j.directory.changes, &j.edges.edits}
}

// setInitialValues takes the values from [Job.Set] to their vertices.
func (j *Job[V, M]) setInitialValues() error {
	ids := make([]ID, len(j.initial))
	for i, s := range j.initial {
		ids[i] = s.id
	}
	values := make([]graph.Message[V], len(ids))
	for i, key := range j.directory.find(ids) {
		if key == NoKey {
			return fmt.Errorf("a value was set for vertex %q, which the graph does not have", ids[i])
		}
		values[i] = graph.Message[V]{To: key, Value: j.initial[i].value}
	}
	for _, m := range toOwners(j.directory, values, func(m graph.Message[V]) Key { return m.To }) {
		j.values[j.directory.vertex(m.To)] = m.Value
	}
	j.initial = nil
	return nil
}

// begin runs the master step, and reports whether a superstep follows.
func (j *Job[V, M]) begin(m *Master) bool {
	for _, a := range j.aggregators {
		a.read()
	}
	if j.Master != nil {
		j.Master(m)
	}
	if m.wake {
		j.active, m.active = j.directory.everyone(), m.vertices
	}
	return !m.halt && m.active > 0
}

// finish carries out what the vertices asked for in a superstep, and lists those active in the next.
// Messages leave first, so they follow the edges that their senders saw.
func (j *Job[V, M]) finish() error {
	p := j.directory.g.Peer()
	own := workload{Envelopes: j.gatherParcels()}
	own.Shipments = len(j.outbox.shipments)
	for i := range j.pieces {
		own = own.plus(j.pieces[i].workload())
	}
	for way, c := range j.fanouts {
		if c != nil {
			own.Idle[way] = c.arcs - own.Arcs[way]
		}
	}
	all := bsp.AllReduce(p, own, workload.plus)
	if all.IDs > 0 {
		if err := j.resolve(); err != nil {
			return err
		}
	}
	j.carry(own, all)
	if all.Envelopes > 0 {
		j.deliver(all)
	}
	if all.Requests > 0 || j.CreateMissing && j.directory.Gone > 0 {
		j.mutate()
	}
	j.schedule()
	return nil
}

// Master is what the master step of a [Job] can see and do, besides reading aggregators.
type Master struct {
	step, vertices, active int
	halt, wake             bool
}

// Superstep returns the number of the superstep that is about to run.
func (m *Master) Superstep() int { return m.step }

// Vertices returns the number of vertices in the whole graph.
func (m *Master) Vertices() int { return m.vertices }

// Active returns the number of vertices in the whole graph that have not halted or have a message.
func (m *Master) Active() int { return m.active }

// WakeAll makes every vertex active in this superstep, which keeps a job going for another phase.
func (m *Master) WakeAll() { m.wake = true }

// Halt ends the job without running this superstep.
func (m *Master) Halt() { m.halt = true }
