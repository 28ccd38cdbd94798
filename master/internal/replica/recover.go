package replica

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"time"

	"github.com/hashicorp/raft"

	"github.com/lockstep-bsp/lockstep/master/internal/history"
)

// termKey is where Raft stores its term.
var termKey = []byte("CurrentTerm")

// Recover makes a stopped master the only member of its cluster, with every entry that its log holds.
func Recover(dir string, self Member) error {
	if err := checkUsed(dir); err != nil {
		return err
	}
	return offline(dir, self, func(d *disk, m *Machine) error {
		c := raftConfig(Config{Self: self, Election: time.Second, Log: slog.New(slog.DiscardHandler)})
		_, transport := raft.NewInmemTransport("")
		return raft.RecoverCluster(c, rewinding{(*fsm)(m)}, d.logs, d.stable, d.snapshots, transport, voters(self))
	})
}

// checkUsed keeps a mistyped folder from being opened, which would make it a new master's.
func checkUsed(dir string) error {
	if _, err := os.Stat(filepath.Join(dir, logFile)); err != nil {
		return fmt.Errorf("%s is not the folder of a master: %w", dir, err)
	}
	return nil
}

// Restore makes dir, which must be new, the folder of a master that holds a snapshot and is the only
// member of its cluster.
func Restore(dir string, self Member, saved io.Reader) error {
	for _, name := range []string{logFile, historyFile, snapshotFolder} {
		if _, err := os.Stat(filepath.Join(dir, name)); err == nil {
			return fmt.Errorf("%s already holds a master's %s; restore into a new folder", dir, name)
		}
	}
	// A bad snapshot must be found before the folder is touched, or a master would start from the remains.
	m := newMachine(history.InMemory(), func(error) {})
	if err := (*fsm)(m).Restore(io.NopCloser(saved)); err != nil {
		return err
	}
	return offline(dir, self, func(d *disk, _ *Machine) error {
		image, err := rewinding{(*fsm)(m)}.Snapshot()
		if err != nil {
			return err
		}
		_, transport := raft.NewInmemTransport("")
		sink, err := d.snapshots.Create(raft.SnapshotVersionMax, 1, 1, voters(self), 1, transport)
		if err != nil {
			return err
		}
		if err := image.Persist(sink); err != nil {
			return errors.Join(err, sink.Cancel())
		}
		return sink.Close()
	})
}

// offline rewrites the folder of a stopped master, and then moves its term past any that the lost masters
// can have reached: grooms refuse a lower term than they have seen. Terms pass far more slowly than seconds,
// so the time serves, even for a second restore of the same snapshot.
func offline(dir string, self Member, rewrite func(*disk, *Machine) error) error {
	fault, fail := context.WithCancelCause(context.Background())
	defer fail(nil)
	d, err := openDisk(dir, self.ID, slog.New(slog.DiscardHandler), fail)
	if err != nil {
		return err
	}
	if err = rewrite(d, newMachine(d.history, fail)); err == nil {
		term, _ := d.stable.GetUint64(termKey) // A new folder has none.
		err = d.stable.SetUint64(termKey, max(term+1, uint64(time.Now().Unix())))
	}
	return errors.Join(context.Cause(fault), err, d.close())
}

// rewinding is a machine whose snapshot allows for entries that were committed and then lost.
type rewinding struct{ *fsm }

func (r rewinding) Snapshot() (raft.FSMSnapshot, error) {
	if r.state.Cluster() == "" {
		return nil, errors.Join(r.halted, errors.New("this master holds no cluster's state"))
	}
	r.state.Rewind(time.Now())
	return r.fsm.Snapshot()
}
