package main

import (
	"math"
	"os"
	"path/filepath"
	"testing"
)

// values returns an answer for the vertices 1, 2, 3 and so on.
func values(v ...float64) *answer {
	a := new(answer)
	for i, value := range v {
		a.cells = append(a.cells, cell{int64(i + 1), value})
	}
	return a
}

var inf = math.Inf(1)

const gapHead = `Read Time:           0.04863
Build Time:          0.06452
Graph has 8 nodes and 4 undirected edges for degree: 0
Trial Time:          0.02669
`

func TestGAPAgrees(t *testing.T) {
	ranks, third := values(0.1, 0.5, 0.3, 0.1), 1.0/3
	degrees := func() (*answer, error) { return values(2, 2, 3, 1), nil }
	for _, c := range []struct {
		kernel       kernel
		ours         *answer
		output, want string
	}{
		{pagerank, ranks, "2:0.25\n3:0.150001\n", ""},
		{pagerank, ranks, "2:0.25\n3:0.16\n", "the rank of 3"},
		{pagerank, ranks, "2:0.25\n7:0.15\n", "the rank of 7"},
		{pagerank, ranks, "3:0.15\n", "the greatest rank"},
		{pagerank, ranks, "", "nothing like"},
		{bfs, values(0, 1, inf), "BFS Tree has 2 nodes and 2 edges\n", ""},
		{bfs, values(0, 1, 2), "BFS Tree has 2 nodes and 2 edges\n", "reached"},
		{sssp, values(0, 9, inf), "SSSP Tree reaches 2 nodes\n", ""},
		{wcc, values(1, 1, 1, 4, 4), "\n5 biggest clusters\n1:3\n4:2\nThere are 5 components\n", ""},
		{wcc, values(1, 1, 1, 4, 5), "\n5 biggest clusters\n1:3\n4:2\nThere are 5 components\n", "on components"},
		{wcc, values(1, 1, 1, 1, 5), "\n5 biggest clusters\n1:3\n4:2\nThere are 5 components\n", "the largest"},
		{lcc, values(1, 1, third, 0), "1 triangles\n", ""},
		{lcc, values(1, 1, 1, 0), "1 triangles\n", "on triangles"},
	} {
		wantError(t, gapAgrees(c.kernel, gapHead+c.output, c.ours, degrees), c.want)
	}
}

func TestGrapeAgrees(t *testing.T) {
	for _, c := range []struct {
		kernel              kernel
		ours                *answer
		first, second, want string
	}{
		{bfs, values(0, 1, inf), "3 9223372036854775807\n1 0\n", "2 1\n", ""},
		{bfs, values(0, 1, inf), "3 2\n1 0\n", "2 1\n", "vertex 3"},
		{bfs, values(0, 1, 1), "4 1\n1 0\n", "2 1\n", "vertex 4"},
		{bfs, values(0, 1, 1), "1 0\n", "2 1\n", "on vertices"},
		{bfs, values(0), "", "", "no result"},
		{bfs, values(0), "1\n", "", "result_frag_0:1"},
		{sssp, values(0, 7, inf), "1 0.000000000000000e+00\n2 7.000000000000000e+00\n", "3 infinity\n", ""},
		{pagerank, values(1.0 / 3), "1 3.333333333333333e-01\n", "", ""},
		{pagerank, values(1.0 / 3), "1 3.333333e-01\n", "", "vertex 1"},
		{pagerank, values(1.0 / 3), "1 nan\n", "", "vertex 1"},
		{wcc, values(1, 1, 3), "1 2\n2 2\n", "3 9\n", ""},
		{wcc, values(1, 1, 3), "1 2\n2 9\n", "3 9\n", "vertex 2"},
		{cdlp, values(1, 1, 3), "1 2\n2 2\n", "3 9\n", "vertex 1"},
	} {
		folder := t.TempDir()
		must(t, os.WriteFile(filepath.Join(folder, "result_frag_0"), []byte(c.first), 0o644))
		must(t, os.WriteFile(filepath.Join(folder, "result_frag_1"), []byte(c.second), 0o644))
		wantError(t, grapeAgrees(c.kernel, folder, c.ours), c.want)
	}
}

func TestGrapeTimer(t *testing.T) {
	const log = "Timing results:\n - load graph: 1.9 sec\n\n - load application: 0.05 sec\n\n - run algorithm: 9.5e-05 sec\n\n - print output: 0.3 sec\n"
	if seconds, err := number(grapeTimer, log); seconds != 9.5e-05 || err != nil {
		t.Errorf("got %v, %v", seconds, err)
	}
}

func TestNetworKitAgrees(t *testing.T) {
	ours := values(1, 1, 3)
	ours.summary = map[string]string{"modularity": "0.5"}
	for _, c := range []struct {
		program string
		found   findings
		want    string
	}{
		{"kcore", findings{Sum: 5, Greatest: 3}, ""},
		{"kcore", findings{Sum: 5, Greatest: 2}, "greatest"},
		{"triangles", findings{Sum: 6, Greatest: 3}, "sum"},
		{"scc", findings{Groups: 2, Largest: 2}, ""},
		{"scc", findings{Groups: 3, Largest: 2}, "on components"},
		{"scc", findings{Groups: 2, Largest: 3}, "largest"},
		{"louvain", findings{Modularity: 0.505}, ""},
		{"louvain", findings{Modularity: 0.52}, "modularity"},
	} {
		wantError(t, c.found.agree(c.program, ours), c.want)
	}
}
