package solo

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/lockstep-bsp/lockstep/bsp/internal/mesh"
	"github.com/lockstep-bsp/lockstep/bsp/internal/worker"
	"github.com/lockstep-bsp/lockstep/bsp/private/protocol"
	"github.com/lockstep-bsp/lockstep/bsp/storage"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
)

// counting writes a line before its loop, in each of six turns, and after it.
var counting = worker.Program{Run: func(t *worker.Task) error {
	fmt.Fprintln(t.Output(), "start")
	total := 0
	t.Supersteps([]any{&total}, func(turn int) bool {
		total += turn
		fmt.Fprintln(t.Output(), total)
		return turn < 5
	})
	fmt.Fprintln(t.Output(), "end")
	return t.Progress().Count("total", int64(total))
}, Random: true}

const counted = "start\n0\n1\n3\n6\n10\n15\nend\n"

func newJob(store storage.FS) *Job {
	return &Job{Spec: wire.JobSpec{CheckpointEvery: 2}, Splits: make([]storage.Split, 2), Store: store, CheckpointFolder: "/c", Log: io.Discard}
}

func wantFailure(t *testing.T, err error, kind protocol.FailureKind, text string) (stack string) {
	t.Helper()
	f, ok := errors.AsType[*protocol.Failure](err)
	if !ok || f.Kind != kind || !strings.Contains(f.Message, text) {
		t.Fatalf("got %#v, want kind %d with %q", err, kind, text)
	}
	return f.Stack
}

func wantCounted(t *testing.T, j *Job) {
	t.Helper()
	if _, err := j.Attempt(t.Context(), counting, "/out"); err != nil {
		t.Fatal(err)
	}
	if got, _ := j.Store.(*Memory).Files.Load("/out/part-00001"); string(got.([]byte)) != counted {
		t.Errorf("got %q, want %q", got, counted)
	}
}

func TestMessagesPastTheMemoryLimitFailTheJob(t *testing.T) {
	for workers := 1; workers <= 2; workers++ {
		j := newJob(new(Memory))
		j.Workers, j.Memory = workers, 4<<20
		_, err := j.Attempt(t.Context(), worker.Program{Run: func(t *worker.Task) error {
			for {
				t.Send(mesh.Batch{To: 1 - t.Rank(), Tag: 1, Count: 1, Data: make([]byte, 1<<20)})
			}
		}}, "/out")
		wantFailure(t, err, protocol.Fatal, "memory limit of 4 MiB")
	}
}

func stuckInUserCode(t *worker.Task) { <-t.Context().Done() }

func TestTheSuperstepTimeoutNamesTheTaskAndShowsItsStack(t *testing.T) {
	j := newJob(new(Memory))
	j.Splits, j.Spec.SuperstepTimeout = j.Splits[:1], time.Millisecond
	reports, err := j.Attempt(t.Context(), worker.Program{Run: func(t *worker.Task) error {
		stuckInUserCode(t)
		return nil
	}}, "/out")
	if stack := wantFailure(t, err, protocol.Fatal, "task 0 did not reach the end of superstep 0"); !strings.Contains(stack, "stuckInUserCode") || reports[0].Waiting {
		t.Errorf("got %+v with the stack %s", reports, stack)
	}
}

func TestTheSuperstepTimeoutEndsALoopOfCollectives(t *testing.T) {
	j := newJob(new(Memory))
	j.Workers, j.Spec.SuperstepTimeout = 2, 300*time.Millisecond
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Second)
	defer cancel()
	_, err := j.Attempt(ctx, worker.Program{Run: func(t *worker.Task) error {
		for {
			t.Collect(worker.AllGather, 0, nil)
		}
	}}, "/out")
	wantFailure(t, err, protocol.Fatal, "did not reach the end of superstep 0")
}

func TestAHostThatRunsOutOfSomethingIsTriedAgain(t *testing.T) {
	for errno, kind := range map[syscall.Errno]protocol.FailureKind{
		syscall.ENOSPC: protocol.Crash, syscall.EMFILE: protocol.Crash, syscall.EAGAIN: protocol.Crash, syscall.ENOMEM: protocol.Crash,
		syscall.ENOENT: protocol.Fatal, syscall.EACCES: protocol.Fatal,
	} {
		_, err := newJob(new(Memory)).Attempt(t.Context(), worker.Program{Run: func(*worker.Task) error {
			return fmt.Errorf("cannot start the interpreter: %w", &os.PathError{Op: "fork/exec", Path: "python3", Err: errno})
		}}, "/out")
		wantFailure(t, err, kind, errno.Error())
	}
}

func TestAProgramRunsByItself(t *testing.T) {
	out := filepath.Join(t.TempDir(), "counts.tsv")
	for _, c := range []struct {
		args           []string
		status         int
		stdout, stderr string
	}{
		{[]string{"--tasks", "2"}, 0, counted + counted, "total: 30"},
		{[]string{"--output", out}, 0, "", "total: 15"},
		{[]string{"--output", out}, 1, "", "--overwrite"},
		{[]string{"--output", out, "--overwrite", "--input", out}, 1, "", "the job's input"},
		{[]string{"--output", out, "--overwrite", "--file", out}, 1, "", "the job's input"},
		{[]string{"--input", "nowhere.txt"}, 1, "", "nowhere.txt"},
		{[]string{"--input", "\x1b[2J"}, 1, "", `\x1b[2J`},
		{[]string{"--tasks", "0"}, 2, "", "want a number from 1"},
	} {
		var stdout, stderr bytes.Buffer
		status := Main(counting, append([]string{"counting"}, c.args...), &stdout, &stderr)
		if status != c.status || stdout.String() != c.stdout || !strings.Contains(stderr.String(), c.stderr) {
			t.Errorf("%v: status %d, output %q, errors %q", c.args, status, &stdout, &stderr)
		}
	}
	if left, _ := os.ReadDir(filepath.Dir(out)); len(left) != 1 {
		t.Errorf("the output's folder holds %v", left)
	}
}
