package algo

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/bsptest"
	"github.com/lockstep-bsp/lockstep/bsp/graph"
	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/sample"
)

// checkCommunities fails unless each community is connected and labelled with its least id, and no two
// would raise modularity by merging. It returns the modularity.
func checkCommunities(t *testing.T, g sample.Graph, column []string, resolution float64, weighted bool) (modularity float64) {
	t.Helper()
	g.Undirected = true
	rows, _ := g.Rows(sample.Sum)
	inside := g
	inside.Edges = slices.DeleteFunc(slices.Clone(g.Edges), func(e sample.Edge) bool { return column[e.From] != column[e.To] })
	label := serialComponents(inside)
	wantLabels(t, g, column, label)

	between, volume, total := map[[2]int]float64{}, make([]float64, len(rows)), 0.0
	for v, row := range rows {
		for u, weight := range row {
			if !weighted {
				weight = 1
			}
			if u == v {
				weight *= 2
			}
			between[[2]int{label[v], label[u]}] += weight
			volume[label[v]] += weight
			total += weight
		}
	}
	if total == 0 {
		return 0
	}
	for pair, weight := range between {
		if gain := weight/total - resolution*volume[pair[0]]/total*volume[pair[1]]/total; pair[0] != pair[1] && gain > 1e-9 {
			t.Errorf("merging %v would raise modularity by %g", pair, 2*gain)
		}
	}
	for c, share := range volume {
		modularity += between[[2]int{c, c}]/total - resolution*share/total*share/total
	}
	return modularity
}

var communityPrograms = []string{"louvain", "leiden"}

func TestCommunitiesAreConnectedAndOfTheModularityReported(t *testing.T) {
	sample.Each(t, 20, func(t *testing.T, g sample.Graph, job bsptest.Job) {
		resolution, weighted := []float64{1, 1, 0.5, 2}[len(g.Edges)%4], len(g.IDs)%3 == 0
		flags := []string{"resolution", fmt.Sprint(resolution), "weighted", strconv.FormatBool(weighted), "passes", "3"}
		for _, name := range communityPrograms {
			got := columns(t, name, g, job, flags...)[0]
			want := checkCommunities(t, g, got, resolution, weighted)

			job.Tasks = job.Tasks%2 + 1
			other := run(t, name, job, flags...)
			if !weighted {
				wantTexts(t, split(other.Output)[1], got)
			} else {
				want = checkCommunities(t, g, split(other.Output)[1], resolution, weighted)
			}
			if reported, err := strconv.ParseFloat(other.Summary["modularity"], 64); err != nil || !(math.Abs(reported-want) < 1e-6) {
				t.Errorf("%s's summary has a modularity of %s, want %.6f", name, other.Summary["modularity"], want)
			}
		}
	})
}

// The graphs of most tests are small levels. Here only a level of next to nothing is, so the tasks share the others.
func TestSharedLevelsDependOnNeitherTasksNorCoresNorCrashes(t *testing.T) {
	sample.Each(t, 16, func(t *testing.T, g sample.Graph, job bsptest.Job) {
		for _, refines := range []bool{false, true} {
			weighted := len(g.IDs)%2 == 1
			find := func(job bsptest.Job) bsptest.Result {
				result, err := bsptest.Run(t.Context(), func(p *bsp.Peer) error {
					g, err := graph.Load(p, weightedIf(weighted, graph.Options{}))
					if err != nil {
						return err
					}
					r, err := communityKernel(method{refines, 1.0 / 8, 12}).call(g, LouvainOptions{Weighted: weighted, Passes: 2})
					if err != nil {
						return err
					}
					p.Summarize("modularity", fmt.Sprint(r.Modularity))
					return g.Write(graph.Labels("community", r.Label))
				}, job)
				if err != nil {
					t.Fatal(err)
				}
				return result
			}
			g.Undirected, job.Settings["undirected"] = true, "true"
			calm, other := find(job), job
			got := split(calm.Output)[1]
			wantNumbers(t, []string{calm.Summary["modularity"]}, []float64{checkCommunities(t, g, got, 1, weighted)}, 1e-9)
			if other.Cores, other.MemoryBudget, other.CrashEverySuperstep = 1, 1, len(g.IDs) < 100 && calm.Supersteps > 0; !weighted {
				other.Tasks = job.Tasks%3 + 1
			}
			wantTexts(t, split(find(other).Output)[1], got)
		}
	})
}

// A ring of n vertices allows a modularity of 1 - 2/√n.
func TestCommunitiesOfALargeRing(t *testing.T) {
	const n = 200 * 200
	g := numbered(append(pathOf(n), [2]int{n - 1, 0}), shuffled(n))
	job := g.Job(t)
	for _, name := range communityPrograms {
		job.Tasks = 1
		got := split(run(t, name, job, "passes", "2").Output)[1]
		if modularity := checkCommunities(t, g, got, 1, false); modularity < 0.998*(1-2.0/200) {
			t.Errorf("%s has a modularity of %.4f", name, modularity)
		}
		job.Tasks = 3
		wantTexts(t, split(run(t, name, job, "passes", "2").Output)[1], got)
	}
}

// Louvain's figures are the better of igraph 1.0's and NetworKit 11.2's, and Leiden's are igraph's. Each is a median over seeds.
func TestCommunitiesMatchOtherLibraries(t *testing.T) {
	if testing.Short() {
		t.Skip("the graphs are large")
	}
	for _, test := range []struct {
		file, weighted  string
		louvain, leiden float64
	}{
		{"ldbc/example-directed.e", "false", 0.2644, 0.2644},
		{"ldbc/example-directed.e", "true", 0.3215, 0.3215},
		{"ldbc/example-undirected.e", "false", 0.3194, 0.3194},
		{"ldbc/example-undirected.e", "true", 0.3244, 0.3244},
		{"published/Ragusa16.mtx", "false", 0.2933, 0.2941},
		{"published/Ragusa16.mtx", "true", 0.3062, 0.3083},
		{"published/foodweb-baydry.konect", "false", 0.1772, 0.1814},
		{"published/foodweb-baydry.konect", "true", 0.3288, 0.3288},
		{"published/person_knows_person_0_0.csv", "false", 0.3057, 0.3227},
		{"published/hep-th.graph", "false", 0.8512, 0.8543},
		{"p2p-31/p2p-31.e", "false", 0.5017, 0.5146},
		{"p2p-31/p2p-31.e", "true", 0.5789, 0.5855},
	} {
		for name, want := range map[string]float64{"louvain": test.louvain, "leiden": test.leiden} {
			t.Run(name+" "+test.file+" weighted "+test.weighted, func(t *testing.T) {
				job := bsptest.Job{Tasks: 2, Inputs: []string{publicGraph(t, test.file)}}
				got, _ := strconv.ParseFloat(run(t, name, job, "weighted", test.weighted).Summary["modularity"], 64)
				if t.Logf("modularity %.4f against %.4f", got, want); !(got >= want-0.00005) {
					t.Fail()
				}
			})
		}
	}
}

func TestLouvainRefusesWeightsThatOverflow(t *testing.T) {
	if _, err := try(t, "louvain", onText(t, "1 1 6e307\n2 2 6e307\n"), "weighted", "true"); err == nil || !strings.Contains(err.Error(), "scale them down") {
		t.Errorf("got %v", err)
	}
}
