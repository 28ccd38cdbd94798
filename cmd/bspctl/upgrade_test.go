package main

import (
	"archive/zip"
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lockstep-bsp/lockstep/bsp/wire"
	"github.com/lockstep-bsp/lockstep/cmd/internal/bspctltest"
)

// The fixture is the folder of a cluster up by the bspctl of commit 398a84f, without its keys, logs and locks. Its daemons
// were killed with two jobs ended, one running past a checkpoint and one waiting for slots. It is never written again.
func TestAClusterOfTheFirstReleaseFinishesItsJobs(t *testing.T) {
	t.Parallel()
	c := bspctltest.StartCluster(t, 1, 2, 1)
	address := c.Leader().Address
	c.Run("cluster", "down", "--dir", c.Folder)
	replaceAllButKeys(t, c.Folder, "testdata/cluster-398a84f.zip", "127.0.0.1:31255", address)
	c.Up()

	jobs := map[string]wire.JobStatus{}
	for _, job := range bspctltest.JSON[[]wire.JobStatus](c.Shell, "job", "list") {
		jobs[job.Name] = job
	}
	if got := c.Run("job", "wait", string(jobs["ended"].ID)); got != "component  vertices\n1          4\n5          2\n" {
		t.Errorf("the result of the job that had ended is %q", got)
	}
	if job := jobs["failed"]; job.State != wire.JobFailed || !strings.Contains(job.Error, `no vertex "9"`) {
		t.Errorf("the job that had failed: %+v", job)
	}
	fresh, edges := bspctltest.NewShell(t), filepath.Join(c.Folder, "groom-1", "data", "edges.txt")
	if got, want := c.Run("job", "wait", string(jobs["waiting"].ID)), fresh.Run("submit", "degree", "--input", edges, "--tasks", "2"); got != want {
		t.Errorf("the job that was waiting gave %q, want %q", got, want)
	}
	if job := c.AwaitJob(jobs["running"].ID, "the job that was running", succeeded); job.Epoch < 2 {
		t.Errorf("it was never interrupted: %+v", job)
	}
	fresh.Run("submit", "pagerank", "--input", edges, "--tasks", "2", "--iterations", "400", "--output", "ranks")
	c.Dir = filepath.Dir(edges)
	if got, want := c.Output("ranks"), fresh.Output("ranks"); got != want {
		t.Errorf("the job that was running gave %q, want %q", got, want)
	}

	version := bspctltest.JSON[struct{ Version string }](c.Shell, "version").Version
	if status := c.Run("cluster", "status"); strings.Count(status, " "+version) != 3 {
		t.Errorf("want three daemons of version %s in\n%s", version, status)
	}
}

// replaceAllButKeys gives a cluster's folder the files of an archive, whose master had another address.
func replaceAllButKeys(t *testing.T, folder, archive, oldAddress, address string) {
	t.Helper()
	stored, err := zip.OpenReader(archive)
	if err != nil {
		t.Fatal(err)
	}
	defer stored.Close()
	settings, _ := filepath.Glob(filepath.Join(folder, "*", "*.toml"))
	settings = append(settings, filepath.Join(folder, "client.toml"), filepath.Join(folder, "cluster.toml"))
	made, _ := filepath.Glob(filepath.Join(folder, "groom-*", "work"))
	for _, path := range append(append(made, settings...), filepath.Join(folder, "master-1", "state"), filepath.Join(folder, "store")) {
		remove(t, path)
	}
	err = os.CopyFS(folder, stored)
	for _, path := range settings {
		text, readErr := os.ReadFile(path)
		if filepath.Base(path) == "master.toml" { // The stored result grows older with each day.
			text = append(text, "[timings]\nresult_life = '1000000h'\n"...)
		}
		err = errors.Join(err, readErr, os.WriteFile(path, bytes.ReplaceAll(text, []byte(oldAddress), []byte(address)), 0o644))
	}
	if err != nil {
		t.Fatal(err)
	}
}
