package algo

import (
	"compress/gzip"
	"io"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/lockstep-bsp/lockstep/bsp/bsptest"
)

// publicGraph returns the path of a file among the public graphs, which are kept beside the repository.
func publicGraph(t *testing.T, name string) string {
	t.Helper()
	shared, err := filepath.Abs("../../../../shared")
	if err != nil {
		t.Fatal(err)
	}
	path := filepath.Join(shared, "graphs", name)
	if _, err := os.Stat(path); err != nil {
		if _, absent := os.Stat(shared); absent == nil && os.Getenv("CI") != "" {
			t.Fatal(err)
		}
		t.Skipf("the public graphs are not here: %v", err)
	}
	return path
}

// publishedValues reads lines of an id and a value.
func publishedValues(t *testing.T, path string) map[string]float64 {
	t.Helper()
	file, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	var r io.Reader = file
	if filepath.Ext(path) == ".gz" {
		if r, err = gzip.NewReader(file); err != nil {
			t.Fatal(err)
		}
	}
	text, err := io.ReadAll(r)
	if err != nil {
		t.Fatal(err)
	}
	values := map[string]float64{}
	for words := strings.Fields(string(text)); len(words) > 1; words = words[2:] {
		if values[words[0]], err = strconv.ParseFloat(words[1], 64); err != nil {
			t.Fatal(err)
		}
		if values[words[0]] == math.MaxInt64 {
			values[words[0]] = math.Inf(1)
		}
	}
	return values
}

// TestGraphalytics checks the results published by LDBC, and by libgrape-lite for SNAP's Gnutella graph.
func TestGraphalytics(t *testing.T) {
	for _, graph := range []struct{ name, undirected, source, iterations, suffix string }{
		{"ldbc/example-directed", "false", "1", "2", ""},
		{"ldbc/example-undirected", "true", "2", "2", ""},
		{"p2p-31/p2p-31", "true", "6", "10", ".gz"},
	} {
		for kernel, words := range map[string][]string{
			"PR": {"pagerank", "iterations", graph.iterations}, "CDLP": {"cdlp", "iterations", graph.iterations},
			"BFS": {"bfs", "source", graph.source}, "SSSP": {"sssp", "source", graph.source}, "WCC": {"wcc"}, "LCC": {"lcc"},
		} {
			t.Run(filepath.Base(graph.name)+" "+kernel, func(t *testing.T) {
				published := publishedValues(t, publicGraph(t, graph.name+"-"+kernel+graph.suffix))
				job := bsptest.Job{
					Tasks: 3, Inputs: []string{publicGraph(t, graph.name+".e")}, Vertices: publicGraph(t, graph.name+".v"),
					Settings: map[string]string{"undirected": graph.undirected}, Format: "tsv",
				}
				got := split(run(t, words[0], job, words[1:]...).Output)
				want, least := make([]float64, len(published)), map[float64]string{}
				for i, id := range got[0] {
					if want[i] = published[id]; kernel == "WCC" { // only the grouping is published
						if least[want[i]] == "" {
							least[want[i]] = id
						}
						want[i], _ = strconv.ParseFloat(least[want[i]], 64)
					}
				}
				wantNumbers(t, got[1], want, 1e-6)
			})
		}
	}
}
