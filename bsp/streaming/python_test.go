package streaming_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/bsptest"
	"github.com/lockstep-bsp/lockstep/bsp/internal/solo"
	"github.com/lockstep-bsp/lockstep/bsp/internal/worker"
	"github.com/lockstep-bsp/lockstep/bsp/private/protocol"
	"github.com/lockstep-bsp/lockstep/bsp/python/pythontest"
	"github.com/lockstep-bsp/lockstep/bsp/storage"
	"github.com/lockstep-bsp/lockstep/bsp/streaming"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
	"github.com/lockstep-bsp/lockstep/sync/group"
)

var cases = streaming.Script("testdata/cases.py")

// run runs a program of cases.py with two tasks.
func run(t *testing.T, name string, job bsptest.Job) (bsptest.Result, error) {
	t.Helper()
	pythontest.Require(t)
	job.Tasks, job.Args = 2, append([]string{name}, job.Args...)
	return bsptest.Run(t.Context(), cases, job)
}

func TestTheLoopSurvivesACrashInEverySuperstep(t *testing.T) {
	pythontest.Require(t)
	const want = `before 0
0 0 0 ''
1 1 2 '01'
2 2 3 '01'
[(0, 'early'), (1, 'early'), (1, 'one'), (1, 'two'), (1, 'three')] 01
`
	var log strings.Builder
	bsptest.Check(t, cases, bsptest.Job{Tasks: 2, Args: []string{"loop"}, Log: &log}, func(t *testing.T, result bsptest.Result) {
		if result.Parts[0] != want || !maps.Equal(result.Counters, map[string]int64{"before": 2, "turns": 6}) {
			t.Errorf("got\n%s%v, want\n%s", result.Parts[0], result.Counters, want)
		}
		for _, line := range []string{"[task 0] a stray print at import\n", "[task 1] a stray write, with no line end"} {
			if !strings.Contains(log.String(), line) {
				t.Errorf("the log lacks %q:\n%s", line, &log)
			}
		}
	})
}

func TestAResumedScriptSkipsTheTurnsBeforeItsCheckpoint(t *testing.T) {
	if result, err := run(t, "forgetful", bsptest.Job{CrashEverySuperstep: true}); err != nil || result.Output != "2\n2\n" {
		t.Errorf("got %q and %v, want only the second turn's share", result.Output, err)
	}
}

// recovered crashes a job once, and returns how the next attempt ends, with the check that a cluster makes.
func recovered(t *testing.T, crashAt int64, args ...string) error {
	pythontest.Require(t)
	j := &solo.Job{
		Spec: wire.JobSpec{CheckpointEvery: 1, Args: args}, Splits: make([]storage.Split, 2),
		Store: new(solo.Memory), CheckpointFolder: "/c", Log: io.Discard,
	}
	j.Released = func(r group.Release) error {
		if r.Epoch == 1 && r.Barrier == (group.Barrier{Superstep: crashAt, Kind: group.Save}) {
			return io.EOF
		}
		return nil
	}
	program := worker.Program{Run: func(t *worker.Task) error { return cases((*bsp.Peer)(t)) }}
	if _, err := j.Attempt(t.Context(), program, "/out"); !errors.Is(err, io.EOF) {
		t.Fatalf("got %v, want a crash", err)
	}
	_, err := j.Attempt(t.Context(), program, "/out")
	return err
}

func TestLoopsInARowAndInsideEachOtherSurviveCrashes(t *testing.T) {
	const want = "0 2 True\n0 1 True\n1 2 True\n1 1 True\n36 4\n"
	result, err := run(t, "stages", bsptest.Job{CrashEverySuperstep: true})
	if err != nil || result.Output != want+want || result.Crashes != 5 || !strings.HasPrefix(result.Summary["queues never read"], `"wrods":`) {
		t.Errorf("got %+v and %v", result, err)
	}
	for superstep := int64(2); superstep <= 5; superstep++ {
		if err := recovered(t, superstep, "stages"); err != nil {
			t.Errorf("after a crash in superstep %d: %v", superstep, err)
		}
	}
}

func TestARecoveryNoticesAScriptsUndeclaredState(t *testing.T) {
	for _, where := range []string{"state", "messages"} {
		if f, _ := errors.AsType[*protocol.Failure](recovered(t, 3, "undeclared", where)); f == nil || f.Kind != protocol.Diverged {
			t.Errorf("in its %s: got %v", where, f)
		}
	}
	if err := recovered(t, 3, "undeclared", "state", "random"); err != nil {
		t.Errorf("a script that is random on purpose: %v", err)
	}
}

func TestSurroundingsAndCollectives(t *testing.T) {
	result, err := run(t, "surroundings", bsptest.Job{
		Args: []string{"a b"}, Settings: map[string]string{"iterations": "3"},
		Files: bsptest.Input(t, "side"), Format: "csv", SingleFile: true,
	})
	const want = "2 ['a b'] ['a b'] {'iterations': '3'} csv %s\n[0, 1] ab 1\n1 side ''\né,\"a,b\"\n"
	if err != nil || result.Output != fmt.Sprintf(want+want, "True", "False") || result.Summary["mood"] != "7" {
		t.Errorf("got\n%s%v and %v", result.Output, result.Summary, err)
	}
}

func TestMoreMessagesThanAPipeHoldsArriveInOrder(t *testing.T) {
	if result, err := run(t, "flood", bsptest.Job{Workers: 2}); err != nil || result.Output != "True\n0\nTrue\n0\n" {
		t.Errorf("got %q and %v", result.Output, err)
	}
}

func TestLines(t *testing.T) {
	text := strings.Repeat("só\u2028me\x0c line\r\n\r\n", 10_000)
	result, err := run(t, "lines", bsptest.Job{Inputs: bsptest.Input(t, text)})
	if want := "*" + strings.ReplaceAll(text, "\r", ""); err != nil || result.Output != want {
		t.Errorf("got %d bytes and %v, want %d", len(result.Output), err, len(want))
	}
	for input, want := range map[string]string{text + "bad\nfine": "input:20001: no good", "fine\n\xff": "input:2: the line"} {
		if _, err = run(t, "lines", bsptest.Job{Inputs: bsptest.Input(t, input)}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestFailures(t *testing.T) {
	for _, c := range []struct {
		name    string
		retried bool
		want    []string
	}{
		{"fault", true, []string{"task 1 failed in superstep 2: ZeroDivisionError", "Traceback", "in _fault", "peer.rank * step - 2"}},
		{"killed", true, []string{"cases.py ended (signal: killed)"}},
		{"refusal", false, []string{"task 0 says no"}},
		{"mismatch", false, []string{"task 0 called broadcast from 0 but task 1 called broadcast from 1"}},
		{"lossy_state", false, []string{"must be a dataclass, a SimpleNamespace or a dict, not deque"}},
		{"unsaveable_state", false, []string{"cannot be checkpointed", "generator"}},
		{"exit", false, []string{"cases.py ended (exit status 1) before", "last words"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			_, err := run(t, c.name, bsptest.Job{CrashEverySuperstep: c.name == "unsaveable_state"})
			if failure, ok := errors.AsType[*protocol.Failure](err); !ok || (failure.Kind == protocol.Crash) != c.retried {
				t.Fatalf("got %#v (%v), want a failure with retried = %v", failure, err, c.retried)
			}
			for _, want := range c.want {
				if !strings.Contains(err.Error(), want) {
					t.Errorf("got %v, want %q in it", err, want)
				}
			}
		})
	}
}

func TestAKilledJobEndsItsChild(t *testing.T) {
	pythontest.Require(t)
	ctx, kill := context.WithCancel(t.Context())
	log, logWriter := io.Pipe()
	ended := make(chan error)
	go func() {
		_, err := bsptest.Run(ctx, cases, bsptest.Job{Args: []string{"sleep"}, Log: logWriter})
		logWriter.Close()
		ended <- err
	}()
	var pid int
	_, err := fmt.Fscanf(log, "[task 0] a stray print at import\n[task 0] asleep as %d\n", &pid)
	kill()
	log.Close()
	if ending := <-ended; err != nil || !errors.Is(ending, context.Canceled) {
		t.Fatalf("reading the log gave %v, and the job %v", err, ending)
	}
	if err := syscall.Kill(pid, 0); !errors.Is(err, syscall.ESRCH) {
		t.Errorf("the child outlived its job: %v", err)
	}
}

func TestScriptsAsPeopleSaveThem(t *testing.T) {
	pythontest.Require(t)
	const fine = "import lockstep\nlockstep.main(lambda peer: peer.print('fine'))\n"
	for _, c := range []struct{ name, text, want string }{
		{"no extension", "\ufeff#!/usr/bin/env python3\r\n" + strings.ReplaceAll(fine, "\n", "\r\n"), "fine\n"},
		{"syntax.py", "def run(:\n", "SyntaxError"},
		{"idle.py", "import lockstep\n", "must end with lockstep.main(run)"},
		{"elsewhere.py", "#!/no/such/python\n" + fine, "cannot start the interpreter of elsewhere.py"},
	} {
		path := filepath.Join(t.TempDir(), c.name)
		if err := os.WriteFile(path, []byte(c.text), 0o600); err != nil {
			t.Fatal(err)
		}
		result, err := bsptest.Run(t.Context(), streaming.Script(path), bsptest.Job{})
		if result.Output != c.want && (err == nil || !strings.Contains(err.Error(), c.want)) {
			t.Errorf("%s gave %q and %v, want %q", c.name, result.Output, err, c.want)
		}
	}
}
