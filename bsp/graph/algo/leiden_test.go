package algo

import (
	"math"
	"slices"
	"testing"

	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/bsptest"
	"github.com/lockstep-bsp/lockstep/bsp/graph"
	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/sample"
)

// serialRefinement is the paper's refinement, in batches whose vertices choose at once. It works out every volume
// and cut from the edges, and leaves in a cut those between two that joined the part at once. Each salt is a sweep.
func serialRefinement(rows []sample.Neighbours, community []int, resolution float64, salts []uint64, batches int) (part []int) {
	degree, total := make([]float64, len(rows)), 0.0
	for v, row := range rows {
		for u, weight := range row {
			degree[v] += weight * float64(1+oneIf(u == v))
		}
		total += degree[v]
	}
	part, joined := ascending(len(rows)), make([][2]uint64, len(rows))
	measure := func(p int) (size int, volume float64, wellConnected bool) {
		cut, whole := 0.0, 0.0
		for v, row := range rows {
			whole += degree[v] * float64(oneIf(community[v] == community[p]))
			if part[v] != p {
				continue
			}
			size, volume = size+1, volume+degree[v]
			for u, weight := range row {
				cut += weight * float64(oneIf(community[u] == community[p] && (part[u] != p || u != v && joined[u] == joined[v])))
			}
		}
		return size, volume, cut >= resolution*(volume/total)*(whole-volume)
	}
	due := ascending(len(rows))
	for _, salt := range salts {
		var waiting []int
		for batch := range uint64(batches) {
			other := func(v int) bool { return scramble(graph.Key(v), salt)>>32*uint64(batches)>>32 != batch }
			now := slices.DeleteFunc(slices.Clone(due), other)
			after := slices.Clone(part)
			for _, v := range now {
				if size, _, well := measure(v); size > 1 || !well {
					continue
				}
				to, best, most := map[int]float64{}, v, 0.0
				for u, weight := range rows[v] {
					if u != v && community[u] == community[v] {
						to[part[u]] += weight
					}
				}
				for p, weight := range to {
					_, volume, well := measure(p)
					gain := weight - float64(resolution*(degree[v]/total)*volume)
					if well && (gain > most || gain == most && scramble(graph.Key(p), salt) < scramble(graph.Key(best), salt)) {
						best, most = p, gain
					}
				}
				if size, _, _ := measure(best); best != v && size == 1 && !other(best) {
					waiting = append(waiting, v)
				} else if best != v {
					after[v], joined[v] = best, [2]uint64{salt, batch}
				}
			}
			part = after
		}
		due = waiting
	}
	return part
}

func TestTheRefinementIsThePapers(t *testing.T) {
	const salt = 7
	for seed := range uint64(24) {
		g, resolution := sample.Random(seed, 60, 60+20*int(seed)), []float64{1, 2, 0.5}[seed%3]
		for i, e := range g.Edges {
			g.Edges[i].Weight = 1 + math.Floor(min(e.Weight, 9))
		}
		// Communities that no moves have made have many vertices and parts that are not well connected.
		community := make([]int, len(g.IDs))
		for v := range community {
			community[v] = int(scramble(graph.Key(v), seed) % (1 + seed%4))
		}
		g.Undirected = true
		job := g.Job(t)
		job.Tasks = 1 + int(seed%5)
		result, err := bsptest.Run(t.Context(), func(p *bsp.Peer) error {
			g, err := graph.Load(p, contracted)
			if err != nil {
				return err
			}
			l, label := newLevel(g, resolution), ownKeys(g)
			for v, key := range label {
				label[v] = graph.Key(community[key])
			}
			d := l.divide(label, func(v graph.Vertex) balance { return balance{Volume: l.degree[v]} })
			return g.Write(graph.Labels("part", d.refine(salt)))
		}, job)
		if err != nil {
			t.Fatal(err)
		}
		rows, _ := g.Rows(sample.Sum)
		wantLabels(t, g, split(result.Output)[1], serialRefinement(rows, community, resolution, []uint64{scramble(0, salt), scramble(1, salt)}, fewestBatches))
	}
}

// Each vertex has eight edges to its own group and two to anywhere, and the graph is too large to be a small level.
func TestLeidenFindsPlantedCommunities(t *testing.T) {
	const n, size = 8000, 200
	var edges [][2]int
	for v := range n {
		for i := range uint64(10) {
			u := int(scramble(graph.Key(v), i) % n)
			if i < 8 {
				u = v/size*size + u%size
			}
			edges = append(edges, [2]int{v, u})
		}
	}
	ids, want := shuffled(n), make([]int, n)
	for v, id := range ids {
		want[id] = slices.Min(ids[v/size*size:][:size])
	}
	g := numbered(edges, ids)
	job := g.Job(t)
	job.Tasks = 3
	wantLabels(t, g, split(run(t, "leiden", job).Output)[1], want)
}
