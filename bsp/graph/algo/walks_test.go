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

// stepOdds returns node2vec's probability of each step from a vertex. Before is -1 at the start of a walk.
func stepOdds(out []sample.Neighbours, before, at int, weighted bool, p, q float64) map[int]float64 {
	odds, total := map[int]float64{}, 0.0
	for next, weight := range out[at] {
		if !weighted {
			weight = 1
		}
		if next == before {
			weight /= p
		} else if _, near := out[max(before, 0)][next]; before >= 0 && !near {
			weight /= q
		}
		if total += weight; weight > 0 {
			odds[next] = weight
		}
	}
	for next := range odds {
		odds[next] /= total
	}
	return odds
}

func TestWalksFollowTheOddsOfNode2vecOnAnyTasks(t *testing.T) {
	sample.Each(t, 16, func(t *testing.T, g sample.Graph, job bsptest.Job) {
		biases := [][2]float64{{1, 1}, {0.25, 4}, {4, 0.25}, {1, 3}, {50, 1}}
		n, weighted, bias := len(g.IDs), len(g.Edges)%2 == 0, biases[len(g.Edges)%len(biases)]
		walks := 6000 / n
		flags := strings.Fields(fmt.Sprint("length 4 walks ", walks, " p ", bias[0], " q ", bias[1], " weighted ", weighted))
		steps := rowsOf(t, "walks", job, flags...)
		wantTexts(t, steps[0], slices.Repeat(g.IDs, walks))
		job.Tasks, job.Workers = job.Tasks%3+1, 0
		wantTexts(t, slices.Concat(split(run(t, "walks", job, flags...).Output)...), slices.Concat(steps...))

		place := placesOf(g)
		place[""] = -1
		taken := map[[2]int]map[int]int{} // by the vertex before and the vertex, how often each was next
		for row := range steps[0] {
			from := [2]int{-1, place[steps[0][row]]}
			for _, step := range steps[1:] {
				if taken[from] == nil {
					taken[from] = map[int]int{}
				}
				taken[from][place[step[row]]]++
				from = [2]int{from[1], place[step[row]]}
			}
		}
		out, _ := g.Rows(sample.Sum)
		for from, counts := range taken {
			odds, total := map[int]float64{}, 0.0
			if from[1] >= 0 {
				odds = stepOdds(out, from[0], from[1], weighted, bias[0], bias[1])
			}
			if len(odds) == 0 {
				odds[-1] = 1
			}
			for next, count := range counts {
				if total += float64(count); odds[next] == 0 {
					t.Fatalf("a walk goes from %v to %d", from, next)
				}
			}
			for next, chance := range odds {
				if mean := chance * total; math.Abs(float64(counts[next])-mean) > 3+5*math.Sqrt(mean*(1-chance)) {
					t.Fatalf("%d of %g walks go from %v to %d, want about %.1f", counts[next], total, from, next, mean)
				}
			}
		}
	})
}

func TestAWalkDependsOnlyOnItsSourceNumberAndSeed(t *testing.T) {
	job := onText(t, "1 2\n2 3\n3 4\n4 1\n1 3\n")
	walks := func(flags ...string) []string {
		job.CrashEverySuperstep = true
		return slices.Collect(strings.Lines(run(t, "walks", job, append(flags, "undirected", "true", "length", "9")...).Output))
	}
	all := walks("walks", strconv.Itoa(walksInBatch/2+1)) // more than a batch on each task
	some := walks("walks", "2", "source", "4,2,4")
	wantTexts(t, some, []string{all[1], all[3], all[5], all[7]})
	if last := strings.Fields(all[len(all)-1]); len(last) != 9 || last[0] != "4" {
		t.Errorf("the last walk is %v", last)
	}
	if slices.Equal(some, walks("walks", "2", "source", "2,4", "seed", "2")) {
		t.Error("another seed gives the same walks")
	}
	wantTexts(t, split(run(t, "walks", job, "length", "1", "walks", "1").Output)[0], strings.Fields("1 2 3 4"))
	wantRefusal(t, "1 2\n3 4\n5 6\n7 8\n9 10\n", "walks walks 1000000000", "too many")
}
