package result

import (
	"io"
	"iter"

	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/graph/graphio"
	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/markup"
)

// roundRows is how many nodes the first task is sent at a time.
const roundRows = 32 << 10

// Network is one task's share of a graph, as tables.
type Network struct {
	Directed, Weighted bool
	Nodes              Table
	Edges              iter.Seq[[]graphio.Column]
	// EdgeCount is the number of rows in Edges.
	EdgeCount int64
}

// WriteNetwork writes the task's part of a GraphML or GEXF file. The parts are joined end to end, and all nodes come
// before any edge, so the first task writes the nodes of all. It is collective.
func WriteNetwork(p *bsp.Peer, w io.Writer, n Network) error {
	s := markup.New(p.OutputFormat())
	flush := func() error {
		text, err := s.Take()
		if err == nil {
			_, err = w.Write(text)
		}
		return err
	}
	if types := n.Nodes.Cells(0, 0); p.Rank() == 0 {
		s.Head(types, n.Directed, n.Weighted)
		if err := flush(); err != nil {
			return err
		}
	}
	round, edgesBefore := n.Nodes.within(roundRows), int64(0)
	for task, size := range bsp.AllGather(p, [2]int64{int64(n.Nodes.Rows), n.EdgeCount}) {
		for from, nodes := 0, int(size[0]); from < nodes; from += round {
			if task == p.Rank() {
				s.Nodes(n.Nodes.Cells(from, min(from+round, nodes)))
			} else {
				n.Nodes.Cells(0, 0) // It may own the ids of labels.
			}
			if err := relay(p, w, s, task); err != nil {
				return err
			}
		}
		if task < p.Rank() {
			edgesBefore += size[1]
		}
	}
	if p.Rank() == 0 {
		s.Middle()
	}
	for edges := range n.Edges {
		s.Edges(edges, edgesBefore)
		if err := flush(); err != nil {
			return err
		}
		edgesBefore += int64(edges[0].Len())
	}
	if p.Rank() == p.Size()-1 {
		s.Foot()
	}
	return flush()
}

// relay has the first task write what another has spelt. It is collective.
func relay(p *bsp.Peer, w io.Writer, s *markup.Speller, from int) (err error) {
	out := make([][]byte, p.Size())
	if out[0], err = s.Take(); err != nil {
		return err
	}
	in := bsp.HandOver(p, out)
	if err := p.Err(); err != nil {
		return err
	}
	_, err = w.Write(in[from])
	return err
}
