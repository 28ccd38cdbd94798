package fssuite

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"slices"
	"strings"
	"sync"

	"github.com/lockstep-bsp/lockstep/bsp/private/splitter"
	"github.com/lockstep-bsp/lockstep/bsp/storage"
)

func testMissing(f Folder) {
	ctx := f.T.Context()
	f.Put(Tree{"absentee": "its name only starts the same"})
	for _, name := range []string{"absent", "absent/below"} {
		url := f.At(name)
		f.wantMissing(name)
		_, err := f.FS.List(ctx, url)
		f.wantError("List", err, fs.ErrNotExist)
		_, err = f.FS.Open(ctx, storage.File{URL: url})
		f.wantError("Open", err, fs.ErrNotExist)
		f.Refused(err, storage.Path(url))
		f.wantError("Move", f.FS.Move(ctx, url, f.At("absentee")), fs.ErrNotExist)
		f.Must(f.FS.Remove(ctx, url))
	}
	f.Want(Tree{"absentee": "its name only starts the same"})
}

func (f Folder) begin(ctx context.Context, name string, data []byte) storage.Writer {
	f.T.Helper()
	w, err := f.FS.Create(ctx, f.At(name))
	f.Must(err)
	f.T.Cleanup(w.Abort)
	_, err = w.Write(data)
	f.Must(err)
	return w
}

func testCommit(f Folder) {
	ctx := f.T.Context()
	f.Put(Tree{"old": "before", "empty": ""})
	replacing := f.begin(ctx, "old", []byte("after"))
	fresh := f.begin(ctx, "new", []byte("new"))
	aborted := f.begin(ctx, "aborted", Noise(9<<20))
	f.Want(Tree{"old": "before", "empty": ""})
	f.Must(replacing.Commit())
	f.Must(fresh.Commit())
	fresh.Abort()
	aborted.Abort()
	if aborted.Commit() == nil {
		f.T.Error("an aborted file was committed")
	}
	f.Want(Tree{"old": "after", "new": "new", "empty": ""})
}

func testNames(f Folder) {
	names := []string{"#1", "100%25 + more?", "Zürich 東京", "_a", "a", "a b", "a&b=c", "a.b", "b@c", "q[1]*"}
	tree := Tree{}
	for _, name := range names {
		tree[name] = name
	}
	delete(tree, "a")
	tree["a/inner"] = "a folder sorts by its name, with no slash after it"
	f.Put(tree)
	f.Want(tree)
	children, err := f.FS.List(f.T.Context(), f.URL)
	f.Must(err)
	for i, child := range children {
		stat := f.Stat(names[i])
		if child.URL != f.At(names[i]) || stat.URL != child.URL || stat.Size != child.Size || stat.Folder != child.Folder ||
			child.Version != "" && child.Version != stat.Version {
			f.T.Errorf("List gives %+v where Stat of %q gives %+v", child, names[i], stat)
		}
	}
	f.Must(f.FS.Move(f.T.Context(), f.At(names[1]), f.At(names[2])))
	tree[names[2]] = names[1]
	delete(tree, names[1])
	f.Want(tree)
}

func testRanges(f Folder) {
	const size = 17<<20 + 3 // several parts, blocks and chunks
	data := Noise(size)
	w := f.begin(f.T.Context(), "large", data[:5])
	for piece := range slices.Chunk(data[5:], 9<<20) {
		_, err := w.Write(piece)
		f.Must(err)
	}
	f.Must(w.Commit())
	file := f.Stat("large")
	if file.Size != size || file.Version == "" || file.Folder {
		f.T.Fatalf("Stat gives %+v for a file of %d bytes", file, size)
	}
	r, err := f.FS.Open(f.T.Context(), file)
	f.Must(err)
	defer r.Close()
	var reads sync.WaitGroup
	for _, span := range [][2]int{{0, size}, {0, 1}, {1<<20 - 1, 2}, {7<<20 + 1, 3 << 20}, {size - 2, 10}, {size, 1}, {size + 9, 1}, {5, 0}} {
		reads.Go(func() {
			offset, length := span[0], span[1]
			want := data[min(offset, size):min(offset+length, size)]
			var wantErr error
			if len(want) < length {
				wantErr = io.EOF
			}
			got := make([]byte, length)
			if n, err := r.ReadAt(got, int64(offset)); !bytes.Equal(got[:n], want) || !errors.Is(err, wantErr) {
				f.T.Errorf("ReadAt of %d bytes at %d gives %d bytes and %v, want the right %d", length, offset, n, err, len(want))
			}
		})
	}
	reads.Wait()
}

func testChanged(f Folder) {
	f.Put(Tree{"input": "the first text"})
	file := f.Stat("input")
	r, err := f.FS.Open(f.T.Context(), file)
	f.Must(err)
	defer r.Close()
	f.Put(Tree{"input": "a second, longer text"})
	_, err = f.FS.Open(f.T.Context(), file)
	f.wantError("Open", err, storage.ErrChanged)
	got := make([]byte, file.Size)
	if _, err := r.ReadAt(got, 0); !errors.Is(err, storage.ErrChanged) && string(got) != "the first text" {
		f.T.Errorf("a reader of the old file got %q and %v", got, err)
	}
}

func testCancelled(f Folder) {
	f.Put(Tree{"input": "text"})
	ctx, cancel := context.WithCancel(f.T.Context())
	defer cancel()
	r, err := f.FS.Open(ctx, f.Stat("input"))
	f.Must(err)
	defer r.Close()
	w := f.begin(ctx, "output", []byte("text"))
	cancel()
	_, err = r.ReadAt(make([]byte, 4), 0)
	f.wantError("ReadAt", err, context.Canceled)
	f.wantError("Commit", w.Commit(), context.Canceled)
	f.Want(Tree{"input": "text"})
}

func testFence(f Folder) {
	ctx := f.T.Context()
	f.Put(Tree{"job/attempt/": ""})
	late := f.begin(ctx, "job/attempt/part", []byte("late"))
	f.Must(f.FS.Remove(ctx, f.At("job/attempt")))
	f.wantError("Commit in a removed folder", late.Commit(), fs.ErrNotExist)
	_, err := f.FS.Create(ctx, f.At("job/attempt/later"))
	f.wantError("Create in a removed folder", err, fs.ErrNotExist)
	f.Want(Tree{"job/": ""})
}

func testMoveFile(f Folder) {
	f.Put(Tree{"a/one": "1", "a/two": "2", "b/two": "old"})
	f.Must(f.FS.Move(f.T.Context(), f.At("a/one"), f.At("b/one")))
	f.Must(f.FS.Move(f.T.Context(), f.At("a/two"), f.At("b/two")))
	f.Want(Tree{"a/": "", "b/one": "1", "b/two": "2"})
}

func testMoveFolder(f Folder) {
	ctx := f.T.Context()
	tree := Tree{"a/one": "1", "full/two": "2", "empty/": ""}
	f.Put(tree)
	if !storage.Renames(f.URL) {
		f.wantError("Move", f.FS.Move(ctx, f.At("a"), f.At("b")), errors.ErrUnsupported)
		f.Want(tree)
		return
	}
	f.wantError("Move onto a full folder", f.FS.Move(ctx, f.At("a"), f.At("full")), fs.ErrExist)
	f.wantError("Move into a missing folder", f.FS.Move(ctx, f.At("a"), f.At("absent/a")), fs.ErrNotExist)
	f.Must(f.FS.Move(ctx, f.At("a"), f.At("b")))
	f.Must(f.FS.Move(ctx, f.At("b"), f.At("empty")))
	f.Want(Tree{"empty/one": "1", "full/two": "2"})
}

func testRemove(f Folder) {
	f.Put(Tree{"job/a": "1", "job/deep/er/b": "2", "job/empty/": "", "job-2/a": "3", "jobs": "4", "file": "5"})
	f.Must(f.FS.Remove(f.T.Context(), f.At("job")))
	f.Must(f.FS.Remove(f.T.Context(), f.At("file")))
	f.wantMissing("job")
	f.Want(Tree{"job-2/a": "3", "jobs": "4"})
}

func testExpand(f Folder) {
	f.Put(Tree{"in/b.txt": "b", "in/a.txt": "a", "in/day=1/c.csv": "c", "in/_SUCCESS": "", "in/.a.crc": "x", "in/_tmp/d.txt": "x"})
	for pattern, want := range map[string]string{"in": "abc", "in/b.txt": "b", "in/*.txt": "ab", "in/*": "abc", "i?/*/*.csv": "c"} {
		files, err := splitter.Expand(f.T.Context(), f.FS, []storage.Input{{URL: f.At(pattern)}})
		f.Must(err)
		var got strings.Builder
		for _, file := range files {
			f.Must(storage.Copy(f.T.Context(), &got, f.FS, file.File))
			if file.Version == "" {
				f.T.Errorf("%s has no version", file.URL)
			}
		}
		if got.String() != want {
			f.T.Errorf("%s reads as %q, want %q", pattern, got.String(), want)
		}
	}
}

func testMkdir(f Folder) {
	for range 2 {
		f.Must(f.FS.Mkdir(f.T.Context(), f.At("one"), 0o777))
	}
	f.wantError("Mkdir in a missing folder", f.FS.Mkdir(f.T.Context(), f.At("absent/two"), 0o777), fs.ErrNotExist)
	f.Want(Tree{"one/": ""})
}

func testTables(f Folder) {
	f.Put(Tree{
		"lake/delta/_delta_log/0.json": "{}", "lake/delta/day=1/a.parquet": "rows",
		"ice/metadata/00001-af3.metadata.json": "{}", "ice/data/day=1/a.parquet": "rows",
		"hadoop/metadata/v2.gz.metadata.json": "{}", "hadoop/data/a.parquet": "rows",
		"hudi/.hoodie/hoodie.properties": "", "hudi/a.parquet": "rows",
		"plain/metadata/edges.metadata.json": "{}", "plain/data/a.parquet": "rows", "lake/beside/a.csv": "rows",
	})
	for input, table := range map[string]string{
		"lake/delta": "lake/delta is a table in the Delta", "lake/delta/day=1": "Delta", "lake/*/*/*.parquet": "Delta", "lake": "Delta",
		"ice": "ice is a table in the Iceberg", "ice/data": "Iceberg", "ice/data/day=1": "Iceberg", "hadoop/data/*": "Iceberg",
		"hudi": "hudi is a table in the Hudi", "hudi/*.parquet": "Hudi",
		"plain": "", "plain/data": "", "lake/beside": "", "lake/*/*.csv": "", "hudi/a.parquet": "",
	} {
		_, err := splitter.Expand(f.T.Context(), f.FS, []storage.Input{{URL: f.At(input)}})
		if table == "" {
			f.Must(err)
			continue
		}
		f.Refused(err, table)
		f.Refused(err, "export its current rows")
	}
}
