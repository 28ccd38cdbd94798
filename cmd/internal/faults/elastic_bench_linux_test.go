package faults

import (
	"fmt"
	"os/user"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/lockstep-bsp/lockstep/bsp/private/must"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
	"github.com/lockstep-bsp/lockstep/cmd/internal/bspctltest"
)

// spot is a cluster with the default settings, on whose three grooms of two slots PageRank runs in six tasks.
type spot struct {
	*bspctltest.Cluster
	b  *testing.B
	id wire.JobID
	// want is the digest of an undisturbed run's output.
	want string
}

func startSpot(b *testing.B) spot {
	s := spot{Cluster: bspctltest.StartCluster(b, 3, 3, 2), b: b}
	edges := filepath.Join(s.Dir, "edges")
	s.Run("generate", "kronecker", "--scale", "16", "--output", edges)
	flags := []string{"--input", edges, "--tasks", "6", "--iterations", "6000", "--output", "out"}
	embedded := bspctltest.NewShell(b)
	embedded.Run(append([]string{"submit", "pagerank"}, flags...)...)
	s.want, s.id = digestOf(filepath.Join(embedded.Dir, "out")), s.Submit("pagerank", flags...)
	return s
}

// computing returns the job's status once it has passed a barrier in an epoch after the given one.
func (s spot) computing(after uint64) wire.JobStatus {
	return s.AwaitJob(s.id, "a superstep", func(job wire.JobStatus) bool {
		return job.State == wire.Running && job.Epoch > after && job.Superstep > job.ResumedFrom
	})
}

// finish checks the job's output, and returns its attempts.
func (s spot) finish() []wire.AttemptStatus {
	s.Run("job", "wait", string(s.id))
	if digestOf(filepath.Join(s.Dir, "out")) != s.want {
		s.b.Fatal("the output is not that of the undisturbed run")
	}
	return must.Get(s.Client.Detail(s.b.Context(), s.id)).Attempts
}

// BenchmarkLostCapacity kills two of the three grooms in turn, and logs how soon the job is computing again.
func BenchmarkLostCapacity(b *testing.B) {
	for b.Loop() {
		s := startSpot(b)
		for _, g := range s.Status().Grooms[:2] {
			from := s.computing(0).ResumedFrom
			before := s.AwaitJob(s.id, "a checkpoint", func(job wire.JobStatus) bool { return job.Checkpoint > from })
			began := time.Now()
			s.Signal(g.PID, syscall.SIGKILL)
			after := s.computing(before.Epoch)
			pause := time.Since(began)
			loaded := s.AwaitJob(s.id, "a report", func(job wire.JobStatus) bool { return job.Phase == "compute" })
			b.Logf("computing in %d slots after %.2f s, of which the reload took %.2f s", after.Slots, pause.Seconds(), loaded.Seconds.Load)
		}
		s.finish()
	}
}

// BenchmarkReplacement replaces the oldest groom by a new one from a pool every few seconds, until each has gone twice.
func BenchmarkReplacement(b *testing.B) {
	run := func(name string, signal syscall.Signal, interval time.Duration) {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				startSpot(b).replaceAll(signal, interval)
			}
		})
	}
	run("SIGTERM", syscall.SIGTERM, 2*time.Second)
	run("SIGKILL", syscall.SIGKILL, 4*time.Second) // A killed groom is missed only once its lease has run out.
}

func (s spot) replaceAll(signal syscall.Signal, interval time.Duration) {
	s.Run("cert", "issue", "pool", "spot", "--authority", filepath.Join(s.Folder, "authority.pem"))
	status := s.Status()
	var masters []string
	for _, m := range status.Masters {
		masters = append(masters, m.Address)
	}
	var stops []func()
	for _, g := range status.Grooms {
		stops = append(stops, func() { s.Signal(g.PID, signal) })
	}
	for replaced := range 2 * len(status.Grooms) {
		if time.Sleep(interval); must.Get(s.Client.Status(s.b.Context(), s.id)).State == wire.Succeeded {
			s.b.Fatalf("the job ended when only %d grooms had been replaced", replaced)
		}
		stops[replaced]()
		next := s.Start("groom", "run", "--credential", "spot.pem", "--dir", fmt.Sprint("spot-", replaced), "--listen", "127.0.0.1:0",
			"--slots", "2", "--masters", strings.Join(masters, ","), "--worker-user", must.Get(user.Current()).Username)
		stops = append(stops, func() { next.Signal(signal) })
	}
	attempts := s.finish()
	var repeated int64
	for i, a := range attempts[1:] {
		repeated += attempts[i].Superstep - a.ResumedFrom
	}
	charged := len(slices.DeleteFunc(slices.Clone(attempts), func(a wire.AttemptStatus) bool { return !a.Charged }))
	s.b.Logf("%d attempts, %d of them charged, %d supersteps repeated", len(attempts), charged, repeated)
}
