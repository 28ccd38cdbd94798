package splitter_test

import (
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/lockstep-bsp/lockstep/bsp/private/fssuite"
	"github.com/lockstep-bsp/lockstep/bsp/private/splitter"
	"github.com/lockstep-bsp/lockstep/bsp/storage"
)

func TestExpandListsEachFileOncePerRole(t *testing.T) {
	f := fssuite.NewFolder(t, storage.Local{}, t.TempDir())
	f.Put(fssuite.Tree{"in/a": "1", "in/b": "2", "in/_c": "3", "copy [1]/d": "4", "copy 1/d": "5"})
	f.Must(os.Symlink(f.At("in/a"), f.At("in/link")))
	files, err := splitter.Expand(t.Context(), f.FS, []storage.Input{
		{URL: f.At("in/b")}, {URL: f.At("in")}, {URL: f.At("in/a"), Role: storage.RoleVertices},
		{URL: f.At("in/_*")}, {URL: f.At("copy [1]/*")},
	})
	f.Must(err)
	var got []string
	for _, file := range files {
		got = append(got, file.Role+strings.TrimPrefix(file.URL, f.URL))
	}
	if want := []string{"/in/b", "/in/a", "/in/link", "vertices/in/a", "/in/_c", "/copy [1]/d"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestExpandNamesWhatIsWrong(t *testing.T) {
	f := fssuite.NewFolder(t, storage.Local{}, t.TempDir())
	f.Put(fssuite.Tree{"hidden/_SUCCESS": "", "pipes/a": "1", "links/a": "1", "cycle/a": "1", "parts/a.gz": ""})
	f.Must(syscall.Mkfifo(f.At("pipes/pipe"), 0o666))
	f.Must(os.Symlink("nowhere", f.At("links/broken")))
	f.Must(os.Symlink(".", f.At("cycle/again")))
	for name, words := range map[string]string{
		"absent":     "absent: no such file or folder",
		"absent/*":   "absent/* matches no file",
		"*.csv":      "*.csv matches no file",
		"graph[":     "graph[",
		"hidden":     "hidden holds no files",
		"pipes/pipe": "pipe is a pipe or a device",
		"pipes":      "pipes/pipe is a pipe or a device",
		"links":      "links/broken: no such file",
		"parts":      "parts/a.gz has no bytes",
		"cycle":      "nest more than 16 deep",
	} {
		_, err := splitter.Expand(t.Context(), f.FS, []storage.Input{{URL: f.At(name)}})
		f.Refused(err, words)
	}
}

func TestLinksIntoATableAreRefused(t *testing.T) {
	f := fssuite.NewFolder(t, storage.Local{}, t.TempDir())
	f.Put(fssuite.Tree{"table/_delta_log/": "", "table/day=1/a": "1", "folders/": "", "files/": ""})
	f.Must(os.Symlink("../table/day=1", f.At("folders/monday")))
	f.Must(os.Symlink("../table/day=1/a", f.At("files/monday")))
	for _, name := range []string{"folders", "folders/monday", "files"} {
		_, err := splitter.Expand(t.Context(), f.FS, []storage.Input{{URL: f.At(name)}})
		f.Refused(err, "table is a table in the Delta format")
	}
}

func TestDepthCountsTheFoldersOfTheInput(t *testing.T) {
	f := fssuite.NewFolder(t, storage.Local{}, t.TempDir())
	const file = "copy [1]/t/_year=2020/day=1/a"
	f.Put(fssuite.Tree{file: "1"})
	for input, want := range map[string]int{
		file: 0, "copy [1]/t/_year=2020/day=1/*": 0, "copy [1]/t/_year=2020/day=1": 1,
		"copy [1]/t/*/day=1/a": 2, "copy [1]/t/*": 2, "copy [1]/t": 3,
	} {
		files, err := splitter.Expand(t.Context(), f.FS, []storage.Input{{URL: f.At(input)}})
		f.Must(err)
		if got := splitter.Cut(files, 1)[0].Ranges[0].Depth; got != want {
			t.Errorf("%s: got %d, want %d", input, got, want)
		}
	}
}
