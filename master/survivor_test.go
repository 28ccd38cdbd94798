package master_test

import (
	"testing"

	"github.com/lockstep-bsp/lockstep/bsp/wire"
	"github.com/lockstep-bsp/lockstep/master"
)

func TestSurvivorTellsWhereItsLogEnds(t *testing.T) {
	c := start(t, 3)
	for range 5 {
		c.submit(wire.JobSpec{})
	}
	n := c.leader()
	applied, term := uint64(metric(n, "applied_index")), uint64(metric(n, "term"))
	for _, each := range c.masters {
		each.kill()
	}
	stopped := func() master.LogPosition { return must(master.LastEntry(n.config.Dir, n.peer().ID))(t) }
	last := stopped()
	if applied < 5 || last.Index < applied || last.Term < term {
		t.Fatalf("the folder ends at %+v, but entry %d of term %d was applied", last, applied, term)
	}

	c.run(n) // Alone it finds no leader, and so applies nothing.
	equal(t, "the metrics", master.LogPosition{Term: uint64(metric(n, "last_log_term")), Index: uint64(metric(n, "last_log_index"))}, last)
	n.kill()

	check(t, master.Recover(n.config.Dir, n.peer()))
	equal(t, "the end of a snapshot with an empty log", stopped(), last)
}
