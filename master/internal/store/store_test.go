package store

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"testing"

	"github.com/lockstep-bsp/lockstep/bsp/private/fssuite"
	"github.com/lockstep-bsp/lockstep/bsp/storage"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
	"github.com/lockstep-bsp/lockstep/master/internal/state"
)

func TestJobOfTheFirstReleaseGetsItsParentsOnlyAtItsFirstAttempt(t *testing.T) {
	f := fssuite.Folder{T: t, FS: storage.Local{}, URL: t.TempDir()}
	s := New(f.FS, f.At("store"), "cluster-1")
	s.Found = func(context.Context) error { return nil }
	job := &state.Job{ID: "job-1", Spec: &wire.JobSpec{Output: f.At("parent/out")}, Input: new(state.Input)}
	next := func() error {
		job.Group.Epoch++
		return s.Prepare(t.Context(), job)
	}
	f.Must(errors.Join(s.Make(t.Context()), next()))

	staging := f.At("parent/.out.lockstep-job-1")
	f.Must(errors.Join(os.Chmod(staging, 0o755), next()))
	if info, err := os.Stat(staging); err != nil || info.Mode().Perm() != 0o700 {
		t.Errorf("its staging is %v, %v", info, err)
	}
	for _, folder := range []string{"parent", "store"} {
		f.Must(os.Rename(f.At(folder), f.At(folder+"-away")))
		err := next()
		if f.Refused(err, f.At(folder)); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("without its %s, got %v", folder, err)
		}
	}
	if job.Spec.Output = "s3://bucket/out"; s.Targets(job)[0].Folder(2) != "s3://bucket/.out.lockstep-job-1/2" {
		t.Errorf("on S3 its parts are sought in %s", s.Targets(job)[0].Folder(2))
	}
}

func TestALateStepLeavesAResultInTheStore(t *testing.T) {
	f := fssuite.Folder{T: t, FS: storage.Local{}, URL: t.TempDir()}
	s := New(f.FS, f.At("store"), "cluster-1")
	job := &state.Job{ID: "job-1", Spec: &wire.JobSpec{EdgesOutput: f.At("edges.csv")}, State: wire.Running, Placement: new(state.Placement)}
	result := s.Targets(job)[0].URL
	f.Must(errors.Join(os.MkdirAll(storage.Dir(result), 0o700), os.WriteFile(result, nil, 0o600)))
	for _, job.State = range []wire.JobState{wire.Running, wire.Succeeded, wire.JobFailed} {
		f.Must(s.Clean(t.Context(), job))
		if _, err := os.Stat(result); (err != nil) != (job.State == wire.JobFailed) {
			t.Errorf("after cleaning up a job that is %s: %v", job.State, err)
		}
	}
}
