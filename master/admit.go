package master

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/lockstep-bsp/lockstep/bsp/graph/algo"
	"github.com/lockstep-bsp/lockstep/bsp/private/creds"
	"github.com/lockstep-bsp/lockstep/bsp/private/output"
	"github.com/lockstep-bsp/lockstep/bsp/private/outputspec"
	"github.com/lockstep-bsp/lockstep/bsp/private/protocol"
	"github.com/lockstep-bsp/lockstep/bsp/private/rpc"
	"github.com/lockstep-bsp/lockstep/bsp/storage"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
	"github.com/lockstep-bsp/lockstep/master/internal/state"
	"github.com/lockstep-bsp/lockstep/master/internal/store"
)

const (
	maxJobName = 256
	// maxURL is the longest path that Linux takes. The state indexes every folder above an output.
	maxURL = 4096
)

// admit refuses a job that could never run here, and gives its URLs their one spelling.
func (l *leader) admit(ctx context.Context, caller creds.Identity, spec *wire.JobSpec) error {
	if err := cmp.Or(checkSpec(spec), checkProgram(spec), l.checkQueue(caller, spec), l.checkURLs(spec)); err != nil {
		return err
	}
	if err := l.checkGrooms(ctx, spec); err != nil {
		return err
	}
	for _, artifact := range store.Artifacts(spec) {
		held, err := l.store.Holds(ctx, artifact)
		if err != nil {
			return err
		}
		if !held {
			return rpc.Errorf(rpc.NotFound, "%s is not in the cluster's store; stage it first", artifact.Name)
		}
	}
	return nil
}

func checkSpec(spec *wire.JobSpec) error {
	switch {
	case (spec.Program.Builtin == "") == (spec.Program.Executable == nil):
		return invalid("a job needs either a built-in program or an executable")
	case len(spec.Name) > maxJobName:
		return invalid("the job's name is over the limit of %d bytes", maxJobName)
	case spec.Tasks < 0 || spec.Tasks > wire.MaxTasks:
		return invalid("%d tasks are outside the limit: a job has from 1 to %d", spec.Tasks, wire.MaxTasks)
	case spec.Memory < 0 || spec.MaxAttempts < 0 || spec.SuperstepTimeout < 0:
		return invalid("the memory, the attempts and the superstep timeout may not be negative")
	case spec.CheckpointEvery < wire.NoCheckpoints || spec.BarrierWindow != nil && *spec.BarrierWindow < 0:
		return invalid("the checkpoint interval and the barrier window may not be negative")
	}
	if err := outputspec.CheckFormats(spec); err != nil {
		return invalid("%v", err)
	}
	for _, artifact := range store.Artifacts(spec) {
		limit := int64(wire.MaxArtifactSize) // Every groom keeps a copy, but not of standard input.
		if spec.Stdin != nil && artifact == *spec.Stdin {
			limit = wire.MaxStdinSize
		}
		if err := store.CheckArtifact(artifact, limit); err != nil {
			return err
		}
	}
	names := map[string]bool{}
	for _, file := range spec.Files {
		if names[file.Name] {
			return invalid("two side files are named %s", file.Name)
		}
		names[file.Name] = true
	}
	return checkPriority(spec.Priority)
}

// checkProgram refuses a built-in that does not exist, or a setting that it would not heed. Any other program
// gives its settings their meaning itself.
func checkProgram(spec *wire.JobSpec) error {
	if !protocol.IsAlgorithm(spec.Program) {
		return nil
	}
	job, err := algo.Find(spec.Program.Builtin)
	switch {
	case err != nil:
	case len(spec.Args) > 0:
		err = fmt.Errorf("a built-in program takes settings, and no arguments such as %.80q", spec.Args[0])
	default:
		if err = job.Check(spec.Settings, spec.Inputs); err == nil {
			plan, _ := job.Plan(spec.Settings) // Check has made it once.
			err = plan.CheckOutput(spec.OutputFormat)
		}
	}
	if err != nil {
		return invalid("%v", err)
	}
	return nil
}

func checkPriority(p wire.Priority) error {
	if p < wire.VeryLow || p > wire.VeryHigh {
		return invalid("unknown %v", p)
	}
	return nil
}

func (l *leader) checkQueue(caller creds.Identity, spec *wire.JobSpec) error {
	q := l.config.queue(spec.Queue)
	switch {
	case q == nil:
		var names []string
		for _, q := range l.config.Queues {
			names = append(names, q.Name)
		}
		return invalid("there is no queue %.80q; choose from %s", spec.Queue, strings.Join(names, ", "))
	case !q.admits(caller):
		return rpc.Errorf(rpc.Denied, "%v may not submit to queue %s", caller, q.Name)
	case q.Slots > 0 && spec.Tasks > q.Slots:
		return invalid("the job has %d tasks, but queue %s is limited to %d slots", spec.Tasks, q.Name, q.Slots)
	}
	return nil
}

func (q *Queue) admits(caller creds.Identity) bool {
	return caller.Is(creds.Admin) || len(q.Submitters) == 0 || slices.Contains(q.Submitters, caller.Name) || slices.Contains(q.Admins, caller.Name)
}

func (l *leader) checkURLs(spec *wire.JobSpec) error {
	urls := make([]*string, 0, len(spec.Inputs)+2)
	for i := range spec.Inputs {
		if sent := slices.IndexFunc(spec.Files, func(f wire.Artifact) bool { return spec.Inputs[i].URL == wire.Upload+f.Name }); sent >= 0 {
			spec.Inputs[i].URL = l.store.ArtifactURL(spec.Files[sent])
		} else if spec.Stdin == nil || spec.Inputs[i].URL != wire.Stdin {
			urls = append(urls, &spec.Inputs[i].URL)
		}
	}
	inputs := len(urls)
	for _, url := range []*string{&spec.Output, &spec.EdgesOutput} {
		if *url != "" {
			urls = append(urls, url)
		}
	}
	for i, url := range urls {
		if len(*url) > maxURL {
			return invalid("the name %.60s... is over the limit of %d bytes", *url, maxURL)
		}
		abs := storage.Abs
		if i >= inputs {
			abs = output.Abs
		}
		clean, err := abs(*url)
		switch {
		case err != nil:
			return invalid("%v", err)
		case storage.Scheme(*url) == "file" && !strings.HasPrefix(storage.Path(*url), "/"):
			return invalid("%s is not an absolute path", *url)
		}
		if err := checkOutside(l.store.Root, clean); err != nil {
			return err
		}
		*url = clean
	}
	return nil
}

func checkOutside(root, url string) error {
	if url == root || state.Inside(url, root) {
		return invalid("%s is inside the cluster's store, whose files the masters manage", url)
	}
	return nil
}

// checkGrooms refuses a platform or a size of task that no live groom offers. Too few slots are not refused,
// and nor is anything while no groom is live: such a job waits a while for grooms to come.
func (l *leader) checkGrooms(ctx context.Context, spec *wire.JobSpec) error {
	if spec.Program.Platform == "" && spec.Memory == 0 {
		return nil
	}
	for {
		changed := l.groomsChanged.next()
		var live bool
		var refusal error
		l.replica.Read(func(s *state.State) { live, refusal = len(s.Grooms()) > 0, unsuitable(s.Grooms(), spec) })
		if live {
			return refusal
		}
		if !l.config.embedded() {
			return nil
		}
		select { // The embedded groom is about to register.
		case <-changed:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

func unsuitable(grooms []state.Groom, spec *wire.JobSpec) error {
	var platforms []string
	var most int64
	for i := range grooms {
		switch g := &grooms[i]; {
		case spec.Program.Platform != "" && g.Platform != spec.Program.Platform:
			platforms = append(platforms, g.Platform)
		case g.Memory == 0 || g.Memory >= spec.Memory:
			return nil
		default:
			most = max(most, g.Memory)
		}
	}
	if most > 0 {
		return invalid("each task asks for %s of memory, but no groom has more than %s",
			humanize.IBytes(uint64(spec.Memory)), humanize.IBytes(uint64(most)))
	}
	slices.Sort(platforms)
	return invalid("the program is built for %.40s, but the grooms run %s; build it with their GOOS and GOARCH",
		spec.Program.Platform, strings.Join(slices.Compact(platforms), ", "))
}
