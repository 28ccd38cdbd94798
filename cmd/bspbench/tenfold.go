package main

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A shape is a kind of graph. It gives the vertices that one of n has an edge to.
type shape struct {
	name    string
	targets func(v, n int) []int
}

var (
	chain = shape{"chain", func(v, _ int) []int {
		if v%4 == 3 { // It closes a ring of four.
			return []int{v + 1, v - 3}
		}
		return []int{v + 1}
	}}
	grid = shape{"grid", func(v, n int) []int {
		side := int(math.Sqrt(float64(n)))
		if v%side == side-1 {
			return []int{v + side}
		}
		return []int{v + 1, v + side}
	}}
	ladder = shape{"ladder", func(v, _ int) []int { return []int{v + 1, v + 2} }}
	strip  = shape{"strip", func(v, _ int) []int { return []int{v + 1, v + 2, v + 3} }}
	star   = shape{"star", func(v, _ int) []int { return []int{min(v-1, 0)} }}

	// hardShapes make simple methods take quadratic time.
	hardShapes = []shape{chain, strip, grid, star, ladder}
)

// tenfoldJobs have the vertices of their smaller graph at scale 20. Those that need a superstep for each step along
// a chain, or write much for each vertex, get fewer. Exact centralities take n × m, so they are sampled. Iterations are
// fixed, since convergence depends on the size: run to it on a strip, eigenvector grows 35 times.
var tenfoldJobs = []struct {
	line     string
	vertices float64
}{
	{"degree --weighted", 20_000},
	{"triangles", 20_000},
	{"kcore", 10_000},
	{"scc", 10_000},
	{"louvain", 10_000},
	{"leiden", 5000},
	{"msf", 20_000},
	{"cycles --undirected", 10_000},
	{"similarity --undirected", 10_000},
	{"eigenvector --undirected --iterations 20", 20_000},
	{"katz --alpha 0.1", 20_000},
	{"pagerank --undirected --personalize 0,1,2,3 --each --top 20 --iterations 20", 20_000},
	{"walks --undirected --walks 1 --length 20 --p 2 --q 0.5", 10_000},
	{"embed --dimensions 16", 10_000},
	{"sssp --undirected --source 0,1,2,3 --nearest", 4000},
	{"bfs --undirected --source 0,1,2,3 --each", 4000},
	{"closeness --undirected --samples 4", 4000},
	{"harmonic --undirected --weighted --samples 4", 4000},
	{"betweenness --undirected --weighted --samples 4", 2000},
}

// tenfoldSuite gives each program a row, for the shape and the task count at which its CPU time grows most. That
// one is measured afresh, since the worst of many single runs is partly luck.
func (b *bench) tenfoldSuite() error {
	for _, job := range tenfoldJobs {
		words, n := strings.Fields(job.line), max(b.scaled(job.vertices), leastVertices)
		var worst row
		var worstShape shape
		var worstTasks int
		for _, s := range hardShapes {
			for _, tasks := range []int{1, 4} {
				r, err := b.tenfold(s, n, tasks, 1, words)
				if err != nil {
					return err
				}
				if r.Ratio > worst.Ratio {
					worst, worstShape, worstTasks = r, s, tasks
				}
			}
		}
		r, err := b.tenfold(worstShape, n, worstTasks, b.repeats, words)
		if err != nil {
			return err
		}
		b.add(r)
	}
	return b.tenfoldPaths()
}

// tenfoldPaths searches from one end of shapes in which the shortest paths keep crossing between tasks.
func (b *bench) tenfoldPaths() error {
	for _, k := range []struct {
		shape
		vertices, tasks int
	}{{ladder, 2000, 2}, {ladder, 20_000, 2}, {grid, 20_000, 4}} {
		r, err := b.tenfold(k.shape, max(b.scaled(float64(k.vertices)), leastVertices), k.tasks, b.repeats, []string{"sssp", "--source", "0"})
		if err != nil {
			return err
		}
		r.Name = strings.Replace(r.Name, ":", " from one end:", 1)
		b.add(r)
	}
	return nil
}

const (
	leastVertices = 16
	// leastCPU is the seconds that cannot be told from the noise in starting a job.
	leastCPU = 0.02
)

// tenfold takes away the cost of a job on a tiny graph, which would hide the growth.
func (b *bench) tenfold(s shape, n, tasks, repeats int, words []string) (row, error) {
	var small, large []float64
	for range repeats {
		var cpu [3]float64
		for i, vertices := range []int{leastVertices, n, 10 * n} {
			var err error
			if cpu[i], err = b.cpuOn(s, vertices, tasks, words); err != nil {
				return row{}, err
			}
		}
		small, large = append(small, max(cpu[1]-cpu[0], leastCPU)), append(large, max(cpu[2]-cpu[0], leastCPU))
	}
	r := row{
		Name:    fmt.Sprintf("%s: a %s of %d, --tasks %d", words[0], s.name, 10*n, tasks),
		Measure: "CPU time", Unit: "s", Ours: newFigure(embedded.name, large...), Theirs: newFigure("a tenth the size", small...), Target: 15,
	}.judged()
	fmt.Fprintf(b.progress, "%s: %.3f s, %.1f times\n", r.Name, r.Ours.Median, r.Ratio)
	return r, nil
}

// hardShape has random weights, and shuffled ids of which the first stays 0.
func (b *bench) hardShape(s shape, n int) (input, error) {
	return b.input(fmt.Sprint(s.name, n, ".wel"), func(path string) error {
		r := rand.New(rand.NewPCG(1, 1))
		ids, text := r.Perm(n), []byte(nil)
		ids[slices.Index(ids, 0)], ids[0] = ids[0], 0
		for v := range n {
			for _, u := range s.targets(v, n) {
				if u >= 0 && u < n {
					text = fmt.Appendln(text, ids[v], ids[u], 1+r.IntN(255))
				}
			}
		}
		return os.WriteFile(path, text, 0o644)
	})
}

func (b *bench) cpuOn(s shape, n, tasks int, words []string) (float64, error) {
	in, err := b.hardShape(s, n)
	if err != nil {
		return 0, err
	}
	output := filepath.Join(b.scratch, "tenfold")
	defer os.RemoveAll(output)
	e, _, err := b.submit(venue{tasks: tasks}, output, words[0], append([]string{"--input", in.path}, words[1:]...)...)
	if err != nil {
		return 0, fmt.Errorf("%s of %s: %w", words[0], filepath.Base(in.path), err)
	}
	return e.cpu, nil
}
