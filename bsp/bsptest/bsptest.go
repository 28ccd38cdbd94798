// Package bsptest runs programs in memory, with the same peer, checkpoint and sync code as a cluster.
//
// [Check] is the usual entry: it runs a program at several task counts, and crashes and restores it at
// every superstep, which exposes state that was left out of [bsp.Peer.Supersteps].
package bsptest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/internal/solo"
	"github.com/lockstep-bsp/lockstep/bsp/internal/worker"
	"github.com/lockstep-bsp/lockstep/bsp/private/protocol"
	"github.com/lockstep-bsp/lockstep/bsp/storage"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
	"github.com/lockstep-bsp/lockstep/sync/group"
)

// Job is what would be given to `bspctl submit`. The zero value runs one task with no input.
type Job struct {
	Tasks int
	// Cores is each task's share of the cores.
	Cores int
	// Workers, if above 1, spreads the tasks over that many workers, which talk over TLS on loopback.
	Workers int
	// MemoryBudget, if set, is the bytes past which a graph goes to scratch files. With 1, all of it does.
	MemoryBudget int64
	// Inputs, Vertices and Files are local paths, as for --input, --vertices and --file.
	Inputs   []string
	Vertices string
	Files    []string
	// Settings holds the flags for the program, such as "undirected": "true".
	Settings map[string]string
	Args     []string
	// Format is what [bsp.Peer.OutputFormat] returns.
	Format string
	// SingleFile makes the output one file of that format, so that [bsp.Peer.BeginsFile] is true on rank 0.
	SingleFile bool
	// Log receives the tasks' logs.
	Log io.Writer

	// CrashEverySuperstep takes a checkpoint after each turn of the program's loops, then stops every
	// task and starts it again from there. Package variables survive this; [Check] finds those too.
	CrashEverySuperstep bool
	// MaxSupersteps, if set, fails a job that runs longer.
	MaxSupersteps int
}

// Result is what a job gave.
type Result struct {
	// Parts holds each task's output, by rank, and Output all of them joined.
	Parts  []string
	Output string
	// Counters are summed over the tasks.
	Counters   map[string]int64
	Summary    map[string]string
	Supersteps int
	Seconds    wire.Seconds
	// Spilled is the bytes that its last attempt wrote to scratch files.
	Spilled int64
	// Crashes counts the times that the job was restored from a checkpoint.
	Crashes int
}

var errCrash = errors.New("injected crash")

// Run runs a job once. If the program panics, the error holds the stack.
func Run(ctx context.Context, run func(*bsp.Peer) error, job Job) (Result, error) {
	j, err := job.plan(ctx, new(solo.Memory))
	if err != nil {
		return Result{}, err
	}
	for crashes := 0; ; crashes++ {
		if r, err := attempt(ctx, run, j); !errors.Is(err, errCrash) {
			r.Crashes = crashes
			return r, err
		}
	}
}

func attempt(ctx context.Context, run func(*bsp.Peer) error, j *solo.Job) (Result, error) {
	// Whole results are compared here, which finds more than a recovery's own check does.
	program := worker.Program{Run: func(t *worker.Task) error { return run((*bsp.Peer)(t)) }, Random: true}
	const outputFolder = "/output"
	reports, err := j.Attempt(ctx, program, outputFolder)
	if failure, ok := errors.AsType[*protocol.Failure](err); ok && failure.Stack != "" {
		err = fmt.Errorf("%w\n%s", err, failure.Stack)
	}
	if err != nil {
		return Result{}, err
	}
	r := Result{Counters: solo.Counters(reports), Summary: map[string]string{}, Supersteps: int(reports[0].Superstep), Spilled: j.Spilled}
	for _, fact := range reports[0].Summary {
		r.Summary[fact.Name] = fact.Value
	}
	delete(r.Summary, worker.ReopenedNote) // It depends on how long the load took.
	for _, task := range reports {
		part, _ := j.Store.(*solo.Memory).Files.Load(storage.Join(outputFolder, task.Part))
		r.Parts = append(r.Parts, string(part.([]byte)))
		s, t := &r.Seconds, task.Seconds
		s.Load, s.Compute, s.Write = max(s.Load, t.Load), max(s.Compute, t.Compute), max(s.Write, t.Write)
	}
	r.Output = strings.Join(r.Parts, "")
	return r, nil
}

func (job Job) plan(ctx context.Context, store storage.FS) (*solo.Job, error) {
	j := &solo.Job{
		Spec:    wire.JobSpec{Tasks: max(job.Tasks, 1), Args: job.Args, OutputFormat: job.Format, CheckpointEvery: wire.NoCheckpoints},
		Workers: job.Workers, Cores: job.Cores, Budget: job.MemoryBudget, SideFiles: map[string]string{},
		Store: store, CheckpointFolder: "/checkpoints", Log: cmp.Or(job.Log, io.Discard),
	}
	if job.SingleFile {
		j.Spec.Output = "/output." + job.Format
	}
	if job.CrashEverySuperstep {
		j.Spec.CheckpointEvery = 1
	}
	j.Released = func(r group.Release) error {
		if job.MaxSupersteps > 0 && r.Barrier.Superstep > int64(job.MaxSupersteps) {
			return fmt.Errorf("the job is still running after %d supersteps", job.MaxSupersteps)
		}
		if r.Barrier.Kind == group.Save {
			return errCrash
		}
		return nil
	}
	for _, name := range slices.Sorted(maps.Keys(job.Settings)) {
		j.Spec.Settings = append(j.Spec.Settings, wire.Setting{Name: name, Value: job.Settings[name]})
	}
	for _, path := range job.Files {
		j.SideFiles[filepath.Base(path)] = path
	}
	for _, path := range job.Inputs {
		j.Spec.Inputs = append(j.Spec.Inputs, storage.Input{URL: path})
	}
	if job.Vertices != "" {
		j.Spec.Inputs = append(j.Spec.Inputs, storage.Input{URL: job.Vertices, Role: storage.RoleVertices})
	}
	var err error
	for i, input := range j.Spec.Inputs {
		if j.Spec.Inputs[i].URL, err = storage.Abs(input.URL); err != nil {
			return nil, err
		}
	}
	j.Splits, err = solo.Plan(ctx, j.Spec)
	return j, err
}
