package groom

import (
	"testing"
	"time"

	"github.com/lockstep-bsp/lockstep/bsp/private/protocol"
)

func TestAStoppedGroomKeepsItsWorkersUntilTheLeaderHasTakenThemAway(t *testing.T) {
	t.Parallel()
	r := newRig(t, func(c *Config) { c.Grace = time.Hour })
	a := r.assign("linger")
	r.launch(a, hasChild)
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		r.shutDown()
	}()
	report := r.await(func(report protocol.GroomReport) bool { return report.Groom.Stopping })
	if got, _ := find(report, a.Attempt); got.State != protocol.Working || report.Leaving {
		t.Errorf("during its grace it reports %+v", report)
	}
	for { // An order can go to a heartbeat that was abandoned.
		select {
		case r.orders <- protocol.Directives{Term: report.Term, Stop: []protocol.Stop{{Attempt: a.Attempt}}}:
		case <-stopped:
			return
		}
	}
}

func TestAStoppedGroomLeavesWhenItsGraceIsOver(t *testing.T) {
	t.Parallel()
	r := newRig(t, func(c *Config) { c.Grace = time.Millisecond })
	pid := r.launch(r.assign("linger"), hasChild).PID
	r.shutDown()
	awaitExit(pid)
	r.await(func(report protocol.GroomReport) bool { return report.Leaving })
}
