package algo

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/lockstep-bsp/lockstep/bsp/bsptest"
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

func TestLouvainFindsConnectedCommunitiesOfTheModularityItReports(t *testing.T) {
	sample.Each(t, 20, func(t *testing.T, g sample.Graph, job bsptest.Job) {
		resolution, weighted := []float64{1, 1, 0.5, 2}[len(g.Edges)%4], len(g.IDs)%3 == 0
		flags := []string{"resolution", fmt.Sprint(resolution), "weighted", strconv.FormatBool(weighted)}
		got := columns(t, "louvain", g, job, flags...)[0]
		want := checkCommunities(t, g, got, resolution, weighted)

		job.Tasks = job.Tasks%2 + 1
		other := run(t, "louvain", job, flags...)
		if !weighted {
			wantTexts(t, split(other.Output)[1], got)
		} else {
			want = checkCommunities(t, g, split(other.Output)[1], resolution, weighted)
		}
		if reported, err := strconv.ParseFloat(other.Summary["modularity"], 64); err != nil || !(math.Abs(reported-want) < 1e-6) {
			t.Errorf("the summary has a modularity of %s, want %.6f", other.Summary["modularity"], want)
		}
	})
}

// A large level has fewer batches and less patience. A ring of n vertices allows a modularity of 1 - 2/√n.
func TestLouvainOfALargeRing(t *testing.T) {
	const n = 150 * 150
	g := numbered(append(pathOf(n), [2]int{n - 1, 0}), shuffled(n))
	job := g.Job(t)
	got := split(run(t, "louvain", job).Output)[1]
	if modularity := checkCommunities(t, g, got, 1, false); modularity < 0.998*(1-2.0/150) {
		t.Errorf("modularity %.4f", modularity)
	}
	job.Tasks = 3
	wantTexts(t, split(run(t, "louvain", job).Output)[1], got)
}

// The figures are the better of igraph 1.0's and NetworKit 11.2's, each the median of five seeds.
func TestLouvainMatchesOtherLibraries(t *testing.T) {
	if testing.Short() {
		t.Skip("the graphs are large")
	}
	for _, test := range []struct {
		file               string
		plain, withWeights float64
	}{
		{"ldbc/example-directed.e", 0.2644, 0.3215},
		{"ldbc/example-undirected.e", 0.3194, 0.3244},
		{"published/Ragusa16.mtx", 0.2933, 0.3062},
		{"published/foodweb-baydry.konect", 0.1772, 0.3288},
		{"published/person_knows_person_0_0.csv", 0.3057, 0},
		{"published/hep-th.graph", 0.8512, 0},
		{"p2p-31/p2p-31.e", 0.5017, 0.5789},
	} {
		for weighted, want := range map[string]float64{"false": test.plain, "true": test.withWeights} {
			if want == 0 {
				continue
			}
			t.Run(test.file+" weighted "+weighted, func(t *testing.T) {
				job := bsptest.Job{Tasks: 3, Inputs: []string{publicGraph(t, test.file)}}
				got, _ := strconv.ParseFloat(run(t, "louvain", job, "weighted", weighted).Summary["modularity"], 64)
				if t.Logf("modularity %.4f against %.4f", got, want); !(got >= 0.98*want) {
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
