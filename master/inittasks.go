package master

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/lockstep-bsp/lockstep/bsp/private/output"
	"github.com/lockstep-bsp/lockstep/bsp/private/splitter"
	"github.com/lockstep-bsp/lockstep/bsp/storage"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
	"github.com/lockstep-bsp/lockstep/master/internal/scheduler"
	"github.com/lockstep-bsp/lockstep/master/internal/state"
)

const (
	// bytesPerTask is the least input that is worth a task of its own, when the job leaves their number open.
	bytesPerTask = 4 << 20
	// maxHosts is shared among a job's splits, so that their locations fit in an entry of the log.
	maxHosts = 4096
	// maxHolders does the same for the grooms that a job waits for.
	maxHolders = 1024
)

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
	if err := targets.Check(ctx, in.store.Files, spec.Inputs, files); err != nil {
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
