package faults

import (
	"context"
	"fmt"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/anishathalye/porcupine"

	"github.com/lockstep-bsp/lockstep/bsp/private/protocol"
	"github.com/lockstep-bsp/lockstep/bsp/private/rpc"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
	"github.com/lockstep-bsp/lockstep/cmd/internal/bspctltest"
)

// call is a submit, a kill or a status of the job of one request ID.
type call struct {
	verb string
	key  int64
}

// seen is a job as an answer shows it, and as the model holds it. It is zero before the job exists.
type seen struct {
	id    wire.JobID
	state wire.JobState
}

// The cluster has no groom, so a job waits until it is killed.
var jobModel = porcupine.Model{
	Init: func() any { return seen{} },
	Step: func(state, input, output any) (bool, any) {
		job, answer := state.(seen), output.(seen)
		switch verb := input.(call).verb; {
		case verb == "submit" && job.id == "":
			return true, seen{answer.id, wire.Waiting}
		case verb == "submit":
			return answer.id == job.id, job
		case verb == "kill" && job.id != "":
			job.state = wire.Killed
		}
		return answer == job, job
	},
	Partition: func(history []porcupine.Operation) (byKey [][]porcupine.Operation) {
		for _, op := range history {
			key := op.Input.(call).key
			for int64(len(byKey)) <= key {
				byKey = append(byKey, nil)
			}
			byKey[key] = append(byKey[key], op)
		}
		return byKey
	},
}

// recorder makes calls and keeps their history.
type recorder struct {
	began time.Time
	// newest is the latest key that was submitted. Calls go to the last few, so that they collide.
	newest atomic.Int64
	ids    sync.Map

	mu      sync.Mutex
	history []porcupine.Operation
}

// do repeats a call until a leader answers, as clients do, so that every call has a known outcome.
func (r *recorder) do(ctx context.Context, leader rpc.Caller, client int, c call) error {
	op := porcupine.Operation{ClientId: client, Call: int64(time.Since(r.began))}
	known, exists := r.ids.Load(c.key)
	var status wire.JobStatus
	var err error
	switch {
	case c.verb == "submit" || !exists:
		c.verb = "submit"
		request := protocol.SubmitRequest{RequestID: fmt.Sprintf("request-%020d", c.key), Spec: wire.JobSpec{Program: wire.Program{Builtin: "wcc"}}}
		if status.ID, err = protocol.Submit.Call(ctx, leader, request); err == nil {
			r.ids.Store(c.key, status.ID)
		}
	case c.verb == "kill":
		status, err = protocol.Kill.Call(ctx, leader, known.(wire.JobID))
	default:
		var reply protocol.JobReply
		reply, err = protocol.Job.Call(ctx, leader, protocol.JobRequest{ID: known.(wire.JobID)})
		status = reply.Status
	}
	if err != nil && rpc.CodeOf(err) != rpc.NotFound {
		return err
	}
	op.Input, op.Output, op.Return = c, seen{status.ID, status.State}, int64(time.Since(r.began))
	r.mu.Lock()
	defer r.mu.Unlock()
	r.history = append(r.history, op)
	return nil
}

func (r *recorder) calls() int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return len(r.history)
}

func TestSubmitKillAndStatusAreLinearizable(t *testing.T) {
	t.Parallel()
	c := startCluster(t, 0)
	r := &recorder{began: time.Now()}
	var clients sync.WaitGroup
	var done atomic.Bool
	stop := func() {
		done.Store(true)
		clients.Wait()
	}
	defer stop()
	for client := range 6 {
		leader, random := c.leaderCaller(), rand.New(rand.NewPCG(uint64(client), 0))
		clients.Go(func() {
			defer leader.Close()
			for !done.Load() {
				if random.IntN(12) == 0 {
					r.newest.Add(1)
				}
				verb := []string{"submit", "kill", "status", "status", "status", "status"}[random.IntN(6)]
				ctx, cancel := context.WithTimeout(t.Context(), bspctltest.Patience)
				err := r.do(ctx, leader, client, call{verb, max(0, r.newest.Load()-random.Int64N(3))})
				if cancel(); err != nil {
					t.Errorf("%s: %v", verb, err)
					return
				}
				time.Sleep(time.Duration(random.IntN(4)) * time.Millisecond)
			}
		})
	}

	traffic := func() {
		target := r.calls() + 150
		bspctltest.Await(t, "calls to be answered", func() bool { return r.calls() >= target || t.Failed() })
	}
	for round := range 6 {
		traffic()
		old := c.leader()
		var heal func()
		switch {
		case round%3 == 1:
			heal = freeze(old.processes())
		case round%3 == 2 && namespaces: // The clients can still reach it.
			heal = partition(only(old), c.masters)
		default:
			heal = crash(old)
		}
		bspctltest.Await(t, "another leader", func() bool { return c.leader() != old })
		traffic()
		heal()
	}
	traffic()
	stop()
	if result := porcupine.CheckOperationsTimeout(jobModel, r.history, time.Minute); result != porcupine.Ok {
		t.Errorf("the history of %d calls is %s", len(r.history), result)
	}
}

func TestTheModelRefusesAStaleRead(t *testing.T) {
	for state, want := range map[wire.JobState]bool{wire.Killed: true, wire.Waiting: false} {
		if got := porcupine.CheckOperations(jobModel, []porcupine.Operation{
			{Input: call{verb: "submit"}, Output: seen{id: "j"}, Call: 0, Return: 1},
			{Input: call{verb: "kill"}, Output: seen{"j", wire.Killed}, Call: 2, Return: 3},
			{Input: call{verb: "status"}, Output: seen{"j", state}, Call: 4, Return: 5},
		}); got != want {
			t.Errorf("a status of %s after a kill: linearizable is %v", state, got)
		}
	}
}
