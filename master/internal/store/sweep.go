package store

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/lockstep-bsp/lockstep/bsp/storage"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
	"github.com/lockstep-bsp/lockstep/master/internal/state"
)

// Retention bounds the results that are kept for clients to fetch.
type Retention struct {
	Age   time.Duration
	Bytes int64
}

// fetchTime is how long a result is kept even if it is over the bytes allowed, so that its client can read it.
const fetchTime = 10 * time.Minute

// Needs says which files the jobs still need.
type Needs struct {
	jobs, results map[wire.JobID]bool
	artifacts     map[string]bool
}

// NeedsOf returns the needs of the live jobs and of those in the history.
func NeedsOf(live []*state.Job, retired []state.Retired, keep Retention, now time.Time) Needs {
	n := Needs{jobs: map[wire.JobID]bool{}, results: map[wire.JobID]bool{}, artifacts: map[string]bool{}}
	for _, job := range live {
		n.jobs[job.ID], n.results[job.ID] = true, true
		for _, artifact := range Artifacts(job.Spec) {
			n.artifacts[artifact.Digest] = true
		}
	}
	for _, job := range slices.Backward(retired) {
		keep.Bytes -= job.Result
		age := now.Sub(job.EndedAt)
		n.results[job.ID] = job.Kept && age < keep.Age && (keep.Bytes >= 0 || age < fetchTime)
	}
	return n
}

// Artifacts returns the files that were staged for a job.
func Artifacts(spec *wire.JobSpec) []wire.Artifact {
	artifacts := slices.Clip(spec.Files)
	for _, a := range []*wire.Artifact{spec.Program.Executable, spec.Stdin} {
		if a != nil {
			artifacts = append(artifacts, *a)
		}
	}
	return artifacts
}

// Sweep removes what no job needs: old results and artifacts, and whatever a leader left when it died.
//
// It lists first and asks for the needs afterwards, and they must then be those of the latest state. A job is
// logged before it has files, so a listed file whose job is missing from that state is nobody's for good.
func (s *Stage) Sweep(ctx context.Context, idle time.Duration, latest func() (Needs, error)) error {
	jobs, errJobs := s.names(ctx, s.JobFolder(""))
	results, errResults := s.names(ctx, s.resultFolder(""))
	artifacts, errArtifacts := s.names(ctx, s.ArtifactFolder())
	err := errors.Join(errJobs, errResults, errArtifacts, s.sweepUploads(ctx))
	if len(jobs)+len(results)+len(artifacts) == 0 {
		return err
	}
	err = errors.Join(err, s.keepPrivate(ctx))
	needs, stale := latest()
	if stale != nil {
		return stale
	}
	for _, id := range jobs {
		if !needs.jobs[wire.JobID(id)] {
			err = errors.Join(err, s.Files.Remove(ctx, s.JobFolder(wire.JobID(id))))
		}
	}
	for _, id := range results {
		if !needs.results[wire.JobID(id)] {
			err = errors.Join(err, s.Files.Remove(ctx, s.resultFolder(wire.JobID(id))))
		}
	}
	for _, digest := range artifacts {
		err = errors.Join(err, s.sweepArtifact(ctx, digest, needs.artifacts[digest], idle))
	}
	return err
}

// sweepArtifact removes an artifact that has not been needed, staged or asked for in a while.
func (s *Stage) sweepArtifact(ctx context.Context, digest string, needed bool, idle time.Duration) error {
	s.removing.Lock()
	defer s.removing.Unlock()
	s.mu.Lock()
	if _, seen := s.wanted[digest]; needed || !seen {
		s.wanted[digest] = time.Now()
	}
	unwanted := time.Since(s.wanted[digest]) > idle
	if unwanted {
		delete(s.wanted, digest)
	}
	s.mu.Unlock()
	if !unwanted {
		return nil
	}
	return s.Files.Remove(ctx, storage.Join(s.ArtifactFolder(), digest))
}
