package algo

import (
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/lockstep-bsp/lockstep/bsp/bsptest"
	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/sample"
)

// rankings returns the ranks of all vertices for each source of some rows.
func rankings(t *testing.T, g sample.Graph, rows [][]string) map[string][]float64 {
	t.Helper()
	place, all := placesOf(g), map[string][]float64{}
	for i, rank := range floatsIn(t, rows[2]) {
		if all[rows[0][i]] == nil {
			all[rows[0][i]] = make([]float64, len(g.IDs))
		}
		all[rows[0][i]][place[rows[1][i]]] += rank
	}
	return all
}

func placesOf(g sample.Graph) map[string]int {
	place := map[string]int{}
	for v, id := range g.IDs {
		place[id] = v
	}
	return place
}

func TestEachRankingAgreesWithSerial(t *testing.T) {
	sample.Each(t, 13, func(t *testing.T, g sample.Graph, job bsptest.Job) {
		sources, weighted := g.IDs[:min(len(g.IDs), laneCount+3)], len(g.Edges)%2 == 0
		if len(g.IDs) > 1000 {
			sources = sources[:2]
		}
		flags := []string{"personalize", sources[len(sources)-1] + "," + strings.Join(sources, ","), "each", "true", "weighted", strconv.FormatBool(weighted)}
		for _, test := range []struct {
			flags      []string
			damping    float64
			iterations int
			within     float64
		}{
			{[]string{"iterations", strconv.Itoa(len(g.Edges) % 5)}, 0.85, len(g.Edges) % 5, 1e-14},
			{[]string{"damping", "0.6"}, 0.6, 50, 2e-9},
		} {
			rows := rowsOf(t, "pagerank", job, slices.Concat(flags, test.flags)...)
			wantTexts(t, slices.Compact(slices.Clone(rows[0])), sources)
			got := rankings(t, g, rows)
			for v, source := range sources {
				landing := make([]float64, len(g.IDs))
				landing[v] = 1
				wantNear(t, got[source], serialPageRank(g, landing, weighted, test.damping, test.iterations), test.within)
			}
		}
	})
}

func TestEachKeepsTheBestOfASourceAndTheLeastIDOnATie(t *testing.T) {
	job := onText(t, "9 1\n9 2\n9 3\n9 4\n9 5\n9 6\n9 7\n7 8\n6 8\n")
	for _, job.Tasks = range []int{1, 3} {
		rows := rowsOf(t, "pagerank", job, "personalize", "9,8,7", "each", "true", "top", "3")
		wantTexts(t, rows[0], strings.Fields("7 7 8 9 9 9"))
		wantTexts(t, rows[1], strings.Fields("7 8 8 9 8 1"))
	}
}

func TestEachAtTheEndsOfTheDamping(t *testing.T) {
	job := onText(t, "1 2\n2 1\n")
	if got := run(t, "pagerank", job, "personalize", "2", "each", "true", "damping", "0").Output; got != "2\t2\t1\n" {
		t.Errorf("a surfer who always jumps gives %q", got)
	}
	periodic := run(t, "pagerank", job, "personalize", "1", "each", "true", "damping", "1", "undirected", "true")
	if note := periodic.Summary["stopped"]; !strings.Contains(note, "cap of 1000") {
		t.Errorf("a run that cannot converge says %q", note)
	}
	wantRefusal(t, "1 2 1e-320\n", "pagerank personalize 1 each true weighted true", "too small")
}

func TestEachIgnoresWeightsAndReportsAPossibleChange(t *testing.T) {
	job := onText(t, "1 2\n2 3\n3 1\n")
	for damping, want := range map[string]string{"0.85": "by 1.7", "1": "by 2"} {
		flags := []string{"personalize", "1=4,2=0", "each", "true", "damping", damping, "tolerance", "1e-9", "iterations", "1"}
		if damping == "1" {
			flags = flags[:6]
		}
		if result := run(t, "pagerank", job, flags...); !strings.HasSuffix(result.Summary["stopped"], want) {
			t.Errorf("at a damping of %s the summary is %v", damping, result.Summary)
		}
	}
	wantTexts(t, rowsOf(t, "pagerank", job, "personalize", "1=4,2=0", "each", "true", "top", "1")[1], []string{"1", "2"})
}
