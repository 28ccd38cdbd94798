package main

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

//go:embed programs_driver.py
var programsDriver string

// A question is a kernel that NetworKit or igraph has too. The driver knows it by the name of a function.
type question struct {
	kernel
	function string
	// smaller is how far its graph's scale is below the main one, so that the other libraries take about a second.
	smaller int
	// tolerance is a share of the greatest value.
	tolerance float64
	// lacking names the library that does not have it.
	lacking string
}

// firstIDs are the sources of the questions that have many.
const firstIDs = 64

var questions = []question{
	{kernel{name: "Similarity", program: "similarity", flags: "--new --top 10", sums: sumsBy{0, 2}}, "similarity", 9, 1e-9, ""},
	{kernel{name: "Nearest of 64", program: "sssp", flags: "--source $FIRST --nearest", weighted: true}, "nearest", 4, 0, ""},
	{kernel{name: "BFS from each of 64", program: "bfs", flags: "--source $FIRST --each", sums: sumsBy{0, 2}}, "depths", 5, 0, ""},
	{kernel{name: "PageRank for each of 64", program: "pagerank", flags: "--personalize $FIRST --each --top 20", sums: sumsBy{0, 2}}, "rankings", 6, 1e-6, "NetworKit"},
	{kernel{name: "Closeness", program: "closeness"}, "closeness", 8, 1e-9, ""},
	{kernel{name: "Weighted closeness", program: "closeness", flags: "--weighted", weighted: true}, "closeness", 9, 1e-9, ""},
	{kernel{name: "Harmonic", program: "harmonic"}, "harmonic", 8, 1e-9, ""},
	{kernel{name: "Eigenvector", program: "eigenvector"}, "eigenvector", 4, 1e-4, ""},
	{kernel{name: "Katz", program: "katz", flags: "--alpha 0.0005"}, "katz", 4, 1e-4, "igraph"},
	{kernel{name: "Weighted betweenness", program: "betweenness", flags: "--weighted", weighted: true}, "betweenness", 9, 1e-9, ""},
	{kernel{name: "Weighted degree", program: "degree", flags: "--weighted", weighted: true}, "degree", 4, 0, ""},
	{kernel{name: "Leiden", program: "leiden"}, "leiden", 5, 0, ""},
	{kernel{name: "Leiden", program: "leiden"}, "leiden", 2, 0, ""},
	{kernel{name: "Cycles", program: "cycles", flags: "--max-length 4", directed: true}, "cycles", 10, 0, "NetworKit"},
	{kernel{name: "Spanning forest", program: "msf", weighted: true, sums: sumsBy{allRows, 2}}, "forest", 4, 0, ""},
	{kernel{name: "Walks", program: "walks", flags: "--walks 10 --length 80", sums: sumsBy{allRows, 79}}, "walks", 7, 0.1, "NetworKit"},
}

// programsSuite holds each question to the faster of the two libraries, which write no result. Values are compared by
// vertex, rows by their sum for each source, walks by where they end, and Leiden by modularity. Neither has FastRP.
func (b *bench) programsSuite() error {
	for _, q := range questions {
		scale := max(b.scale-q.smaller, 8)
		in, err := b.dense(scale, q.weighted)
		if err != nil {
			return err
		}
		all := b.race(task{q.kernel, in}, b.repeats, b.lockstep(embedded), b.library("igraph", b.igraph, q), b.library("NetworKit", b.networkit, q))
		faster, name := all[1], fmt.Sprintf("%s, scale %d", q.name, scale)
		if other := total.take(all[2]).Median; faster.runs == nil && q.lacking != "NetworKit" || other > 0 && other < total.take(faster).Median {
			faster = all[2]
		}
		if b.compare(name, total, all[0], faster, 1); q.program == "leiden" {
			b.add(row{Name: name, Measure: modularity.name, Ours: modularity.take(all[0]), Theirs: modularity.take(all[1]), Target: 1, AtLeast: true})
		}
	}
	return nil
}

var modularity = measure{name: "modularity", of: func(o outcome) float64 { return o.modularity }}

// library is NetworKit or igraph. Its time leaves out the start of Python, which on these graphs would be much of it.
func (b *bench) library(name, python string, q question) engine {
	if python == "" || name == q.lacking {
		return engine{name: name}
	}
	return engine{name, func(t task, folder string) (outcome, error) {
		values := filepath.Join(folder, "values")
		e, err := execute(b.ctx, nil, python, "-c", programsDriver, name, q.function, t.path, values)
		if err != nil {
			return outcome{}, err
		}
		var found struct{ Total, Compute, Modularity float64 }
		err = json.Unmarshal([]byte(e.stdout), &found)
		return outcome{total: found.Total, compute: found.Compute, modularity: found.Modularity, agrees: func(ours *answer) error {
			if q.program == "leiden" { // Heuristics need not agree, and their quality has a row of its own.
				return nil
			}
			theirs, err := readAnswer(values)
			if err != nil {
				return err
			}
			return ours.within(q.tolerance*ours.greatest(), theirs)
		}}, err
	}}
}

// rankingsSuite compares one job for many personalised rankings with a job for each, of which it runs a sample.
func (b *bench) rankingsSuite() error {
	in, err := b.kronecker(max(b.scale-6, 8), false)
	if b.gnutella != "" {
		in = input{path: b.gnutella}
	}
	if err != nil {
		return err
	}
	var seeds []string // Those without out-edges would be done at once.
	if err := in.each(func(from, _ int, _ string) { seeds = append(seeds, strconv.Itoa(from)) }); err != nil {
		return err
	}
	slices.Sort(seeds)
	seeds = slices.Compact(seeds)
	seeds = evenly(seeds, min(1000, len(seeds)))
	sample, list := evenly(seeds, len(seeds)/50), filepath.Join(b.scratch, "seeds.txt")
	if err := os.WriteFile(list, []byte(strings.Join(seeds, "\n")), 0o644); err != nil {
		return err
	}
	each := engine{fmt.Sprintf("a job for each (%d timed)", len(sample)), func(t task, folder string) (all outcome, err error) {
		sums := map[string]float64{}
		for _, seed := range sample {
			t.flags, t.sums = "--top 20 --personalize "+seed, sumsBy{allRows, 1}
			o, err := b.lockstep(embedded).run(t, filepath.Join(folder, seed))
			if err != nil {
				return all, err
			}
			a, err := o.answer()
			if err != nil {
				return all, err
			}
			all.total, sums[seed] = all.total+o.total*float64(len(seeds))/float64(len(sample)), a.sum()
		}
		all.agrees = func(ours *answer) (err error) {
			for i := 0; i < len(sample) && err == nil; i++ {
				id, _ := strconv.ParseInt(sample[i], 10, 64)
				err = same("the best ranks for "+sample[i], ours.value(id), sums[sample[i]], 1e-6)
			}
			return err
		}
		return all, nil
	}}
	k := kernel{program: "pagerank", flags: "--each --top 20 --personalize @$LIST", directed: true, sums: sumsBy{0, 2}}
	in.list = list
	all := b.race(task{k, in}, b.repeats, b.lockstep(embedded), each)
	b.compare(fmt.Sprintf("%d rankings of %s", len(seeds), filepath.Base(in.path)), total, all[0], all[1], 0.1)
	return nil
}

// evenly picks n of some ids.
func evenly(ids []string, n int) (picked []string) {
	for i := range n {
		picked = append(picked, ids[i*len(ids)/n])
	}
	return picked
}
