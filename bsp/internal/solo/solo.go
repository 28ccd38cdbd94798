// Package solo runs a whole job in one process with no master: the real worker and sync code over a log
// that is just a variable. It is behind `go run` of a program and behind bsptest.
package solo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"sync"
	"time"

	"github.com/lockstep-bsp/lockstep/bsp/internal/memory"
	"github.com/lockstep-bsp/lockstep/bsp/internal/worker"
	"github.com/lockstep-bsp/lockstep/bsp/private/creds"
	"github.com/lockstep-bsp/lockstep/bsp/private/machine"
	"github.com/lockstep-bsp/lockstep/bsp/private/protocol"
	"github.com/lockstep-bsp/lockstep/bsp/private/splitter"
	"github.com/lockstep-bsp/lockstep/bsp/storage"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
	"github.com/lockstep-bsp/lockstep/sync/group"
	"github.com/lockstep-bsp/lockstep/sync/service"
)

const linkTimeout = time.Minute

// Job is a job and the state that a master would keep for it.
type Job struct {
	Spec   wire.JobSpec
	Splits []storage.Split
	// Workers spreads the tasks over that many workers, which talk over TLS on loopback. The default is one.
	Workers int
	Cores   int
	// Memory and Budget are each worker's; see [protocol.Welcome].
	Memory, Budget int64
	SideFiles      map[string]string
	// alone is set if the job has the process to itself, and so can be held to Memory.
	alone bool
	// edgesFolder is where the attempts write the edges output.
	edgesFolder string
	// Store holds CheckpointFolder and the attempts' output.
	Store            storage.FS
	CheckpointFolder string
	Log              io.Writer
	// Released, if set, is called after each release. An error from it ends the attempt.
	Released func(group.Release) error

	// Group holds the epoch and the checkpoints. It is Attempt's while that runs.
	Group group.Group
	// PeakMemory and Spilled are those of the last attempt; see [wire.JobStatus].
	PeakMemory, Spilled int64
}

// Plan cuts a spec's local inputs into its splits.
func Plan(ctx context.Context, spec wire.JobSpec) ([]storage.Split, error) {
	var files []splitter.InputFile
	if len(spec.Inputs) > 0 {
		var err error
		if files, err = splitter.Expand(ctx, storage.Schemes{"file": storage.Local{}}, spec.Inputs); err != nil {
			return nil, err
		}
	}
	return splitter.Cut(files, cmp.Or(spec.Tasks, splitter.SavedTasks(files), 1)), nil
}

// Attempt runs the job's next epoch, from its latest checkpoint, and returns the tasks' reports by rank.
// If a worker fails, the error is its [*protocol.Failure].
func (j *Job) Attempt(ctx context.Context, program worker.Program, outputFolder string) ([]protocol.TaskReport, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	j.Group.Begin(min(max(j.Workers, 1), len(j.Splits)))
	defer j.Group.End()
	a := &attempt{job: j, cancel: cancel, reports: make([]protocol.TaskReport, len(j.Splits)), spilled: make([]int64, j.Group.Members)}
	a.Service = service.New(ctx, a)
	configs, err := a.configure(outputFolder)
	for _, c := range configs {
		if c.Listener != nil {
			defer c.Listener.Close()
		}
	}
	if err != nil {
		return nil, err
	}
	var workers sync.WaitGroup
	for _, c := range configs {
		workers.Go(func() {
			if err := worker.Run(ctx, program, c); err != nil {
				cancel(err)
			}
		})
	}
	workers.Wait()
	return a.reports, context.Cause(ctx)
}

// attempt plays the groom to its workers and the log to its sync service.
type attempt struct {
	*service.Service
	job    *Job
	cancel context.CancelCauseFunc

	mu      sync.Mutex
	reports []protocol.TaskReport
	spilled []int64
}

func (a *attempt) configure(outputFolder string) ([]worker.Config, error) {
	j := a.job
	shared := protocol.Assignment{
		Attempt: protocol.AttemptID{Job: "solo", Epoch: j.Group.Epoch}, Spec: j.Spec,
		CheckpointFolder: j.CheckpointFolder, OutputFolder: outputFolder, EdgesFolder: j.edgesFolder, LinkTimeout: linkTimeout,
	}
	shared.Resume, shared.Check = j.Group.Resume()
	configs := make([]worker.Config, j.Group.Members)
	for member := range configs {
		shared.Workers = append(shared.Workers, fmt.Sprint("local-", member))
	}
	for rank := range j.Splits {
		shared.Placement = append(shared.Placement, rank%len(configs))
	}
	for member := range configs {
		own := shared
		own.Member = member
		for _, rank := range own.Ranks() {
			own.Splits = append(own.Splits, j.Splits[rank])
		}
		configs[member] = worker.Config{
			Welcome: protocol.Welcome{Assignment: own, Memory: j.Memory, Budget: j.Budget, Scratch: machine.ScratchFolder(), SideFiles: j.SideFiles},
			Host:    a, Inputs: storage.Local{}, Store: j.Store, Cores: j.Cores, Log: a, Alone: j.alone,
		}
	}
	if len(configs) == 1 {
		return configs, nil
	}
	return configs, connect(configs)
}

// connect gives each worker a loopback socket, and a certificate from an authority made for the purpose.
func connect(configs []worker.Config) error {
	authority, err := creds.NewAuthority()
	if err != nil {
		return err
	}
	for member := range configs {
		c := &configs[member]
		groom, err := authority.Issue(creds.Groom, c.Assignment.Workers[member], 24*time.Hour)
		if err != nil {
			return err
		}
		self, err := groom.IssueWorker(c.Assignment.Attempt.String())
		if err != nil {
			return err
		}
		if c.Listener, err = net.Listen("tcp", "127.0.0.1:0"); err != nil {
			return err
		}
		c.Credential, c.Address = self.PEM(), c.Listener.Addr().String()
	}
	return nil
}

func (a *attempt) Group(string) group.Group {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.job.Group
}

func (a *attempt) Commit(ctx context.Context, _ string, r group.Release) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	err := errors.Join(context.Cause(ctx), a.job.Group.Apply(r))
	if err == nil && a.job.Released != nil {
		if err = a.job.Released(r); err != nil {
			a.cancel(err)
		}
	}
	return err
}

func (a *attempt) Report(_ context.Context, r protocol.AttemptReport) (protocol.Orders, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, task := range r.Tasks {
		a.reports[task.Rank] = task
	}
	j := a.job
	a.spilled[r.Member], j.PeakMemory, j.Spilled = r.Spilled, r.PeakMemory, 0
	for _, spilled := range a.spilled {
		j.Spilled += spilled
	}
	if r.Failure != nil {
		a.cancel(r.Failure)
	} else if j.alone && r.State == protocol.Working {
		a.checkMemory()
	}
	return protocol.Orders{}, nil
}

func (a *attempt) checkMemory() {
	j, advice := a.job, "give it more, or spread the job over a cluster"
	if j.Memory == j.Spec.Memory*int64(len(j.Splits)) {
		advice = "raise --memory"
	}
	if used := memory.Own().Anonymous; j.Memory > 0 && used > j.Memory {
		a.cancel(fmt.Errorf("the job used %d MiB of memory, over its limit of %d MiB: %s", used>>20, j.Memory>>20, advice))
	}
}

// Write is the workers' shared log.
func (a *attempt) Write(p []byte) (int, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.job.Log.Write(p)
}
