package master_test

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lockstep-bsp/lockstep/bsp/private/protocol"
	"github.com/lockstep-bsp/lockstep/bsp/private/rpc"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
	"github.com/lockstep-bsp/lockstep/master"
)

func modeOf(t testing.TB, path string) fs.FileMode { return must(os.Stat(path))(t).Mode().Perm() }

func TestNothingTemporaryIsOpenAndTheOutputHeedsTheUmask(t *testing.T) {
	c := start(t, 1)
	g := c.groom("g1", 2)
	c.submit(wire.JobSpec{Output: c.path("new/out"), Tasks: 2, Umask: new(fs.FileMode(0o007))})
	workers := started(g)
	equal(t, "the staging folder", modeOf(t, filepath.Dir(workers[0].OutputFolder)), 0o700)
	equal(t, "the cluster's folder", modeOf(t, filepath.Dir(workers[0].ArtifactFolder)), 0o700)
	workers.succeed(0)
	for name, want := range map[string]fs.FileMode{"new": 0o770, "new/out": 0o770, "new/out/part-00001": 0o660, "new/out/_SUCCESS": 0o660} {
		equal(t, name, modeOf(t, c.path(name)), want)
	}
}

func TestSecondJobForOneOutputIsRefusedThroughALink(t *testing.T) {
	c := start(t, 1)
	c.write(c.path("real/old/_SUCCESS"), "")
	for name, to := range map[string]string{"alias": "real", "other": "alias", "latest": "real/old"} {
		check(t, os.Symlink(to, c.path(name)))
	}
	second := func(output string) error {
		return errorOf(trySubmit(c.ctx, c.user, wire.JobSpec{Output: c.path(output)}))
	}
	first, old := c.submit(wire.JobSpec{Output: c.path("alias/a/b")}), c.submit(wire.JobSpec{Output: c.path("real/old")})
	c.masters[0].kill()
	c.run(c.masters[0])
	for output, says := range map[string]string{"real/a/b": "is already that of", "other/a/b": "is already", "real/a/b/c": "lies inside", "other/a": "holds"} {
		refused(t, second(output), rpc.Exists, says, string(first))
	}
	refused(t, second("latest"), rpc.Exists, string(old))
	must(protocol.Kill.Call(c.ctx, c.user, first))(t)
	check(t, second("real/a/b"))
}

func TestOutputInTheStoreIsRefusedThroughALink(t *testing.T) {
	c := start(t, 1)
	c.submit(wire.JobSpec{})
	link := filepath.Join(c.dir, "link")
	check(t, os.Symlink(c.groom("g1", 1).launched().CheckpointFolder, link))
	refused(t, errorOf(trySubmit(c.ctx, c.user, wire.JobSpec{Output: link + "/out"})), rpc.Invalid, "inside the cluster's store")
}

// says reports whether a job's status or attempts have some text.
func (c *cluster) says(id wire.JobID, text string) bool {
	detail := c.detail(id)
	said := detail.Status.Reason + detail.Status.Error
	for _, attempt := range detail.Attempts {
		said += attempt.Cause
	}
	return strings.Contains(said, text)
}

func TestFolderThatVanishedIsNeverMadeAgain(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"data", "store", "data mount point", "store mount point"} {
		t.Run(name, func(t *testing.T) {
			c := start(t, 1)
			g := c.groom("g1", 1)
			id := c.submit(wire.JobSpec{Output: c.path("out"), MaxAttempts: 1000})
			workers := started(g).checkpoint(1)
			which, _, mountPoint := strings.Cut(name, " ")
			folder := filepath.Join(c.dir, which)
			c.masters[0].kill()
			check(t, os.Rename(folder, folder+"-away"))
			if mountPoint {
				check(t, os.Mkdir(folder, 0o777))
			}
			c.run(c.masters[0])
			workers[0].fail(crash("killed"))
			c.until("the job names the folder", func() bool { return c.says(id, "is gone") && c.says(id, folder) })
			if which == "store" {
				_, err := c.stage(artifact("program", "1"), 0, "1")
				refused(t, err, rpc.CodeOf(err), folder, "is gone")
			}
			if made, err := os.ReadDir(folder); len(made) > 0 || !mountPoint && !errors.Is(err, fs.ErrNotExist) {
				t.Fatalf("%s was made again, with %v", folder, made)
			}

			if mountPoint {
				check(t, os.Remove(folder))
			}
			check(t, os.Rename(folder+"-away", folder))
			equal(t, "resumed from", started(g).succeed(2).ResumedFrom, 1)
			c.awaitFiles("_SUCCESS", "part-00000")
		})
	}
}

func TestStoreThatIsLostForGoodIsMadeByTheOperatorOrMoved(t *testing.T) {
	c := start(t, 1)
	g := c.groom("g1", 1)
	run := func() string {
		c.submit(wire.JobSpec{})
		workers := started(g)
		workers.succeed(0)
		return filepath.Dir(workers[0].ArtifactFolder)
	}
	root := run()
	c.until("the job has retired", func() bool { return metric(c.leader(), "history_jobs") == 1 })
	check(t, errors.Join(os.RemoveAll(c.config.Store), os.MkdirAll(root, 0o755)))
	equal(t, "the mode of the operator's folder", modeOf(t, run()), 0o700)

	n := c.masters[0]
	n.stop()
	n.config.Store += "-new/below"
	c.run(n)
	equal(t, "the new store", filepath.Dir(run()), n.config.Store)
}

func TestRestoredJobRunsAgainAlthoughItsStagingWasRemoved(t *testing.T) {
	c := start(t, 1)
	g := c.groom("g1", 1)
	id := c.submit(wire.JobSpec{Output: c.path("out.tsv")})
	started(g)
	saved, n := c.saveSnapshot(), c.masters[0]
	must(protocol.Kill.Call(c.ctx, c.user, id))(t)
	c.awaitFiles()
	n.kill()
	n.config.Dir += "-restored"
	check(t, master.Restore(n.config.Dir, n.peer(), bytes.NewReader(saved)))
	c.run(n)
	started(g).succeed(0)
	c.awaitFiles("out.tsv")
}

func TestJobThatIsKilledWhileItWaitsLeavesNoStaging(t *testing.T) {
	c := start(t, 1)
	c.groom("g1", 1)
	id := c.submit(wire.JobSpec{Output: c.path("out"), Tasks: 2})
	c.awaitFiles(".out.lockstep-" + string(id))
	must(protocol.Kill.Call(c.ctx, c.user, id))(t)
	c.awaitFiles()
}
