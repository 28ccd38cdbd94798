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

	"github.com/lockstep-bsp/lockstep/bsp/private/outputspec"
	"github.com/lockstep-bsp/lockstep/bsp/private/pack"
	"github.com/lockstep-bsp/lockstep/bsp/private/protocol"
	"github.com/lockstep-bsp/lockstep/bsp/private/rpc"
	"github.com/lockstep-bsp/lockstep/bsp/private/symlink"
	"github.com/lockstep-bsp/lockstep/bsp/storage"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
	"github.com/lockstep-bsp/lockstep/master/internal/state"
)

// maxSpecBytes bounds the specs of all jobs together, which every master holds in memory.
const maxSpecBytes = 256 << 20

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
