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

	"github.com/lockstep-bsp/lockstep/bsp/private/output"
	"github.com/lockstep-bsp/lockstep/bsp/private/rpc"
	"github.com/lockstep-bsp/lockstep/bsp/private/splitter"
	"github.com/lockstep-bsp/lockstep/bsp/storage"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
	"github.com/lockstep-bsp/lockstep/master/internal/attempt"
	"github.com/lockstep-bsp/lockstep/master/internal/scheduler"
	"github.com/lockstep-bsp/lockstep/master/internal/state"
	"github.com/lockstep-bsp/lockstep/master/internal/store"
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

// initialiser is the pool that runs initTasks.
type initialiser struct {
	term    *term
	store   *store.Stage
	timings *Timings
	queue   func(name string) *Queue
	// beforeStaging is [Config.BeforeStaging].
	beforeStaging func(context.Context, output.Target) error
	// preparing makes the folders of outputs, and undoIfLate follows that.
	preparing     *pool
	undoIfLate    func(*state.Job)
	groomsChanged *broadcast

	wake signal

	mu sync.Mutex
	// taken holds the jobs that have a goroutine. One that has a reason waits for it, outside the pool.
	taken map[wire.JobID]string
}

// run gives the first jobs of the WAIT_QUEUE a place in the pool. While no groom is live it waits,
// since the number of tasks and the places of their splits depend on the grooms.
func (in *initialiser) run() {
	for {
		groomsChanged := in.groomsChanged.next()
		in.term.replica.Read(func(s *state.State) {
			if len(s.Grooms()) > 0 {
				in.fill(s.WaitQueue(), func(job *state.Job) { in.term.goroutines.Go(func() { in.initJob(job) }) })
			}
		})
		select {
		case <-in.wake:
		case <-groomsChanged:
		case <-in.term.ctx.Done():
			return
		}
	}
}

func (in *initialiser) fill(queue *state.WaitQueue, start func(*state.Job)) {
	in.mu.Lock()
	defer in.mu.Unlock()
	free := initPool
	for _, reason := range in.taken {
		if reason == "" {
			free--
		}
	}
	for _, job := range queue.Uninitialised(len(in.taken) + initPool) {
		if _, taken := in.taken[job.ID]; !taken && free > 0 {
			in.taken[job.ID] = ""
			free--
			start(job)
		}
	}
}

func (in *initialiser) park(id wire.JobID, reason string) {
	in.mu.Lock()
	defer in.mu.Unlock()
	if _, taken := in.taken[id]; taken { // Its listing may have outlasted the job.
		in.taken[id] = reason
		in.wake.notify()
	}
}

func (in *initialiser) release(id wire.JobID) {
	in.mu.Lock()
	defer in.mu.Unlock()
	delete(in.taken, id)
	in.wake.notify()
}

func (in *initialiser) reason(id wire.JobID) string {
	in.mu.Lock()
	defer in.mu.Unlock()
	return in.taken[id]
}

// initJob holds a place in the pool until the job is initialised, killed or out of time. It does not wait
// for the listing itself, since a file system can hang whatever its context says.
func (in *initialiser) initJob(job *state.Job) {
	defer in.release(job.ID)
	limit := in.timings.walk(0)
	ctx, cancel := context.WithTimeout(in.term.ctx, limit)
	defer cancel()
	in.term.goroutines.Go(func() {
		defer cancel()
		in.logTasks(ctx, job)
	})
	in.term.awaitJob(ctx, job.ID, func(j *state.Job) bool { return j.State.Ended() })
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		in.term.decide(attempt.Fail(job, fmt.Sprintf("listing the input took over %v", limit)))
	}
}

// logTasks logs the outcome of initTasks.
func (in *initialiser) logTasks(ctx context.Context, job *state.Job) {
	input, err := in.initTasks(ctx, job)
	if err == nil {
		err = in.term.commit(in.term.ctx, &state.Command{Job: job.ID, Init: input})
	}
	if rpc.CodeOf(err) == rpc.Unavailable {
		pause(in.term.ctx, retryPause) // The job is still on the WAIT_QUEUE, so it comes round again.
	} else if err != nil && ctx.Err() == nil && !errors.Is(err, state.ErrStale) {
		in.term.decide(attempt.Fail(job, err.Error()))
	}
	// The job's driver may have cleaned up before the manifest was written.
	if now := in.term.replica.Job(job.ID); input != nil && input.Manifest != "" && (now == nil || now.State.Ended()) {
		in.term.report(job, "remove the splits", in.store.Clean(in.term.ctx, job))
	}
}

// initTasks makes one task for each split of a job's input.
func (in *initialiser) initTasks(ctx context.Context, job *state.Job) (*state.Input, error) {
	spec := job.Spec
	files, err := in.listInput(ctx, job)
	if err != nil {
		return nil, err
	}
	if len(files) > wire.MaxInputFiles {
		return nil, fmt.Errorf("the input has %d files, over the limit of %d; join them into fewer", len(files), wire.MaxInputFiles)
	}
	targets := in.store.NamedTargets(job)
	if err := targets.Check(ctx, in.store.Files, files...); err != nil {
		return nil, err
	}
	for _, target := range targets {
		if err := in.beginOutput(ctx, job, target); err != nil {
			return nil, err
		}
	}
	var capacity, grooms int
	in.term.replica.Read(func(s *state.State) { capacity, grooms = scheduler.Capacity(s.Grooms(), spec) })
	room := capacity
	if q := in.queue(spec.Queue); q != nil && q.Slots > 0 {
		grooms, room = min(grooms, q.Slots), min(capacity, q.Slots)
	}
	input := &state.Input{Tasks: cmp.Or(spec.Tasks, defaultTasks(files, grooms, room)), Begun: true}
	input.Fitted = input.Tasks <= capacity
	if len(files) == 0 {
		return input, nil
	}
	splits := splitter.Cut(files, input.Tasks)
	input.Hosts, input.Holders = takeHosts(splits), holders(files)
	return input, in.retryOutage(ctx, job, func(ctx context.Context) error { return in.store.SaveSplits(ctx, job.ID, splits, input) })
}

// beginOutput makes the folders of an output, which no later step does.
func (in *initialiser) beginOutput(ctx context.Context, job *state.Job, target output.Target) error {
	if tell := in.beforeStaging; tell != nil {
		if err := tell(ctx, target); err != nil {
			return err
		}
	}
	return in.retryOutage(ctx, job, func(ctx context.Context) error {
		err := in.preparing.do(ctx, in.timings.FileTimeout, func(ctx context.Context) error {
			defer in.undoIfLate(job)
			return target.Begin(ctx, in.store.Files)
		})
		if errors.Is(err, errHung) {
			return fmt.Errorf("output %s: %w", target.URL, err)
		}
		return err
	})
}

// retryOutage repeats a write of initTasks for as long as an outage may last. The job waits outside the pool meanwhile.
func (in *initialiser) retryOutage(ctx context.Context, job *state.Job, write func(context.Context) error) error {
	deadline := time.Now().Add(in.timings.Outage)
	for try := 1; ; try++ {
		err := write(ctx)
		if !mayPass(err) || time.Now().After(deadline) {
			return err
		}
		if in.park(job.ID, err.Error()); !pause(ctx, in.timings.backoff(try)) {
			return err
		}
	}
}

// defaultTasks gives a saved graph a task for each part, if the cluster has room for as many or has no grooms yet.
func defaultTasks(files []splitter.InputFile, grooms, room int) int {
	if parts := splitter.SavedTasks(files); parts > 0 && parts <= min(cmp.Or(room, parts), wire.MaxTasks) {
		return parts
	}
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
func (in *initialiser) listInput(ctx context.Context, job *state.Job) ([]splitter.InputFile, error) {
	absent := func() (names []string) {
		in.term.replica.Read(func(s *state.State) { names = s.Absent() })
		return names
	}
	inputs := slices.Clone(job.Spec.Inputs)
	for i := range inputs {
		if inputs[i].URL == wire.Stdin {
			inputs[i].URL = in.store.ArtifactURL(*job.Spec.Stdin)
		}
	}
	var deadline <-chan time.Time
	for {
		changed := in.groomsChanged.next()
		before := absent()
		files, err := splitter.Expand(ctx, in.store.Files, inputs)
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
			deadline = time.After(in.timings.Shortfall)
		}
		in.park(job.ID, reason)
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
	onGrooms := storage.Scheme(spec.Output) == "groom" || storage.Scheme(spec.EdgesOutput) == "groom"
	return spec.Overwrite && onGrooms || slices.ContainsFunc(spec.Inputs, func(input storage.Input) bool {
		return storage.Scheme(input.URL) == "groom" && !slices.ContainsFunc(files, func(f splitter.InputFile) bool { return f.URL == input.URL })
	})
}
