package vertex

import (
	"slices"

	"github.com/lockstep-bsp/lockstep/bsp/graph"
	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/load"
	"github.com/lockstep-bsp/lockstep/bsp/internal/memory"
	"github.com/lockstep-bsp/lockstep/bsp/internal/raw"
)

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

	receivers []graph.Vertex // scratch: that of each envelope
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
	if in.Got = graph.Fill(g, false); in.combine != nil {
		in.Messages = graph.Fill(g, in.none)
	} else {
		in.Spans = make([]span, g.Known())
	}
}

// extend makes room for added vertices. No channel reaches those, so they need not hold none.
func (in *inbox[M]) extend(vertices int) {
	if in.Got = extend(in.Got, vertices); in.combine != nil {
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
	if in.Got[at] = false; in.combine != nil {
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

// receive files envelopes by receiver, keeping their order. Each core reads all the envelopes and files those
// of its own share of the vertices, so it needs no lock.
func (in *inbox[M]) receive(r *directory, envelopes []envelope[M]) {
	lanes := min(r.g.Cores(), 1+len(envelopes)/leastShare)
	budget := load.Budget(r.g.Peer())
	in.receivers = memory.Resize(budget, in.receivers, len(envelopes))
	vertices := in.receivers
	r.g.Parallel(lanes, func(_, lane int) {
		for i := lane * len(envelopes) / lanes; i < (lane+1)*len(envelopes)/lanes; i++ {
			if vertices[i] = r.vertex(envelopes[i].To); i%leastShare == 0 {
				budget.Pace()
			}
		}
	})
	woken := make([][]graph.Vertex, lanes)
	r.g.Parallel(lanes, func(_, lane int) {
		for i, at := range vertices {
			if i%leastShare == 0 {
				budget.Pace()
			}
			switch {
			case uint32(at/cacheLine)%uint32(lanes) != uint32(lane):
			case in.combine != nil:
				if in.put(at, envelopes[i].Message) {
					woken[lane] = append(woken[lane], at)
				}
			case in.Got[at]:
				in.Spans[at].To++
			default:
				in.Got[at], in.Spans[at].To, woken[lane] = true, 1, append(woken[lane], at)
			}
		}
	})
	if in.woken = append(in.woken, slices.Concat(woken...)...); in.combine != nil {
		return
	}
	slices.Sort(in.woken) // The lanes must not show in the state, which a recovery compares.

	// Here a share is a range, of no more messages than can be written in any order if they are a file.
	share := len(envelopes)/lanes + 1
	if budget.Size > 0 {
		share = min(share, max(int(budget.Size)/8/lanes/max(1, raw.Size[M]()), leastShare))
	}
	next, cuts := 0, []graph.Vertex(nil)
	for _, at := range in.woken {
		if next >= len(cuts)*share {
			cuts = append(cuts, at)
		}
		in.Spans[at], next = span{next, next}, next+in.Spans[at].To
	}
	in.Messages, cuts = memory.Resize(budget, in.Messages, next), append(cuts, graph.Vertex(len(in.Spans)))
	r.g.Parallel(len(cuts)-1, func(_, k int) {
		from, width := cuts[k], cuts[k+1]-cuts[k]
		for i, at := range vertices {
			if i%leastShare == 0 {
				budget.Pace()
			}
			if at-from < width {
				in.Messages[in.Spans[at].To] = envelopes[i].Message
				in.Spans[at].To++
			}
		}
	})
}

// discardRead lets go of the messages that a superstep has read, so that no checkpoint holds them.
func (in *inbox[M]) discardRead() {
	if in.combine == nil {
		in.Messages = in.Messages[:0]
	}
}
