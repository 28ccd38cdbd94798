// Package inprocess runs graph algorithms in the calling process, on all its cores, with no job, file or cluster.
// A [Graph] is built once from edges in memory, and can then be asked any number of questions, also at once.
package inprocess

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"math"
	"slices"

	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/graph"
	"github.com/lockstep-bsp/lockstep/bsp/graph/graphio"
	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/data"
	"github.com/lockstep-bsp/lockstep/bsp/internal/solo"
	"github.com/lockstep-bsp/lockstep/bsp/internal/worker"
	"github.com/lockstep-bsp/lockstep/bsp/private/protocol"
	"github.com/lockstep-bsp/lockstep/bsp/storage"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
)

// ID is the type of a graph's ids.
type ID interface{ int64 | string }

// Edge is an edge between the vertices of two ids. Its weight counts only if the graph's options ask for weights.
type Edge[I ID] struct {
	From, To I
	Weight   float64
}

// Graph is a graph with ids of type I. It never changes, and is safe for concurrent use.
type Graph[I ID] struct {
	g *graph.Graph
	// ids is by key.
	ids []I
}

// Build makes a graph of some edges, and of any more vertices. A weight must be finite and not negative, and
// an id must not be empty.
func Build[I ID](ctx context.Context, options graph.Options, edges []Edge[I], vertices ...I) (*Graph[I], error) {
	g, err := inTask(ctx, func(p *bsp.Peer) (*graph.Graph, error) {
		return graph.Build(p, options, func(add func(*graphio.Batch) error) error {
			return supply(p.Context(), add, options.Weights != graphio.IgnoreWeights, edges, vertices)
		})
	})
	if err != nil {
		return nil, err
	}
	ids := make([]I, g.Vertices())
	for v := range g.Owned() {
		switch id := any(&ids[g.Key(v)]).(type) {
		case *string:
			*id = g.ID(v)
		case *int64:
			*id, _ = data.ID(g.ID(v)).Int()
		}
	}
	return &Graph[I]{g, ids}, nil
}

func supply[I ID](ctx context.Context, add func(*graphio.Batch) error, weighted bool, edges []Edge[I], vertices []I) error {
	const batchSize = 1 << 14
	var b graphio.Batch
	number := func(id I) int64 {
		if text, ok := any(id).(string); ok {
			b.Names = append(b.Names, []byte(text))
			return int64(len(b.Names) - 1)
		}
		return any(id).(int64)
	}
	flush := func() error {
		if slices.ContainsFunc(b.Names, func(name []byte) bool { return len(name) == 0 }) {
			return errors.New("a vertex has an empty id")
		}
		err := cmp.Or(ctx.Err(), add(&b))
		b = graphio.Batch{Src: b.Src[:0], Dst: b.Dst[:0], Weights: b.Weights[:0], Names: b.Names[:0]}
		return err
	}
	for some := range slices.Chunk(edges, batchSize) {
		for _, e := range some {
			if weighted && !(e.Weight >= 0 && e.Weight <= math.MaxFloat64) {
				return fmt.Errorf("the edge from %v to %v has the weight %v, but a weight must be finite and not negative", e.From, e.To, e.Weight)
			}
			b.Src, b.Dst, b.Weights = append(b.Src, number(e.From)), append(b.Dst, number(e.To)), append(b.Weights, e.Weight)
		}
		if err := flush(); err != nil {
			return err
		}
	}
	for _, id := range vertices {
		b.Vertices = append(b.Vertices, number(id))
	}
	return flush()
}

// Run calls an algorithm, such as one of package algo, or a function of your own that runs a vertex job. If ctx ends,
// the algorithm is stopped at its next superstep or exchange. If it panics, that is returned as an error.
func Run[I ID, O, R any](ctx context.Context, g *Graph[I], algorithm func(*graph.Graph, O) (R, error), options O) (R, error) {
	return inTask(ctx, func(p *bsp.Peer) (R, error) { return algorithm(graph.Attach(p, g.g), options) })
}

// Values yields each id of the graph, in order, with its value in a column of an algorithm's result.
func Values[I ID, T any](g *Graph[I], column []T) iter.Seq2[I, T] {
	return func(yield func(I, T) bool) {
		for key, id := range g.ids {
			if v, _ := g.g.Vertex(graph.Key(key)); !yield(id, column[v]) {
				return
			}
		}
	}
}

// ID returns the id of a key in a result, such as a component's label. It reports false for [graph.NoKey].
func (g *Graph[I]) ID(k graph.Key) (id I, ok bool) {
	if int(k) >= len(g.ids) {
		return id, false
	}
	return g.ids[k], true
}

// inTask calls work as the only task of a job that stores nothing.
func inTask[R any](ctx context.Context, work func(*bsp.Peer) (R, error)) (result R, err error) {
	job := solo.Job{
		Spec: wire.JobSpec{CheckpointEvery: wire.NoCheckpoints, NoPreview: true}, Splits: make([]storage.Split, 1), Store: new(solo.Memory), Log: io.Discard,
	}
	var own error
	_, err = job.Attempt(ctx, worker.Program{Run: func(t *worker.Task) error {
		result, own = work((*bsp.Peer)(t))
		return own
	}}, "/")
	if err == nil {
		return result, nil
	}
	if failure, ok := errors.AsType[*protocol.Failure](err); ok && failure.Stack != "" {
		err = fmt.Errorf("%w\n%s", err, failure.Stack)
	}
	var none R
	return none, cmp.Or(context.Cause(ctx), own, err)
}
