package main

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/lockstep-bsp/lockstep/bsp/private/fssuite"
	"github.com/lockstep-bsp/lockstep/bsp/storage"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
	"github.com/lockstep-bsp/lockstep/cmd/bspctl/internal/hdfsfs"
	"github.com/lockstep-bsp/lockstep/cmd/bspctl/internal/hdfsfs/hdfstest"
	"github.com/lockstep-bsp/lockstep/cmd/bspctl/internal/s3fs"
	"github.com/lockstep-bsp/lockstep/cmd/internal/bspctltest"
)

func TestJobsOnRemoteStorageSurviveAKilledGroom(t *testing.T) {
	t.Parallel()
	for variable, files := range map[string]storage.FS{"LOCKSTEP_TEST_S3": s3fs.New(), "LOCKSTEP_TEST_HDFS": hdfsfs.New()} {
		t.Run(variable, func(t *testing.T) {
			f := fssuite.NewFolder(t, files, fssuite.Server(t, variable))
			c := bspctltest.StartCluster(t, 1, 3, 4, "--store", f.At("store"))
			want := surviveAKilledGroom(t, c, f.URL, f.Put)
			f.URL = f.At("out")
			f.Want(want)
			if secret := os.Getenv("AWS_SECRET_ACCESS_KEY"); secret != "" {
				if paths := holding(t, c.Folder, secret); len(paths) > 0 {
					t.Errorf("the secret key is in %q", paths)
				}
			}
		})
	}
}

func TestAGraphSavedToRemoteStorageGivesWhatItsTextDoes(t *testing.T) {
	t.Parallel()
	for variable, files := range map[string]storage.FS{"LOCKSTEP_TEST_S3": s3fs.New(), "LOCKSTEP_TEST_HDFS": hdfsfs.New()} {
		t.Run(variable, func(t *testing.T) {
			saved := fssuite.NewFolder(t, files, fssuite.Server(t, variable)).At("graph")
			c := bspctltest.StartCluster(t, 1, 2, 2)
			c.Run("generate", "kronecker", "--scale", "12", "--output", "edges")
			c.Run("submit", "save", "--input", "edges", "--tasks", "2", "--output", saved)
			want := c.Run("submit", "pagerank", "--input", "edges", "--tasks", "2")
			for _, sh := range []*bspctltest.Shell{c.Shell, bspctltest.NewShell(t)} {
				if got := sh.Try("submit", "pagerank", "--input", saved); got.Stdout != want || !strings.Contains(got.Stderr, "mapped") {
					t.Errorf("got %+v, want %s", got, want)
				}
			}
		})
	}
}

func TestJobOnHDFSOutlivesADatanodeAndANamenode(t *testing.T) {
	hadoop := hdfstest.Borrow(t)
	t.Setenv("HADOOP_CONF_DIR", hadoop.ConfDir)
	f := fssuite.NewFolder(t, hdfsfs.New(), hdfstest.Root)
	c := bspctltest.StartCluster(t, 1, 2, 2, "--store", f.At("store"))
	hold := c.Write("hold", "")
	ring := func(output string) []string {
		return []string{"--tasks", "3", "--max-attempts", "1", "--output", output, "--checkpoint-every", "1", "--", "-hold", hold}
	}
	id := c.Submit(bspctltest.Probe(t), ring(f.At("out"))...)
	c.AwaitJob(id, "a checkpoint", checkpointed)
	hadoop.Suffer(hdfstest.StopDatanode)
	hadoop.Suffer(hdfstest.StopNamenode)
	remove(t, hold)
	c.AwaitJob(id, "the job to succeed", succeeded)

	calm := bspctltest.NewShell(t)
	calm.Run(append([]string{"submit", bspctltest.Probe(t)}, ring("out")...)...)
	f.URL = f.At("out")
	f.Want(localFolder(t, filepath.Join(calm.Dir, "out")).Tree())
}

func TestJobsOnTheGroomsOwnDisksSurviveAKilledGroom(t *testing.T) {
	t.Parallel()
	c := bspctltest.StartCluster(t, 1, 3, 4, "--store", "groom://store")
	grooms := c.Status().Grooms
	want := surviveAKilledGroom(t, c, "groom://", func(input fssuite.Tree) {
		localFolder(t, grooms[0].DataDir).Put(input)
		localFolder(t, grooms[1].DataDir).Put(input)
	})
	// Of the two grooms left, each has a copy of everything.
	for _, groom := range grooms[1:] {
		localFolder(t, filepath.Join(groom.DataDir, "out")).Want(want)
	}
}

// surviveAKilledGroom runs a built-in program and an executable, with their input and output below root, and
// kills the first groom once both have a checkpoint. It returns what undisturbed runs write to root/out.
func surviveAKilledGroom(t *testing.T, c *bspctltest.Cluster, root string, put func(fssuite.Tree)) fssuite.Tree {
	calm := bspctltest.NewShell(t)
	calm.Run("generate", "kronecker", "--scale", "6", "--output", "edges.txt")
	put(localFolder(t, calm.Dir).Tree())
	hold := c.Write("hold", "")
	ranks := func(root string) []string {
		return []string{
			"--tasks", "3", "--input", storage.Join(root, "edges.txt"), "--output", storage.Join(root, "out/ranks"),
			"--iterations", "1000", "--checkpoint-every", "100",
		}
	}
	ring := func(root string) []string {
		return []string{"--tasks", "3", "--output", storage.Join(root, "out/ring.tsv"), "--checkpoint-every", "1", "--", "-hold", hold}
	}

	var ids []wire.JobID
	start := func(program string, args []string) {
		ids = append(ids, c.Submit(program, args...))
		c.AwaitJob(ids[len(ids)-1], "a checkpoint", checkpointed)
	}
	victim := c.Status().Grooms[0]
	start(bspctltest.Probe(t), ring(root))
	start("pagerank", ranks(root))
	c.Signal(victim.PID, syscall.SIGKILL)
	remove(t, hold)
	for _, id := range ids {
		if job := c.AwaitJob(id, "the job to succeed", succeeded); job.ResumedFrom == 0 {
			t.Errorf("%s did not resume from a checkpoint: %+v", job.Name, job)
		}
	}

	calm.Run(append([]string{"submit", "pagerank"}, ranks(calm.Dir)...)...)
	calm.Run(append([]string{"submit", bspctltest.Probe(t)}, ring(calm.Dir)...)...)
	return localFolder(t, filepath.Join(calm.Dir, "out")).Tree()
}

func TestTasksRunBesideTheirHDFSBlocks(t *testing.T) {
	t.Parallel()
	const blocks, blockSize = 6, 1 << 20
	f := fssuite.NewFolder(t, hdfsfs.New(), fssuite.Server(t, "LOCKSTEP_TEST_HDFS"))
	c := bspctltest.StartCluster(t, 1, 2, blocks)

	// The datanodes have the grooms' names. They have their address too, which would make every block local to both.
	c.Run("cluster", "down", "--dir", c.Folder)
	for _, name := range []string{"groom-1", "groom-2"} {
		path := filepath.Join(c.Folder, name, "groom.toml")
		settings, err := os.ReadFile(path)
		f.Must(err)
		f.Must(os.WriteFile(path, []byte(strings.Replace(string(settings), "127.0.0.1:0", "localhost:0", 1)), 0o644))
	}
	c.Up()

	var edges strings.Builder
	for i := 1_000_000; edges.Len() < blocks*blockSize; i++ {
		fmt.Fprintf(&edges, "%d %d\n", i, 1_000_000) // 16 bytes, so that a task's split is exactly one block
	}
	var file storage.File
	bspctltest.Await(t, "the blocks to fall unevenly, as spreading tasks would not", func() bool {
		f.Put(fssuite.Tree{"edges.txt": edges.String()})
		file = f.Stat("edges.txt")
		held := map[string]int{}
		for _, block := range file.Blocks {
			held[fmt.Sprint(block.Hosts)]++
		}
		return len(held) == 2 && slices.Max(slices.Collect(maps.Values(held))) > blocks/2
	})

	job := bspctltest.JSON[wire.JobStatus](c.Shell, "submit", "wcc", "--input", file.URL, "--tasks", fmt.Sprint(blocks), "--output", "out")
	for rank, block := range file.Blocks {
		if task := job.Tasks[rank]; !task.Local || !slices.Contains(block.Hosts, task.Groom) {
			t.Errorf("task %d is %+v, but its block is on %q", rank, task, block.Hosts)
		}
	}
	if got, want := strings.Count(c.Output("out"), "\t1000000\n"), blocks*blockSize/16; got != want {
		t.Errorf("the star has %d vertices, want %d", got, want)
	}
}
