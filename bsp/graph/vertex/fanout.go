package vertex

import (
	"slices"

	"github.com/lockstep-bsp/lockstep/bsp/graph"
	"github.com/lockstep-bsp/lockstep/bsp/internal/raw"
)

// A fanout takes values along the loaded edges in one direction, with no message stored for an edge.
// A vertex whose edges have changed sends a message for each instead.
type fanout[M any] struct {
	g              *graph.Graph
	direction      graph.Direction
	along, against *graph.Rows
	arcs           int64 // in along
	sent           []M   // by vertex
	// carry combines the senders' values into an inbox. It is collective.
	carry func(traffic, *inbox[M])
}

// traffic describes what a fanout is to take in one superstep.
type traffic struct {
	whole     bool           // every edge has a value, and the inbox is empty
	senders   []graph.Vertex // not listed if whole
	arcs      int64          // of the senders
	all, idle int64          // the edges of all tasks that have a value to carry, and those that have none
}

func (j *Job[V, M]) openFanouts(equip func(*fanout[M])) {
	g, rows := j.directory.g, j.edges.loaded
	for way := range j.edges.back + 1 {
		var zero M
		c := &fanout[M]{g: g, direction: way == inward, along: rows[way], against: rows[1-way], sent: graph.Fill(g, zero)}
		for at := range g.Owned() {
			c.arcs += int64(c.along.Degree(at))
		}
		equip(c)
		j.fanouts[way] = c
	}
}

// claim clears the values of a dense run of vertices before they send. Every core has just read those, and
// one clear takes their cache lines back much sooner than a store for each vertex does.
func (c *fanout[M]) claim(run []graph.Vertex) {
	if from, to := int(run[0]), min(int(run[len(run)-1])+1, len(c.sent)); from < to && to-from <= 2*len(run) {
		clear(c.sent[from:to])
	}
}

// carry has each fanout take what it was given. It is collective.
func (j *Job[V, M]) carry(own, all workload) {
	empty := true
	for way, c := range j.fanouts {
		if all.Arcs[way] == 0 {
			continue
		}
		load := traffic{whole: empty && all.Idle[way] == 0, arcs: own.Arcs[way], all: all.Arcs[way], idle: all.Idle[way]}
		for i := 0; i < len(j.pieces) && !load.whole; i++ {
			load.senders = append(load.senders, j.pieces[i].senders[way]...)
		}
		c.g.Peer().Activity(0, load.arcs)
		c.carry(load, &j.inbox)
		empty = false
	}
}

// carryByFunc pulls when over a twentieth of the edges have a value, as a channel does, and otherwise
// sends a message for each.
func (c *fanout[M]) carryByFunc(load traffic, in *inbox[M]) {
	g := c.g
	if load.all < load.idle/20 {
		messages := make([]graph.Message[M], 0, load.arcs)
		for _, from := range load.senders {
			for _, to := range c.along.Of(from) {
				messages = append(messages, graph.Message[M]{To: g.Key(to), Value: c.sent[from]})
			}
		}
		for at, message := range graph.Deliver(g, messages) {
			if in.put(at, message) {
				in.woken = append(in.woken, at)
			}
		}
		return
	}
	var sends []bool
	if !load.whole {
		sends = graph.Fill(g, false)
		for _, from := range load.senders {
			sends[from] = true
		}
		graph.Mirror(g, sends)
	}
	graph.Mirror(g, c.sent)
	g.Chunks(func(_ int, from, to graph.Vertex) {
		var senders []graph.Vertex
		for at := from; at < to; at++ {
			row := c.against.Of(at)
			if !load.whole {
				senders = keepSenders(senders, row, sends)
				row = senders
			}
			if len(row) > 0 && !in.Got[at] {
				in.Messages[at], in.Got[at], row = c.sent[row[0]], true, row[1:]
			}
			in.Messages[at] = fold(in.combine, in.Messages[at], c.sent, row)
		}
	})
	in.dense = true
}

// keepSenders returns those of a row that send, in the space of scratch. A branch on each would often be mispredicted.
func keepSenders(scratch, row []graph.Vertex, sends []bool) []graph.Vertex {
	kept, n := slices.Grow(scratch[:0], len(row))[:len(row)], 0
	for _, from := range row {
		kept[n] = from
		n += raw.OneIf(sends[from])
	}
	return kept[:n]
}

// fold combines the values of a row into total. A call loses every register, so it loads four values for each time
// that it has to fetch its place again.
func fold[M any](combine func(M, M) M, total M, values []M, row []graph.Vertex) M {
	for ; len(row) >= 4; row = row[4:] {
		a, b, c, d := raw.At(values, row[0]), raw.At(values, row[1]), raw.At(values, row[2]), raw.At(values, row[3])
		total = combine(combine(combine(combine(total, a), b), c), d)
	}
	for _, from := range row {
		total = combine(total, raw.At(values, from))
	}
	return total
}

// A combinedFanout is a fanout that runs on the engine's edge loops.
//
// Those cannot tell a sum of zero, or a least value of Infinity, from no message, and yet any message must
// wake its receiver. So unless every edge is in use, a second channel finds who is reached.
type combinedFanout[M graph.Number] struct {
	*fanout[M]
	values    *graph.Channel[M]
	reachable []bool // by vertex: whether any edge leads there

	arrivals       *graph.Channel[uint32]
	zeros, arrived []uint32
}

func (c *combinedFanout[M]) carry(load traffic, in *inbox[M]) {
	if load.whole {
		c.carryAll(in)
		return
	}
	g, silent := c.g, graph.Infinity[uint32]()
	if c.arrivals == nil {
		c.arrivals = graph.NewChannel[uint32](g, c.direction, graph.Any).Uncounted()
		c.zeros, c.arrived = graph.Fill[uint32](g, 0), graph.Fill(g, silent)
	}
	c.values.Send(load.senders, c.sent, in.Messages)
	for _, at := range c.arrivals.Send(load.senders, c.zeros, c.arrived) {
		c.arrived[at], in.Got[at], in.woken = silent, true, append(in.woken, at)
	}
	// Mirrors remember what they were sent, and would hold back the next superstep's messages.
	forget := func(mirror graph.Vertex) { in.Messages[mirror], c.arrived[mirror] = in.none, silent }
	if load.arcs > int64(g.Known()-g.Owned()) {
		for mirror := g.Owned(); mirror < g.Known(); mirror++ {
			forget(mirror)
		}
		return
	}
	for _, from := range load.senders {
		row := c.along.Of(from)
		first, _ := slices.BinarySearch(row, g.Owned())
		for _, mirror := range row[first:] {
			forget(mirror)
		}
	}
}

func (c *combinedFanout[M]) carryAll(in *inbox[M]) {
	g := c.g
	if c.reachable == nil {
		c.reachable = make([]bool, g.Owned())
		g.Each(func(at graph.Vertex) { c.reachable[at] = c.against.Degree(at) > 0 })
	}
	c.values.SendAll(c.sent, in.Messages)
	copy(in.Got, c.reachable)
	in.dense = true
}
