package vertex

import "github.com/lockstep-bsp/lockstep/bsp/graph"

// An inbox holds the messages for a task's vertices from the end of one superstep into the next.
type inbox[M any] struct {
	delivered[M]
	combine func(M, M) M // nil without a combiner
	weigh   func(M, float64) M
	none    M // what a vertex without a message holds, which a channel can combine into

	// woken lists the vertices that got a message in this superstep, or were added. If the inbox is dense, the
	// list is not complete, and Got must be read instead.
	woken []graph.Vertex
	dense bool

	next []int // scratch for arrivals, by place: all zero between supersteps
}

// delivered is the part of an inbox that is checkpointed.
type delivered[M any] struct {
	Got []bool // by vertex
	// Messages is by vertex if there is a combiner. Otherwise Spans is, and says which are whose.
	Messages []M
	Spans    []span
}

type span struct{ From, To int }

func (in *inbox[M]) open(g *graph.Graph) {
	in.Got = graph.Fill(g, false)
	if in.combine != nil {
		in.Messages = graph.Fill(g, in.none)
	} else {
		in.Spans = make([]span, g.Known())
	}
}

// extend makes room for added vertices. No channel reaches those, so they need not hold none.
func (in *inbox[M]) extend(vertices int) {
	in.Got = extend(in.Got, vertices)
	if in.combine != nil {
		in.Messages = extend(in.Messages, vertices)
	} else {
		in.Spans = extend(in.Spans, vertices)
	}
}

func (in *inbox[M]) of(at graph.Vertex) []M {
	switch {
	case !in.Got[at]:
		return nil
	case in.combine != nil:
		return in.Messages[at : at+1 : at+1]
	}
	s := in.Spans[at]
	return in.Messages[s.From:s.To:s.To]
}

func (in *inbox[M]) empty(at graph.Vertex) {
	in.Got[at] = false
	if in.combine != nil {
		in.Messages[at] = in.none
	}
}

// put combines a message into the one for a vertex, and reports whether it is the first there.
func (in *inbox[M]) put(at graph.Vertex, message M) (first bool) {
	if first = !in.Got[at]; !first {
		message = in.combine(in.Messages[at], message)
	}
	in.Got[at], in.Messages[at] = true, message
	return first
}

// discardRead lets go of the messages that a superstep has read, so that no checkpoint holds them.
func (in *inbox[M]) discardRead() {
	if in.combine == nil {
		in.Messages = in.Messages[:0]
	}
}
