package faults

import (
	"fmt"
	"io/fs"
	"os"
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

// These measure a cluster with the settings of `bspctl cluster up`.

func startRing(b *testing.B, grooms int, rounds string) (*bspctltest.Cluster, wire.JobID) {
	c := bspctltest.StartCluster(b, 3, grooms, 4)
	return c, c.Submit(bspctltest.Build(b, "examples/tokenring"), "--tasks", "2", "--output", "out", "--max-attempts", "1000", "--", "--rounds", rounds)
}

// reportPause disturbs a running job b.N times, and reports how long it took to be computing again.
func reportPause(b *testing.B, victim func(*bspctltest.Cluster, wire.JobStatus) int, signal syscall.Signal, newEpochs uint64) {
	c, id := startRing(b, 3, "1000000000")
	var pauses []float64
	for b.Loop() {
		start := c.AwaitJob(id, "the job to run", func(job wire.JobStatus) bool { return job.State == wire.Running })
		before := c.AwaitJob(id, "a checkpoint", func(job wire.JobStatus) bool { return job.Checkpoint > start.Superstep })
		pid, began := victim(c, before), time.Now()
		c.Signal(pid, signal)
		// A commit that was in flight at the signal must not count as the job going on.
		stopped := c.AwaitJob(id, "a leader", func(job wire.JobStatus) bool { return job.Epoch >= before.Epoch+newEpochs })
		after := c.AwaitJob(id, "a superstep", func(job wire.JobStatus) bool {
			return job.Superstep > job.ResumedFrom && (newEpochs > 0 || job.Superstep > stopped.Superstep)
		})
		pauses = append(pauses, time.Since(began).Seconds())
		if after.Epoch != before.Epoch+newEpochs {
			b.Fatalf("the epoch went from %d to %d", before.Epoch, after.Epoch)
		}
		if signal == syscall.SIGSTOP {
			c.Signal(pid, syscall.SIGCONT)
		}
		c.Up()
	}
	slices.Sort(pauses)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(pauses[len(pauses)/2], "median-s")
	b.ReportMetric(pauses[len(pauses)-1], "longest-s")
}

func BenchmarkPause(b *testing.B) {
	leader := func(c *bspctltest.Cluster, _ wire.JobStatus) int { return c.Leader().PID }
	worker := func(_ *bspctltest.Cluster, job wire.JobStatus) int { return job.Tasks[0].PID }
	groom := func(c *bspctltest.Cluster, job wire.JobStatus) int {
		grooms := c.Status().Grooms
		return grooms[slices.IndexFunc(grooms, func(g wire.GroomStatus) bool { return g.ID == job.Tasks[0].Groom })].PID
	}
	b.Run("leader killed", func(b *testing.B) { reportPause(b, leader, syscall.SIGKILL, 0) })
	b.Run("leader frozen", func(b *testing.B) { reportPause(b, leader, syscall.SIGSTOP, 0) })
	b.Run("groom killed", func(b *testing.B) { reportPause(b, groom, syscall.SIGKILL, 1) })
	b.Run("worker killed", func(b *testing.B) { reportPause(b, worker, syscall.SIGKILL, 1) })
}

// BenchmarkLongJob logs the pace of 100,000 supersteps, and the most that any master holds on the way.
func BenchmarkLongJob(b *testing.B) {
	const supersteps, stretch = 100_000, 20_000
	for b.Loop() {
		c, id := startRing(b, 2, fmt.Sprint(supersteps))
		masters := c.Status().Masters
		last, since := c.AwaitJob(id, "the job to run", func(job wire.JobStatus) bool { return job.Superstep > 0 }), time.Now()
		for next := int64(stretch); next <= supersteps; next += stretch {
			job := c.AwaitJob(id, "a stretch of supersteps", func(job wire.JobStatus) bool { return job.Superstep >= next })
			var memory, disk int64
			for _, m := range masters {
				memory, disk = max(memory, resident(m.PID)), max(disk, folderSize(filepath.Join(c.Folder, m.ID)))
			}
			b.Logf("to superstep %6d: %v each; a master has %d MiB resident and %d MiB on disk",
				next, (time.Since(since) / time.Duration(job.Superstep-last.Superstep)).Round(time.Microsecond), memory>>20, disk>>20)
			last, since = job, time.Now()
		}
		c.Run("job", "wait", string(id))
		var all, saving float32
		for _, span := range must.Get(c.Client.Detail(b.Context(), id)).Timelines[0].Spans {
			all, saving = all+span.Compute+span.Communicate+span.Wait+span.Checkpoint, saving+span.Checkpoint
		}
		b.ReportMetric(float64(100*saving/all), "%-in-checkpoints")
	}
}

func resident(pid int) int64 {
	var size, pages int64
	must.Get(fmt.Fscan(strings.NewReader(string(must.Get(os.ReadFile(fmt.Sprintf("/proc/%d/statm", pid))))), &size, &pages))
	return pages * int64(os.Getpagesize())
}

func folderSize(dir string) (size int64) {
	must.Get(0, filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
		if info, gone := os.Stat(path); gone == nil {
			size += info.Size()
		} else if path == dir {
			return err
		}
		return nil
	}))
	return size
}
