package output_test

import (
	"encoding/binary"
	"io/fs"
	"os"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/lockstep-bsp/lockstep/bsp/private/fssuite"
)

func modeOf(f fssuite.Folder, url string) fs.FileMode {
	info, err := os.Stat(url)
	f.Must(err)
	return info.Mode() &^ fs.ModeDir
}

func TestModes(t *testing.T) {
	f := local(t)
	fssuite.RunModes(t, f.FS, f.URL, func(url string) []fs.FileMode { return []fs.FileMode{modeOf(f, url)} })
}

func TestASharedFoldersOwnRulesHold(t *testing.T) {
	// The default ACL user::rwx, group::rwx, other::---, as Linux stores it.
	acl, _ := binary.Append([]byte{2, 0, 0, 0}, binary.LittleEndian, []uint16{1, 7, 0, 0, 4, 7, 0, 0, 0x20, 0, 0, 0})
	f := local(t)
	f.Must(os.Chmod(f.URL, 0o770|fs.ModeSetgid))
	for _, c := range []struct {
		name         string
		folder, file fs.FileMode
	}{{"setgid", 0o700, 0o600}, {"acl", 0o770, 0o660}} {
		f.Put(tree{c.name + "/": ""})
		shared := fssuite.Folder{T: t, FS: f.FS, URL: f.At(c.name)}
		if modeOf(f, shared.URL)&fs.ModeSetgid == 0 || c.name == "acl" && unix.Setxattr(shared.URL, "system.posix_acl_default", acl, 0) != nil {
			t.Skipf("folders here do not pass on a %s", c.name)
		}
		target, parts := fssuite.Publications[0].Stage(shared)
		if mode := modeOf(f, shared.At(".out.lockstep-job-1")); mode.Perm() != 0o700 {
			t.Errorf("with a %s, the staging has the mode %v", c.name, mode)
		}
		target.Umask = new(fs.FileMode(0o077))
		f.Must(target.Publish(t.Context(), f.FS, fssuite.WinningEpoch, parts))
		if folder, file := modeOf(f, shared.At("out")), modeOf(f, shared.At("out/part-00000")); folder != c.folder|fs.ModeSetgid || file != c.file {
			t.Errorf("with a %s, got the modes %v and %v", c.name, folder, file)
		}
	}
}
