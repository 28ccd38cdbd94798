package master_test

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/lockstep-bsp/lockstep/bsp/private/protocol"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
	"github.com/lockstep-bsp/lockstep/sync/group"
)

// Each benchmark here is one long scenario, which reports its own figures:
//
//	go test ./master -run '^$' -bench . -benchtime 1x

func median(times []time.Duration) time.Duration {
	return slices.Sorted(slices.Values(times))[len(times)/2]
}

func timed(do func()) time.Duration {
	begin := time.Now()
	do()
	return time.Since(begin)
}

func micro(d time.Duration) float64 { return d.Seconds() * 1e6 }

func (c *cluster) grooms(n, slots int) (grooms []*groom) {
	for i := range n {
		grooms = append(grooms, c.groom(fmt.Sprintf("g%04d", i), slots))
	}
	return grooms
}

// costs are those of one call at one size of cluster.
type costs struct{ submit, submitCPU, heartbeatCPU time.Duration }

// BenchmarkScale fills every groom with a running job and queues ten more for each. It measures submits and
// heartbeats in that state, and then lets each groom finish its job and take another. It fails if a job is
// lost or disturbed, or if there is an election.
func BenchmarkScale(b *testing.B) {
	var tenth costs
	for _, grooms := range []int{100, 1000} {
		b.Run(fmt.Sprintf("grooms=%d/queued=%d", grooms, 10*grooms), func(b *testing.B) {
			got := scale(b, grooms)
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(micro(got.submit), "submit-µs")
			b.ReportMetric(micro(got.submitCPU), "submit-cpu-µs")
			b.ReportMetric(micro(got.heartbeatCPU), "heartbeat-cpu-µs")
			if tenth != (costs{}) {
				b.ReportMetric(float64(got.submit)/float64(tenth.submit), "submit-ratio")
				b.ReportMetric(float64(got.submitCPU)/float64(tenth.submitCPU), "submit-cpu-ratio")
				b.ReportMetric(float64(got.heartbeatCPU)/float64(tenth.heartbeatCPU), "heartbeat-cpu-ratio")
			}
			tenth = got
		})
	}
}

func scale(b *testing.B, size int) (got costs) {
	const samples = 300
	c, leader := startProcesses(b)
	term := leader.usage().Term
	grooms := c.grooms(size, 1)
	spec := wire.JobSpec{Tasks: 1}
	jobs := 11 * size

	hold := make(chan struct{})
	for _, g := range grooms {
		c.background(func(ctx context.Context) error { return g.runJob(ctx, hold) })
	}
	var submits errgroup.Group
	submits.SetLimit(32)
	for range jobs {
		submits.Go(func() error { return errorOf(trySubmit(c.ctx, c.user, spec)) })
	}
	check(b, submits.Wait())
	last := c.submit(spec)
	c.until("all jobs are initialised", func() bool { return len(c.detail(last).Events) > 1 })
	if queue := c.describe().Queues[0]; queue.UsedSlots != size || queue.Waiting != jobs+1-size {
		b.Fatalf("the queue is %+v", queue)
	}

	// All that the leader does while it is left alone is booked to the heartbeats.
	before := leader.usage()
	time.Sleep(3 * time.Second)
	quiet := leader.usage()
	got.heartbeatCPU = (quiet.CPU - before.CPU) / time.Duration(quiet.Heartbeats-before.Heartbeats)

	var times []time.Duration
	for range samples {
		times = append(times, timed(func() { c.submit(spec) }))
	}
	after := leader.ask("heap")
	got.submit = median(times)
	got.submitCPU = (after.CPU - quiet.CPU - got.heartbeatCPU*time.Duration(after.Heartbeats-quiet.Heartbeats)) / samples
	b.ReportMetric(float64(after.Heap>>20), "leader-heap-MiB")

	close(hold)
	end := after
	took := timed(func() {
		for ; int(end.Ended) < size && end.Term == term; end = leader.usage() {
			time.Sleep(100 * time.Millisecond)
		}
	})
	b.ReportMetric(end.Ended/took.Seconds(), "jobs/s")
	listing := must(protocol.Jobs.Call(c.ctx, c.user, protocol.JobsRequest{Ended: jobs}))(b)
	if want := jobs + 1 + samples; len(listing) != want || leader.usage().Term != term {
		b.Fatalf("%d of %d jobs are left, and term %v became %v", len(listing), want, term, leader.usage().Term)
	}
	for _, s := range listing {
		if s.Epoch > 1 || s.Error != "" {
			b.Fatalf("a job was disturbed: %+v", s)
		}
	}
	return got
}

// runJob plays the groom's first worker, which finishes once hold is closed.
func (g *groom) runJob(ctx context.Context, hold <-chan struct{}) error {
	select {
	case w := <-g.launches:
		if err := w.arrive(0, group.Start); err != nil {
			return err
		}
		select {
		case <-hold:
			return w.finish(0)
		case <-ctx.Done():
		}
	case <-ctx.Done():
	}
	return nil
}

// run takes the workers through supersteps, each at its own pace, and returns the time of each superstep.
func (workers crew) run(from, to int64) (times []time.Duration) {
	workers.each(func(w *worker) (err error) {
		for superstep := from + 1; superstep <= to && err == nil; superstep++ {
			if took := timed(func() { err = w.arrive(superstep, group.Step) }); w.Member == 0 {
				times = append(times, took)
			}
		}
		return err
	})
	return times
}

// BenchmarkBarrier times an empty superstep at the sync service. With one worker that is a call and a bare commit.
func BenchmarkBarrier(b *testing.B) {
	const supersteps = 300
	c, leader := startProcesses(b)
	grooms := c.grooms(256, 1)
	for size := 1; size <= len(grooms); size *= 2 {
		b.Run(fmt.Sprint("workers=", size), func(b *testing.B) {
			c.submit(wire.JobSpec{Tasks: size})
			workers := started(grooms[:size]...)
			before := leader.usage()
			times := workers.run(0, supersteps)
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(micro(median(times)), "barrier-µs")
			b.ReportMetric(micro(leader.usage().CPU-before.CPU)/supersteps, "leader-cpu-µs")
			workers.succeed(supersteps)
		})
	}
}
