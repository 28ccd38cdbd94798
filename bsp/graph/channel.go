package graph

import (
	"fmt"
	"math"
	"slices"

	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/data"
)

// Direction says which way a [Channel] carries values.
type Direction bool

// The directions, which are the same in an undirected graph.
const (
	// Forward is from the source of each edge to its target.
	Forward Direction = false
	// Backward is from the target to the source.
	Backward Direction = true
)

// A Channel carries values along the edges of a graph and combines them where they arrive. A vertex
// sends one value to all its neighbours, so no message is stored for an edge.
//
// Its methods read what each owned vertex sends from the slice sent, and combine what arrives in the slice
// into. Both come from [Fill]. A channel holds nothing between supersteps, so it needs no checkpoint.
type Channel[T Number] struct {
	g         *Graph
	along     *Rows // the receivers of each sender
	against   *Rows // the senders of each receiver
	combiner  Combiner
	none      T
	uncounted bool

	partial *partialSums[T] // set by the first call in which all send

	offered, totals []T // scratch for pulling
	sending         []T // scratch for pushing
	cuts            []int
	updates         [][]update[T]
	marked          data.Bitmap[Vertex] // of the vertices in changed and unsent
	changed         []Vertex            // owned
	unsent          []Vertex            // mirrors that have changed since the last flush
}

// NewChannel returns a channel over the edges of g.
func NewChannel[T Number](g *Graph, direction Direction, combiner Combiner) *Channel[T] {
	if combiner.weighted() && (!g.Out.Weighted() || !isFloat[T]()) {
		panic("graph: WeightedSum and MinPlus need a graph loaded with weights, and floating-point values")
	}
	c := &Channel[T]{g: g, along: g.Out, against: g.In, combiner: combiner, none: identity[T](combiner)}
	if direction == Backward {
		c.along, c.against = g.In, g.Out
	}
	c.marked = data.NewBitmap[Vertex](int(g.Known()))
	return c
}

// Uncounted keeps the channel's senders and messages out of the job's progress, for a caller that reports them to
// [bsp.Peer.Activity] itself. It returns c.
func (c *Channel[T]) Uncounted() *Channel[T] {
	c.uncounted = true
	return c
}

func (c *Channel[T]) count(senders, messages int64) {
	if !c.uncounted {
		c.g.peer.Activity(senders, messages)
	}
}

// Send has the owned vertices in from send, each listed once. It combines what arrives with what into
// already holds, and returns the owned vertices that this changed. Sent and into may be the same slice:
// all values are read before any is written. It is collective.
//
// While the senders have few edges it pushes along those, at a cost that follows their number. When they
// have many, every vertex pulls from its neighbours instead.
//
// Except in a sum, the mirrors in into remember what has been sent to them, so that nothing worse is sent
// again. A program that resets into must reset its mirrors too.
func (c *Channel[T]) Send(from []Vertex, sent, into []T) []Vertex {
	c.check(sent, into)
	p, limit := c.g.peer, c.pushLimit()
	work := c.cut(from) + int64(len(from))

	// The choice between push and pull needs every task's count, and a search of a road network cannot
	// afford an exchange for that. So a task with few edges pushes at once, and the flush says who has not.
	waits := work > limit/int64(p.Size())
	if !waits {
		c.push(from, sent, into)
		from, work = nil, 0
	}
	early, anyWaits := c.exchange(into, waits)
	var pulled []Vertex
	if anyWaits {
		// The result is about to be reused, and cannot be applied before sent has been read.
		for task := range early {
			early[task] = slices.Clone(early[task])
		}
		if bsp.AllReduce(p, work, bsp.Sum) > limit {
			pulled = c.pull(from, sent, into)
		} else {
			if waits {
				c.push(from, sent, into)
			}
			late, _ := c.exchange(into, false)
			c.apply(late, into)
		}
	}
	c.apply(early, into)
	if len(c.changed) == 0 {
		return pulled
	}
	pulled = slices.DeleteFunc(pulled, func(v Vertex) bool { return c.marked.Has(v) })
	return c.appendChanged(pulled)
}

// pushLimit returns the number of edges above which pulling is cheaper.
func (c *Channel[T]) pushLimit() int64 {
	all := c.g.data.Arcs + int64(c.g.Vertices())
	if c.combiner == Any || c.combiner.adds() {
		return all / 20 // Ligra's threshold
	}
	return all / 4 // a pull cannot stop early, and most pushes change nothing
}

// Push is the part of [Channel.Send] that needs no other task: values for their vertices wait in the
// mirrors. So a task can push many times in a superstep, which must end with a [Channel.Flush].
func (c *Channel[T]) Push(from []Vertex, sent, into []T) []Vertex {
	c.check(sent, into)
	c.cut(from)
	c.push(from, sent, into)
	return c.appendChanged(nil)
}

// Flush sends the values that wait in mirrors to their owners, and returns the owned vertices that this
// changed. It is collective.
func (c *Channel[T]) Flush(into []T) []Vertex {
	in, _ := c.exchange(into, false)
	c.apply(in, into)
	return c.appendChanged(nil)
}

// exchange sends the changed mirrors to their owners. It returns what each task sent here, and whether any
// raised its flag, which travels as a last update for no vertex.
func (c *Channel[T]) exchange(into []T, flag bool) (in [][]update[T], anyFlag bool) {
	const flagged = math.MaxUint32
	g, m := c.g, &c.g.data.Mirrors
	if g.peer.Size() == 1 {
		return nil, flag
	}
	out := outbox[update[T]](g)
	for _, v := range c.unsent {
		task := g.data.Owner(g.data.Global(v))
		out[task] = append(out[task], update[T]{v - m.Held[task].From, into[v]})
		c.marked.Remove(v)
	}
	c.unsent = c.unsent[:0]
	if flag {
		for task := range out {
			out[task] = append(out[task], update[T]{At: flagged})
		}
	}
	in = bsp.AllToAll(g.peer, out)
	for task, list := range in {
		if last := len(list) - 1; last >= 0 && list[last].At == flagged {
			in[task], anyFlag = list[:last], true
		}
	}
	return in, anyFlag
}

func (c *Channel[T]) apply(in [][]update[T], into []T) {
	for task, list := range in {
		for _, u := range list {
			c.receive(c.g.data.Mirrors.Shared[task][u.At], u.Value, into)
		}
	}
}

// receive combines a value into a known vertex, and notes the change.
func (c *Channel[T]) receive(v Vertex, value T, into []T) {
	fresh, owned := !c.marked.Has(v), v < c.g.Owned()
	if fresh && !owned && c.combiner.adds() {
		into[v] = 0 // its last sum has been sent
	}
	if !absorb(c.combiner, c.none, &into[v], value) || !fresh {
		return
	}
	c.marked.Add(v)
	if owned {
		c.changed = append(c.changed, v)
	} else {
		c.unsent = append(c.unsent, v)
	}
}

// appendChanged moves the changed vertices to the end of a list.
func (c *Channel[T]) appendChanged(list []Vertex) []Vertex {
	for _, v := range c.changed {
		c.marked.Remove(v)
	}
	list, c.changed = append(list, c.changed...), c.changed[:0]
	return list
}

// check makes sure that the edge loops, which do not check their indices, stay inside both slices.
func (c *Channel[T]) check(sent, into []T) {
	if known := int(c.g.Known()); len(sent) < known || len(into) < known {
		panic(fmt.Sprintf("graph: slices of %d and %d values for %d known vertices; make them with Fill", len(sent), len(into), known))
	}
}
