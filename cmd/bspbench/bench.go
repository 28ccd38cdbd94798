package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/lockstep-bsp/lockstep/bsp/wire"
)

const module = "github.com/lockstep-bsp/lockstep/"

// bench runs suites, one measurement at a time.
type bench struct {
	options
	ctx      context.Context
	progress io.Writer
	// scratch holds all but the inputs, and is removed at the end.
	scratch string
	// races lets several suites read the same runs.
	races map[string][]series
	// result belongs to the suite that is running.
	result *suiteResult
}

func newBench(ctx context.Context, o options, progress io.Writer) (*bench, error) {
	b := &bench{options: o, ctx: ctx, progress: progress, races: map[string][]series{}}
	var err error
	if b.data, err = filepath.Abs(o.data); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(b.data, 0o755); err != nil {
		return nil, err
	}
	if b.scratch, err = os.MkdirTemp(b.data, "run-"); err != nil {
		return nil, err
	}
	if b.bin != "" {
		b.bin, err = filepath.Abs(b.bin)
	} else if len(o.suites) > 0 {
		b.bin = b.scratch
		_, err = execute(ctx, nil, "go", "build", "-o", b.bin, module+"cmd/bspctl", module+"examples/hello", module+"examples/messages",
			module+"cmd/bspbench/internal/users")
	}
	if err != nil {
		b.close()
		return nil, err
	}
	return b, nil
}

func (b *bench) close() { os.RemoveAll(b.scratch) }

func (b *bench) runSuite(s suite) suiteResult {
	began := time.Now()
	b.result = &suiteResult{Name: s.name, Title: s.title}
	if err := s.run(b); err != nil {
		b.fail(s.name, err)
	}
	fmt.Fprintf(b.progress, "%s took %.0f s\n", s.name, time.Since(began).Seconds())
	return *b.result
}

func (b *bench) fail(what string, err error) {
	b.result.Failures = append(b.result.Failures, fmt.Sprintf("%s: %v", what, err))
	fmt.Fprintf(b.progress, "FAILED %s: %v\n", what, err)
}

func (b *bench) add(r row) { b.result.Rows = append(b.result.Rows, r.judged()) }

// A task is one kernel on one file.
type task struct {
	kernel
	input
}

// An engine runs a task and leaves what it writes in an empty folder.
type engine struct {
	name string
	// run is nil if the engine is not installed, or lacks the kernel.
	run func(t task, folder string) (outcome, error)
}

// outcome is what one run cost, and what it found.
type outcome struct {
	// total is the seconds from starting the command to its exit, and compute those on the engine's own timer.
	total, compute float64
	// load is the seconds that Lockstep took to read the input and build the graph.
	load float64
	// cpu is the seconds that the command used, and job its last status, if the run was Lockstep's.
	cpu float64
	job wire.JobStatus
	// modularity is that of the communities, if the run found any.
	modularity float64
	// peak is resident memory in bytes, or 0 if it is not known.
	peak float64
	// agrees compares the run's findings with Lockstep's.
	agrees func(ours *answer) error
	// answer reads the result, if the run was Lockstep's.
	answer func() (*answer, error)
}

// series holds the runs of one engine on one task.
type series struct {
	engine string
	runs   []outcome
}

// race runs the engines in turn, again and again, and returns a series for each. The first engine is
// Lockstep, and its first answer is compared with every other. An engine that fails or disagrees even
// once has no runs.
func (b *bench) race(t task, repeats int, engines ...engine) []series {
	key, all := t.program+" "+t.flags+" "+t.path, make([]series, len(engines))
	for i, e := range engines {
		key, all[i].engine = key+" "+e.name, e.name
	}
	if earlier := b.races[key]; earlier != nil {
		return earlier
	}
	b.races[key] = all
	engines = slices.Clone(engines)
	var reference *answer
	for range repeats {
		for i, e := range engines {
			if e.run == nil {
				continue
			}
			what := fmt.Sprintf("%s of %s by %s", t.program, filepath.Base(t.path), e.name)
			o, err := b.runOnce(t, e, &reference)
			if err != nil {
				b.fail(what, err)
				if reference == nil {
					return all
				}
				all[i].runs, engines[i].run = nil, nil
				continue
			}
			fmt.Fprintf(b.progress, "%s: %.3f s, compute %.3f s\n", what, o.total, o.compute)
			if all[i].runs = append(all[i].runs, o); o.total > b.slow.Seconds() {
				engines[i].run = nil
			}
		}
	}
	return all
}

// runOnce runs an engine and checks it against the reference, which is set if it was nil.
func (b *bench) runOnce(t task, e engine, reference **answer) (outcome, error) {
	folder, err := os.MkdirTemp(b.scratch, "result-")
	if err != nil {
		return outcome{}, err
	}
	defer os.RemoveAll(folder)
	o, err := e.run(t, folder)
	switch {
	case err != nil:
	case *reference != nil:
		err = o.agrees(*reference)
	default:
		if *reference, err = o.answer(); err == nil && t.known != nil {
			err = t.known(*reference)
		}
	}
	return o, err
}

// A measure is one of the figures of an outcome.
type measure struct {
	name, unit string
	of         func(outcome) float64
}

var (
	total   = measure{"text to result", "s", func(o outcome) float64 { return o.total }}
	compute = measure{"compute", "s", func(o outcome) float64 { return o.compute }}
	loading = measure{"load", "s", func(o outcome) float64 { return o.load }}
	memory  = measure{"peak memory", "MiB", func(o outcome) float64 { return o.peak / (1 << 20) }}
)

func (m measure) take(s series) figure {
	var samples []float64
	for _, o := range s.runs {
		if value := m.of(o); value > 0 {
			samples = append(samples, value)
		}
	}
	return newFigure(s.engine, samples...)
}

// compare adds a row for a measure of two series. A target of 0 is none.
func (b *bench) compare(name string, m measure, ours, theirs series, target float64) {
	b.add(row{Name: name, Measure: m.name, Unit: m.unit, Ours: m.take(ours), Theirs: m.take(theirs), Target: target})
}

// words splits a command line's template at spaces, and then fills in the task's sources.
func (t task) words(template string) []string {
	first := make([]string, firstIDs)
	for id := range first {
		first[id] = strconv.Itoa(id)
	}
	words, fill := strings.Fields(template), strings.NewReplacer("$SOURCE", t.source, "$FIRST", strings.Join(first, ","), "$LIST", t.list)
	for i := range words {
		words[i] = fill.Replace(words[i])
	}
	return words
}
