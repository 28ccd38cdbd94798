package faults

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/lockstep-bsp/lockstep/bsp/private/must"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
	"github.com/lockstep-bsp/lockstep/cmd/internal/bspctltest"
)

// held is a job of six tasks that fills three grooms. It goes slowly, and does not end, until it is let go.
type held struct {
	*trial
	client *bspctltest.Process
	hold   string
}

func holdJob(t *testing.T, flags ...string) held {
	t.Parallel()
	h := held{trial: &trial{t: t, c: startCluster(t, 3), totals: &tally{counts: map[string]int{}}}}
	h.hold = h.c.Write("hold", "")
	command := func(hold string) []string {
		return slices.Concat([]string{"submit", bspctltest.Probe(t), "--json", "--tasks", "6", "--output", "out", "--barrier-window", "64"},
			flags, []string{"--", "-steps", "300", "-hold", hold})
	}
	calm := bspctltest.NewShell(t)
	h.want = outcomeOf(calm, bspctltest.JSON[wire.JobStatus](calm, command("")...))
	h.client = h.c.Start(command(h.hold)...)
	h.awaitSlots(6)
	return h
}

// awaitSlots returns once the job has passed a barrier in some slots.
func (h held) awaitSlots(slots int) wire.JobStatus {
	h.t.Helper()
	return h.awaitJob("the job to compute", func(job wire.JobStatus) bool {
		return job.State == wire.Running && job.Slots == slots && job.Superstep > job.ResumedFrom
	})
}

// finish lets the job go, checks its output, and returns its attempts.
func (h held) finish() []wire.AttemptStatus {
	job, _ := h.c.job()
	must.Get(0, os.Remove(h.hold))
	h.check(h.client.Wait())
	return must.Get(h.c.client.Detail(h.t.Context(), job.ID)).Attempts
}

func TestAJobGoesOnDownToOneGroomAndSpreadsOutAgain(t *testing.T) {
	h := holdJob(t, "--checkpoint-every", "5", "--max-attempts", "2")
	for i, slots := range []int{4, 2} {
		h.c.grooms[i].lose()
		from := h.awaitSlots(slots).ResumedFrom
		h.awaitJob("a further checkpoint", func(job wire.JobStatus) bool { return job.Checkpoint > from })
	}
	h.c.newGroom().start()
	h.c.newGroom().start()
	h.awaitSlots(6)
	attempts := h.finish()
	if spread := attempts[len(attempts)-2]; !spread.Planned || !strings.Contains(spread.Cause, "spread") {
		t.Errorf("it did not stop to spread out: %+v", attempts)
	}
}

// The job takes no checkpoint of itself, and may not fail once.
func TestEveryGroomIsReplacedAndNoFinishedSuperstepIsRepeated(t *testing.T) {
	h := holdJob(t, "--checkpoint-every", "1000000", "--max-attempts", "1")
	for _, g := range slices.Clone(h.c.grooms) {
		before := h.awaitJob("a superstep", func(job wire.JobStatus) bool { return job.State == wire.Running && job.Superstep > job.ResumedFrom+1 })
		h.c.replace(g)()
		after := h.awaitJob("the job to move", func(job wire.JobStatus) bool { return job.Epoch > before.Epoch })
		if after.ResumedFrom < before.Superstep {
			t.Errorf("it had finished superstep %d, and went on from %d", before.Superstep, after.ResumedFrom)
		}
	}
	attempts := h.finish()
	for i, a := range attempts[:len(attempts)-1] {
		// The probe is a user's program, so one superstep runs twice as a check of its state.
		if !a.Planned || a.Superstep-attempts[i+1].ResumedFrom > 1 {
			t.Errorf("epoch %d did not stop at a checkpoint: %+v", a.Epoch, attempts)
		}
	}
}

func TestSuspendAndDrainStopABuiltInWhereItIs(t *testing.T) {
	t.Parallel()
	r := &trial{t: t, c: startCluster(t, 3)}
	id := strings.TrimSpace(r.c.Run("submit", "pagerank", "--detach", "--input", r.c.Write("edges", "1 2\n2 3\n3 1\n1 3\n"), "--tasks", "6",
		"--iterations", "100000000", "--checkpoint-every", "100000000", "--output", "out"))
	computing := func(job wire.JobStatus) bool { return job.State == wire.Running && job.Superstep > job.ResumedFrom }
	// Times come with the heartbeats, so the first can be later than many supersteps.
	r.awaitJob("a superstep and its time", func(job wire.JobStatus) bool { return computing(job) && job.Seconds.Compute > 0 })
	suspended := bspctltest.JSON[wire.JobStatus](r.c.Shell, "job", "suspend", id)
	if suspended.State != wire.Suspended || suspended.Checkpoint != suspended.Superstep || suspended.Seconds.Compute == 0 {
		t.Errorf("after job suspend: %+v", suspended)
	}
	bspctltest.Await(t, "its workers to end", func() bool {
		return !slices.ContainsFunc(r.c.grooms, func(g *daemon) bool { return len(g.workers()) > 0 })
	})
	r.c.Run("job", "resume", id)
	r.awaitJob("a superstep", computing)
	r.c.Run("groom", "drain", "groom-1", "--now")
	moved := r.awaitJob("a superstep", computing)
	attempts := must.Get(r.c.client.Detail(t.Context(), moved.ID)).Attempts
	if len(attempts) != 3 || attempts[1].ResumedFrom != attempts[0].Superstep || attempts[2].ResumedFrom != attempts[1].Superstep || moved.Slots != 4 {
		t.Errorf("it has %d slots after the attempts %+v", moved.Slots, attempts)
	}
	r.c.Run("job", "kill", id)
	r.c.awaitClean()
}
