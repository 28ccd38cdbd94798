package algo

import (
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
