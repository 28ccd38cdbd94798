package algo

import (
	"strings"
	"testing"
)

// TestKnownAnswers holds results that can be worked out on paper.
func TestKnownAnswers(t *testing.T) {
	const clique, other = "1 2,1 3,1 4,2 3,2 4,3 4,", "5 6,5 7,5 8,6 7,6 8,7 8,"
	for _, test := range []struct {
		run, edges string
		want       []float64
	}{
		{"pagerank personalize 2", "1 2,1 3,2 3", []float64{0, 0.540541, 0.459459}},
		{"pagerank weighted true", "1 2 1,1 2 2,1 3 1,2 1 1,3 1 1", []float64{0.486486, 0.360135, 0.153378}},
		{"triangles", clique + "4 5,2 1,3 3", []float64{3, 3, 3, 3, 0}},
		{"kcore", clique + "4 5,5 6,6 4,6 7,7 7,2 1,7 6", []float64{3, 3, 3, 3, 2, 2, 1}},
		{"scc", "1 2,2 3,3 1,3 4,4 5,5 4,5 6", []float64{1, 1, 1, 4, 4, 6}},
		{"betweenness undirected true", "1 2,1 3,2 4,3 4,4 5", []float64{0.5, 1, 1, 3.5, 0}},
		{"betweenness samples 9", "1 2,1 3,2 4,3 4,4 5", []float64{0, 1, 1, 3, 0}},
		{"betweenness normalize true", "1 2,2 3", []float64{0, 0.5, 0}},
		{"louvain", clique + other + "4 5", []float64{1, 1, 1, 1, 5, 5, 5, 5}},
		{"louvain resolution 0", clique + other + "4 5", []float64{1, 1, 1, 1, 1, 1, 1, 1}},
		{"louvain resolution 100", clique + other + "4 5", []float64{1, 2, 3, 4, 5, 6, 7, 8}},
		{"louvain weighted true", "1 2 1,2 3 5,3 4 1,4 1 3,1 4 2", []float64{1, 2, 2, 1}},
		{"louvain weighted true", "1 2 0,2 3 0", []float64{1, 2, 3}},
	} {
		job, words := onText(t, strings.ReplaceAll(test.edges, ",", "\n")), strings.Fields(test.run)
		for _, job.Tasks = range []int{1, 2, 3, 8} {
			t.Run(test.run, func(t *testing.T) {
				wantNumbers(t, split(run(t, words[0], job, words[1:]...).Output)[1], test.want, 1e-5)
			})
		}
	}
}
