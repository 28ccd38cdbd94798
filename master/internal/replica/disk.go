package replica

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"

	"github.com/hashicorp/raft"
	raftboltdb "github.com/hashicorp/raft-boltdb/v2"
	"go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"

	"github.com/lockstep-bsp/lockstep/master/internal/history"
	"github.com/lockstep-bsp/lockstep/master/internal/state"
)

// What a master keeps in its folder. Raft chooses the name of the last.
const (
	logFile        = "raft.db"
	historyFile    = "history.db"
	snapshotFolder = "snapshots"
)

const (
	keptSnapshots = 2
	// cachedEntries spares the leader a read from disk for each entry that it sends.
	cachedEntries = 512
	// historyPause lets records gather, so that the history's syncs seldom compete with the log's.
	historyPause = 200 * time.Millisecond
)

// These keys sit beside Raft's own in the stable store.
var (
	formatKey = []byte("LockstepFormat")
	ownerKey  = []byte("LockstepMaster")
)

var errStalled = errors.New("the disk has stalled")

// disk is what a replica stores.
type disk struct {
	logs      raft.LogStore
	stable    raft.StableStore
	snapshots raft.SnapshotStore
	history   *history.History

	guard *guardedStore
	files []io.Closer
}

// openDisk opens the folder of the master with an ID, or memory if dir is empty.
func openDisk(dir, id string, log *slog.Logger, fail context.CancelCauseFunc) (*disk, error) {
	if dir == "" {
		memory := raft.NewInmemStore()
		return &disk{logs: memory, stable: memory, snapshots: raft.NewInmemSnapshotStore(), history: history.InMemory()}, nil
	}
	d := new(disk)
	if err := d.open(dir, id, log, fail); err != nil {
		return nil, errors.Join(fmt.Errorf("master folder %s: %w", dir, err), d.close())
	}
	return d, nil
}

func (d *disk) open(dir, id string, log *slog.Logger, fail context.CancelCauseFunc) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	bolt, err := raftboltdb.New(raftboltdb.Options{
		Path:        filepath.Join(dir, logFile),
		BoltOptions: &bbolt.Options{Timeout: time.Second, NoFreelistSync: true, FreelistType: bbolt.FreelistMapType},

		MsgpackUseNewTimeFormat: true,
	})
	if errors.Is(err, bolterrors.ErrTimeout) {
		return errors.New("another master is using it")
	}
	if err != nil {
		return err
	}
	d.files = append(d.files, bolt)
	if err := claim(bolt, id); err != nil {
		return err
	}
	d.guard = &guardedStore{store: bolt, fail: fail}
	d.stable = d.guard
	if d.logs, err = raft.NewLogCache(cachedEntries, d.guard); err != nil {
		return err
	}
	if d.history, err = history.Open(filepath.Join(dir, historyFile)); err != nil {
		return err
	}
	d.files = append(d.files, d.history)
	// Raft never removes a snapshot that a crash left half written.
	unfinished, _ := filepath.Glob(filepath.Join(dir, snapshotFolder, "*.tmp"))
	for _, path := range unfinished {
		if err := os.RemoveAll(path); err != nil {
			return err
		}
	}
	d.snapshots, err = raft.NewFileSnapshotStoreWithLogger(dir, keptSnapshots, raftLogger(log))
	return err
}

// claim marks a new log as this master's. A copy of another's would repeat that one's votes.
func claim(stable raft.StableStore, id string) error {
	owner, err := stable.Get(ownerKey)
	if errors.Is(err, raftboltdb.ErrKeyNotFound) {
		if err := stable.SetUint64(formatKey, state.Format); err != nil {
			return err
		}
		return stable.Set(ownerKey, []byte(id))
	}
	if err != nil {
		return err
	}
	format, err := stable.GetUint64(formatKey)
	if err != nil {
		return err
	}
	if err := state.CheckFormat("its log", format); err != nil {
		return err
	}
	if string(owner) != id {
		return fmt.Errorf("it belongs to master %q, not to %q", owner, id)
	}
	return nil
}

func (d *disk) close() (err error) {
	for _, file := range d.files {
		err = errors.Join(err, file.Close())
	}
	return err
}

func (d *disk) flushHistory(ctx context.Context) {
	for {
		select {
		case <-d.history.Dirty():
		case <-ctx.Done():
			return
		}
		select {
		case <-time.After(historyPause):
		case <-ctx.Done():
			return
		}
		if err := d.history.Flush(); err != nil {
			d.guard.fail(fmt.Errorf("writing the history: %w", err))
			return
		}
	}
}

type store interface {
	raft.LogStore
	raft.StableStore
}

// guardedStore makes a failed or stalled write fatal. Raft would carry on: a leader whose disk has stalled
// still sends heartbeats, so that no other is elected and nothing is ever committed again.
type guardedStore struct {
	store
	fail         context.CancelCauseFunc
	begun, ended atomic.Uint64
}

func (g *guardedStore) write(write func() error) error {
	g.begun.Add(1)
	defer g.ended.Add(1)
	err := write()
	if err != nil {
		g.fail(fmt.Errorf("writing the Raft log: %w", err))
	}
	return err
}

func (g *guardedStore) StoreLog(entry *raft.Log) error { return g.StoreLogs([]*raft.Log{entry}) }

func (g *guardedStore) StoreLogs(entries []*raft.Log) error {
	return g.write(func() error { return g.store.StoreLogs(entries) })
}

func (g *guardedStore) DeleteRange(first, last uint64) error {
	return g.write(func() error { return g.store.DeleteRange(first, last) })
}

func (g *guardedStore) Set(key, value []byte) error {
	return g.write(func() error { return g.store.Set(key, value) })
}

func (g *guardedStore) SetUint64(key []byte, value uint64) error {
	return g.write(func() error { return g.store.SetUint64(key, value) })
}

// watch counts ticks rather than time, so that a process that was frozen in a write does not blame its disk.
func (g *guardedStore) watch(ctx context.Context, limit time.Duration) {
	const ticks = 10
	ticker := time.NewTicker(limit / ticks)
	defer ticker.Stop()
	var last uint64
	for stuck := 0; stuck <= ticks; { // The first tick may come just as the write begins.
		select {
		case <-ticker.C:
		case <-ctx.Done():
			return
		}
		if ended := g.ended.Load(); ended != last || ended == g.begun.Load() {
			last, stuck = ended, 0
		} else {
			stuck++
		}
	}
	g.fail(fmt.Errorf("%w: a write to the Raft log has taken over %v", errStalled, limit))
}
