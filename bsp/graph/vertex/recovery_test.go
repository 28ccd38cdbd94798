package vertex_test

import (
	"io"
	"testing"

	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/graph"
	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/sample"
	"github.com/lockstep-bsp/lockstep/bsp/graph/vertex"
	"github.com/lockstep-bsp/lockstep/bsp/internal/solo"
	"github.com/lockstep-bsp/lockstep/bsp/internal/worker"
	"github.com/lockstep-bsp/lockstep/bsp/storage"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
)

// A recovery compares a job's state with a checkpoint, so the state must not show the number of cores.
func TestARecoveryOnOtherCoresComesToTheSameState(t *testing.T) {
	type v = vertex.Vertex[int, int]
	g := sample.Random(3, 4000, 40000)
	for name, setUp := range map[string]func(*vertex.Job[int, int]){
		"no combiner": func(*vertex.Job[int, int]) {},
		"a channel":   func(j *vertex.Job[int, int]) { vertex.Combine(j, graph.Min) },
		"a function":  func(j *vertex.Job[int, int]) { vertex.CombineFunc(j, bsp.Sum) },
	} {
		run := program(func(j *vertex.Job[int, int]) func(*v, []int) {
			setUp(j)
			return func(v *v, messages []int) {
				for _, m := range messages {
					v.Value = v.Value*31%1009 + m
				}
				if v.VoteToHalt(); v.Superstep() < 4 && int(v.Key())%5 != v.Superstep() {
					v.SendOut(v.Value + int(v.Key()))
					v.Send(v.Key()/2, 1)
					v.AddEdge(v.Key()%7, v.Key()%11, 1)
				}
			}
		})
		spec := wire.JobSpec{Tasks: 2, CheckpointEvery: 2, Inputs: []storage.Input{{URL: g.Job(t).Inputs[0]}}}
		splits, err := solo.Plan(t.Context(), spec)
		j := &solo.Job{Spec: spec, Splits: splits, Store: new(solo.Memory), CheckpointFolder: "/c", Log: io.Discard}
		for j.Cores = 1; j.Cores <= 3 && err == nil; j.Cores++ {
			_, err = j.Attempt(t.Context(), worker.Program{Run: func(t *worker.Task) error { return run((*bsp.Peer)(t)) }}, "/out")
		}
		if _, check := j.Group.Resume(); err != nil || check == nil {
			t.Errorf("%s: got %v, checking at %v", name, err, check)
		}
	}
}
