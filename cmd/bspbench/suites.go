package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// A suite adds rows to the report, and the comment on its function gives its method. Jobs are embedded unless it says
// otherwise. It returns only an error that keeps it from going on.
type suite struct {
	name, title string
	run         func(*bench) error
}

var suites = []suite{
	{"embedded", "Six kernels, embedded", (*bench).embeddedSuite},
	{"cluster", "The same on three masters and two grooms", (*bench).clusterSuite},
	{"grid", "Searches of a grid on two grooms", (*bench).gridSuite},
	{"memory", "PageRank's memory", (*bench).memorySuite},
	{"shapes", "A star and a path, in two tasks", (*bench).shapesSuite},
	{"networkit", "Triangles, cores, strong components and Louvain", (*bench).networkitSuite},
	{"programs", "More programs, against the faster library", (*bench).programsSuite},
	{"communities", "Louvain and Leiden", (*bench).communitiesSuite},
	{"rankings", "Many personalised rankings in one job", (*bench).rankingsSuite},
	{"tenfold", "Ten times the size, on each program's worst shape", (*bench).tenfoldSuite},
	{"saved", "A saved graph", (*bench).savedSuite},
	{"budget", "A graph in a third of its memory", (*bench).budgetSuite},
	{"questions", "Four programs on one load", (*bench).questionsSuite},
	{"users", "Users' vertex programs", (*bench).usersSuite},
	{"tables", "Conditions and kinds on a CSV file", (*bench).tablesSuite},
	{"loading", "Other forms of one graph", (*bench).loadingSuite},
	{"python", "From a pandas frame to a frame of ranks", (*bench).pythonSuite},
	{"tasks", "Many tasks", (*bench).tasksSuite},
	{"network", "Bytes between grooms, and slow links", (*bench).networkSuite},
	{"barrier", "An empty superstep on two grooms", (*bench).barrierSuite},
	{"messages", "Messages between two grooms", (*bench).messagesSuite},
	{"trivial", "A trivial job on a warm cluster", (*bench).trivialSuite},
	{"growth", "Growth per edge, at eight times the size", (*bench).growthSuite},
}

func suiteIndex(name string) int {
	return slices.IndexFunc(suites, func(s suite) bool { return s.name == name })
}

func suiteNames() string {
	var names []string
	for _, s := range suites {
		names = append(names, s.name)
	}
	return strings.Join(names, ",")
}

// graphalytics holds the six kernels, with the most that Lockstep's time may be as a share of another's.
// Embedded, text to result against libgrape-lite has the target 0.1 throughout. Compute against it, and text to
// result against GAP, have 1.
var graphalytics = []struct {
	kernel
	gapCompute, clusterTotal float64
}{
	{pagerank, 1.3, 0.35},
	{bfs, 1, 0.35},
	{sssp, 1, 0.35},
	{wcc, 2, 0.35},
	{cdlp, 0, 0.35},
	{lcc, 0.3, 0.6},
}

// oneMachine holds the runs of the engines that need no cluster.
type oneMachine struct {
	input
	ours, gap, grape series
}

func (b *bench) raceOnOneMachine(k kernel) (oneMachine, error) {
	in, err := b.kronecker(b.scale, k.weighted)
	if err != nil {
		return oneMachine{}, err
	}
	all := b.race(task{k, in}, b.repeats, b.lockstep(embedded), b.gapEngine(k), b.grapeEngine(1))
	return oneMachine{in, all[0], all[1], all[2]}, nil
}

func (b *bench) embeddedSuite() error {
	for _, k := range graphalytics {
		r, err := b.raceOnOneMachine(k.kernel)
		if err != nil {
			return err
		}
		b.compare(k.name, total, r.ours, r.grape, 0.1)
		b.compare(k.name, compute, r.ours, r.grape, 1)
		if k.gap != "" {
			b.compare(k.name, total, r.ours, r.gap, 1)
			b.compare(k.name, compute, r.ours, r.gap, k.gapCompute)
		}
	}
	in, err := b.kronecker(b.scale, false)
	if err != nil {
		return err
	}
	all := b.race(task{triangles, in}, b.fewRepeats(), b.lockstep(embedded), b.gapEngine(triangles))
	b.compare(triangles.name, compute, all[0], all[1], 0.3)
	return nil
}

func (b *bench) clusterSuite() error {
	return b.onCluster(2, func(c cluster) error {
		for _, k := range graphalytics {
			in, err := b.kronecker(b.scale, k.weighted)
			if err != nil {
				return err
			}
			all := b.race(task{k.kernel, in}, b.repeats, b.lockstep(c.venue), b.grapeEngine(2))
			b.compare(k.name, total, all[0], all[1], k.clusterTotal)
			b.compare(k.name, compute, all[0], all[1], 1)
		}
		return nil
	})
}

// gridSuite searches from a corner, which takes thousands of supersteps.
func (b *bench) gridSuite() error {
	return b.onCluster(2, func(c cluster) error {
		for _, k := range []kernel{bfs, sssp} {
			in, err := b.grid(k.weighted)
			if err != nil {
				return err
			}
			all := b.race(task{k, in}, b.repeats, b.lockstep(c.venue), b.grapeEngine(2))
			b.compare(fmt.Sprintf("%s, grid of side %d", k.name, b.gridSide()), compute, all[0], all[1], 0.1)
		}
		return nil
	})
}

func (b *bench) memorySuite() error {
	r, err := b.raceOnOneMachine(pagerank)
	if err != nil {
		return err
	}
	perEdge := measure{"peak per edge", "B", func(o outcome) float64 { return o.peak / r.edges }}
	b.add(row{Name: pagerank.name, Measure: perEdge.name, Unit: perEdge.unit, Ours: perEdge.take(r.ours), Target: 24})
	b.compare(pagerank.name, perEdge, r.ours, r.gap, 0)
	b.compare(pagerank.name, perEdge, r.ours, r.grape, 0)
	return nil
}

// shapesSuite holds LCC of a star, and WCC of a path with shuffled ids, to PageRank of the Kronecker graph.
func (b *bench) shapesSuite() error {
	leaves, length := b.scaled(500_000), b.scaled(200_000)
	hub, err1 := b.star(leaves)
	path, err2 := b.path(length)
	r, err3 := b.raceOnOneMachine(pagerank)
	if err := cmp.Or(err1, err2, err3); err != nil {
		return err
	}
	twoTasks, yardstick := b.lockstep(venue{name: embedded.name, tasks: 2}), series{"its own PageRank", r.ours.runs}
	b.compare(fmt.Sprintf("LCC, star of %d", leaves), total, b.race(task{lcc, hub}, b.repeats, twoTasks)[0], yardstick, 1)
	b.compare(fmt.Sprintf("WCC, path of %d", length), total, b.race(task{wcc, path}, b.repeats, twoTasks)[0], yardstick, 1)
	return nil
}

// fewRepeats is for the suites in which every run is long.
func (b *bench) fewRepeats() int { return (b.repeats + 1) / 2 }

func (b *bench) networkitSuite() error {
	in, err := b.kronecker(b.scale, false)
	if err != nil {
		return err
	}
	for _, k := range analyses {
		all := b.race(task{k, in}, b.fewRepeats(), b.lockstep(embedded), b.networkitEngine())
		b.compare(k.name, total, all[0], all[1], 1)
		b.compare(k.name, compute, all[0], all[1], 0)
	}
	return nil
}

// growthSuite divides PageRank's cost per edge on a graph of eight times the size by that on the main one, and holds
// that to the same for GAP. Then it compares the memory of four tasks on four grooms with that of one on one.
func (b *bench) growthSuite() error {
	small, err := b.raceOnOneMachine(pagerank)
	if err != nil {
		return err
	}
	in, err := b.kronecker(b.scale+3, false)
	if err != nil {
		return err
	}
	name, large := fmt.Sprintf("PageRank, scale %d", b.scale+3), task{pagerank, in}
	all := b.race(large, b.fewRepeats(), b.lockstep(embedded), b.gapEngine(pagerank))
	for _, m := range []measure{total, compute, memory} {
		// growth divides each large run's cost per edge by the median of the small runs'.
		growth := func(before, after series) figure {
			base := m.take(before).Median / small.edges
			if base == 0 {
				return newFigure(after.engine)
			}
			return measure{of: func(o outcome) float64 { return m.of(o) / in.edges / base }}.take(after)
		}
		b.compare(name, m, all[0], all[1], 0)
		b.add(row{Name: "Growth per edge", Measure: m.name, Unit: "×", Ours: growth(small.ours, all[0]), Theirs: growth(small.gap, all[1]), Target: 1})
	}
	return b.onCluster(4, func(four cluster) error {
		one := four
		one.name, one.tasks = "a groom alone", 1
		all := b.race(large, 1, b.fullestGroom(four), b.fullestGroom(one)) // Memory hardly varies.
		b.compare("The fullest of four grooms", memory, all[0], all[1], 0.4)
		return nil
	})
}
