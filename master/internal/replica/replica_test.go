package replica

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hashicorp/raft"

	"github.com/lockstep-bsp/lockstep/bsp/private/creds"
	"github.com/lockstep-bsp/lockstep/bsp/private/rpc"
	"github.com/lockstep-bsp/lockstep/master/internal/history"
	"github.com/lockstep-bsp/lockstep/master/internal/state"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// lone describes a master that never has another to call.
func lone(t *testing.T) Config {
	self := Member{ID: "m1", Address: "127.0.0.1:1"}
	return Config{
		Dir: t.TempDir(), Self: self, Founders: []Member{self},
		Election: 20 * time.Millisecond, Stall: time.Minute, SnapshotEvery: 16, Log: slog.New(slog.DiscardHandler),
	}
}

func lead(t *testing.T, c Config) *Replica {
	r, err := Open(c)
	check(t, err)
	<-r.Leadership()
	check(t, r.Barrier(t.Context()))
	return r
}

func (r *Replica) revoke(t *testing.T, serial string) error {
	return r.Commit(t.Context(), &state.Command{Term: r.Term(), Revoke: serial})
}

func TestSnapshotsKeepTheLogShortAndLoseNothing(t *testing.T) {
	const entries = 200
	c := lone(t)
	r := lead(t, c)
	for i := range entries {
		check(t, r.revoke(t, fmt.Sprint(i)))
	}
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(c.Election) {
		first, err := r.disk.logs.FirstIndex()
		check(t, err)
		if r.raft.LastIndex()-first < 2*c.SnapshotEvery {
			break
		}
		if time.Now().After(deadline) {
			t.Fatalf("the log still runs from %d to %d", first, r.raft.LastIndex())
		}
	}
	check(t, r.Close())

	check(t, os.Mkdir(filepath.Join(c.Dir, snapshotFolder, "9-9-9.tmp"), 0o777))
	r = lead(t, c)
	defer r.Close()
	if got := len(*r.revoked.Load()); got != entries {
		t.Errorf("%d of %d entries are left after a restart", got, entries)
	}
	if snapshots, _ := filepath.Glob(filepath.Join(c.Dir, snapshotFolder, "9-*")); len(snapshots) > 0 {
		t.Errorf("%v outlived the restart", snapshots)
	}
}

func TestCommandCountsOnlyInItsOwnTerm(t *testing.T) {
	r := lead(t, lone(t))
	defer r.Close()
	err := r.Commit(t.Context(), &state.Command{Term: r.Term() - 1, Revoke: "1"})
	if rpc.CodeOf(err) != rpc.Unavailable || len(*r.revoked.Load()) > 0 {
		t.Errorf("a command of an earlier term got %v", err)
	}
}

// faultyStore is a disk whose writes to the log do what a test says.
type faultyStore struct {
	store
	write func() error
}

func (s faultyStore) StoreLogs([]*raft.Log) error { return s.write() }

func TestFailedOrStalledLogIsFatalAndDoesNotHoldUpClose(t *testing.T) {
	stall := make(chan struct{})
	defer close(stall)
	for want, write := range map[error]func() error{
		syscall.ENOSPC: func() error { return syscall.ENOSPC },
		errStalled:     func() error { <-stall; return io.ErrClosedPipe },
	} {
		c := lone(t)
		c.Founders = nil // It writes nothing until it is founded.
		if errors.Is(want, errStalled) {
			c.Stall = 50 * time.Millisecond
		}
		r, err := open(c, func(d *disk) { d.guard.store = faultyStore{d.guard.store, write} })
		check(t, err)
		go r.raft.BootstrapCluster(voters(c.Self))
		<-r.Fault().Done()
		if got := context.Cause(r.Fault()); !errors.Is(got, want) {
			t.Errorf("the fault is %v, want %v", got, want)
		}
		check(t, r.Close())
	}
}

// slowVotes is a disk that takes longer over a term or a vote than an election may at first last.
type slowVotes struct{ store }

func (s slowVotes) SetUint64(key []byte, value uint64) error {
	time.Sleep(60 * time.Millisecond)
	return s.store.SetUint64(key, value)
}

func TestLeaderIsElectedThoughVotesOutlastTheTimeout(t *testing.T) {
	authority, err := creds.NewAuthority()
	check(t, err)
	var members []Member
	var replicas []*Replica
	for _, id := range []string{"m1", "m2"} {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		check(t, err)
		c := lone(t)
		c.Self, c.Founders, c.Election = Member{ID: id, Address: listener.Addr().String()}, nil, 40*time.Millisecond
		c.Credential, err = authority.Issue(creds.Master, id, time.Hour)
		check(t, err)
		r, err := open(c, func(d *disk) { d.guard.store = slowVotes{d.guard.store} })
		check(t, err)
		defer r.Close()
		others := map[string]func(*creds.Conn){Protocol: func(conn *creds.Conn) { _ = r.Accept(conn) }}
		go rpc.Server{Credential: c.Credential, Mux: rpc.NewMux(), Others: others, Log: c.Log}.Serve(t.Context(), listener)
		members, replicas = append(members, c.Self), append(replicas, r)
	}
	for _, r := range replicas {
		r.raft.BootstrapCluster(voters(members...))
	}
	select {
	case <-replicas[0].Leadership():
	case <-replicas[1].Leadership():
	case <-time.After(time.Minute):
		t.Errorf("there is no leader after %d terms", replicas[0].Term())
	}
}

func TestSlowOrIdleDiskHasNotStalled(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		fault, fail := context.WithCancelCause(t.Context())
		g := &guardedStore{store: faultyStore{write: func() error { time.Sleep(9900 * time.Millisecond); return nil }}, fail: fail}
		go g.watch(t.Context(), 10*time.Second)
		time.Sleep(time.Hour - time.Millisecond) // The first write then spans as many ticks as it can.
		for range 10 {
			check(t, g.StoreLogs(nil))
		}
		check(t, context.Cause(fault))
	})
}

func TestEntryOfANewerFormatHaltsTheReplica(t *testing.T) {
	r := lead(t, lone(t))
	defer r.Close()
	check(t, r.raft.Apply([]byte{state.Format + 1}, 0).Error())
	for what, err := range map[string]error{"the fault": context.Cause(r.Fault()), "a later entry": r.revoke(t, "1"), "a snapshot": r.Save(io.Discard)} {
		if !errors.Is(err, state.ErrNewerFormat) || !strings.Contains(err.Error(), "upgrade this master") {
			t.Errorf("%s: %v", what, err)
		}
	}
}

func TestFolderOfANewerFormatIsRefused(t *testing.T) {
	for what, age := range map[string]func(*Replica) error{
		"its log": func(r *Replica) error { return r.disk.stable.SetUint64(formatKey, state.Format+1) },
		"the snapshot": func(r *Replica) error {
			sink, err := r.disk.snapshots.Create(1, r.raft.LastIndex(), r.Term(), voters(r.Members()...), 1, r.transport)
			check(t, err)
			_, err = sink.Write(append([]byte(snapshotMagic), state.Format+1))
			return errors.Join(err, sink.Close())
		},
	} {
		c := lone(t)
		r := lead(t, c)
		check(t, errors.Join(age(r), r.Close()))
		if _, err := Open(c); !errors.Is(err, state.ErrNewerFormat) || !strings.Contains(err.Error(), what) {
			t.Errorf("%s: %v", what, err)
		}
	}
}

func TestEveryDamageToASnapshotIsFound(t *testing.T) {
	m := newMachine(history.InMemory(), func(error) {})
	check(t, m.state.Apply(&state.Command{Found: "cluster"}))
	var saved bytes.Buffer
	check(t, m.Save(&saved))
	for i := range saved.Len() {
		if _, _, err := readSnapshot(bytes.NewReader(saved.Bytes()[:i])); err == nil {
			t.Errorf("the first %d bytes passed for a snapshot", i)
		}
		flipped := bytes.Clone(saved.Bytes())
		flipped[i] ^= 0x10
		// Some bytes of gzip's header mean nothing.
		if image, _, err := readSnapshot(bytes.NewReader(flipped)); err == nil && image.Ledger.Cluster != "cluster" {
			t.Errorf("with byte %d changed, the snapshot reads as %+v", i, image)
		}
	}
}
