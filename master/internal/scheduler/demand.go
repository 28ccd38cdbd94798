package scheduler

import (
	"cmp"
	"slices"
	"strings"

	"github.com/lockstep-bsp/lockstep/master/internal/state"
)

// shunAfter is the number of failed attempts in a row after which a job waits for other grooms rather than go back
// to its suspects. One failure is no proof against a groom, and the wait can be long. But on a busy cluster the
// only free slots are those of the broken groom, where one job after another would use up its attempts.
const shunAfter = 2

// demand is what decides which slots a job can use.
type demand struct {
	*state.Job
	// shuns names the grooms that it will not run on.
	shuns []string
}

// demandKey is equal for the demands that can use the same slots.
type demandKey struct {
	platform, shuns string
	memory          int64
}

func (d demand) key() demandKey {
	return demandKey{d.Spec.Program.Platform, strings.Join(d.shuns, " "), d.Spec.Memory}
}

func (d demand) suits(g *state.Groom) bool {
	return g.Capacity(d.Spec) > 0 && !slices.Contains(d.shuns, g.Name)
}

// demandOf shuns a job's suspects, the worst first, as long as the other grooms could hold it if they were idle.
// It would rather be packed than go back to the worst, if that one has failed it more than once.
func (v *View) demandOf(job *state.Job) demand {
	d := demand{Job: job}
	if job.Strikes < shunAfter {
		return d
	}
	slots, tasks := 0, 0
	for i := range v.Grooms {
		slots, tasks = slots+v.Grooms[i].Capacity(job.Spec), tasks+v.Grooms[i].PackedCapacity(job.Spec)
	}
	for i, suspect := range job.Suspects {
		least := job.Tasks()
		if i == 0 && suspect.Faults >= shunAfter {
			least = job.LeastSlots
		}
		if g := v.groom(suspect.Groom); g != nil && slots-g.Capacity(job.Spec) >= least && tasks-g.PackedCapacity(job.Spec) >= job.Tasks() {
			slots, tasks, d.shuns = slots-g.Capacity(job.Spec), tasks-g.PackedCapacity(job.Spec), append(d.shuns, g.Name)
		}
	}
	return d
}

// downHolders returns the grooms that hold some file of a job's input, if they are all down.
func (v *View) downHolders(job *state.Job) []string {
	if job.Input == nil {
		return nil
	}
	for _, holders := range job.Input.Holders {
		if !slices.ContainsFunc(holders, func(name string) bool { return v.groom(name) != nil }) {
			return holders
		}
	}
	return nil
}

// groom returns the live groom of a name, or nil.
func (v *View) groom(name string) *state.Groom {
	i, live := slices.BinarySearchFunc(v.Grooms, name, func(g state.Groom, name string) int { return cmp.Compare(g.Name, name) })
	if !live {
		return nil
	}
	return &v.Grooms[i]
}
