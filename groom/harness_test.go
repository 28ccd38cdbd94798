package groom

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/private/creds"
	"github.com/lockstep-bsp/lockstep/bsp/private/must"
	"github.com/lockstep-bsp/lockstep/bsp/private/protocol"
	"github.com/lockstep-bsp/lockstep/bsp/private/rpc"
	"github.com/lockstep-bsp/lockstep/bsp/storage"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
	"github.com/lockstep-bsp/lockstep/sync/group"
)

// The test binary is also the worker: its last argument names one of the programs.
func TestMain(m *testing.M) {
	if len(os.Args) == 3 && os.Args[1] == "worker" {
		bsp.Main(programs[os.Args[2]])
	}
	if filepath.Base(os.Args[0]) == "shipped" {
		bsp.Main(programs["read files"])
	}
	os.Exit(m.Run())
}

// rig is a real groom under a master that the test plays.
type rig struct {
	t         *testing.T
	dir       string
	master    *creds.Credential
	authority *creds.Authority
	groom     *GroomServer
	shutDown  func()
	orders    chan protocol.Directives

	mu      sync.Mutex
	changed chan struct{}
	last    protocol.GroomReport
	jobs    int
}

func newRig(t *testing.T, configure func(*Config)) *rig {
	r := &rig{t: t, dir: t.TempDir(), authority: must.Get(creds.NewAuthority()), orders: make(chan protocol.Directives), changed: make(chan struct{})}
	mux := rpc.NewMux()
	protocol.Heartbeat.Handle(mux, r.heartbeat)
	protocol.Arrive.Handle(mux, func(_ context.Context, a group.Arrival) (group.Pass, error) {
		return group.Pass{Released: a.Barrier}, nil
	})
	listener := must.Get(net.Listen("tcp", "127.0.0.1:0"))
	var serving, running sync.WaitGroup
	masterLife, stopMaster := context.WithCancel(context.WithoutCancel(t.Context()))
	r.master = r.issue(creds.Master)
	serving.Go(func() {
		rpc.Server{Credential: r.master, Mux: mux, Log: slog.New(slog.DiscardHandler)}.Serve(masterLife, listener)
	})

	c := Config{
		Credential: r.issue(creds.Groom), Listener: must.Get(net.Listen("tcp", "127.0.0.1:0")), Masters: []string{listener.Addr().String()},
		DataDir: filepath.Join(r.dir, "data"), WorkDir: filepath.Join(r.dir, "work"),
		Builtin: []string{must.Get(os.Executable()), "worker"}, WorkerUser: must.Get(user.Current()).Username,
	}
	if configure != nil {
		configure(&c)
	}
	r.groom = must.Get(New(c))
	ctx, cancel := context.WithCancel(t.Context())
	running.Go(func() {
		if err := r.groom.Run(ctx); err != nil {
			t.Error(err)
		}
	})
	r.shutDown = func() {
		cancel()
		running.Wait()
	}
	t.Cleanup(func() {
		r.shutDown()
		stopMaster()
		serving.Wait()
	})
	return r
}

func (r *rig) issue(role creds.Role) *creds.Credential {
	return must.Get(r.authority.Issue(role, "the-"+string(role), time.Hour))
}

func (r *rig) heartbeat(_ context.Context, report protocol.GroomReport) (protocol.Directives, error) {
	r.mu.Lock()
	if report.Sequence > r.last.Sequence {
		r.last = report
		close(r.changed)
		r.changed = make(chan struct{})
	}
	r.mu.Unlock()
	select {
	case d := <-r.orders:
		return d, nil
	case <-time.After(10 * time.Millisecond):
		return protocol.Directives{Term: report.Term}, nil
	}
}

// await returns the first report that satisfies done.
func (r *rig) await(done func(protocol.GroomReport) bool) protocol.GroomReport {
	for {
		r.mu.Lock()
		report, changed := r.last, r.changed
		r.mu.Unlock()
		if done(report) {
			return report
		}
		<-changed
	}
}

// order repeats directives, as a leader does, until a report shows their effect.
func (r *rig) order(d protocol.Directives, done func(protocol.GroomReport) bool) protocol.GroomReport {
	return r.await(func(report protocol.GroomReport) bool {
		if !done(report) {
			r.orders <- d
			return false
		}
		return true
	})
}

func (r *rig) assign(program string, args ...string) protocol.Assignment {
	r.jobs++
	a := protocol.Assignment{
		Attempt: protocol.AttemptID{Job: wire.JobID(fmt.Sprint("job-", r.jobs)), Epoch: 1},
		Spec:    wire.JobSpec{Program: wire.Program{Builtin: program}, Args: args},
		Workers: []string{"the-groom"}, Placement: []int{0}, Splits: make([]storage.Split, 1), LinkTimeout: time.Minute,
	}
	a.ArtifactFolder = filepath.Join(r.dir, "artifacts")
	a.OutputFolder, a.CheckpointFolder = filepath.Join(r.dir, string(a.Attempt.Job), "out"), filepath.Join(r.dir, string(a.Attempt.Job), "saved")
	if err := errors.Join(os.MkdirAll(a.ArtifactFolder, 0o700), os.MkdirAll(a.OutputFolder, 0o700), os.MkdirAll(a.CheckpointFolder, 0o700)); err != nil {
		r.t.Fatal(err)
	}
	return a
}

func (r *rig) stage(a protocol.Assignment, name string, data []byte) wire.Artifact {
	sum := sha256.Sum256(data)
	artifact := wire.Artifact{Name: name, Digest: hex.EncodeToString(sum[:]), Size: int64(len(data))}
	if err := os.WriteFile(filepath.Join(a.ArtifactFolder, artifact.Digest), data, 0o600); err != nil {
		r.t.Fatal(err)
	}
	return artifact
}

func find(report protocol.GroomReport, id protocol.AttemptID) (protocol.AttemptReport, bool) {
	i := slices.IndexFunc(report.Attempts, func(a protocol.AttemptReport) bool { return a.Attempt == id })
	if i < 0 {
		return protocol.AttemptReport{}, false
	}
	return report.Attempts[i], true
}

// launch returns the attempt's report once it satisfies done.
func (r *rig) launch(a protocol.Assignment, done func(protocol.AttemptReport) bool) (got protocol.AttemptReport) {
	r.order(protocol.Directives{Term: 5, Launch: []protocol.Assignment{a}}, func(report protocol.GroomReport) (ok bool) {
		got, ok = find(report, a.Attempt)
		return ok && (done(got) || ended(got))
	})
	return got
}

func ended(a protocol.AttemptReport) bool { return a.State >= protocol.Done }

func (r *rig) output(a protocol.Assignment) string {
	if got := r.launch(a, ended); got.Failure != nil {
		r.t.Fatal(got.Failure)
	}
	return string(must.Get(os.ReadFile(filepath.Join(a.OutputFolder, "part-00000"))))
}

// awaitExit waits until a process is gone, or dead and waiting for whoever inherited it.
func awaitExit(pid int) {
	for syscall.Kill(pid, 0) == nil {
		stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
		var name, state string
		if _, _ = fmt.Sscan(string(stat), &pid, &name, &state); state == "Z" {
			return
		}
		time.Sleep(5 * time.Millisecond)
	}
}
