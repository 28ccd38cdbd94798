package vertex

import (
	"slices"

	"github.com/lockstep-bsp/lockstep/bsp/graph"
)

// A carrier takes values along the loaded edges in one direction, with no message stored for an edge.
// A vertex whose edges have changed sends letters instead.
type carrier[M any] struct {
	g              *graph.Graph
	direction      graph.Direction
	along, against *graph.Rows
	arcs           int64 // in along
	sent           []M   // by place
	// carry combines the senders' values into an inbox. It is collective.
	carry func(cargo, *inbox[M])
}

// cargo describes what a carrier is to take in one superstep.
type cargo struct {
	whole     bool           // every edge has a value, and the inbox is empty
	senders   []graph.Vertex // not listed if whole
	arcs      int64          // of the senders
	all, idle int64          // the edges of all tasks that have a value to carry, and those that have none
}

func (j *Job[V, M]) openCarriers(equip func(*carrier[M])) {
	g, rows := j.roster.g, j.edges.loaded
	for way := range j.edges.back + 1 {
		var zero M
		c := &carrier[M]{g: g, direction: way == inward, along: rows[way], against: rows[1-way], sent: graph.Fill(g, zero)}
		for at := range g.Owned() {
			c.arcs += int64(c.along.Degree(at))
		}
		equip(c)
		j.carriers[way] = c
	}
}

// claim clears the values of a dense run of vertices before they send. Every core has just read those, and
// one clear takes their cache lines back much sooner than a store for each vertex does.
func (c *carrier[M]) claim(run []graph.Vertex) {
	if from, to := int(run[0]), min(int(run[len(run)-1])+1, len(c.sent)); from < to && to-from <= 2*len(run) {
		clear(c.sent[from:to])
	}
}

// carry has each carrier take what it was given. It is collective.
func (j *Job[V, M]) carry(own, all workload) {
	empty := true
	for way, c := range j.carriers {
		if all.Arcs[way] == 0 {
			continue
		}
		load := cargo{whole: empty && all.Idle[way] == 0, arcs: own.Arcs[way], all: all.Arcs[way], idle: all.Idle[way]}
		for i := 0; i < len(j.pieces) && !load.whole; i++ {
			load.senders = append(load.senders, j.pieces[i].senders[way]...)
		}
		c.carry(load, &j.inbox)
		empty = false
	}
}

// carryByFunc pulls when over a twentieth of the edges have a value, as a channel does, and otherwise
// sends a message for each.
func (c *carrier[M]) carryByFunc(load cargo, in *inbox[M]) {
	g := c.g
	g.Peer().Activity(0, load.arcs)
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
	sends := graph.Fill(g, load.whole)
	for _, from := range load.senders {
		sends[from] = true
	}
	graph.Mirror(g, sends)
	graph.Mirror(g, c.sent)
	g.Each(func(at graph.Vertex) {
		total, got := in.Messages[at], in.Got[at]
		for _, from := range c.against.Of(at) {
			if sends[from] && got {
				total = in.combine(total, c.sent[from])
			} else if sends[from] {
				total, got = c.sent[from], true
			}
		}
		in.Messages[at], in.Got[at] = total, got
	})
	in.flooded = true
}

// A channel is a carrier that runs on the engine's edge loops.
//
// Those cannot tell a sum of zero, or a least value of Infinity, from no message, and yet any message must
// wake its receiver. So unless every edge is in use, a second channel finds who is reached.
type channel[M graph.Number] struct {
	*carrier[M]
	values    *graph.Channel[M]
	reachable []bool // by place: whether any edge leads there

	knocks         *graph.Channel[uint32]
	knock, knocked []uint32
}

func (c *channel[M]) carry(load cargo, in *inbox[M]) {
	if load.whole {
		c.carryAll(in)
		return
	}
	g, silent := c.g, graph.Infinity[uint32]()
	if c.knocks == nil {
		c.knocks = graph.NewChannel[uint32](g, c.direction, graph.Any)
		c.knock, c.knocked = graph.Fill[uint32](g, 0), graph.Fill(g, silent)
	}
	c.values.Send(load.senders, c.sent, in.Messages)
	for _, at := range c.knocks.Send(load.senders, c.knock, c.knocked) {
		c.knocked[at], in.Got[at], in.woken = silent, true, append(in.woken, at)
	}
	// Both channels have counted the senders and their edges, and so has the job the former.
	g.Peer().Activity(-2*int64(len(load.senders)), -load.arcs)

	// Mirrors remember what they were sent, and would hold back the next superstep's messages.
	forget := func(mirror graph.Vertex) { in.Messages[mirror], c.knocked[mirror] = in.none, silent }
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

func (c *channel[M]) carryAll(in *inbox[M]) {
	g := c.g
	if c.reachable == nil {
		c.reachable = make([]bool, g.Owned())
		g.Each(func(at graph.Vertex) { c.reachable[at] = c.against.Degree(at) > 0 })
	}
	c.values.SendAll(c.sent, in.Messages)
	g.Peer().Activity(-int64(g.Owned()), 0) // The job has counted the active vertices.
	copy(in.Got, c.reachable)
	in.flooded = true
}
