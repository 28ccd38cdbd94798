package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// communitiesSuite holds Louvain and Leiden to GVE's, on a graph without communities and on one with them.
func (b *bench) communitiesSuite() error {
	scale := b.scale - 1 // GVE reads slowly.
	kronecker, err1 := b.kronecker(scale, false)
	planted, err2 := b.generated("planted", "--vertices", 1<<scale, false)
	if err := cmp.Or(err1, err2); err != nil {
		return err
	}
	for i, in := range []input{kronecker, planted} {
		var edges [][2]int
		if err := in.each(func(from, to int, _ string) { edges = append(edges, [2]int{from, to}) }); err != nil {
			return err
		}
		in.known = func(a *answer) error { return checkModularity(a, edges) }
		gve, err := b.gveEngine(in, edges)
		if err != nil {
			return err
		}
		for _, k := range []kernel{{name: "Louvain", program: "louvain"}, {name: "Leiden", program: "leiden"}} {
			all := b.race(task{k, in}, b.repeats, b.lockstep(embedded), gve)
			name := fmt.Sprintf("%s, %s, scale %d", k.name, []string{"Kronecker", "planted"}[i], scale)
			b.compare(name, compute, all[0], all[1], 2)
			b.add(row{Name: name, Measure: modularity.name, Ours: modularity.take(all[0]), Theirs: modularity.take(all[1]), Target: 1, AtLeast: true})
		}
	}
	for _, tasks := range []int{1, 4} {
		r, err := b.tenfold(strip, max(b.scaled(20_000), leastVertices), tasks, b.repeats, []string{"louvain"})
		if err != nil {
			return err
		}
		b.add(r)
	}
	return nil
}

// checkModularity works out the modularity of an answer's communities, from distinct edges, and compares the summary's.
func checkModularity(a *answer, edges [][2]int) error {
	reported, err := strconv.ParseFloat(a.summary["modularity"], 64)
	if err != nil {
		return err
	}
	label := make([]int, a.cells[len(a.cells)-1].id+1)
	for _, c := range a.cells {
		label[c.id] = int(c.value)
	}
	volume, found := make([]float64, len(label)), 0.0
	for _, e := range edges {
		from, to := label[e[0]], label[e[1]]
		volume[from]++
		volume[to]++
		if from == to {
			found += 1 / float64(len(edges))
		}
	}
	for _, v := range volume {
		share := v / float64(2*len(edges))
		found -= share * share
	}
	return same("the modularity of its own communities", reported, found, 1e-4)
}

// gveEngine gives GVE the vertices numbered in order of first appearance, with which it is faster.
// Its program runs both methods, and prints a line for each, with a time that leaves out allocation.
func (b *bench) gveEngine(in input, edges [][2]int) (engine, error) {
	if b.gve == "" {
		return engine{name: "GVE"}, nil
	}
	matrix, err := b.input(strings.TrimSuffix(filepath.Base(in.path), ".el")+".mtx", func(path string) error {
		numbers, text := map[int]int{}, []byte(nil)
		for _, e := range edges {
			for _, id := range e {
				numbers[id] = cmp.Or(numbers[id], len(numbers)+1)
			}
			text = fmt.Appendln(text, numbers[e[0]], numbers[e[1]])
		}
		head := fmt.Appendf(nil, "%%%%MatrixMarket matrix coordinate pattern symmetric\n%d %[1]d %d\n", len(numbers), len(edges))
		return os.WriteFile(path, slices.Concat(head, text), 0o644)
	})
	return engine{"GVE", func(t task, _ string) (outcome, error) {
		const symmetric, unweighted = "1", "0"
		e, err := execute(b.ctx, nil, b.gve, matrix.path, symmetric, unweighted)
		if err != nil {
			return outcome{}, err
		}
		found, err := numbers(regexp.MustCompile(`(?s)order: (\d+) size: (\d+).*\n\{([\d.]+)ms,[^\n]* ([\d.]+) modularity,[^\n]* `+t.program+`StaticOmp`), e.stdout)
		if err != nil {
			return outcome{}, err
		}
		// Heuristics need not agree, and their quality has a row of its own. But they must have had the same graph.
		return outcome{total: e.seconds, compute: found[2] / 1000, modularity: found[3], agrees: func(ours *answer) error {
			return cmp.Or(same("vertices", float64(len(ours.cells)), found[0], 0), same("edges", t.edges, found[1]/2, 0))
		}}, nil
	}}, err
}
