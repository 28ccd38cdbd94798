package algo

import (
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/graph/simple"
	"gonum.org/v1/gonum/graph/topo"

	"github.com/lockstep-bsp/lockstep/bsp/bsptest"
	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/sample"
)

// gonumGraph returns g without self loops, and with each undirected edge in both directions.
func gonumGraph(g sample.Graph) *simple.DirectedGraph {
	d := simple.NewDirectedGraph()
	out, _ := g.Rows(sample.Least)
	for v := range out {
		d.AddNode(simple.Node(v))
	}
	for v, row := range out {
		for u := range row {
			if u != v {
				d.SetEdge(simple.Edge{F: simple.Node(v), T: simple.Node(u)})
			}
		}
	}
	return d
}

func gonumComponents(g sample.Graph) []int {
	label := make([]int, len(g.IDs))
	for _, component := range topo.TarjanSCC(gonumGraph(g)) {
		least := component[0].ID()
		for _, v := range component {
			least = min(least, v.ID())
		}
		for _, v := range component {
			label[v.ID()] = int(least)
		}
	}
	return label
}

func TestSCCAgreesWithGonum(t *testing.T) {
	sample.Each(t, 32, func(t *testing.T, g sample.Graph, job bsptest.Job) {
		wantLabels(t, g, columns(t, "scc", g, job)[0], gonumComponents(g))
	})
}

// Here every vertex has ten edges each way inside its block, and none is mutual. With many tasks
// neither a bypass nor a contraction gets far, so the blocks must be split.
func TestSCCOfDenseBlocks(t *testing.T) {
	if testing.Short() {
		t.Skip("the graphs are large")
	}
	for seed := range uint64(3) {
		r := rand.New(rand.NewPCG(seed, 4))
		const blocks, size = 4, 90
		var edges [][2]int
		for v := range blocks * size {
			for hop := 1; hop <= 10; hop++ {
				edges = append(edges, [2]int{v, v/size*size + (v+hop)%size})
			}
			if r.IntN(16) == 0 {
				edges = append(edges, [2]int{v, r.IntN(v/size*size + 1)})
			}
		}
		g := numbered(edges, r.Perm(blocks*size))
		job := g.Job(t)
		job.Tasks, job.CrashEverySuperstep = 12, seed == 0
		wantLabels(t, g, split(run(t, "scc", job).Output)[1], gonumComponents(g))
	}
}

const gridSide = 60

// directedGrid has no cycle, but bypassing alone takes it apart only a few vertices a round.
func directedGrid() (edges [][2]int) {
	for v := gridSide; v < gridSide*gridSide; v++ {
		if edges = append(edges, [2]int{v - gridSide, v}); v%gridSide > 0 {
			edges = append(edges, [2]int{v - 1, v})
		}
	}
	return edges
}

// With shuffled ids nearly every edge of it leads to another task.
func TestSCCPeelsAShuffledGridInOneRound(t *testing.T) {
	g := numbered(directedGrid(), rand.New(rand.NewPCG(1, 1)).Perm(gridSide*gridSide))
	job := g.Job(t)
	job.Tasks, job.Workers = 4, 2
	result := run(t, "scc", job)
	if wantLabels(t, g, split(result.Output)[1], ascending(gridSide*gridSide)); result.Supersteps > 0 {
		t.Errorf("it took %d supersteps", result.Supersteps)
	}
}

// An edge back from the last corner leaves nothing to peel.
func TestSCCFinishesASmallGraphOnOneOfManyTasks(t *testing.T) {
	const n = gridSide * gridSide
	g := numbered(append(directedGrid(), [2]int{n - 1, gridSide}), rand.New(rand.NewPCG(1, 1)).Perm(n))
	job := g.Job(t)
	job.Tasks, job.MaxSupersteps, job.CrashEverySuperstep = 48, 2, true
	wantLabels(t, g, split(run(t, "scc", job).Output)[1], gonumComponents(g))
}
