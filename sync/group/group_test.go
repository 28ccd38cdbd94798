package group

import (
	"errors"
	"reflect"
	"testing"
)

func save(epoch uint64, superstep int64) Release {
	return Release{Epoch: epoch, Barrier: Barrier{superstep, Save}, Parts: []Part{{Size: superstep}}}
}

func supersteps(g Group) (steps []int64) {
	for _, c := range g.Checkpoints {
		steps = append(steps, c.Superstep)
	}
	return steps
}

func mustApply(t *testing.T, g *Group, releases ...Release) {
	t.Helper()
	for _, r := range releases {
		if err := g.Apply(r); err != nil {
			t.Fatal(err)
		}
	}
}

func TestOnlyTheOpenEpochIsReleased(t *testing.T) {
	var g Group
	g.Begin(2)
	g.End()
	if err := g.Apply(save(1, 4)); !errors.Is(err, ErrFenced) {
		t.Errorf("between epochs: got %v, want ErrFenced", err)
	}
	g.Begin(2)
	if err := g.Apply(save(1, 4)); !errors.Is(err, ErrFenced) {
		t.Errorf("in the next epoch: got %v, want ErrFenced", err)
	}
	if g.Latest() != nil || g.Released != (Barrier{}) {
		t.Errorf("a fenced release changed the group: %+v", g)
	}
}

func TestRepeatedAndLateReleasesChangeNothing(t *testing.T) {
	var g Group
	g.Begin(1)
	mustApply(t, &g, save(1, 4))
	before := g
	mustApply(t, &g, save(1, 4), Release{Epoch: 1, Barrier: Barrier{4, Step}}, save(1, 2))
	if !reflect.DeepEqual(g, before) {
		t.Errorf("got %+v, want %+v", g, before)
	}
}

func TestTwoCheckpointsOutliveTheirEpoch(t *testing.T) {
	var g Group
	g.Begin(1)
	mustApply(t, &g, save(1, 2), save(1, 4))
	snapshot := g
	mustApply(t, &g, save(1, 6))
	g.End()
	g.Begin(3)
	if got := supersteps(g); !reflect.DeepEqual(got, []int64{4, 6}) {
		t.Fatalf("kept %v, want [4 6]", got)
	}
	g.Drop(6)
	if got := g.Latest(); got.Superstep != 4 || got.Epoch != 1 {
		t.Errorf("after dropping the newest, resumes from %+v", got)
	}
	if got := supersteps(snapshot); !reflect.DeepEqual(got, []int64{2, 4}) {
		t.Errorf("an earlier copy changed to %v", got)
	}
}

func TestAgree(t *testing.T) {
	for name, c := range map[string]struct {
		arrivals []Arrival
		want     Release
	}{
		"the slowest decides": {
			[]Arrival{{Barrier: Barrier{9, Save}, Parts: []Part{{}}}, {Barrier: Barrier{7, Step}}},
			Release{Barrier: Barrier{7, Step}},
		},
		"addresses go by member": {
			[]Arrival{{Barrier: Barrier{0, Start}, Address: "b"}, {Barrier: Barrier{0, Start}, Address: "a"}},
			Release{Barrier: Barrier{0, Start}, Addresses: []string{"b", "a"}},
		},
		"parts go by task": {
			[]Arrival{{Barrier: Barrier{3, Save}, Parts: []Part{{Task: 0}, {Task: 2}}}, {Barrier: Barrier{3, Save}, Parts: []Part{{Task: 1}}}},
			Release{Barrier: Barrier{3, Save}, Parts: []Part{{Task: 0}, {Task: 1}, {Task: 2}}},
		},
	} {
		if got := Agree(c.arrivals); !reflect.DeepEqual(got, c.want) {
			t.Errorf("%s: got %+v, want %+v", name, got, c.want)
		}
	}
}
