package solo

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/lockstep-bsp/lockstep/bsp/internal/worker"
	"github.com/lockstep-bsp/lockstep/bsp/private/protocol"
	"github.com/lockstep-bsp/lockstep/bsp/storage"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
	"github.com/lockstep-bsp/lockstep/sync/group"
)

// These tests are about a store or an input that fails.

func TestACorruptCheckpointIsNamedAndTheOlderOneServes(t *testing.T) {
	for _, name := range []string{"/c/state-e1-s4-t1", "/c/output-e1-s2-t0", "/c/output-e1-s4-t0"} {
		for _, damage := range []func(*Memory){
			func(m *Memory) { m.Files.Delete(name) },
			func(m *Memory) { m.Files.Store(name, []byte("3\n7\n")) },
		} {
			store := new(Memory)
			j := newJob(store)
			wantCounted(t, j)
			damage(store)
			for _, superstep := range []int64{4, 2}[:1+strings.Count(name, "s2")] {
				_, err := j.Attempt(t.Context(), counting, "/out")
				wantFailure(t, err, protocol.BadCheckpoint, fmt.Sprint("resuming from superstep ", superstep))
				j.Group.Drop(superstep)
			}
			wantCounted(t, j)
		}
	}
}

// fullDisk fails to write, or only to commit, the files whose names hold a text.
type fullDisk struct {
	*Memory
	text     string
	atCommit bool
}

type fullWriter struct{ storage.Writer }

func (fullWriter) Commit() error { return syscall.ENOSPC }

func (d fullDisk) Create(ctx context.Context, url string) (storage.Writer, error) {
	w, err := d.Memory.Create(ctx, url)
	switch {
	case !strings.Contains(url, d.text):
		return w, err
	case d.atCommit:
		return fullWriter{w}, err
	}
	return nil, syscall.ENOSPC
}

func TestACheckpointThatTheStoreCannotTakeIsSkipped(t *testing.T) {
	for text, want := range map[string][]int64{"state-e1-s4-t1": {2}, "output-e1-s4-t1": {2}, "state-e1-s2-t1": {4}, "output-e1-s2-t0": {4}, "/c/": nil} {
		for _, atCommit := range []bool{false, true} {
			store, log := new(Memory), new(strings.Builder)
			j := newJob(fullDisk{store, text, atCommit})
			j.Log = log
			if _, err := j.Attempt(t.Context(), counting, "/out"); err != nil {
				t.Fatalf("%s: %v", text, err)
			}
			var got []int64
			for _, c := range j.Group.Checkpoints {
				got = append(got, c.Superstep)
			}
			if !slices.Equal(got, want) || strings.Count(log.String(), "without a checkpoint") != 1 || !strings.Contains(log.String(), "no space left") {
				t.Errorf("%s: got the checkpoints %v, want %v, and the log %q", text, got, want, log)
			}
			if _, left := store.Files.Load("/c/state-e1-s4-t0"); left && text == "state-e1-s4-t1" && !atCommit {
				t.Error("half a checkpoint was left in the full store")
			}
			// What was output before a checkpoint that was skipped is in the next.
			j.Store = store
			wantCounted(t, j)
		}
	}
}

func TestAFailedWriteOfOutputIsReported(t *testing.T) {
	store := new(Memory)
	j := newJob(fullDisk{store, "part-00001", true})
	_, err := j.Attempt(t.Context(), counting, "/out")
	if wantFailure(t, err, protocol.Crash, "no space left on device"); j.Group.Released.Kind == group.Finish {
		t.Error("the job finished")
	}
	j.Store = store
	wantCounted(t, j)
}

func TestOutputLargerThanItsBufferSurvivesASkippedCheckpoint(t *testing.T) {
	program := worker.Program{Random: true, Run: func(t *worker.Task) error {
		t.Supersteps(nil, func(turn int) bool {
			fmt.Fprint(t.Output(), strings.Repeat(fmt.Sprint(turn), 700_000))
			return turn < 5
		})
		return nil
	}}
	store := new(Memory)
	j, parts := newJob(fullDisk{store, "-s2-", false}), map[string]int{}
	for range 2 {
		if _, err := j.Attempt(t.Context(), program, "/out"); err != nil {
			t.Fatal(err)
		}
		part, _ := store.Files.Load("/out/part-00001")
		parts[string(part.([]byte))]++
	}
	if len(parts) != 1 || j.Group.Latest().Superstep != 4 {
		t.Errorf("got %d different outputs, and the checkpoints %v", len(parts), j.Group.Checkpoints)
	}
}

func check(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

// withInput returns a job of two tasks on one file.
func withInput(t *testing.T) (j *Job, path string) {
	j, path = newJob(new(Memory)), filepath.Join(t.TempDir(), "edges.txt")
	check(t, os.WriteFile(path, []byte("1 2\n3 4\n"), 0o600))
	var err error
	j.Splits, err = Plan(t.Context(), wire.JobSpec{Tasks: 2, Inputs: []storage.Input{{URL: path}}})
	check(t, err)
	return j, path
}

// disguise gives a file new content but its old time, as cp -p can.
func disguise(path, content string, inPlace bool) error {
	old, err := os.Stat(path)
	if err == nil && !inPlace {
		err = os.Rename(path, path+".old")
	}
	if err != nil {
		return err
	}
	return errors.Join(os.WriteFile(path, []byte(content), 0o600), os.Chtimes(path, old.ModTime(), old.ModTime()))
}

func readInput(t *worker.Task) error {
	return storage.Copy(t.Context(), io.Discard, t.Inputs(), t.Split().Ranges[0].File)
}

var reading = worker.Program{Random: true, Run: func(t *worker.Task) error {
	if err := readInput(t); err != nil {
		return err
	}
	return counting.Run(t)
}}

func TestAnInputThatChangedOrVanishedIsNamedAndNotRetried(t *testing.T) {
	for want, change := range map[string]func(string) error{
		"changed since the job began":     func(path string) error { return os.WriteFile(path, []byte("1 2\n"), 0o600) },
		"groom local-0 cannot see the in": os.Remove,
	} {
		j, path := withInput(t)
		check(t, change(path))
		_, err := j.Attempt(t.Context(), reading, "/out")
		wantFailure(t, err, protocol.Fatal, want)
		wantFailure(t, err, protocol.Fatal, path)
	}
}

func TestAnInputOfTheSameSizeAndTimeIsKnownByItsContent(t *testing.T) {
	for _, inPlace := range []bool{true, false} {
		j, path := withInput(t)
		for _, content := range []string{"1 2\n3 4\n", "1 2\n3 4\n"} {
			check(t, disguise(path, content, inPlace))
			_, err := j.Attempt(t.Context(), reading, "/out")
			check(t, err)
		}
		check(t, disguise(path, "1 2\n3 5\n", inPlace))
		_, err := j.Attempt(t.Context(), reading, "/out")
		wantFailure(t, err, protocol.Fatal, path+": changed since the job began")

		// If the store could not take the sums, the checkpoint still does not pass for one of this input.
		j.Store.(*Memory).Files.Delete("/c/input-t1")
		_, err = j.Attempt(t.Context(), reading, "/out")
		wantFailure(t, err, protocol.BadCheckpoint, "saved with another input")

		j.Group.Checkpoints = nil
		check(t, disguise(path, "1 3\n3 5\n", inPlace))
		_, err = j.Attempt(t.Context(), reading, "/out")
		wantFailure(t, err, protocol.Fatal, path+": changed since the job began")
	}
}

func TestTasksOfOneAttemptNeverReadDifferentFiles(t *testing.T) {
	j, path := withInput(t)
	_, err := j.Attempt(t.Context(), worker.Program{Run: func(t *worker.Task) (err error) {
		if t.Rank() == 0 {
			err = errors.Join(readInput(t), disguise(path, "5 6\n7 8\n", false))
		}
		t.Collect(worker.AllGather, 0, nil)
		return errors.Join(err, readInput(t))
	}}, "/out")
	if f, _ := errors.AsType[*protocol.Failure](err); f == nil || !strings.Contains(f.Message, path) {
		t.Errorf("got %v, want the end of the attempt", err)
	}
}

func TestAnInputThatIsAwayDuringARecoveryIsWaitedFor(t *testing.T) {
	j, path := withInput(t)
	_, err := j.Attempt(t.Context(), reading, "/out")
	check(t, err, os.Rename(path, path+".away"))
	_, err = j.Attempt(t.Context(), reading, "/out")
	wantFailure(t, err, protocol.Outage, path)
	check(t, os.Rename(path+".away", path))
	_, err = j.Attempt(t.Context(), reading, "/out")
	check(t, err)
}
