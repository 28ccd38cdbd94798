package state

import (
	"iter"
	"maps"
	"slices"

	"github.com/lockstep-bsp/lockstep/bsp/private/rpc"
	"github.com/lockstep-bsp/lockstep/bsp/storage"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
)

// outputs keeps two jobs from writing to one place.
type outputs struct {
	owner map[string]wire.JobID
	// below counts the outputs inside each folder.
	below map[string]int
}

func (o outputs) index(job *Job, sign int) {
	for _, url := range job.outputs() {
		if sign > 0 {
			o.owner[url] = job.ID
		} else {
			delete(o.owner, url)
		}
		for folder := range above(url) {
			add(o.below, folder, sign)
		}
	}
}

// check refuses an output that is another job's, lies inside one, or holds one.
func (o outputs) check(url string) error {
	const advice = "which has not ended; choose another name"
	if id, taken := o.owner[url]; taken {
		return rpc.Errorf(rpc.Exists, "output %s is already that of job %s, %s", url, id, advice)
	}
	for folder := range above(url) {
		if id, taken := o.owner[folder]; taken {
			return rpc.Errorf(rpc.Exists, "output %s lies inside %s, the output of job %s, %s", url, folder, id, advice)
		}
	}
	if o.below[url] == 0 {
		return nil
	}
	others := slices.Sorted(maps.Keys(o.owner))
	inner := others[slices.IndexFunc(others, func(other string) bool { return Inside(other, url) })]
	return rpc.Errorf(rpc.Exists, "output %s holds %s, the output of job %s, %s", url, inner, o.owner[inner], advice)
}

// Inside reports whether url lies somewhere below folder.
func Inside(url, folder string) bool { return slices.Contains(slices.Collect(above(url)), folder) }

// above yields the folders that hold url, nearest first.
func above(url string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for folder := storage.Dir(url); folder != url && yield(folder); {
			url, folder = folder, storage.Dir(folder)
		}
	}
}
