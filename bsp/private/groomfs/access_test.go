package groomfs_test

import (
	"io/fs"
	"os"
	"slices"
	"testing"

	"github.com/lockstep-bsp/lockstep/bsp/private/fssuite"
	"github.com/lockstep-bsp/lockstep/bsp/storage"
)

func (c *cluster) modes(url string) (modes []fs.FileMode) {
	for _, disk := range c.disks {
		if info, err := os.Stat(disk.At(storage.Path(url))); err == nil {
			modes = append(modes, info.Mode().Perm())
		}
	}
	return modes
}

func (c *cluster) wantMode(url string, copies int, want fs.FileMode) {
	c.t.Helper()
	modes := c.modes(url)
	if len(modes) != copies || slices.Min(modes) != want || slices.Max(modes) != want {
		c.t.Errorf("the copies of %s have the modes %v, want %d with %v", url, modes, copies, want)
	}
}

func TestModes(t *testing.T) {
	c := newCluster(t, "a", "b", "c")
	fssuite.RunModes(t, c.from("").FS, "groom://", c.modes)
}

func TestAGroomGetsFoldersWithTheModesThatOthersHave(t *testing.T) {
	c := newCluster(t, "a", "b", "c")
	c.disks["a"].Put(tree{"store/job/": ""})
	f := c.from("b")
	f.Must(os.Chmod(c.disks["a"].At("store"), 0o700))
	f.Must(storage.WriteFile(t.Context(), f.FS, "groom://store/job/checkpoint", nil))
	f.Must(f.FS.Mkdir(t.Context(), "groom://store", 0o777))
	c.wantMode("groom://store", 3, 0o700)
}

func TestOverwritingKeepsTheModeWhicheverCallIsTheLast(t *testing.T) {
	for limit, crashed := 0, true; crashed; limit++ {
		c := newCluster(t, "a", "b", "c")
		c.disks["c"].Put(tree{"out.tsv": "old"})
		f := c.from("a")
		f.Must(os.Chmod(c.disks["c"].At("out.tsv"), 0o600))
		target, parts := fssuite.Publication{Output: "out.tsv", Overwrite: true}.Stage(f)
		c.callsLeft = limit
		crashed = target.Publish(t.Context(), f.FS, fssuite.WinningEpoch, parts) != nil
		if c.callsLeft = -1; crashed {
			f.Must(target.Publish(t.Context(), f.FS, fssuite.WinningEpoch, parts))
		}
		c.wantMode("groom://out.tsv", 2, 0o600)
	}
}
