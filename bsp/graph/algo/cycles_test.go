package algo

import (
	"cmp"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/lockstep-bsp/lockstep/bsp/bsptest"
	"github.com/lockstep-bsp/lockstep/bsp/graph"
	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/sample"
)

// serialCycles tries every path from each vertex through greater ones, and returns the cycles in the order of a list.
func serialCycles(g sample.Graph, length int) (cycles [][]int) {
	out, _ := g.Rows(sample.Least)
	rows := make([][]int, len(out))
	for v := range out {
		rows[v] = slices.Collect(maps.Keys(out[v]))
	}
	var extend func(path []int)
	extend = func(path []int) {
		last := path[len(path)-1]
		for _, u := range rows[last] {
			if u == path[0] && (!g.Undirected || len(path) == 1 || path[1] < last) {
				cycles = append(cycles, slices.Clone(path))
			} else if u > path[0] && len(path) < length && !slices.Contains(path, u) {
				extend(append(path, u))
			}
		}
	}
	for v := range out {
		extend([]int{v})
	}
	slices.SortFunc(cycles, func(a, b []int) int { return cmp.Or(cmp.Compare(len(a), len(b)), slices.Compare(a, b)) })
	return cycles
}

func wantCycleCounts(t *testing.T, g sample.Graph, got []string, cycles [][]int) {
	t.Helper()
	want := make([]float64, len(g.IDs))
	for _, v := range slices.Concat(cycles...) {
		want[v]++
	}
	wantNumbers(t, got, want, 0)
}

func wantCycleList(t *testing.T, g sample.Graph, table [][]string, cycles [][]int) {
	t.Helper()
	var numbers, steps []float64
	var next []int
	for i, cycle := range cycles {
		for step := range cycle {
			numbers, steps, next = append(numbers, float64(i)), append(steps, float64(step)), append(next, cycle[(step+1)%len(cycle)])
		}
	}
	table = append(table, nil, nil, nil, nil)
	wantNumbers(t, table[0], numbers, 0)
	wantNumbers(t, table[1], steps, 0)
	wantLabels(t, g, table[2], slices.Concat(cycles...))
	wantLabels(t, g, table[3], next)
}

func TestCyclesAgreeWithSerial(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	sample.Each(t, 12, func(t *testing.T, g sample.Graph, job bsptest.Job) {
		length := 1 + r.IntN(6)
		if len(g.IDs) > 1000 {
			length = 3
		}
		cycles, flag := serialCycles(g, length), strconv.Itoa(length)
		wantCycleCounts(t, g, columns(t, "cycles", g, job, "max-length", flag)[0], cycles)
		wantCycleList(t, g, split(run(t, "cycles", job, "max-length", flag, "list", "true").Output), cycles)
	})
}

// With tiny rounds, batches overflow, and paths wait and crowd.
func TestCyclesInTinyRounds(t *testing.T) {
	for seed := range 21 {
		r := rand.New(rand.NewPCG(uint64(seed), 1))
		g, length := withHubs(r, 25, 40+r.IntN(30)), 2+seed%7
		cycles, job := serialCycles(g, length), g.Job(t)
		inRounds := func(o CyclesOptions) [][]string {
			return runKernel(t, cyclesProgram, job, func(g *graph.Graph, _ CyclesOptions) (FoundCycles, error) {
				return findCycles(g, o, 1+5*seed)
			})
		}
		job.Tasks, job.Cores = 1+seed%3, 2
		wantCycleCounts(t, g, inRounds(CyclesOptions{MaxLength: length})[1], cycles)
		job.Settings["list"] = "true"
		wantCycleList(t, g, inRounds(CyclesOptions{MaxLength: length, List: true, Limit: 1 + len(cycles)}), cycles)
		cut := CyclesOptions{MaxLength: length, List: true, Limit: 1 + r.IntN(1+len(cycles))}
		got := inRounds(cut)
		if job.Tasks = 1; !slices.EqualFunc(got, inRounds(cut), slices.Equal) {
			t.Errorf("with seed %d, the first %d cycles are not those of one task", seed, cut.Limit)
		}
	}
}

func TestACutListHasTheShortestCyclesAtAnyTaskCount(t *testing.T) {
	for seed := range 6 {
		r := rand.New(rand.NewPCG(uint64(seed), 2))
		g := withHubs(r, 30, 150)
		all, job := serialCycles(g, 5), g.Job(t)
		limit := []int{len(all), len(all) - 1, 1, 7, len(all) / 8, len(all) / 3}[seed]
		flags := []string{"max-length", "5", "list", "true", "limit", strconv.Itoa(limit)}
		job.Tasks = 1
		result := run(t, "cycles", job, flags...)
		if cut := result.Summary["stopped"] != ""; cut != (limit < len(all)) || result.Summary["cycles"] != strconv.Itoa(limit) {
			t.Errorf("%d of %d cycles have the summary %v", limit, len(all), result.Summary)
		}
		table, rest := split(result.Output), all
		var listed [][]int
		for row, id := range table[2] {
			if table[1][row] == "0" {
				listed = append(listed, nil)
			}
			listed[len(listed)-1] = append(listed[len(listed)-1], slices.Index(g.IDs, id))
		}
		for i, cycle := range listed {
			at := slices.IndexFunc(rest, func(c []int) bool { return slices.Equal(c, cycle) })
			if rest = rest[at+1:]; at < 0 || len(cycle) != len(all[i]) {
				t.Fatalf("cycle %d is %v, which is none, out of order or not among the shortest", i, cycle)
			}
		}
		job.Tasks, job.Cores = 2+seed%2, 3
		wantCycleList(t, g, rowsOf(t, "cycles", job, flags...), listed)
	}
}

// A ring of 30 layers of 3, each of which points to all of the next, has 3³⁰ cycles and none shorter than 30.
func TestACutListOfLongCyclesIsQuickOnSeveralTasks(t *testing.T) {
	var edges [][2]int
	for i := range 270 {
		edges = append(edges, [2]int{i / 3, (i/9*3 + 3 + i%3) % 90})
	}
	job := numbered(edges, shuffled(90)).Job(t)
	for _, limit := range []int{10, 500} {
		flags := []string{"max-length", "30", "list", "true", "limit", strconv.Itoa(limit)}
		job.Tasks, job.Cores = 1, 1
		want := run(t, "cycles", job, flags...).Output
		job.Tasks, job.Cores = 2+limit%3, 2
		if got := run(t, "cycles", job, flags...).Output; got != want || len(split(got)[0]) != 30*limit {
			t.Errorf("%d tasks do not list the %d cycles that one does", job.Tasks, limit)
		}
	}
}

// Each of these has billions of paths, or far more.
func TestCyclesAmongTooManyPaths(t *testing.T) {
	const n = 70_000
	var twoHubs, ladder, clique [][2]int
	for v := 2; v < n+2; v++ {
		twoHubs = append(twoHubs, [2]int{0, v}, [2]int{1, v})
	}
	for v := range 200 { // a ring of 100 pairs, each of which points to both of the next
		ladder = append(ladder, [2]int{v, (v/2*2 + 2) % 200}, [2]int{v, (v/2*2 + 3) % 200})
		for u := range v % 40 {
			clique = append(clique, [2]int{v % 40, u})
		}
	}
	for _, test := range []struct {
		edges    [][2]int
		vertices int
		flags    []string
		want     int64
	}{
		{twoHubs, n + 2, []string{"undirected", "true"}, n * (n - 1) / 2},
		{ladder, 200, []string{"max-length", "64"}, 0},
		{clique, 40, []string{"undirected", "true", "max-length", "20", "list", "true", "limit", "50"}, 50},
	} {
		job := numbered(test.edges, shuffled(test.vertices)).Job(t)
		for _, job.Tasks = range []int{1, 3} {
			if got := run(t, "cycles", job, test.flags...).Summary["cycles"]; got != strconv.FormatInt(test.want, 10) {
				t.Errorf("%v on %d tasks finds %s cycles, want %d", test.flags, job.Tasks, got, test.want)
			}
		}
	}
}
