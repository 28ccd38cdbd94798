package master

import (
	"slices"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/lockstep-bsp/lockstep/bsp/private/protocol"
	"github.com/lockstep-bsp/lockstep/master/internal/state"
)

const (
	// leaseTicks is the number of ticks in a lease. Leases count ticks rather than time: a leader that was
	// frozen or starved misses ticks just as it misses heartbeats, and so blames no groom for it.
	leaseTicks = 12
	// overdueTicks is more than lie between two heartbeats of a groom that is well.
	overdueTicks = 5
	// lossesPerCommand keeps the loss of many grooms within entries of the log.
	lossesPerCommand = 1024
)

// leases is what the leader has heard from each groom. It starts empty, which gives every groom a fresh
// lease after an election.
type leases struct {
	mu     sync.Mutex
	byName map[string]*lease
}

type lease struct {
	incarnation, sequence uint64
	// silent counts the ticks since the last report.
	silent int
	// news wakes the heartbeat that is being held.
	news signal
}

// renew records a report. It returns no signal for one that a later report has overtaken. First is true
// for an incarnation that this leader had not heard from.
func (ls *leases) renew(r *protocol.GroomReport) (news signal, first bool) {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	l := ls.get(r.Groom.Name)
	first = l.news == nil || l.incarnation != r.Groom.Incarnation
	if !first && r.Sequence < l.sequence {
		return nil, false
	}
	*l = lease{incarnation: r.Groom.Incarnation, sequence: r.Sequence, news: newSignal()}
	return l.news, first
}

func (ls *leases) get(name string) *lease {
	if ls.byName[name] == nil {
		ls.byName[name] = new(lease)
	}
	return ls.byName[name]
}

// overdue returns for how much of its lease a groom has been silent, or 0 if its next heartbeat is not yet late.
func (ls *leases) overdue(groom string, lease time.Duration) time.Duration {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	if l := ls.byName[groom]; l != nil && l.silent >= overdueTicks {
		return lease * time.Duration(l.silent-1) / leaseTicks // The first tick may have come at once.
	}
	return 0
}

// wakeAll has every held heartbeat answered.
func (ls *leases) wakeAll() {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	for _, l := range ls.byName {
		l.news.notify()
	}
}

// wake has the held heartbeats of grooms answered.
func (ls *leases) wake(grooms ...string) {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	for _, name := range grooms {
		if l := ls.byName[name]; l != nil {
			l.news.notify()
		}
	}
}

// tick returns the live grooms whose leases have run out. After a gap, it forgives all silence so far:
// the grooms may have spent it looking for another leader.
func (ls *leases) tick(live []state.Groom, gap bool) (lost []state.Loss) {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	for name, l := range ls.byName {
		if l.silent++; gap {
			l.silent = 0
		}
		if l.silent > 2*leaseTicks { // Its groom is long lost, and a pool's names never come again.
			delete(ls.byName, name)
		}
	}
	for i := range live {
		if g := &live[i]; ls.get(g.Name).silent > leaseTicks {
			lost = append(lost, state.Loss{Groom: g.Name, Incarnation: g.Incarnation, Disposable: g.Disposable})
		}
	}
	return lost
}

// expire logs the loss of each groom that has been silent for a lease, and forgets the disposable ones some time
// later, until the term ends.
func (ls *leases) expire(t *term, timings *Timings, groomsLost prometheus.Counter) {
	lease := timings.Lease
	for last := time.Now(); pause(t.ctx, lease/leaseTicks); last = time.Now() {
		var lost []state.Loss
		var forget bool
		before := time.Now().Add(-timings.Forget)
		t.replica.Read(func(s *state.State) {
			lost, forget = ls.tick(s.Grooms(), time.Since(last) > lease/3), s.DepartedBefore(before)
		})
		for losses := range slices.Chunk(lost, lossesPerCommand) {
			if !t.decide(&state.Command{Lose: losses}) {
				break
			}
			for _, loss := range losses {
				groomsLost.Inc()
				t.log.Warn("groom lost", "groom", loss.Groom, "silent_for", lease)
			}
		}
		if forget {
			t.decide(&state.Command{Forget: &before})
		}
	}
}
