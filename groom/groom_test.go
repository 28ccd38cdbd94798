package groom

import (
	"context"
	"errors"
	"fmt"
	"math"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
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
)

var programs = map[string]func(*bsp.Peer) error{
	"greet": func(p *bsp.Peer) error {
		fmt.Println("printed")
		p.Logf("logged")
		fmt.Fprintf(p.Output(), "%q %q", os.Getenv("SHARED_TOKEN"), os.Getenv("AWS_SECRET_ACCESS_KEY"))
		return p.Sync()
	},
	"read files": func(p *bsp.Peer) error {
		for _, path := range p.Args() {
			data, err := os.ReadFile(path)
			fmt.Fprintf(p.Output(), "%s %v;", data, errors.Unwrap(err))
		}
		return nil
	},
	"linger": func(p *bsp.Peer) error {
		child := exec.Command("sleep", "600")
		if err := child.Start(); err != nil {
			return err
		}
		p.Count("child", int64(child.Process.Pid))
		for len(p.Args()) > 0 {
			fmt.Println("still here")
			time.Sleep(time.Millisecond)
		}
		select {}
	},
	"scribble": func(p *bsp.Peer) error {
		path := p.Args()[0]
		must.Get(p.Output().Write(must.Get(os.ReadFile(path))))
		return errors.Join(os.Chmod(path, 0o600), os.WriteFile(path, []byte("ash"), 0))
	},
	"tell all": func(p *bsp.Peer) error {
		long := strings.Repeat("x", 4<<10)
		for i := range 256 {
			p.Summarize(fmt.Sprint(i, long), long)
			p.Count(fmt.Sprint(i, long[:125]), math.MaxInt64)
		}
		p.Stages(slices.Repeat([]wire.Stage{{Name: long, Options: []wire.Fact{{Name: "a", Value: long}}}}, 100)...)
		_, err := fmt.Fprint(p.Output(), long)
		return err
	},
	"crash": func(*bsp.Peer) error {
		go panic("outside the task's goroutine")
		select {}
	},
	"exit": func(*bsp.Peer) error {
		fmt.Print("giving up")
		os.Exit(3)
		return nil
	},
	"hoard": func(p *bsp.Peer) error {
		hoard := []byte(strings.Repeat("x", 128<<20))
		<-p.Context().Done()
		runtime.KeepAlive(hoard)
		return nil
	},
}

func hasChild(a protocol.AttemptReport) bool {
	return len(a.Tasks) > 0 && a.Tasks[0].Counters["child"] > 0
}

func wantFailure(t *testing.T, got protocol.AttemptReport, kind protocol.FailureKind, text string) {
	t.Helper()
	if got.Failure == nil || got.Failure.Kind != kind || !strings.Contains(got.Failure.Message, text) {
		t.Errorf("got %#v, want kind %d with %q", got.Failure, kind, text)
	}
}

func TestAWorkerRunsOnceWithOnlyTheVariablesItAskedFor(t *testing.T) {
	t.Setenv("SHARED_TOKEN", "shared")
	t.Setenv("AWS_SECRET_ACCESS_KEY", "secret")
	r := newRig(t, func(c *Config) { c.ShareEnv = []string{"SHARED_TOKEN"} })
	plain, asking, greedy := r.assign("greet"), r.assign("greet"), r.assign("greet")
	asking.Spec.Env, greedy.Spec.Env = []string{"SHARED_TOKEN"}, []string{"AWS_SECRET_ACCESS_KEY"}
	if got := r.output(plain) + r.output(asking); got != `"" """shared" ""` {
		t.Errorf("the workers saw %s", got)
	}
	wantFailure(t, r.launch(greedy, ended), protocol.Fatal, "does not share the variable AWS_SECRET_ACCESS_KEY")
	// The rig repeated each launch with every heartbeat.
	if stats := r.groom.Stats(); stats.Launched != 3 || stats.Workers != 0 || r.groom.Health() != nil {
		t.Errorf("got %+v, %v", stats, r.groom.Health())
	}

	request := protocol.LogRequest{Attempt: plain.Attempt}
	conn := must.Get(rpc.Dial(t.Context(), r.issue(creds.Master), r.groom.info.Address, creds.Groom, time.Minute))
	defer conn.Close()
	if chunk, err := protocol.ReadLog.Call(t.Context(), conn, request); string(chunk.Data) != "printed\n[task 0] logged\n" {
		t.Errorf("the log is %q: %v", chunk.Data, err)
	}
}

func TestARevokedMasterIsRefused(t *testing.T) {
	r := newRig(t, nil)
	master := r.issue(creds.Master)
	r.order(protocol.Directives{Revoked: []string{master.Serial}}, func(report protocol.GroomReport) bool { return report.Revocations == 1 })
	if _, err := protocol.ReadLog.Call(t.Context(), r.groom.mux.As(master.Identity), protocol.LogRequest{}); rpc.CodeOf(err) != rpc.Revoked {
		t.Errorf("got %v", err)
	}
}

func TestARevokedLeaderIsNotFollowedEvenAfterARestart(t *testing.T) {
	r := newRig(t, nil)
	must.Get(0, r.groom.apply(t.Context(), protocol.Directives{Revoked: []string{r.master.Serial}}))
	r.shutDown()

	c := r.groom.config
	c.Listener = must.Get(net.Listen("tcp", "127.0.0.1:0"))
	defer c.Listener.Close()
	restarted := must.Get(New(c))
	defer restarted.close()
	ctx, cancel := context.WithCancel(t.Context())
	restarted.leader.Searching = func(error) { cancel() }
	if _, err := protocol.Heartbeat.Call(ctx, restarted.master, protocol.GroomReport{}); err == nil || !strings.Contains(err.Error(), "has been revoked") {
		t.Errorf("got %v", err)
	}
}

// A restored master has forgotten some revocations, so its list may be as long as the groom's and yet differ.
func TestRevocationsAreAskedOfEachNewLeaderAndNoneIsForgotten(t *testing.T) {
	r := newRig(t, nil)
	r.order(protocol.Directives{Term: 1, Revoked: []string{"a", "b"}}, func(report protocol.GroomReport) bool { return report.Revocations == 2 })
	r.order(protocol.Directives{Term: 2}, func(report protocol.GroomReport) bool { return report.Term == 2 && report.Revocations == 0 })
	r.order(protocol.Directives{Term: 2, Revoked: []string{"a", "c"}}, func(report protocol.GroomReport) bool { return report.Revocations == 2 })
	for _, serial := range []string{"a", "b", "c"} {
		if !r.groom.isRevoked(creds.Identity{Serial: serial}) {
			t.Errorf("serial %s is not revoked", serial)
		}
	}
}

func TestADeposedLeadersDirectivesAreRefused(t *testing.T) {
	r := newRig(t, nil)
	a := r.assign("linger")
	r.launch(a, hasChild)
	err := r.groom.apply(t.Context(), protocol.Directives{Term: 4, Stop: []protocol.Stop{{Attempt: a.Attempt}}, Launch: []protocol.Assignment{r.assign("greet")}})
	if stats := r.groom.Stats(); err == nil || stats.Launched != 1 || stats.Workers != 1 {
		t.Errorf("got %+v, %v", stats, err)
	}
}

func TestAStoppedWorkerEndsWithItsChildrenAndFiles(t *testing.T) {
	for _, frozen := range []bool{false, true} {
		r := newRig(t, nil)
		a := r.assign("linger")
		got := r.launch(a, hasChild)
		if frozen {
			must.Get(0, syscall.Kill(got.PID, syscall.SIGSTOP))
		}
		r.order(protocol.Directives{Term: 5, Stop: []protocol.Stop{{Attempt: a.Attempt, Discard: true}}}, func(report protocol.GroomReport) bool { return len(report.Attempts) == 0 })
		awaitExit(got.PID)
		awaitExit(int(got.Tasks[0].Counters["child"]))
		r.shutDown()
		for _, dir := range []string{filepath.Dir(a.OutputFolder), r.groom.work.attempts()} {
			if left := must.Get(os.ReadDir(dir)); len(left) > 0 {
				t.Errorf("%s still holds %v", dir, left)
			}
		}
		if !r.await(func(protocol.GroomReport) bool { return true }).Leaving {
			t.Error("the groom did not say that it was leaving")
		}
	}
}

func TestADeadWorkerIsExplained(t *testing.T) {
	r := newRig(t, nil)
	crashed := r.launch(r.assign("crash"), ended)
	wantFailure(t, crashed, protocol.Crash, "exited with status 2 before its tasks had returned: panic: outside the task's goroutine")
	if !strings.Contains(crashed.Failure.Stack, "groom_test.go") {
		t.Errorf("the stack is %q", crashed.Failure.Stack)
	}
	exited := r.launch(r.assign("exit"), ended)
	wantFailure(t, exited, protocol.Crash, "status 3 before its tasks had returned")
	if f := exited.Failure; strings.Contains(f.Message, "giving up") || !strings.Contains(f.Stack, "giving up") {
		t.Errorf("the end of the log belongs in the stack, which only the owner sees; got %+v", *f)
	}

	hoarder := r.assign("hoard")
	hoarder.Spec.Memory = 64 << 20
	wantFailure(t, r.launch(hoarder, ended), protocol.Fatal, "over its limit of 64 MiB")

	for signal, want := range map[syscall.Signal]string{syscall.SIGKILL: "the worker was killed", syscall.SIGSTOP: "frozen"} {
		a := r.assign("linger")
		if signal == syscall.SIGSTOP {
			a.LinkTimeout = 3 * time.Second
		}
		got := r.launch(a, hasChild)
		must.Get(0, syscall.Kill(got.PID, signal))
		wantFailure(t, r.launch(a, ended), protocol.Crash, want)
		awaitExit(int(got.Tasks[0].Counters["child"]))
	}
}

func TestARootGroomRunsShippedProgramsAsAUserWhoCannotReadItsKeys(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("only root can run a worker as another user")
	}
	r := newRig(t, func(c *Config) { c.WorkerUser = "" })
	key := filepath.Join(r.dir, "groom.pem")
	must.Get(0, errors.Join(os.Chmod(filepath.Dir(r.dir), 0o755), os.Chmod(r.dir, 0o755), r.groom.config.Credential.Save(key)))
	a := r.assign("", "words.txt", key)
	executable := r.stage(a, "shipped", must.Get(os.ReadFile(must.Get(os.Executable()))))
	a.Spec.Program.Executable, a.Spec.Files = &executable, []wire.Artifact{r.stage(a, "words.txt", []byte("oak"))}
	if got := r.output(a); got != "oak <nil>; permission denied;" {
		t.Errorf("got %q", got)
	}
}

func TestAnArtifactCannotLeaveItsFolder(t *testing.T) {
	r := newRig(t, nil)
	a := r.assign("greet")
	a.Spec.Files = []wire.Artifact{r.stage(a, "../words.txt", []byte("oak"))}
	wantFailure(t, r.launch(a, ended), protocol.Fatal, "not a file name")
}

func TestAWorkerReachesOnlyItsOwnFilesAndOnlyWhileItRuns(t *testing.T) {
	r := newRig(t, nil)
	own, other := r.assign(""), r.assign("")
	secret := filepath.Join(other.CheckpointFolder, "state")
	must.Get(0, os.WriteFile(secret, []byte("theirs"), 0o600))
	own.Splits[0].Ranges = []storage.Range{{File: storage.File{URL: secret}}}
	a := newAttempt(t.Context(), r.groom, own)
	files := newAttemptFiles(a.working, storage.Local{}, &own)
	write := func(url string) error {
		_, err := files.write(t.Context(), protocol.WriteRequest{URL: url, Bulk: rpc.Bulk{Data: []byte("mine")}})
		return err
	}
	for _, url := range []string{secret, own.CheckpointFolder + "/../../job-2/saved/state", own.CheckpointFolder + "/.."} {
		_, err := files.read(t.Context(), protocol.ReadRequest{File: storage.File{URL: url}, Length: 6})
		if rpc.CodeOf(err) != rpc.Denied || rpc.CodeOf(write(url)) != rpc.Denied {
			t.Errorf("%s: reading gave %v, writing %v", url, err, write(url))
		}
	}

	part := filepath.Join(own.OutputFolder, "part-00000")
	must.Get(0, write(part))
	a.stop(false)
	files.close()
	if err := write(part); err == nil || len(must.Get(os.ReadDir(own.OutputFolder))) > 0 {
		t.Errorf("a stopped worker wrote, or left a file: %v", err)
	}
}

func TestOutputFollowsNoLinkOutOfItsFolder(t *testing.T) {
	chosen, elsewhere := t.TempDir(), t.TempDir()
	must.Get(0, errors.Join(os.Mkdir(filepath.Join(elsewhere, "1"), 0o700), os.Symlink(elsewhere, filepath.Join(chosen, "staging"))))
	a := protocol.Assignment{OutputFolder: filepath.Join(chosen, "staging", "1"), CheckpointFolder: t.TempDir(), Splits: make([]storage.Split, 1)}
	files := newAttemptFiles(t.Context(), storage.Local{}, &a)
	_, err := files.write(t.Context(), protocol.WriteRequest{URL: a.OutputFolder + "/part-00000", Commit: true})
	if err == nil || files.discard(t.Context()) == nil || len(must.Get(os.ReadDir(filepath.Join(elsewhere, "1")))) > 0 {
		t.Errorf("the groom followed the link: %v", err)
	}
}

func TestMeshPorts(t *testing.T) {
	for _, bad := range [][2]string{{"host:7000", "7100"}, {"host:7000", "9-8"}, {"host:7000", "1-2x"}} {
		if _, err := newMeshPorts("127.0.0.1:7000", bad[0], bad[1]); err == nil {
			t.Errorf("%q was accepted", bad)
		}
	}
	taken, address, err := must.Get(newMeshPorts("127.0.0.1:7000", "outside:7000", "")).listen()
	if err != nil || !strings.HasPrefix(address, "outside:") {
		t.Fatalf("got %s, %v", address, err)
	}
	defer taken.Close()
	port := strings.TrimPrefix(address, "outside:")
	if _, _, err := must.Get(newMeshPorts("127.0.0.1:7000", "outside:7000", port+"-"+port)).listen(); err == nil {
		t.Error("a range with no free port gave one")
	}
}
