package algo

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/lockstep-bsp/lockstep/bsp/bsptest"
	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/sample"
)

// serialProduct returns a function that gives each vertex the sum of the values that point to it.
func serialProduct(g sample.Graph, weighted bool) func(x []float64) []float64 {
	out, _ := g.Rows(sample.Sum)
	var edges []sample.Edge
	for v, row := range out {
		for u, weight := range row {
			if !weighted {
				weight = 1
			}
			edges = append(edges, sample.Edge{From: v, To: u, Weight: weight})
		}
	}
	return func(x []float64) []float64 {
		sums := make([]float64, len(x))
		for _, e := range edges {
			sums[e.To] += e.Weight * x[e.From]
		}
		return sums
	}
}

func unitLength(x []float64) []float64 {
	floats.Scale(1/floats.Norm(x, 2), x)
	return x
}

// withHub gives a graph a part whose eigenvalue is clearly the greatest, so that the serial iteration ends.
func withHub(g sample.Graph) sample.Graph {
	size := min(len(g.IDs), 40)
	for i := range g.Edges {
		g.Edges[i].Weight = min(g.Edges[i].Weight, 3)
	}
	for i := range size * size {
		if i%5 != 3 {
			g.Edges = append(g.Edges, sample.Edge{From: i / size, To: i % size, Weight: 2})
		}
	}
	return g
}

func TestEigenvectorAgreesWithSerial(t *testing.T) {
	sample.Each(t, 14, func(t *testing.T, g sample.Graph, job bsptest.Job) {
		g = withHub(g)
		job.Inputs = g.Job(t).Inputs
		weighted := len(g.Edges)%2 == 0
		times, x := serialProduct(g, weighted), slices.Repeat([]float64{1}, len(g.IDs))
		for range 300 {
			floats.Add(x, times(x))
			unitLength(x)
		}
		got := columns(t, "eigenvector", g, job, "weighted", strconv.FormatBool(weighted))
		wantNear(t, floatsIn(t, got[0]), x, 1e-7)
	})
}

func TestEigenvectorsOfHardShapes(t *testing.T) {
	for _, test := range []struct {
		name, edges, flags string
		want               []float64
	}{
		{"a star is bipartite", "1 2\n1 3\n1 4\n1 5\n", "undirected true", []float64{2, 1, 1, 1, 1}},
		{"a ring has a period", "1 2 8\n2 3 1\n3 1 1\n", "weighted true", []float64{1, 4, 2}},
		{"equal parts share", "1 2\n3 4\n", "undirected true", []float64{1, 1, 1, 1}},
		{"a lesser part gets nothing", "1 2\n2 3\n3 1\n4 5\n", "undirected true", []float64{1, 1, 1, 0, 0}},
		{"scores flow downstream", "1 2\n2 3\n3 4\n4 2\n4 5\n", "", []float64{0, 1, 1, 1, 1}},
		{"a self loop is a cycle", "1 1\n1 2\n", "", []float64{1, 1}},
		{"a heavy edge is no cycle", "1 2 1\n2 1 1\n3 4 1e10\n", "weighted true", []float64{1, 1, 0, 0}},
		{"nor does a light one back make it count", "1 2 1\n2 1 1\n3 4 1e20\n4 3 1e-30\n", "weighted true", []float64{1, 1, 0, 0}},
		{"a heavy tail does not help a lesser cycle", "1 1 1\n1 2 1e12\n3 3 2\n", "weighted true", []float64{0, 0, 1}},
		{"of two that tie, the one downstream wins", "1 2\n2 1\n2 3\n3 4\n4 5\n5 4\n", "", []float64{0, 0, 0, 1, 1}},
		{"an edge of no weight leads nowhere", "1 1 1\n1 2 0\n2 2 1\n2 3 1\n3 1 0\n", "weighted true", []float64{1, 1, 1}},
		{"a near tie is none", "1 1 1\n2 2 0.9999\n2 1 1\n", "weighted true", []float64{1, 0}},
		{"a lesser cycle downstream scores", "1 1 2\n1 2 1\n2 3 1\n3 2 1\n", "weighted true", []float64{3, 2, 1}},
		{"huge weights", "1 2 3e300\n1 3 4e300\n", "undirected true weighted true", []float64{5, 3, 4}},
		{"tiny weights", "1 2 4e-300\n2 1 1e-300\n", "weighted true", []float64{1, 2}},
	} {
		t.Run(test.name, func(t *testing.T) {
			result := run(t, "eigenvector", onText(t, test.edges), strings.Fields(test.flags)...)
			if result.Summary["stopped"] != "" || (result.Summary["near zero"] != "") != slices.Contains(test.want, 0) {
				t.Errorf("the summary is %v", result.Summary)
			}
			wantNear(t, floatsIn(t, split(result.Output)[1]), unitLength(test.want), 1e-8)
		})
	}
}

// chain returns n edges of one weight, which lead on from a vertex.
func chain(from, n int, weight float64) (edges string) {
	for v := from; v < from+n; v++ {
		edges += fmt.Sprintln(v, v+1, weight)
	}
	return edges
}

func TestScoresThatGrowPastAllRangeOnAChain(t *testing.T) {
	for _, test := range []struct {
		name, edges string
		best        int
	}{
		{"beside the cycle", "0 0 1\n" + chain(1, 200, 100), 0},
		{"closed by no weight", "0 0 1\n201 1 0\n" + chain(1, 200, 100), 0},
		{"after the cycle", "0 0 1\n" + chain(0, 40, 1e20) + "40 41 1e-20\n" + chain(41, 40, 1), 40},
	} {
		t.Run(test.name, func(t *testing.T) {
			result := run(t, "eigenvector", onText(t, test.edges), "weighted", "true")
			got := floatsIn(t, split(result.Output)[1])
			want := make([]float64, len(got))
			want[test.best] = 1
			if wantNear(t, got, want, 1e-12); result.Summary["eigenvalue"] != "1" {
				t.Errorf("the summary is %v", result.Summary)
			}
		})
	}
}

func TestEigenvectorResumesInEachPhase(t *testing.T) {
	job := onText(t, "1 1 2\n1 2 1\n2 3 1\n3 4 4\n4 3 1\n4 5 2\n5 1 0\n")
	job.CrashEverySuperstep = true
	got := split(run(t, "eigenvector", job, "weighted", "true").Output)[1]
	wantNear(t, floatsIn(t, got), unitLength([]float64{0, 0, 1, 2, 2}), 1e-8)
}

// The power method would take some 100,000 iterations.
func TestAPathTakesAnIterationForEachVertex(t *testing.T) {
	const n = 400
	edges, want := pathOf(n), make([]float64, n)
	for _, e := range edges {
		edges = append(edges, [2]int{e[1], e[0]})
	}
	for v, id := range shuffled(n) {
		want[id] = math.Sin(float64(v+1) * math.Pi / (n + 1))
	}
	job := numbered(edges, shuffled(n)).Job(t)
	job.Tasks, job.MaxSupersteps = 2, n+10
	wantNear(t, floatsIn(t, split(run(t, "eigenvector", job, "tolerance", "0").Output)[1]), unitLength(want), 1e-9)
	if summary := run(t, "eigenvector", job, "iterations", "70").Summary; !strings.Contains(summary["stopped"], "cap of 70") {
		t.Errorf("a run that was cut short says %v", summary)
	}
}

func TestEigenvectorRefusesAGraphWithoutACycle(t *testing.T) {
	wantRefusal(t, "1 2\n2 3\n1 3\n3 4\n", "eigenvector", "without a cycle")
	wantRefusal(t, "1 2 0\n2 1 0\n", "eigenvector weighted true undirected true", "weighs more than 0")
	wantRefusal(t, "1 2 1\n2 1 0\n", "eigenvector weighted true", "without a cycle")
}

func TestEigenvectorGivesUnfinishedScoresOnlyIfAsked(t *testing.T) {
	ring := "0 2\n" // Scores go round it for far longer than the cap.
	for v := range 200 {
		ring += fmt.Sprintln(v, (v+1)%200)
	}
	job := onText(t, ring)
	job.Tasks = 1
	if _, err := try(t, "eigenvector", job); err == nil || !strings.Contains(err.Error(), "did not converge") {
		t.Errorf("got %v", err)
	}
	for _, undirected := range []string{"false", "true"} {
		if result := run(t, "eigenvector", job, "iterations", "1", "undirected", undirected); result.Summary["not converged"] == "" {
			t.Errorf("the summary is %v", result.Summary)
		}
	}
}
