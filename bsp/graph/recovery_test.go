package graph_test

import (
	"errors"
	"fmt"
	"io"
	"testing"

	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/bsptest"
	"github.com/lockstep-bsp/lockstep/bsp/graph"
	"github.com/lockstep-bsp/lockstep/bsp/graph/graphio"
	"github.com/lockstep-bsp/lockstep/bsp/internal/solo"
	"github.com/lockstep-bsp/lockstep/bsp/internal/worker"
	"github.com/lockstep-bsp/lockstep/bsp/private/protocol"
	"github.com/lockstep-bsp/lockstep/bsp/storage"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
)

func TestAppendingToARowLeavesTheNextAlone(t *testing.T) {
	job := bsptest.Job{Inputs: bsptest.Input(t, "a b 1\nb c 2\nc a 3\n")}
	_, err := bsptest.Run(t.Context(), func(p *bsp.Peer) error {
		g, err := graph.Load(p, graph.Options{Weights: graphio.RequireWeights})
		if err != nil {
			return err
		}
		derived := g.Derive(func(row []graph.Vertex, v graph.Vertex) []graph.Vertex { return append(row, v) })
		for _, rows := range []*graph.Rows{g.Out, g.In, derived, graph.MirrorRows(g, derived)} {
			before := fmt.Sprint(rows.Of(1), rows.Weights(1))
			_, _ = append(rows.Of(0), 9), append(rows.Weights(0), 9)
			if after := fmt.Sprint(rows.Of(1), rows.Weights(1)); after != before {
				return fmt.Errorf("the second row went from %s to %s", before, after)
			}
		}
		_, err = graphio.Read(p.Context(), p.Files(), p.Split(), graphio.Options{}, 1, func(_ int, b *graphio.Batch) error {
			if _ = append(b.Names[0], "!!"...); string(b.Names[1]) != "b" {
				return fmt.Errorf("the second name became %q", b.Names[1])
			}
			return nil
		})
		return err
	}, job)
	if err != nil {
		t.Error(err)
	}
}

// A later release may read the same file as another graph, or number its vertices in another way.
func TestACheckpointOfAnotherGraphIsNeverRead(t *testing.T) {
	on := func(options graph.Options) worker.Program {
		return worker.Program{Random: true, Run: func(t *worker.Task) error {
			g, err := graph.Load((*bsp.Peer)(t), options)
			if err != nil {
				return err
			}
			values := graph.Fill(g, 0)
			for step := range g.Peer().Supersteps(&values) {
				if step == 1 {
					break
				}
			}
			return t.Err()
		}}
	}
	spec := wire.JobSpec{Tasks: 2, CheckpointEvery: 1, Inputs: []storage.Input{{URL: bsptest.Input(t, "1 2\n2 3\n3 4\n4 4\n")[0]}}}
	splits, err := solo.Plan(t.Context(), spec)
	j := &solo.Job{Spec: spec, Splits: splits, Store: new(solo.Memory), CheckpointFolder: "/c", Log: io.Discard}
	for i := 0; i < 2 && err == nil; i++ {
		_, err = j.Attempt(t.Context(), on(graph.Options{}), "/out")
	}
	if err != nil {
		t.Fatal(err)
	}
	odd := func(id string, _ int) int { return int(id[0] % 2) }
	for _, options := range []graph.Options{{Undirected: true}, {DropLoops: true}, {Partition: odd}} {
		_, err := j.Attempt(t.Context(), on(options), "/out")
		if f, _ := errors.AsType[*protocol.Failure](err); f == nil || f.Kind != protocol.BadCheckpoint {
			t.Errorf("with %+v: got %v", options, err)
		}
	}
}
