package graph

import (
	"fmt"

	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/graph/graphio"
	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/load"
	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/result"
)

// Build makes a graph of edges that the program supplies, from a reader of its own or from another graph.
// Any task may supply any edge. Each batch is copied before add returns, and calls of add must not overlap.
// Build is collective.
func Build(p *bsp.Peer, options Options, supply func(add func(*graphio.Batch) error) error) (*Graph, error) {
	if err := result.CheckFormat(p); err != nil {
		return nil, err
	}
	form := options.form()
	in := load.NewIntake(p, 1, form.Weighted)
	in.ValueBytes = max(in.ValueBytes, options.ValueBytes)
	err := supply(func(b *graphio.Batch) error {
		if len(b.Dst) != len(b.Src) || form.Weighted && len(b.Weights) != len(b.Src) {
			return fmt.Errorf("a batch of edges has %d sources, %d targets and %d weights", len(b.Src), len(b.Dst), len(b.Weights))
		}
		return in.Add(0, b)
	})
	if err != nil {
		return nil, err
	}
	graphs, _, err := assemble(p, in, options.Partition, form)
	if err != nil {
		return nil, err
	}
	return newGraph(p, graphs[0], options), nil
}
