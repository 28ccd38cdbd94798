package algo

import (
	"fmt"
	"strconv"
	"testing"

	"github.com/lockstep-bsp/lockstep/bsp/bsptest"
	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/sample"
)

// simpleRows returns the neighbours of each vertex, without directions or self loops.
func simpleRows(g sample.Graph) []sample.Neighbours {
	g.Undirected = true
	rows, _ := g.Rows(sample.Least)
	for v := range rows {
		delete(rows[v], v)
	}
	return rows
}

func TestTrianglesAgreeWithSerial(t *testing.T) {
	sample.Each(t, 20, func(t *testing.T, g sample.Graph, job bsptest.Job) {
		rows := simpleRows(g)
		want := make([]float64, len(rows))
		for v := range rows {
			for u := range rows[v] {
				for w := range rows[u] {
					if _, ok := rows[v][w]; ok && u < w {
						want[v]++
					}
				}
			}
		}
		wantNumbers(t, columns(t, "triangles", g, job)[0], want, 0)
	})
}

func TestTrianglesOfAPublishedGraph(t *testing.T) {
	result := run(t, "triangles", bsptest.Job{Tasks: 3, Inputs: []string{publicGraph(t, "published/hep-th.graph")}, Format: "tsv"})
	column, corners := split(result.Output)[1], 0
	for _, cell := range column {
		n, _ := strconv.Atoi(cell)
		corners += n
	}
	if total := result.Summary["triangles"]; len(column) != 8361 || corners != 39906 || total != "13302" {
		t.Errorf("%d rows that add up to %d, and %s triangles", len(column), corners, total)
	}
}

func TestAHubWithManyLowerNeighboursCountsThemAll(t *testing.T) {
	const pages = 2*mostLower + 5 // of a book, whose spine is the edge from 0 to 1
	edges, want := []byte("0 1\n"), []float64{pages, pages}
	for page := 2; page < 2+pages; page++ {
		edges, want = fmt.Appendf(edges, "0 %d\n%[1]d 1\n", page), append(want, 1)
	}
	for _, tasks := range []int{1, 3} {
		job := onText(t, string(edges))
		job.Tasks = tasks
		wantNumbers(t, split(run(t, "triangles", job).Output)[1], want, 0)
	}
}
