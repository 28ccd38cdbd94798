package master

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/base32"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/lockstep-bsp/lockstep/bsp/private/creds"
	"github.com/lockstep-bsp/lockstep/bsp/private/output"
	"github.com/lockstep-bsp/lockstep/bsp/private/outputspec"
	"github.com/lockstep-bsp/lockstep/bsp/private/pack"
	"github.com/lockstep-bsp/lockstep/bsp/private/protocol"
	"github.com/lockstep-bsp/lockstep/bsp/private/rpc"
	"github.com/lockstep-bsp/lockstep/bsp/private/symlink"
	"github.com/lockstep-bsp/lockstep/bsp/storage"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
	"github.com/lockstep-bsp/lockstep/master/internal/state"
	"github.com/lockstep-bsp/lockstep/master/internal/store"
)

const (
	maxJobName = 256
	// maxURL is the longest path that Linux takes. The state indexes every folder above an output.
	maxURL = 4096
	// maxSpecBytes bounds the specs of all jobs together, which every master holds in memory.
	maxSpecBytes = 256 << 20
)

func (l *leader) stage(ctx context.Context, r protocol.StageRequest) (protocol.StageReply, error) {
	caller := rpc.From(ctx)
	if !slices.ContainsFunc(l.config.Queues, func(q Queue) bool { return q.admits(caller) }) {
		return protocol.StageReply{}, rpc.Errorf(rpc.Denied, "%v may not submit to any queue", caller)
	}
	return l.store.Put(ctx, caller.Name, r)
}

func (l *leader) submit(ctx context.Context, r protocol.SubmitRequest) (wire.JobID, error) {
	if r.RequestID == "" {
		return "", invalid("the request has no ID")
	}
	caller, spec := rpc.From(ctx), &r.Spec
	id := l.jobID(caller.Name, r.RequestID)
	// A repeat gets its job even if the checks would fail by now.
	var known bool
	if l.replica.Read(func(s *state.State) { known = s.Knows(id) }); known {
		return id, nil
	}
	spec.Queue, spec.MaxAttempts = cmp.Or(spec.Queue, defaultQueue), cmp.Or(spec.MaxAttempts, l.config.Limits.Attempts)
	encoded, err := pack.Marshal(spec)
	if err != nil {
		return "", err
	}
	if len(encoded) > wire.MaxSpecSize {
		return "", invalid("the job's arguments, settings and input names take %d KiB, over the limit of %d; "+
			"name a folder or a glob, or send a side file", len(encoded)>>10, wire.MaxSpecSize>>10)
	}
	if err := l.admit(ctx, caller, spec); err != nil {
		return "", err
	}
	var resolved [2]string
	for i, target := range outputspec.TargetsOf(spec, "", "") {
		if resolved[i], err = l.resolveOutput(ctx, target.URL); err != nil {
			return "", err
		}
	}
	err = l.term.commit(ctx, &state.Command{Job: id, Submit: &state.Submit{
		User: caller.Name, Spec: spec, SpecSize: len(encoded), Resolved: resolved[0], EdgesResolved: resolved[1],
		MaxJobs: l.config.Limits.QueuedJobs, MaxBytes: maxSpecBytes,
	}})
	if err != nil {
		return "", err
	}
	l.metrics.submitted.Inc()
	l.term.log.Info("job submitted", "job", id, "name", spec.Name, "user", caller.Name, "queue", spec.Queue)
	return id, nil
}

// jobID derives a job's ID from its request, so that a repeat names the same job and needs no table.
func (l *leader) jobID(user, request string) wire.JobID {
	sum := sha256.Sum256([]byte(l.store.Root + "\x00" + user + "\x00" + request))
	return wire.JobID("job-" + strings.ToLower(base32.StdEncoding.EncodeToString(sum[:])[:12]))
}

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

// resolveOutput returns the name of an output without its symbolic links, if that is another, and checks it too.
func (l *leader) resolveOutput(ctx context.Context, url string) (string, error) {
	if url == "" || storage.Scheme(url) != "file" {
		return "", nil
	}
	var resolved string
	err := l.resolving.do(ctx, l.config.Timings.FileTimeout, func(context.Context) error {
		if resolved = symlink.Resolve(url); !strings.Contains(resolved, storage.Base(l.store.Root)) {
			return nil // The store is not asked, since it may be away.
		}
		return checkOutside(symlink.Resolve(l.store.Root), resolved)
	})
	if errors.Is(err, errHung) {
		err = fmt.Errorf("output %s: %w", url, err)
	}
	if err != nil || resolved == url {
		return "", err
	}
	return resolved, nil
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

func invalid(format string, args ...any) error {
	return &rpc.Error{Code: rpc.Invalid, Message: fmt.Sprintf(format, args...)}
}
