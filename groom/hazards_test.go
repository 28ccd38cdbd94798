package groom

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/lockstep-bsp/lockstep/bsp/private/must"
	"github.com/lockstep-bsp/lockstep/bsp/private/protocol"
	"github.com/lockstep-bsp/lockstep/bsp/private/rpc"
	"github.com/lockstep-bsp/lockstep/bsp/storage"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
)

// These tests are about what a careless program could leave behind, or do to its groom.

// The groom is this test, run again in a process of its own.
func TestAKilledGroomTakesAlongAWorkerThatIsPrintingAndItsChildren(t *testing.T) {
	const inside = "LOCKSTEP_TEST_GROOM"
	if os.Getenv(inside) != "" {
		r := newRig(t, nil)
		got := r.launch(r.assign("linger", "and print"), hasChild)
		fmt.Println(got.PID, got.Tasks[0].Counters["child"])
		must.Get(0, syscall.Kill(os.Getpid(), syscall.SIGKILL))
	}
	groom := exec.Command(must.Get(os.Executable()), "-test.run=^"+t.Name()+"$")
	groom.Env = append(os.Environ(), inside+"=1", "TMPDIR="+t.TempDir())
	said, _ := groom.Output() // It dies of a signal.
	var worker, child int
	if _, err := fmt.Sscan(string(said), &worker, &child); err != nil {
		t.Fatalf("the groom said %q: %v", said, err)
	}
	t.Logf("worker %d, child %d", worker, child)
	awaitExit(worker)
	awaitExit(child)
}

func TestAChangedSideFileDoesNotReachTheNextAttempt(t *testing.T) {
	r := newRig(t, nil)
	for range 2 {
		a := r.assign("scribble", "words.txt")
		a.Spec.Files = []wire.Artifact{r.stage(a, "words.txt", []byte("oak"))}
		if got := r.output(a); got != "oak" {
			t.Errorf("the side file held %q", got)
		}
	}
}

// The first would keep its job waiting for ever. The second, in a heartbeat, would cut the groom off for good.
func TestAFailureOfAnUnknownKindOrOfAnySizeEndsOnlyItsOwnAttempt(t *testing.T) {
	r := newRig(t, nil)
	for _, failure := range []protocol.Failure{{Kind: 99}, {Message: strings.Repeat("x", 1<<20)}} {
		a := newAttempt(t.Context(), r.groom, r.assign(""))
		r.await(func(report protocol.GroomReport) bool { return report.Sequence > 0 })
		report := protocol.AttemptReport{State: protocol.Failed, Failure: &failure, Tasks: make([]protocol.TaskReport, 1)}
		if _, err := protocol.WorkerReport.Call(t.Context(), a.routes().As(workerIdentity), report); err == nil {
			t.Fatalf("a failure of kind %d and %d bytes was accepted", failure.Kind, len(failure.Message))
		}
		wantFailure(t, a.status(), protocol.Fatal, "malformed report")
	}
}

func TestTheLargestReportThatAProgramCanMakeIsAccepted(t *testing.T) {
	r := newRig(t, nil)
	if got := r.launch(r.assign("tell all"), ended); got.Failure != nil || len(got.Tasks[0].Summary) != 256 {
		t.Errorf("the attempt ended with %v", got.Failure)
	}
}

func TestAWorkerCannotUseUpItsGroomsDescriptors(t *testing.T) {
	a := protocol.Assignment{OutputFolder: t.TempDir(), Splits: make([]storage.Split, 1)}
	files := newAttemptFiles(t.Context(), storage.Local{}, &a)
	defer files.close()
	for i := range 100 {
		if _, err := files.write(t.Context(), protocol.WriteRequest{URL: filepath.Join(a.OutputFolder, fmt.Sprint(i))}); err != nil {
			if i < 3 || !strings.Contains(err.Error(), "files at once") {
				t.Errorf("file %d: %v", i, err)
			}
			return
		}
	}
	t.Error("one task has 100 files open")
}

func TestAStoreThatIsAwayIsToldFromACheckpointThatIsGone(t *testing.T) {
	a := protocol.Assignment{OutputFolder: t.TempDir(), CheckpointFolder: t.TempDir(), Splits: make([]storage.Split, 1)}
	files := newAttemptFiles(t.Context(), storage.Local{}, &a)
	read := func() error {
		_, err := files.read(t.Context(), protocol.ReadRequest{File: storage.File{URL: a.CheckpointFolder + "/state"}})
		return err
	}
	if err := errors.Join(files.checkOutput(), read()); !errors.Is(err, os.ErrNotExist) || rpc.CodeOf(err) == rpc.Away {
		t.Errorf("with the store there: %v", err)
	}
	must.Get(0, errors.Join(os.Remove(a.CheckpointFolder), os.Remove(a.OutputFolder)))
	_, err := files.write(t.Context(), protocol.WriteRequest{URL: a.OutputFolder + "/part-00000"})
	if rpc.CodeOf(read()) != rpc.Away || rpc.CodeOf(err) != rpc.Away {
		t.Errorf("with the folders away, reading gave %v and writing %v", read(), err)
	}
	if err := files.checkOutput(); err == nil || !strings.Contains(err.Error(), "at the same URL for every master and groom") {
		t.Errorf("at a launch: %v", err)
	}
}
