package bsptest

import (
	"bytes"
	"encoding/gob"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/internal/solo"
	"github.com/lockstep-bsp/lockstep/bsp/internal/value"
	"github.com/lockstep-bsp/lockstep/sync/group"
)

// A function cannot be sent to another process. So the test's executable is run again for just the subtest that
// Check has started, and there Check runs one attempt of the job and exits. A file carries the job between them.

// handOverVariable names that file, in the child's environment.
const handOverVariable = "LOCKSTEP_BSPTEST"

// processCrashes bounds the processes that one job is run in.
const processCrashes = 12

// handOver is a job between two attempts.
type handOver struct {
	// Test names the subtest, and Job tells it from others of that name, which a loop over a map runs in any order.
	Test       string
	Job        uint64
	Supersteps int
	Group      group.Group
	Files      map[string][]byte
	// Attempts counts those made. The last one sets Result or Error.
	Attempts int
	Result   *Result
	Error    string
}

// A test may change both.
var (
	firstFolder, _   = os.Getwd()
	firstEnvironment = os.Environ()
)

// repeated matches what package testing adds to a name that it has had before.
var repeated = regexp.MustCompile(`#\d+$`)

func testName(t *testing.T) string { return repeated.ReplaceAllString(t.Name(), "") }

// fingerprint sums up a job without the paths of its files, which are temporary.
func fingerprint(run func(*bsp.Peer) error, job Job) uint64 {
	var files [][]byte
	for _, path := range slices.Concat(job.Inputs, job.Files, []string{job.Vertices}) {
		content, _ := os.ReadFile(path) // A folder or a pattern counts as empty.
		files = append(files, content)
	}
	args := slices.DeleteFunc(slices.Clone(job.Args), filepath.IsAbs)
	name := runtime.FuncForPC(reflect.ValueOf(run).Pointer()).Name()
	return value.Digest(&files, &args, &name, &job.Settings, &job.Format, &job.SingleFile)
}

func survivesInNewProcesses(t *testing.T, run func(*bsp.Peer) error, job Job, calm Result) {
	t.Helper()
	if calm.Supersteps == 0 {
		return
	}
	folder, h := t.TempDir(), handOver{Test: testName(t), Job: fingerprint(run, job), Supersteps: calm.Supersteps}
	path := filepath.Join(folder, "job")
	h.write(t, path)
	for attempts := 1; h.Result == nil && h.Error == ""; attempts++ {
		printed, err := child(t, path).CombinedOutput()
		if h.read(t, path); h.Attempts < attempts && err != nil {
			t.Fatalf("running the test again in a new process: %v\n%s", err, printed)
		} else if h.Attempts < attempts {
			t.Log("package variables were not checked, since the test does not come to this subtest in a new process")
			return
		}
	}
	err := errors.New(h.Error)
	if h.Result != nil {
		err = difference(*h.Result, calm)
	}
	if err != nil {
		t.Errorf("when crashed and restored in new processes, %v\n"+
			"A package variable is lost in a crash, and shared by the tasks of a process: make it a variable of the task, and state", err)
	}
}

func child(t *testing.T, path string) *exec.Cmd {
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	args := []string{"-test.run=^" + strings.ReplaceAll(regexp.QuoteMeta(testName(t)), "/", "$/^") + `(#\d+)?$`, fmt.Sprint("-test.short=", testing.Short())}
	flag.Visit(func(f *flag.Flag) {
		if !strings.HasPrefix(f.Name, "test.") {
			args = append(args, fmt.Sprintf("-%s=%v", f.Name, f.Value))
		}
	})
	cmd := exec.CommandContext(t.Context(), self, args...)
	// The child does not get to remove its temporary files, so they go among the parent's.
	cmd.Dir, cmd.Env = firstFolder, append(slices.Clip(firstEnvironment), handOverVariable+"="+path, "TMPDIR="+filepath.Dir(path))
	return cmd
}

// serveParent does not return in a child process.
func serveParent(t *testing.T, run func(*bsp.Peer) error, job Job) {
	path, h := os.Getenv(handOverVariable), handOver{}
	if path == "" {
		return
	}
	if h.read(t, path); h.Test != testName(t) || h.Job != fingerprint(run, job) {
		t.SkipNow()
	}
	store := new(solo.Memory)
	for url, data := range h.Files {
		store.Files.Store(url, data)
	}
	job.MaxSupersteps = h.Supersteps + 1
	j, err := job.plan(t.Context(), store)
	if err != nil {
		t.Fatal(err)
	}
	j.Group, j.Spec.CheckpointEvery = h.Group, (h.Supersteps+processCrashes-1)/processCrashes
	switch result, err := attempt(t.Context(), run, j); {
	case err == nil:
		h.Result = &result
	case !errors.Is(err, errCrash):
		h.Error = err.Error()
	}
	h.Attempts, h.Group, h.Files = h.Attempts+1, j.Group, map[string][]byte{}
	for url, data := range store.Files.Range {
		h.Files[url.(string)] = data.([]byte)
	}
	h.write(t, path)
	os.Exit(0)
}

func (h *handOver) write(t *testing.T, path string) {
	var data bytes.Buffer
	if err := errors.Join(gob.NewEncoder(&data).Encode(h), os.WriteFile(path, data.Bytes(), 0o600)); err != nil {
		t.Fatal(err)
	}
}

func (h *handOver) read(t *testing.T, path string) {
	data, err := os.ReadFile(path)
	if *h = (handOver{}); err == nil {
		err = gob.NewDecoder(bytes.NewReader(data)).Decode(h)
	}
	if err != nil {
		t.Fatal(err)
	}
}
