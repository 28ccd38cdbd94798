package groom

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/lockstep-bsp/lockstep/bsp/private/machine"
	"github.com/lockstep-bsp/lockstep/bsp/private/protocol"
	"github.com/lockstep-bsp/lockstep/groom/internal/process"
)

// allowance is the memory of one worker. With --memory it is held to its share. Without, it may pass it while the
// groom has room.
type allowance struct {
	share int64
	asked bool
}

func (g *GroomServer) allowanceOf(a *protocol.Assignment) allowance {
	tasks := int64(len(a.Splits))
	switch {
	case a.Spec.Memory > 0:
		return allowance{a.Spec.Memory * tasks, true}
	case g.embedded != nil: // It has one job.
		return allowance{share: g.info.Memory}
	}
	return allowance{share: g.info.Memory / int64(g.info.Slots) * cmp.Or(int64(a.Slots), tasks)}
}

// grant returns the most that a worker may use, and its budget.
func (g *GroomServer) grant(a allowance) (most, budget int64) {
	if most = g.info.Memory; a.asked {
		most = a.share
	}
	most = machine.Least(most, g.limits.Least())
	return most, machine.Least(most, a.share)
}

// room returns what all workers may use together. It stops short of where the kernel would kill one, or the groom,
// with no word of why.
func (g *GroomServer) room() int64 {
	return machine.Least(g.info.Memory, g.limits.Shared-g.limits.Shared/32)
}

// load is a running worker, with the memory that the kernel cannot take back from it and its children.
type load struct {
	*attempt
	allowance
	used int64
}

// overloads returns the workers that must end. They are those over what they asked for, and then, while the rest
// are over room together, the one furthest over its share among those that asked for nothing.
func overloads(loads []load, room int64) (ending []load) {
	slices.SortFunc(loads, func(a, b load) int { return cmp.Compare(b.used-b.share, a.used-a.share) })
	for _, l := range loads {
		if l.asked && l.used > l.share {
			ending = append(ending, l)
		} else {
			room -= l.used
		}
	}
	for _, l := range loads {
		if room < 0 && !l.asked {
			ending, room = append(ending, l), room+l.used
		}
	}
	return ending
}

// watchMemory ends the workers that use too much, until ctx ends.
func (g *GroomServer) watchMemory(ctx context.Context) {
	ticker := time.NewTicker(watchInterval)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
		case <-ctx.Done():
			return
		}
		if len(overloads(g.measure(false), g.room())) == 0 {
			continue
		}
		for _, l := range overloads(g.measure(true), g.room()) {
			l.fail(&protocol.Failure{Kind: protocol.Fatal, Message: g.explainOverload(l), Shortage: !l.asked})
		}
	}
}

// measure returns the running workers, and notes their peaks. See [process.Occupied] for exact.
func (g *GroomServer) measure(exact bool) (loads []load) {
	var families []process.Family
	g.mu.Lock()
	for _, a := range g.attempts {
		if family := a.family.Load(); family != nil && a.status().State < protocol.Done {
			loads, families = append(loads, load{attempt: a, allowance: a.allowance}), append(families, *family)
		}
	}
	g.mu.Unlock()
	if len(loads) == 0 {
		return nil
	}
	for i, use := range process.Occupied(families, exact) {
		l := &loads[i]
		l.used = use.Held
		l.update(func(r *protocol.AttemptReport) {
			r.PeakMemory = max(r.PeakMemory, use.Peak)
			if !process.TellsMappedPages {
				l.used = machine.Least(l.used, r.Held)
			}
		})
	}
	return loads
}

func (g *GroomServer) explainOverload(l load) string {
	used := fmt.Sprintf("the worker on %s used %d MiB of memory", g.info.Name, l.used>>20)
	switch {
	case l.asked:
		return fmt.Sprintf("%s, over its limit of %d MiB (%d MiB per task): raise --memory", used, l.share>>20, l.Spec.Memory>>20)
	case g.embedded != nil:
		return fmt.Sprintf("the job used %d MiB of memory, and this machine allows %d MiB: %s", l.used>>20, g.info.Memory>>20, adviceAlone)
	}
	return fmt.Sprintf("%s where its share is %d MiB, and the groom has only %d MiB for all its workers: %s",
		used, l.share>>20, g.info.Memory>>20, adviceOnCluster)
}

const (
	adviceAlone     = "give it more, or spread the job over a cluster"
	adviceOnCluster = "reserve enough with --memory, spread the job over more grooms, or raise the groom's memory"
)

// outOfMemory explains a worker to which the kernel refused memory. Another attempt would be refused too.
func (a *attempt) outOfMemory() error {
	g := a.g
	who, advice := "the worker on "+g.info.Name, "spread the job over more grooms, or give them more"
	if g.embedded != nil {
		who, advice = "the job", adviceAlone
	}
	if limit := g.limits.Process; limit > 0 {
		return shortagef("%s ran out of memory at the limit of %d MiB on a process's data (ulimit -d): %s", who, limit>>20, advice)
	}
	return shortagef("%s ran out of memory, since it asked for more than the machine could give of its %d MiB: %s", who, g.limits.Shared>>20, advice)
}

func shortagef(format string, args ...any) error {
	return &protocol.Failure{Kind: protocol.Fatal, Message: fmt.Sprintf(format, args...), Shortage: true}
}
