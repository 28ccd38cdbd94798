package worker

import (
	"cmp"
	"errors"
	"fmt"
	"io"

	"github.com/lockstep-bsp/lockstep/bsp/internal/checkpoint"
	parts "github.com/lockstep-bsp/lockstep/bsp/private/output"
	"github.com/lockstep-bsp/lockstep/bsp/private/outputspec"
	"github.com/lockstep-bsp/lockstep/bsp/private/savedfile"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
)

// output is a task's part file, which each attempt writes anew.
type output struct {
	task *Task
	part *file
	// edges is its part of the edges output, if the job has one.
	edges *file
	// wroteGraph is set once [Task.GraphParts] has given them out.
	wroteGraph bool
	// saved is set once [Task.SavedPart] has given the part out.
	saved bool
	// preview is set once [Task.SetPreview] has been called.
	preview *wire.Preview
	// journal is set while the task is in a loop, if the job takes checkpoints.
	journal *journal
}

func (o *output) init(t *Task) {
	a := &t.w.Assignment
	o.task = t
	o.part = &file{w: t.w, folder: a.OutputFolder, name: parts.PartName(t.rank, cmp.Or(a.Spec.OutputFormat, "tsv"))}
	if a.Spec.EdgesOutput != "" {
		o.edges = &file{w: t.w, folder: a.EdgesFolder, name: parts.PartName(t.rank, a.Spec.EdgesFormat)}
	}
}

// GraphParts is for package graph. It returns the task's part of a result that holds a graph, and its part of the
// edges output, or nil for one that the job lacks. A job has one graph, so a later call gets no edges, and fails if
// there is such a result.
func (t *Task) GraphParts() (result, edges io.Writer, err error) {
	o, spec := &t.output, &t.w.Assignment.Spec
	if parts.HoldsGraph(spec.OutputFormat) {
		result = o.part
	}
	switch {
	case !outputspec.NeedsGraph(spec) || o.wroteGraph && result == nil:
		return nil, nil, nil
	case o.wroteGraph:
		return nil, nil, fmt.Errorf("the program writes its result twice, but a .%s file holds one graph", spec.OutputFormat)
	case o.journal != nil:
		return nil, nil, errors.New("a graph's edges are in no checkpoint, so write them after the Supersteps loop and not inside it")
	case o.edges != nil:
		edges = o.edges
	}
	o.wroteGraph = true
	return result, edges, nil
}

// SavedPart is for package graph. It makes the task's part one of a saved graph, and returns it.
func (t *Task) SavedPart() (io.Writer, error) {
	o := &t.output
	if err := outputspec.CheckSave(&t.w.Assignment.Spec); err != nil {
		return nil, err
	} else if o.saved || o.part.digest.Size > 0 {
		return nil, errBesideSaved
	}
	o.part.name, o.saved = parts.PartName(t.rank, savedfile.Format), true
	return writerFunc(func(p []byte) (int, error) {
		if o.journal != nil {
			return 0, errors.New("a saved graph is in no checkpoint, so save it after the Supersteps loop and not inside it")
		}
		return o.part.Write(p)
	}), nil
}

var errBesideSaved = errors.New("a program that saves its graph has that as its whole output, and can write nothing beside it")

func (o *output) commit() error {
	if err := o.part.commit(); err != nil || o.edges == nil {
		return err
	}
	return o.edges.commit()
}

func (o *output) abort() {
	if o.part.abort(); o.edges != nil {
		o.edges.abort()
	}
}

// Write fails the task if it fails, so that a program need not check.
func (o *output) Write(p []byte) (int, error) {
	if parts.HoldsGraph(o.task.w.Assignment.Spec.OutputFormat) {
		o.task.Fail(outputspec.ErrNoGraph)
		return 0, outputspec.ErrNoGraph
	}
	if o.saved {
		o.task.Fail(errBesideSaved)
		return 0, errBesideSaved
	}
	if o.journal != nil {
		o.journal.add(p)
	}
	n, err := o.part.Write(p)
	o.task.Fail(err)
	return n, err
}

// record keeps a journal until the outermost call's result is called.
func (o *output) record() (stop func()) {
	if o.journal != nil {
		return func() {}
	}
	o.journal = &journal{task: o.task}
	return func() {
		o.journal.close()
		o.journal = nil
	}
}

// restore appends what the turns before a checkpoint wrote.
func (o *output) restore(segments []checkpoint.Segment) error {
	return o.journal.replay(o.part, segments)
}
