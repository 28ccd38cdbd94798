package algo

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/lockstep-bsp/lockstep/bsp/bsptest"
	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/sample"
)

func serialComponents(g sample.Graph) []int {
	g.Undirected = true
	rows, _ := g.Rows(sample.Least)
	label := slices.Repeat([]int{-1}, len(rows))
	for least := range rows {
		for stack := []int{least}; len(stack) > 0; {
			v := stack[len(stack)-1]
			if stack = stack[:len(stack)-1]; label[v] < 0 {
				label[v] = least
				for u := range rows[v] {
					stack = append(stack, u)
				}
			}
		}
	}
	return label
}

func TestWCCAgreesWithSerial(t *testing.T) {
	sample.Each(t, 60, func(t *testing.T, g sample.Graph, job bsptest.Job) {
		wantLabels(t, g, columns(t, "wcc", g, job)[0], serialComponents(g))
	})
}

func TestWCCOfALongPathTakesFewSupersteps(t *testing.T) {
	const n = 1 << 14
	var edges strings.Builder
	ids := rand.New(rand.NewPCG(1, 1)).Perm(n)
	for i := 1; i < n; i++ {
		fmt.Fprintln(&edges, ids[i-1], ids[i])
	}
	result := run(t, "wcc", onText(t, edges.String()))
	wantTexts(t, split(result.Output)[1], slices.Repeat([]string{"0"}, n))
	if result.Supersteps > 2*14 {
		t.Errorf("%d supersteps", result.Supersteps)
	}
}

// Each task gets about one dense block. No vertex samples the edges between them, and none of those is at a hub.
func TestWCCJoinsGiantsThatOnlyOneEdgeConnects(t *testing.T) {
	const blocks, size = 4, 40
	var edges strings.Builder
	for first := 0; first < blocks*size; first += size {
		for u := first; u < first+size/2; u++ { // The upper half has the lower degrees.
			for v := u + 1; v < first+size; v++ {
				fmt.Fprintf(&edges, "%d %d\n%[2]d %[1]d\n", u, v)
			}
		}
		if first > 0 && first != 2*size {
			fmt.Fprintln(&edges, first+size-5, first-5)
		}
	}
	want := slices.Concat(slices.Repeat([]string{"0"}, 2*size), slices.Repeat([]string{fmt.Sprint(2 * size)}, 2*size))
	job := onText(t, edges.String())
	for job.Tasks = 1; job.Tasks <= blocks; job.Tasks++ {
		wantTexts(t, split(run(t, "wcc", job).Output)[1], want)
	}
}
