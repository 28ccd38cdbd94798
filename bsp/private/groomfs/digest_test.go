package groomfs_test

import (
	"errors"
	"os"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/sys/unix"

	"github.com/lockstep-bsp/lockstep/bsp/storage"
)

func TestReplacementOfTheSameSizeAndTimeIsAChange(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		<-time.After(200 * 365 * 24 * time.Hour) // By this clock every file has settled, so digests are remembered.
		for _, reader := range []string{"a", "b"} {
			for _, written := range []string{"edges", "draft"} { // in place as by cp -p, and by a rename as by rsync
				c := newCluster(t, "a", "b")
				f, disk := c.from(reader), c.disks["a"]
				write := func(name, text string) unix.Timespec {
					var s unix.Stat_t
					f.Must(errors.Join(os.WriteFile(disk.At(name), []byte(text), 0o666), os.Chtimes(disk.At(name), time.Time{}, time.Unix(1, 0)),
						os.Rename(disk.At(name), disk.At("edges")), unix.Stat(disk.At("edges"), &s)))
					return s.Ctim
				}
				first := write("edges", "1 2\n")
				file := f.Stat("edges")
				r, err := f.FS.Open(t.Context(), file)
				f.Must(err)
				for again := true; again; { // until the kernel's clock has ticked
					again = write(written, "1 3\n") == first
				}
				_, readErr := r.ReadAt(make([]byte, 4), 0)
				_, openErr := f.FS.Open(t.Context(), file)
				if r.Close(); !errors.Is(readErr, storage.ErrChanged) || !errors.Is(openErr, storage.ErrChanged) || f.Stat("edges").Version == file.Version {
					t.Errorf("written as %s and read on %s: ReadAt gave %v, and Open %v", written, reader, readErr, openErr)
				}
			}
		}
	})
}
