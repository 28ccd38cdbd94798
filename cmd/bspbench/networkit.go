package main

import (
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
)

//go:embed networkit_driver.py
var networkitDriver string

// findings is what the driver prints. Each program sets only some of the facts.
type findings struct {
	// Compute is the seconds in the algorithm, and Checking those spent on the facts.
	Compute, Checking float64

	Sum, Greatest, Groups, Largest, Modularity float64
}

// networkitEngine takes every core. Its driver says which of NetworKit's methods answer each question.
func (b *bench) networkitEngine() engine {
	if b.networkit == "" {
		return engine{name: "NetworKit"}
	}
	return engine{"NetworKit", func(t task, _ string) (outcome, error) {
		e, err := execute(b.ctx, nil, b.networkit, "-c", networkitDriver, t.program, t.path)
		if err != nil {
			return outcome{}, err
		}
		var f findings
		err = json.Unmarshal([]byte(e.stdout), &f)
		agrees := func(ours *answer) error { return f.agree(t.program, ours) }
		return outcome{total: e.seconds - f.Checking, compute: f.Compute, peak: e.peak, agrees: agrees}, err
	}}
}

func (f findings) agree(program string, ours *answer) error {
	switch program {
	case "scc":
		count, largest := ours.groups()
		return errors.Join(same("components", count, f.Groups, 0), same("the largest component", largest, f.Largest, 0))
	case "louvain":
		// Both are heuristics, so all that can be asked is that ours finds communities about as good.
		modularity, err := strconv.ParseFloat(ours.summary["modularity"], 64)
		if err == nil && modularity < 0.98*f.Modularity {
			err = fmt.Errorf("disagreement: Lockstep's modularity, %v, is over 2%% below %v", modularity, f.Modularity)
		}
		return err
	}
	return errors.Join(same("the sum of the values", ours.sum(), f.Sum, 0), same("the greatest value", ours.greatest(), f.Greatest, 0))
}
