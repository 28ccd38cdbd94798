package state_test

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/lockstep-bsp/lockstep/bsp/private/output"
	"github.com/lockstep-bsp/lockstep/bsp/private/pack"
	"github.com/lockstep-bsp/lockstep/bsp/private/protocol"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
	"github.com/lockstep-bsp/lockstep/master/internal/state"
	"github.com/lockstep-bsp/lockstep/sync/group"
)

// replica is a state with its history, which also records what its listener hears.
type replica struct {
	*state.State
	history map[wire.JobID]*state.Job
	heard   []string
}

func newReplica() *replica {
	r := &replica{history: map[wire.JobID]*state.Job{}}
	r.State = state.New(r)
	r.Listen(r)
	return r
}

func (r *replica) Keep(job *state.Job)       { r.history[job.ID] = job }
func (r *replica) Forget(id wire.JobID)      { delete(r.history, id) }
func (r *replica) JobAdded(job *state.Job)   { r.heard = append(r.heard, "added "+string(job.ID)) }
func (r *replica) JobUpdated(job *state.Job) { r.heard = append(r.heard, string(job.State)) }
func (r *replica) JobRemoved(job *state.Job) { r.heard = append(r.heard, "removed "+string(job.ID)) }
func (r *replica) GroomsChanged()            { r.heard = append(r.heard, "grooms") }

func encode(t *testing.T, v any) []byte {
	data, err := pack.Marshal(v)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// apply passes a command through its encoding, as the log does.
func (r *replica) apply(t *testing.T, c state.Command) error {
	data, err := c.Encode()
	if err != nil {
		t.Fatal(err)
	}
	decoded, err := state.Decode(data)
	if err != nil {
		t.Fatal(err)
	}
	return r.Apply(decoded)
}

func (r *replica) mustApply(t *testing.T, commands ...state.Command) {
	t.Helper()
	for _, c := range commands {
		if err := r.apply(t, c); err != nil {
			t.Fatal(err)
		}
	}
}

// restore replaces the state with one that has been through an encoded snapshot.
func (r *replica) restore(t *testing.T, snapshot *state.Snapshot) {
	var decoded state.Snapshot
	if err := errors.Join(pack.Unmarshal(encode(t, snapshot), &decoded), pack.Unmarshal(encode(t, snapshot.Jobs), &decoded.Jobs)); err != nil {
		t.Fatal(err)
	}
	r.State = state.Restore(&decoded, r)
}

// image is all that can be asked of a replica, the derived indexes included.
func (r *replica) image(t *testing.T) []byte {
	s, q := r.Snapshot(), r.WaitQueue()
	lists := append(q.Heads(99), q.Uninitialised(99), slices.Collect(maps.Values(r.history)))
	slices.SortFunc(lists[len(lists)-1], state.Compare)
	lists = append(lists, r.Packed())
	for _, g := range r.Grooms() {
		lists = append(lists, r.JobsOn(g.Name))
	}
	image := fmt.Append(encode(t, []any{s, s.Jobs}), r.Grooms(), r.Shares(), q.Len())
	for _, list := range lists {
		for _, job := range list {
			image = fmt.Append(image, job.ID, job.Sequence, len(job.Events))
		}
		image = append(image, ';')
	}
	return image
}

func pick[T any](random *rand.Rand, from ...T) T { return from[random.IntN(len(from))] }

// randomCommand mostly suits the state, and sometimes is stale or a repeat.
func randomCommand(random *rand.Rand, s *state.State) (c state.Command) {
	groom := pick(random, "g1", "g2", "g3")
	id := wire.JobID(fmt.Sprint("job", random.IntN(6)))
	job := s.Job(id)
	switch n := random.IntN(44); {
	case n < 4:
		return state.Command{Register: &protocol.GroomInfo{Name: groom, Incarnation: pick[uint64](random, 1, 1, 1, 2), Slots: 3, Memory: 4, Stopping: random.IntN(8) == 0}}
	case n == 4:
		return state.Command{Lose: []state.Loss{{Groom: groom, Incarnation: 2, Leaving: random.IntN(2) == 0, Disposable: groom == "g3"}}}
	case n == 5:
		return state.Command{Drain: &protocol.DrainRequest{Groom: groom, Now: random.IntN(2) == 0, Grace: time.Duration(random.IntN(2)), Undo: random.IntN(3) > 0}}
	case n == 6:
		return pick(random, state.Command{Revoke: groom}, state.Command{Found: groom}, state.Command{Remove: groom}, state.Command{Forget: new(time.Unix(1<<33, 0))})
	case job == nil || n == 7:
		spec := &wire.JobSpec{Queue: pick(random, "a", "b"), Output: pick(random, "", "", "/x", "/x/y", "/z"), Memory: random.Int64N(3), MaxAttempts: 3}
		return state.Command{Job: id, Submit: &state.Submit{User: pick(random, "analyst", "auditor"), Spec: spec, SpecSize: 1, MaxJobs: 4, MaxBytes: 5}}
	case n == 8:
		return state.Command{Job: id, SetPriority: new(pick(random, wire.Low, wire.High))}
	case n == 9:
		return state.Command{Job: id, End: &state.End{State: pick(random, wire.Killed, wire.JobFailed), Epoch: job.Group.Epoch, Message: "why", Passing: true}}
	case n == 10:
		return state.Command{Job: id, Suspend: &state.Stop{Name: "analyst"}}
	case n == 11 || n == 12:
		return state.Command{Job: id, Resume: "analyst"}
	case n == 13:
		return pick(random, state.Command{Job: id, Expire: true}, state.Command{Job: id, Halt: &state.Halt{Epoch: job.Group.Epoch, Late: groom == "g1"}},
			state.Command{Job: id, Spread: &state.Spreading{Epoch: job.Group.Epoch, Undo: groom == "g1"}})
	case job.State.Ended():
		return state.Command{Job: id, Retire: &state.Retire{Size: 1 + random.IntN(3), MaxJobs: 3, MaxBytes: 6}}
	case job.Winner != nil:
		return state.Command{Job: id, End: &state.End{State: pick(random, wire.Succeeded, wire.JobFailed), Epoch: job.Group.Epoch, Publishing: true}}
	case job.Input == nil:
		return state.Command{Job: id, Init: &state.Input{Tasks: 2, Hosts: [][]string{{groom}, nil}}}
	case !job.Placed():
		p := pick(random, &state.Placement{Workers: []string{groom}, Tasks: []int{0, 0}}, &state.Placement{Workers: []string{"g2", "g1"}, Tasks: []int{0, 1}},
			&state.Placement{Workers: []string{groom}, Tasks: []int{0, 0}, Slots: []int{1}})
		return state.Command{Place: []state.Place{{After: job.Attempt(), Placement: p}}}
	}
	epoch := job.Group.Epoch - pick[uint64](random, 0, 0, 0, 1)
	progress := &state.Progress{Counters: map[string]int64{"a": 1, "b": 2, "c": 3}}
	switch random.IntN(5) {
	case 0:
		return state.Command{Job: id, Win: &state.Win{Winner: &state.Winner{Epoch: epoch, Parts: []output.Part{{Size: 1}}}, Progress: progress}}
	case 1:
		kind := pick(random, state.Charged, state.Charged, state.Planned, state.BadCheckpoint, state.Crowded)
		return state.Command{Job: id, RollBack: &state.Fault{Epoch: epoch, Kind: kind, Cause: groom, Suspects: []string{groom}, Progress: progress}}
	}
	barrier := group.Barrier{Superstep: job.Superstep() + random.Int64N(2), Kind: pick(random, group.Start, group.Step, group.Save)}
	return state.Command{Job: id, Release: &group.Release{Epoch: epoch, Barrier: barrier}}
}

func TestReplicasAgreeWithOrWithoutSnapshots(t *testing.T) {
	seen := map[wire.EventKind]bool{}
	for seed := range uint64(6) {
		random := rand.New(rand.NewPCG(seed, 0))
		plain, twin, restored := newReplica(), newReplica(), newReplica()
		after := plain.image(t)
		for step := range 250 {
			c := randomCommand(random, plain.State)
			c.At = time.Unix(int64(step), 1)
			before, snapshot := after, plain.Snapshot()
			if random.IntN(10) == 0 {
				restored.restore(t, restored.Snapshot())
			}
			err := plain.apply(t, c)
			after = plain.image(t)
			for _, other := range []*replica{twin, restored} {
				if fmt.Sprint(other.apply(t, c)) != fmt.Sprint(err) || !bytes.Equal(other.image(t), after) {
					t.Fatalf("seed %d, step %d: the replicas differ after %+v", seed, step, c)
				}
			}
			if err != nil && !bytes.Equal(before, after) {
				t.Fatalf("seed %d, step %d: a command changed the state and failed with %v", seed, step, err)
			}
			if !bytes.HasPrefix(before, encode(t, []any{snapshot, snapshot.Jobs})) {
				t.Fatalf("seed %d, step %d: %+v changed an earlier snapshot", seed, step, c)
			}
			// An entry whose outcome is unknown is proposed again.
			if _ = twin.apply(t, c); !bytes.Equal(twin.image(t), after) {
				t.Fatalf("seed %d, step %d: repeating %+v changed the state", seed, step, c)
			}
			checkInvariants(t, plain)
			for job := range plain.Jobs() {
				seen[job.Events[len(job.Events)-1].Kind] = true
			}
		}
	}
	if len(seen) != 13 {
		t.Errorf("the random commands led only to %v", slices.Sorted(maps.Keys(seen)))
	}
}

func checkInvariants(t *testing.T, r *replica) {
	for _, g := range r.Grooms() {
		if g.UsedSlots < 0 || g.UsedSlots > g.Slots || g.UsedMemory > g.Memory {
			t.Fatalf("a groom is overcommitted: %+v", g)
		}
	}
	for job := range r.Jobs() {
		if job.Placed() != (job.State == wire.Running && job.Winner == nil) {
			t.Fatalf("a job that is %s has %d members", job.State, job.Group.Members)
		}
		if len(job.Stops) > 0 && !job.Placed() {
			t.Fatalf("a job that is %s is still to stop", job.State)
		}
		for member := range job.Group.Members {
			if _, live := r.Groom(job.Placement.Workers[member]); !live {
				t.Fatalf("%s runs on a groom that is gone", job.ID)
			}
		}
	}
	if len(r.history) != len(r.Retired()) || len(r.history) > 3 {
		t.Fatalf("the history has %d jobs, and the state remembers %d", len(r.history), len(r.Retired()))
	}
}

func place(epoch uint64) state.Command {
	p := &state.Placement{Workers: []string{"g1"}, Tasks: []int{0}}
	return state.Command{Place: []state.Place{{After: protocol.AttemptID{Job: "j", Epoch: epoch}, Placement: p}}}
}

func release(epoch uint64, superstep int64, kind group.Kind) state.Command {
	return state.Command{Job: "j", Release: &group.Release{Epoch: epoch, Barrier: group.Barrier{Superstep: superstep, Kind: kind}}}
}

func running(t *testing.T) *replica {
	r := newReplica()
	r.mustApply(t,
		state.Command{Register: &protocol.GroomInfo{Name: "g1", Slots: 1}},
		state.Command{Job: "j", Submit: &state.Submit{Spec: &wire.JobSpec{MaxAttempts: 2}, MaxJobs: 1}},
		state.Command{Job: "j", Init: &state.Input{Tasks: 1}},
		place(0))
	return r
}

func TestListenersHearOfJobsButNotOfBarriers(t *testing.T) {
	r := running(t)
	r.mustApply(t, release(1, 0, group.Start), release(1, 1, group.Step), release(1, 2, group.Step),
		state.Command{Job: "j", End: &state.End{State: wire.Killed}}, state.Command{Job: "j", Retire: &state.Retire{}})
	if want := []string{"grooms", "added j", "waiting", "running", "killed", "removed j"}; !reflect.DeepEqual(r.heard, want) {
		t.Errorf("heard %q, want %q", r.heard, want)
	}
}

func TestJobOfManySuperstepsAndFaultsStaysSmall(t *testing.T) {
	const supersteps = 100_000
	r := running(t)
	epoch := uint64(1)
	for superstep := int64(1); superstep <= supersteps; superstep++ {
		kind := group.Step
		if superstep%50 == 0 {
			kind = group.Save
		}
		if err := r.Apply(new(release(epoch, superstep, kind))); err != nil {
			t.Fatal(err)
		}
		if superstep%500 == 0 {
			r.mustApply(t, state.Command{Job: "j", RollBack: &state.Fault{Epoch: epoch, Cause: "a fault"}}, place(epoch))
			epoch++
		}
	}
	job := r.Job("j")
	if size := len(encode(t, job)); size > 32<<10 || job.Superstep() != supersteps {
		t.Errorf("at superstep %d the job takes %d bytes", job.Superstep(), size)
	}
	if first, last := job.Events[0], job.Events[len(job.Events)-1]; first.Kind != wire.EventSubmitted || last.Epoch != epoch || job.Attempts[0].Epoch != 1 {
		t.Errorf("its story runs from %+v to %+v", first, last)
	}
}

func TestCommandOfANewerFormatIsRefused(t *testing.T) {
	if _, err := state.Decode([]byte{state.Format + 1, 0x80}); !errors.Is(err, state.ErrNewerFormat) {
		t.Errorf("a newer format: %v", err)
	}
	unknown, err := state.Decode(append([]byte{state.Format}, encode(t, map[string]bool{"Novelty": true})...))
	if err == nil {
		err = newReplica().Apply(unknown)
	}
	if !errors.Is(err, state.ErrNewerFormat) {
		t.Errorf("an unknown command: %v", err)
	}
}
