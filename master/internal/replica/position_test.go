package replica

import (
	"testing"

	"github.com/hashicorp/raft"
)

func TestLastEntryMayBeInASnapshot(t *testing.T) {
	c := lone(t)
	r := lead(t, c)
	check(t, r.revoke(t, "1"))
	want := Position{r.Term(), r.Applied()}
	check(t, r.raft.Snapshot().Error())
	check(t, r.disk.logs.DeleteRange(1, want.Index))
	check(t, r.Close())
	if got, err := Last(c.Dir, c.Self.ID); got != want || err != nil {
		t.Errorf("the folder ends at %v, want %v (%v)", got, want, err)
	}

	// It is a member of nothing, so no election adds an entry.
	r, err := open(c, func(d *disk) { d.snapshots = memberless{d.snapshots} })
	check(t, err)
	defer r.Close()
	if got := r.Last(); got != want {
		t.Errorf("the running replica ends at %v, want %v", got, want)
	}
}

type memberless struct{ raft.SnapshotStore }

func (m memberless) List() ([]*raft.SnapshotMeta, error) {
	all, err := m.SnapshotStore.List()
	for _, meta := range all {
		meta.Configuration = raft.Configuration{}
	}
	return all, err
}
