package main

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"strconv"
)

// gapEngine is the GAP Benchmark Suite, which takes every core by default. It writes no result, but -a
// makes it describe one.
func (b *bench) gapEngine(k kernel) engine {
	if b.gap == "" || k.gap == "" {
		return engine{name: "GAP"}
	}
	return engine{"GAP", func(t task, folder string) (outcome, error) {
		argv := append(t.words(k.gap), "-s", "-f", t.path, "-n", "1", "-a")
		argv[0] = b.gap + string(os.PathSeparator) + argv[0]
		e, err := execute(b.ctx, nil, argv...)
		if err != nil {
			return outcome{}, err
		}
		degrees := func() (*answer, error) {
			o, err := b.lockstep(embedded).run(task{degree, t.input}, folder)
			if err != nil {
				return nil, err
			}
			return o.answer()
		}
		o := outcome{total: e.seconds, peak: e.peak}
		o.agrees = func(ours *answer) error { return gapAgrees(k, e.stdout, ours, degrees) }
		o.compute, err = number(`Trial Time: +(\S+)`, e.stdout)
		return o, err
	}}
}

// gapPair is a line of GAP's five greatest: a vertex and its rank, or a component and its size.
var gapPair = regexp.MustCompile(`(?m)^(\d+):(\S+)$`)

func gapAgrees(k kernel, output string, ours *answer, degrees func() (*answer, error)) error {
	// GAP takes every number up to the greatest id for a vertex, so it has isolated ones that we lack.
	nodes, err := number(`Graph has (\d+) nodes`, output)
	if err != nil {
		return err
	}
	vertices := float64(len(ours.cells))
	expect := func(what, pattern string, want, tolerance float64) error {
		got, err := number(pattern, output)
		if err != nil {
			return err
		}
		return same(what, want, got, tolerance)
	}
	const greatest = `(?m)^\d+:(\S+)$`
	switch k {
	case pagerank:
		// The isolated vertices take their share of the jumps and pass nothing on. GAP sums in float32.
		share, tolerance := vertices/nodes, 1e-3
		err := expect("the greatest rank", greatest, ours.greatest()*share, tolerance)
		for _, pair := range gapPair.FindAllStringSubmatch(output, -1) {
			id, _ := strconv.ParseInt(pair[1], 10, 64)
			err = errors.Join(err, expect("the rank of "+pair[1], `(?m)^`+pair[1]+`:(\S+)$`, ours.value(id)*share, tolerance))
		}
		return err
	case bfs, sssp:
		return expect("the vertices reached", `Tree (?:has|reaches) (\d+) nodes`, ours.reached(), 0)
	case wcc:
		count, largest := ours.groups()
		return errors.Join(expect("components", `There are (\d+) components`, count+nodes-vertices, 0),
			expect("the largest component", greatest, largest, 0))
	case triangles:
		return expect("triangles", `(\d+) triangles`, ours.sum()/3, 0)
	case lcc:
		d, err := degrees()
		if err != nil {
			return err
		}
		return expect("triangles", `(\d+) triangles`, ours.triangles(d), 0)
	}
	return fmt.Errorf("no check for GAP's %s", k.name)
}
