// Package store lays out a cluster's files in its store, and removes them when they are no longer needed.
//
//	CLUSTER/artifacts/DIGEST     executables and side files
//	CLUSTER/uploads/TERM/        those on their way in
//	CLUSTER/jobs/JOB/            checkpoints, and the splits of a large input
//	CLUSTER/results/JOB/         the result of a job that named no output
//
// The cluster's ID comes first so that two clusters, given one store, never sweep each other's files.
// That folder is private, and is made only once.
package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/lockstep-bsp/lockstep/bsp/private/output"
	"github.com/lockstep-bsp/lockstep/bsp/private/outputspec"
	"github.com/lockstep-bsp/lockstep/bsp/private/protocol"
	"github.com/lockstep-bsp/lockstep/bsp/private/symlink"
	"github.com/lockstep-bsp/lockstep/bsp/storage"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
	"github.com/lockstep-bsp/lockstep/master/internal/state"
	"github.com/lockstep-bsp/lockstep/sync/group"
)

// Store is one cluster's folder.
type Store struct {
	Files storage.FS
	Root  string
	// Found is called before a folder is made in Root. It calls [Store.Make] if the store is new to the cluster.
	Found func(context.Context) error
}

// New returns the folder of a cluster in the store at url.
func New(files storage.FS, url, cluster string) Store {
	return Store{Files: files, Root: storage.Join(url, cluster)}
}

// ArtifactFolder holds the artifacts, each named by its digest.
func (s Store) ArtifactFolder() string { return storage.Join(s.Root, "artifacts") }

// JobFolder holds a job's checkpoints.
func (s Store) JobFolder(id wire.JobID) string { return storage.Join(s.Root, "jobs", string(id)) }

func (s Store) resultFolder(id wire.JobID) string { return storage.Join(s.Root, "results", string(id)) }

// Targets returns where a job's outputs go. A result in the store is one file, so it is read as it lies.
func (s Store) Targets(job *state.Job) output.Targets {
	inStore := storage.Join(s.resultFolder(job.ID), "result."+cmp.Or(job.Spec.OutputFormat, "tsv"))
	targets := outputspec.TargetsOf(job.Spec, string(job.ID), inStore)
	targets[0].Beside = job.Input != nil && !job.Input.Begun
	// In the first release, a name such as out.gexf was a folder.
	if named, _ := output.Format(targets[0].URL); output.HoldsGraph(named) && named != job.Spec.OutputFormat {
		targets[0].IsFolder = true
	}
	return targets
}

// NamedTargets leaves out a result that is kept in the store.
func (s Store) NamedTargets(job *state.Job) output.Targets {
	if job.Spec.Output == "" {
		return s.Targets(job)[1:]
	}
	return s.Targets(job)
}

// Make makes the cluster's folder, and the store if it is missing.
func (s Store) Make(ctx context.Context) error {
	err := s.Files.Mkdir(ctx, s.Root, storage.Private)
	if errors.Is(err, fs.ErrNotExist) {
		if err = storage.MkdirAll(ctx, s.Files, storage.Dir(s.Root), 0o777); err == nil {
			err = s.Files.Mkdir(ctx, s.Root, storage.Private)
		}
	}
	return err
}

// keepPrivate closes the cluster's folder to other users, if an operator or the first release left it open.
func (s Store) keepPrivate(ctx context.Context) error {
	return storage.Chmod(ctx, s.Files, symlink.Resolve(s.Root), storage.Private)
}

// mkdir makes a folder and those between it and the cluster's. If that one is gone, the error matches [fs.ErrNotExist].
func (s Store) mkdir(ctx context.Context, url string) error {
	var folders []string
	for ; url != s.Root; url = storage.Dir(url) {
		folders = append(folders, url)
	}
	err := s.Found(ctx)
	if err == nil {
		err = s.keepPrivate(ctx)
	}
	for _, folder := range slices.Backward(folders) {
		if err == nil {
			err = s.Files.Mkdir(ctx, folder, 0o777)
		}
	}
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("its folder %s is gone; bring it back, or make it yourself if it is lost for good: %w", s.Root, fs.ErrNotExist)
	}
	return err
}

// Prepare makes the folders that a job's open attempt writes to. It never makes the cluster's folder or those of
// an output again: if one is gone, the error matches [fs.ErrNotExist].
func (s Store) Prepare(ctx context.Context, job *state.Job) error {
	inStore := job.Spec.Output == ""
	err := s.mkdir(ctx, s.JobFolder(job.ID))
	if err == nil && inStore {
		err = s.mkdir(ctx, s.resultFolder(job.ID))
	}
	if err != nil {
		return fmt.Errorf("the cluster's store: %w", err)
	}
	for i, target := range s.Targets(job) {
		switch inStore := inStore && i == 0; {
		case !inStore && !job.Input.Begun && job.Group.Epoch == 1:
			err = target.Begin(ctx, s.Files)
		case inStore || !job.Input.Begun || job.Rewound || job.Unstaged:
			err = target.MakeStaging(ctx, s.Files)
		}
		if err == nil {
			err = target.Prepare(ctx, s.Files, job.Group.Epoch)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Publish makes the parts of a job's winner its outputs.
func (s Store) Publish(ctx context.Context, job *state.Job) error {
	return s.Targets(job).Publish(ctx, s.Files, job.Winner.Epoch, job.Winner.Parts, job.Winner.EdgeParts)
}

// Clean removes all files of an ended job but its output.
func (s Store) Clean(ctx context.Context, job *state.Job) error {
	var err error
	if job.Placement != nil || len(job.Spec.Inputs) > 0 {
		err = s.Files.Remove(ctx, s.JobFolder(job.ID))
	}
	return errors.Join(err, s.Unstage(ctx, job))
}

// Unstage removes what an ended job wrote towards its outputs, but not its checkpoints.
func (s Store) Unstage(ctx context.Context, job *state.Job) (err error) {
	targets := s.Targets(job)
	switch inStore := job.Spec.Output == ""; {
	case inStore && (job.Placement == nil || !job.State.Ended()):
		// A late step knows the job as it was, and it may have succeeded since. If not, the sweep finds its result.
		targets = targets[1:]
	case inStore && job.State != wire.Succeeded:
		targets, err = targets[1:], s.Files.Remove(ctx, s.resultFolder(job.ID))
	}
	staging := targets.Discard(ctx, s.Files)
	if job.Input == nil {
		return err // An output that cannot be reached is then most likely why the job failed, and has nothing staged.
	}
	return errors.Join(err, staging)
}

// Prune removes the checkpoints that a job will never resume from; see [protocol.CheckpointPrefix].
func (s Store) Prune(ctx context.Context, job *state.Job) error {
	latest := job.Group.Latest()
	if latest == nil {
		return nil
	}
	return s.removeIf(ctx, s.JobFolder(job.ID), func(name string) bool {
		epoch, superstep, ok := protocol.ParseCheckpointName(name)
		older := cmp.Or(cmp.Compare(epoch, latest.Epoch), cmp.Compare(superstep, latest.Superstep)) < 0
		return ok && older && !job.Group.Needs(group.Name{Epoch: epoch, Superstep: superstep})
	})
}

// names lists a folder, which need not exist.
func (s Store) names(ctx context.Context, folder string) ([]string, error) {
	files, err := s.Files.List(ctx, folder)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	names := make([]string, len(files))
	for i, file := range files {
		names[i] = storage.Base(file.URL)
	}
	return names, err
}

func (s Store) removeIf(ctx context.Context, folder string, unwanted func(name string) bool) error {
	names, err := s.names(ctx, folder)
	for _, name := range names {
		if unwanted(name) {
			err = errors.Join(err, s.Files.Remove(ctx, storage.Join(folder, name)))
		}
	}
	return err
}
