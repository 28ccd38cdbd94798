package fssuite

import (
	"io/fs"
	"strings"
	"testing"

	"github.com/lockstep-bsp/lockstep/bsp/private/output"
	"github.com/lockstep-bsp/lockstep/bsp/storage"
)

// RunModes checks the permissions of outputs on a file system that has them, wherever publishing crashes.
// Modes returns those of every copy of the file or folder at url.
func RunModes(t *testing.T, files storage.FS, root string, modes func(url string) []fs.FileMode) {
	want := func(f Folder, url string, want fs.FileMode) {
		f.T.Helper()
		found := modes(url)
		for _, mode := range found {
			if mode.Perm() != want {
				f.T.Fatalf("%s has the mode %v, want %v", url, mode, want)
			}
		}
		if len(found) == 0 {
			f.T.Fatalf("%s is missing", url)
		}
	}
	const oldFolder, oldFile fs.FileMode = 0o710, 0o400
	for _, p := range Publications {
		t.Run(p.Name, func(t *testing.T) {
			eachCrash(t, files, root, p, func(f Folder, target *output.Target) {
				want(f, storage.Dir(target.Folder(WinningEpoch)), storage.Private)
				target.Umask = new(fs.FileMode(0o007)) // both wider and narrower than the usual one
				for name := range p.Before {
					if strings.HasPrefix(name, "out/") {
						f.Must(storage.Chmod(t.Context(), files, f.At("out"), oldFolder))
					}
					if !strings.HasSuffix(name, "/") {
						f.Must(storage.Chmod(t.Context(), files, f.At(name), oldFile))
					}
				}
			}, func(f Folder, crashed bool) {
				for name := range p.After {
					if p.Overwrite {
						want(f, f.At(name), oldFile)
					} else {
						want(f, f.At(name), 0o660)
					}
				}
				switch {
				case p.Output != "out":
				case len(p.Before) > 0:
					want(f, f.At("out"), oldFolder)
				case storage.Renames(root) || !crashed: // Else a crash can leave it narrower.
					want(f, f.At("out"), 0o770)
				}
			})
		})
	}
	t.Run("new parents", func(t *testing.T) {
		f := NewFolder(t, files, root)
		f.Must(storage.Chmod(t.Context(), files, f.URL, oldFolder))
		f.Must(output.Target{URL: f.At("a/b/out"), Job: "job-1", Umask: new(fs.FileMode(0o007))}.Begin(t.Context(), files))
		want(f, f.URL, oldFolder)
		want(f, f.At("a"), 0o770)
		want(f, f.At("a/b"), 0o770)
	})
}
