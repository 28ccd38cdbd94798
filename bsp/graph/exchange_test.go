package graph_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/bsptest"
	"github.com/lockstep-bsp/lockstep/bsp/graph"
	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/sample"
)

func TestMirrorsAndOwnersExchangeValues(t *testing.T) {
	sample.Each(t, 20, func(t *testing.T, s sample.Graph, job bsptest.Job) {
		_, in := s.Rows(sample.Least)
		onGraph(t, job, graph.Options{}, func(g *graph.Graph) error {
			ids := graph.Fill(g, "")
			g.Each(func(v graph.Vertex) { ids[v] = g.ID(v) })
			even := g.Select(func(v graph.Vertex) bool { return g.Key(v)%2 == 0 })
			updated := graph.MirrorSome(g, ids, even)
			slices.Sort(updated)
			for v := g.Owned(); v < g.Known(); v++ {
				if _, listed := slices.BinarySearch(updated, v); listed != (g.Key(v)%2 == 0) || listed != (ids[v] == s.IDs[g.Key(v)]) {
					return fmt.Errorf("MirrorSome gives key %d the id %q (listed: %t)", g.Key(v), ids[v], listed)
				}
			}
			graph.Mirror(g, ids)
			for v := range g.Known() {
				if ids[v] != s.IDs[g.Key(v)] {
					return fmt.Errorf("Mirror gives key %d the id %q", g.Key(v), ids[v])
				}
			}

			degree := graph.Fill(g, 0)
			for v := range g.Owned() {
				for _, u := range g.Out.Of(v) {
					degree[u]++
				}
			}
			graph.Fold(g, degree, bsp.Sum)
			for v := range g.Owned() {
				if want := len(in[g.Key(v)]); degree[v] != want {
					return fmt.Errorf("Fold counts %d edges into %s, want %d", degree[v], ids[v], want)
				}
			}
			return nil
		})
	})
}

func TestAnyVertexCanBeReached(t *testing.T) {
	sample.Each(t, 20, func(t *testing.T, s sample.Graph, job bsptest.Job) {
		onGraph(t, job, graph.Options{}, func(g *graph.Graph) error {
			p, n := g.Peer(), len(s.IDs)
			keys, ids := []graph.Key{graph.NoKey}, []string{""}
			var messages []graph.Message[int]
			for i := range 2 * n {
				key := (n - 1 - i%n + p.Rank()) % n
				keys, ids = append(keys, graph.Key(key)), append(ids, s.IDs[key])
				messages = append(messages, graph.Message[int]{To: graph.Key(key), Value: key})
			}
			own := graph.Fill(g, "")
			g.Each(func(v graph.Vertex) { own[v] = g.ID(v) })
			if !slices.Equal(g.IDs(keys), ids) || !slices.Equal(g.Keys(ids), keys) || !slices.Equal(graph.Lookup(g, own, keys), ids) {
				return errors.New("keys and ids do not translate to each other")
			}
			if key := g.Keys([]string{"+" + s.IDs[n-1]})[0]; key != graph.NoKey {
				return fmt.Errorf("another spelling of an id has the key %d", key)
			}
			received := graph.Fill(g, 0)
			for v, key := range graph.Deliver(g, messages) {
				received[v] += 1 + key
			}
			for v := range g.Owned() {
				if want := 2 * p.Size() * (1 + int(g.Key(v))); received[v] != want {
					return fmt.Errorf("%s received %d, want %d", own[v], received[v], want)
				}
			}
			return nil
		})
	})
}

func TestAPanicOnAnotherCoreFailsTheJob(t *testing.T) {
	_, err := bsptest.Run(t.Context(), func(p *bsp.Peer) error {
		g, err := graph.Load(p, graph.Options{})
		if err != nil {
			return err
		}
		g.Parallel(100, func(_, i int) { panic(fmt.Sprint("piece ", i)) })
		return nil
	}, bsptest.Job{Tasks: 1, Cores: 4, Inputs: []string{sample.File(t, "1 2\n")}})
	if err == nil || !strings.Contains(err.Error(), "piece") {
		t.Errorf("the job ended with %v", err)
	}
}
