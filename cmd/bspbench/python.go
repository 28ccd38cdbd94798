package main

import (
	_ "embed"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"

	"github.com/lockstep-bsp/lockstep/bsp/python"
)

//go:embed python_driver.py
var pythonDriver string

// pythonTimes is what the driver prints, in seconds.
type pythonTimes struct {
	// Total is from the frame to its ranks, and Tiny the same for four edges.
	Total, Tiny float64
	// Second is for the same question again, of which the job spent Compute computing.
	Second, Compute float64
}

// pythonSuite goes from a pandas frame of edges to a frame of converged ranks, which for Lockstep includes saving the
// graph. Imports and reading the frame are not timed. The second question is the first again.
func (b *bench) pythonSuite() error {
	if b.pandas == "" {
		return nil
	}
	in, err := b.dense(b.scale, false)
	if err != nil {
		return err
	}
	library := filepath.Join(b.scratch, "python")
	if err := os.CopyFS(library, python.Client); err != nil {
		return err
	}
	var tiny, second, allowed []float64
	with := func(name string) engine {
		return engine{name, func(t task, folder string) (outcome, error) {
			ranks, env := filepath.Join(folder, "ranks"), []string{"PYTHONPATH=" + library, "BSPCTL=" + b.bspctl(), "TMPDIR=" + folder}
			e, err := execute(b.ctx, env, b.pandas, "-c", pythonDriver, strings.ToLower(name), t.path, ranks)
			if err != nil {
				return outcome{}, err
			}
			var times pythonTimes
			if err = json.Unmarshal([]byte(e.stdout), &times); name == embedded.name {
				tiny, second, allowed = append(tiny, times.Tiny), append(second, times.Second), append(allowed, 1.3*times.Compute+0.2)
			}
			read := func() (*answer, error) { return readAnswer(ranks) }
			return outcome{total: times.Total, compute: times.Compute, answer: read, agrees: func(ours *answer) error {
				theirs, err := read()
				if err != nil {
					return err
				}
				return ours.within(1e-9, theirs)
			}}, err
		}}
	}
	// The flags only keep these runs apart from those of another suite.
	all := b.race(task{kernel{program: pagerank.program, flags: "from a frame"}, in}, b.repeats, with(embedded.name), with("NetworKit"), with("igraph"))
	frames := measure{"frame to frame", total.unit, total.of}
	b.compare("PageRank, to convergence", frames, all[0], all[1], 0.5)
	b.compare("PageRank, to convergence", frames, all[0], all[2], 0.25)
	b.add(row{
		Name: "A second question", Measure: frames.name, Unit: frames.unit, Target: 1,
		Ours: newFigure(embedded.name, second...), Theirs: newFigure("1.3 × its compute + 0.2 s", allowed...),
	})
	b.add(row{Name: "A graph of four edges", Measure: frames.name, Unit: frames.unit, Ours: newFigure(embedded.name, tiny...), Target: 0.15})
	return nil
}
