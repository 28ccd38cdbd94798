package master

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/lockstep-bsp/lockstep/bsp/private/rpc"
	"github.com/lockstep-bsp/lockstep/bsp/private/splitter"
	"github.com/lockstep-bsp/lockstep/bsp/storage"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
	"github.com/lockstep-bsp/lockstep/master/internal/attempt"
	"github.com/lockstep-bsp/lockstep/master/internal/scheduler"
	"github.com/lockstep-bsp/lockstep/master/internal/state"
)

const (
	// initPool is how many jobs have their input listed at once.
	initPool = 8
	// bytesPerTask is the least input that is worth a task of its own, when the job leaves their number open.
	bytesPerTask = 4 << 20
	// maxHosts is shared among a job's splits, so that their locations fit in an entry of the log.
	maxHosts = 4096
	// maxHolders does the same for the grooms that a job waits for.
	maxHolders = 1024
)

// initialiser is the state of the pool that runs initTasks.
type initialiser struct {
	wake bell

	mu sync.Mutex
	// taken holds the jobs that have a goroutine. One that has a reason waits for it, outside the pool.
	taken map[wire.JobID]string
}

// initialise gives the first jobs of the WAIT_QUEUE a place in the pool. While no groom is live it waits,
// since the number of tasks and the places of their splits depend on the grooms.
func (l *leader) initialise() {
	for {
		groomsChanged := l.groomsChanged.next()
		l.replica.Read(func(s *state.State) {
			if len(s.Grooms()) > 0 {
				l.initialiser.fill(s.WaitQueue(), func(job *state.Job) { l.chores.Go(func() { l.initJob(job) }) })
			}
		})
		select {
		case <-l.initialiser.wake:
		case <-groomsChanged:
		case <-l.ctx.Done():
			return
		}
	}
}

func (p *initialiser) fill(queue *state.WaitQueue, start func(*state.Job)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	free := initPool
	for _, reason := range p.taken {
		if reason == "" {
			free--
		}
	}
	for _, job := range queue.Uninitialised(len(p.taken) + initPool) {
		if _, taken := p.taken[job.ID]; !taken && free > 0 {
			p.taken[job.ID] = ""
			free--
			start(job)
		}
	}
}

func (p *initialiser) park(id wire.JobID, reason string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if _, taken := p.taken[id]; taken { // Its listing may have outlasted the job.
		p.taken[id] = reason
		p.wake.ring()
	}
}

func (p *initialiser) release(id wire.JobID) {
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.taken, id)
	p.wake.ring()
}

func (p *initialiser) reason(id wire.JobID) string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.taken[id]
}

// initJob holds a place in the pool until the job is initialised, killed or out of time. It does not wait
// for the listing itself, since a file system can hang whatever its context says.
func (l *leader) initJob(job *state.Job) {
	defer l.initialiser.release(job.ID)
	limit := l.config.Timings.walk(0)
	ctx, cancel := context.WithTimeout(l.ctx, limit)
	defer cancel()
	l.chores.Go(func() {
		defer cancel()
		l.logTasks(ctx, job)
	})
	l.awaitJob(ctx, job.ID, func(j *state.Job) bool { return j.State.Ended() })
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		l.decide(attempt.Fail(job, fmt.Sprintf("listing the input took over %v", limit)))
	}
}

// logTasks logs the outcome of initTasks.
func (l *leader) logTasks(ctx context.Context, job *state.Job) {
	input, err := l.initTasks(ctx, job)
	if err == nil {
		err = l.commit(l.ctx, &state.Command{Job: job.ID, Init: input})
	}
	if rpc.CodeOf(err) == rpc.Unavailable {
		pause(l.ctx, retryPause) // The job is still on the WAIT_QUEUE, so it comes round again.
	} else if err != nil && ctx.Err() == nil && !errors.Is(err, state.ErrStale) {
		l.decide(attempt.Fail(job, err.Error()))
	}
	// The job's driver may have cleaned up before the manifest was written.
	if now := l.replica.Job(job.ID); input != nil && input.Manifest != "" && (now == nil || now.State.Ended()) {
		l.report(job, "remove the splits", l.store.Clean(l.ctx, job))
	}
}

// initTasks makes one task for each split of a job's input.
func (l *leader) initTasks(ctx context.Context, job *state.Job) (*state.Input, error) {
	spec := job.Spec
	files, err := l.listInput(ctx, job)
	if err != nil {
		return nil, err
	}
	if len(files) > wire.MaxInputFiles {
		return nil, fmt.Errorf("the input has %d files, over the limit of %d; join them into fewer", len(files), wire.MaxInputFiles)
	}
	if spec.Output != "" {
		if err := l.beginOutput(ctx, job, files); err != nil {
			return nil, err
		}
	}
	var capacity, grooms int
	l.replica.Read(func(s *state.State) { capacity, grooms = scheduler.Capacity(s.Grooms(), spec) })
	if q := l.config.queue(spec.Queue); q != nil && q.Slots > 0 {
		grooms = min(grooms, q.Slots)
	}
	input := &state.Input{Tasks: cmp.Or(spec.Tasks, defaultTasks(files, grooms)), Begun: true}
	input.Fitted = input.Tasks <= capacity
	if len(files) == 0 {
		return input, nil
	}
	splits := splitter.Cut(files, input.Tasks)
	input.Hosts, input.Holders = takeHosts(splits), holders(files)
	return input, l.outlast(ctx, job, func(ctx context.Context) error { return l.store.SaveSplits(ctx, job.ID, splits, input) })
}

// beginOutput checks a job's output and makes its folders, which no later step does.
func (l *leader) beginOutput(ctx context.Context, job *state.Job, inputs []splitter.InputFile) error {
	target := l.store.Target(job)
	if err := target.Check(ctx, l.config.Files, inputs...); err != nil {
		return err
	}
	if tell := l.config.BeforeStaging; tell != nil {
		if err := tell(ctx, target); err != nil {
			return err
		}
	}
	return l.outlast(ctx, job, func(ctx context.Context) error {
		err := l.drivers.preparing.do(ctx, l.config.Timings.FileTimeout, func(ctx context.Context) error {
			defer l.undoIfLate(job)
			return target.Begin(ctx, l.config.Files)
		})
		if errors.Is(err, errHung) {
			return fmt.Errorf("output %s: %w", target.URL, err)
		}
		return err
	})
}

// outlast repeats a write of initTasks for as long as an outage may last. The job waits outside the pool meanwhile.
func (l *leader) outlast(ctx context.Context, job *state.Job, write func(context.Context) error) error {
	deadline := time.Now().Add(l.config.Timings.Outage)
	for try := 1; ; try++ {
		err := write(ctx)
		if !mayPass(err) || time.Now().After(deadline) {
			return err
		}
		if l.initialiser.park(job.ID, err.Error()); !pause(ctx, l.config.Timings.backoff(try)) {
			return err
		}
	}
}

func defaultTasks(files []splitter.InputFile, grooms int) int {
	var size int64
	for _, file := range files {
		size += file.Size
	}
	return max(1, min(grooms, int(size/bytesPerTask), wire.MaxTasks))
}

// takeHosts moves the hosts out of the splits, since only placement needs them. Where a split has more than
// its share, each rank keeps different ones, so that a file on every groom is still read locally on all.
func takeHosts(splits []storage.Split) [][]string {
	if !slices.ContainsFunc(splits, func(s storage.Split) bool { return len(s.Hosts) > 0 }) {
		return nil
	}
	kept, share := make([][]string, len(splits)), maxHosts/len(splits)
	for rank := range splits {
		hosts := splits[rank].Hosts
		if len(hosts) > share {
			first := rank * share % len(hosts)
			hosts = slices.Concat(hosts[first:], hosts[:first])[:share]
		}
		kept[rank], splits[rank].Hosts = hosts, nil
	}
	return kept
}

// holders returns the distinct sets of grooms that hold a file. Past maxHolders it leaves out the largest, which
// are the least likely to be down all at once.
func holders(files []splitter.InputFile) (sets [][]string) {
	for _, file := range files {
		if storage.Scheme(file.URL) == "groom" && len(file.Blocks) > 0 {
			sets = append(sets, slices.Sorted(slices.Values(file.Blocks[0].Hosts)))
		}
	}
	slices.SortFunc(sets, func(a, b []string) int { return cmp.Or(len(a)-len(b), slices.Compare(a, b)) })
	sets = slices.CompactFunc(sets, slices.Equal)
	names := 0
	for i, set := range sets {
		if names += len(set); names > maxHolders {
			return sets[:i]
		}
	}
	return sets
}

// listInput lists a job's files. A folder or a glob under groom:// spans the live grooms, so while one is
// absent it could silently lack files. The job then waits for that groom, and fails if it does not return.
func (l *leader) listInput(ctx context.Context, job *state.Job) ([]splitter.InputFile, error) {
	absent := func() (names []string) {
		l.replica.Read(func(s *state.State) { names = s.Absent() })
		return names
	}
	var deadline <-chan time.Time
	for {
		changed := l.groomsChanged.next()
		before := absent()
		files, err := splitter.Expand(ctx, l.config.Files, job.Spec.Inputs)
		if !spansGrooms(job.Spec, files) {
			return files, err
		}
		missing := slices.Compact(slices.Sorted(slices.Values(append(before, absent()...))))
		if len(missing) == 0 {
			return files, err
		}
		reason := fmt.Sprintf("some of its files may be on groom %s, which is down; start it, or run bspctl groom remove if it is gone for good",
			strings.Join(missing, ", "))
		if deadline == nil {
			deadline = time.After(l.config.Timings.Shortfall)
		}
		l.initialiser.park(job.ID, reason)
		select {
		case <-changed:
		case <-deadline:
			return nil, errors.Join(err, errors.New(reason))
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}

// spansGrooms reports whether an input under groom:// is anything but a file that was found. Replacing an
// output there counts too: an absent groom would return with parts of the old one.
func spansGrooms(spec *wire.JobSpec, files []splitter.InputFile) bool {
	return spec.Overwrite && storage.Scheme(spec.Output) == "groom" || slices.ContainsFunc(spec.Inputs, func(in storage.Input) bool {
		return storage.Scheme(in.URL) == "groom" && !slices.ContainsFunc(files, func(f splitter.InputFile) bool { return f.URL == in.URL })
	})
}
