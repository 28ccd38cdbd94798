package main

import (
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/lockstep-bsp/lockstep/bsp/private/fssuite"
	"github.com/lockstep-bsp/lockstep/bsp/storage"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
	"github.com/lockstep-bsp/lockstep/cmd/internal/bspctltest"
)

// computing reports whether a job is past its first barrier, and every worker has been heard from.
func computing(job wire.JobStatus) bool {
	unheard := slices.ContainsFunc(job.Tasks, func(task wire.TaskStatus) bool { return task.PID == 0 })
	return job.State == wire.Running && job.Superstep > 0 && !unheard
}

func succeeded(job wire.JobStatus) bool { return job.State == wire.Succeeded }

func failed(job wire.JobStatus) bool { return job.State == wire.JobFailed }

func checkpointed(job wire.JobStatus) bool { return job.Checkpoint > 0 }

// gone reports whether a process has ended. One that nobody has reaped yet counts.
func gone(pid int) bool {
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	return syscall.Kill(pid, 0) != nil || strings.Contains(string(stat), ") Z ")
}

func pids(status wire.ClusterStatus) map[string]int {
	pids := map[string]int{}
	for _, m := range status.Masters {
		pids[m.ID] = m.PID
	}
	for _, g := range status.Grooms {
		pids[g.ID] = g.PID
	}
	return pids
}

func remove(t *testing.T, path string) {
	t.Helper()
	if err := os.RemoveAll(path); err != nil {
		t.Fatal(err)
	}
}

func stop(t *testing.T, p *bspctltest.Process) {
	t.Helper()
	p.Signal(syscall.SIGTERM)
	if result := p.Wait(); result.Status != 0 {
		t.Fatalf("after SIGTERM: %+v", result)
	}
}

// holding returns the files below a folder that hold a text.
func holding(t *testing.T, folder, text string) (paths []string) {
	err := filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			if data, _ := os.ReadFile(path); bytes.Contains(data, []byte(text)) {
				paths = append(paths, path)
			}
		}
		return nil // The daemons remove files meanwhile.
	})
	if err != nil {
		t.Fatal(err)
	}
	return paths
}

func localFolder(t *testing.T, dir string) fssuite.Folder {
	return fssuite.Folder{T: t, FS: storage.Local{}, URL: dir}
}

// fetched is the page that a link led to, after any redirects.
type fetched struct {
	url    *url.URL
	status int
	body   string
}

func fetch(t *testing.T, link string) fetched {
	t.Helper()
	response, err := http.Get(link)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		t.Fatal(err)
	}
	return fetched{response.Request.URL, response.StatusCode, string(body)}
}

// wantFailure checks that a command ended with a status, and said each of the texts on standard error.
func wantFailure(t *testing.T, got bspctltest.Result, status int, texts ...string) {
	t.Helper()
	if got.Status != status || slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(got.Stderr, text) }) {
		t.Errorf("got %+v, want status %d and %q", got, status, texts)
	}
}
