package generate

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
)

func communitiesOf(t *testing.T, graph Planted) (label []int, size map[int]int) {
	t.Helper()
	var text strings.Builder
	if err := graph.WriteCommunities(&text); err != nil {
		t.Fatal(err)
	}
	size = map[int]int{}
	for line := range strings.Lines(text.String()) {
		var id, least int
		if _, err := fmt.Sscanf(line, "%d\t%d\n", &id, &least); err != nil || id != len(label) || size[least] == 0 && least != id {
			t.Fatalf("line %d is %q: %v", len(label)+1, line, err)
		}
		label = append(label, least)
		size[least]++
	}
	if len(label) != graph.Vertices {
		t.Fatalf("%d vertices have a community, want %d", len(label), graph.Vertices)
	}
	return label, size
}

func TestPlantedEdgesFollowTheCommunitiesThatAreWritten(t *testing.T) {
	for _, mixing := range []float64{0, 0.3, 1} {
		graph := Planted{Vertices: 20_000, Degree: 4, Mixing: mixing, MinSize: 100, MaxSize: 500, Seed: 5}
		label, _ := communitiesOf(t, graph)
		edges, degree, across := slices.Collect(graph.Edges(t.Context())), make([]int, graph.Vertices), 0.0
		for _, e := range edges {
			degree[e.From]++
			degree[e.To]++
			if label[e.From] != label[e.To] {
				across++
			}
		}
		if share := across / float64(len(edges)); math.Abs(share-mixing) > 0.05*mixing {
			t.Errorf("with a mixing of %v, %.3f of the edges join two communities", mixing, share)
		}
		if len(edges) < 37_000 || len(edges) > 40_000 || slices.Max(degree) < 10*graph.Degree {
			t.Errorf("%d edges and a greatest degree of %d; want nearly 40,000 and a hub", len(edges), slices.Max(degree))
		}
		if len(slices.Compact(label)) < graph.Vertices*9/10 {
			t.Error("ids that follow each other are of one community")
		}
		if graph.Seed++; slices.Equal(edges, slices.Collect(graph.Edges(t.Context()))) {
			t.Error("another seed gives the same graph")
		}
	}
}

func TestPlantedSizesKeepToTheirBounds(t *testing.T) {
	for n := 2; n < 200; n++ {
		_, sizes := communitiesOf(t, Planted{Vertices: n, MinSize: 5, MaxSize: 5 + n%4*7, Seed: uint64(n)})
		over := 0
		for _, size := range sizes {
			if size > 5+n%4*7 {
				over++
			}
			if size < min(5, n) || size >= 10+n%4*7 || over > 1 {
				t.Fatalf("%d vertices make communities of the sizes %v", n, sizes)
			}
		}
	}
}
