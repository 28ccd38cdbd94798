package hdfsfs

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/colinmarc/hdfs/v2/hadoopconf"

	"github.com/lockstep-bsp/lockstep/bsp/private/fssuite"
	"github.com/lockstep-bsp/lockstep/bsp/storage"
	"github.com/lockstep-bsp/lockstep/cmd/bspctl/internal/hdfsfs/hdfstest"
)

const mib = 1 << 20

// newcomer returns a file system that knows of no failure, as in a process that has just started.
func newcomer(t *testing.T, c *hdfstest.Cluster) files {
	conf, err := hadoopconf.Load(c.ConfDir)
	if err != nil {
		t.Fatal(err)
	}
	f := withConf(conf)
	f.patience = time.Second
	return f
}

// halfWritten is a file that is open when a fault comes.
type halfWritten struct {
	*writer
	rest []byte
}

// beginWrites leaves files open at each stage of a block, with the datanode that may fail at each place in the pipeline.
func beginWrites(f fssuite.Folder, c *hdfstest.Cluster, want fssuite.Tree) (open []halfWritten) {
	for _, stage := range []struct{ place, written, size int }{
		{0, 3 * mib / 2, 3 * mib}, {1, 3 * mib / 2, 3 * mib}, {2, 3 * mib / 2, 3 * mib},
		{0, mib / 2, mib / 2}, {1, mib, mib}, {2, mib, 2*mib + 1},
	} {
		name, data := fmt.Sprint(stage), fssuite.Noise(stage.size)
		want[name] = string(data)
		for tries := 0; ; tries++ {
			created, err := newcomer(f.T, c).Create(f.T.Context(), f.At(name))
			f.Must(err)
			w := created.(*writer)
			f.T.Cleanup(w.Abort)
			_, err = w.Write(data[:stage.written])
			f.Must(err)
			if stage.place == slices.IndexFunc(w.stream.pipeline, func(d datanode) bool { return d.address == c.Datanode }) {
				open = append(open, halfWritten{w, data[stage.written:]})
				break
			}
			if w.Abort(); tries == 200 {
				f.T.Fatalf("%s never gets place %d; the last pipeline was %q", c.Datanode, stage.place, w.stream.pipeline)
			}
		}
	}
	return open
}

// beginReads leaves readers at the start of a block that no socket's buffer can hold. Each has one of the datanodes.
func beginReads(f fssuite.Folder, data []byte) (open []storage.Reader) {
	f.Must(f.FS.(files).do(f.T.Context(), "test", f.At("large"), func(s *session) (err error) {
		large := &stream{session: s, name: s.path, blockSize: int64(len(data))}
		defer large.block.close()
		large.file, err = s.CreateFile(s.path, 3, large.blockSize, 0o644)
		f.Must(err)
		_, err = large.Write(data)
		f.Must(err)
		return large.complete()
	}))
	for range 9 {
		r, err := f.FS.Open(f.T.Context(), f.Stat("large"))
		f.Must(err)
		f.T.Cleanup(func() { r.Close() })
		_, err = r.ReadAt(make([]byte, 1), 0)
		f.Must(err)
		open = append(open, r)
	}
	return open
}

func TestReadsAndWritesOutliveAnyOneNode(t *testing.T) {
	for _, fault := range []hdfstest.Fault{hdfstest.FreezeDatanode, hdfstest.StopDatanode, hdfstest.FreezeNamenode, hdfstest.StopNamenode} {
		t.Run(string(fault), func(t *testing.T) {
			c := hdfstest.Borrow(t)
			f := fssuite.NewFolder(t, newcomer(t, c), hdfstest.Root)
			large := fssuite.Noise(12 * mib)
			want := fssuite.Tree{"large": string(large)}
			readers, writers := beginReads(f, large), beginWrites(f, c, want)

			c.Suffer(fault)
			var steps []func() error
			for _, r := range readers {
				steps = append(steps, func() error {
					got := make([]byte, len(large)-1)
					if _, err := r.ReadAt(got, 1); err != nil || bytes.Equal(got, large[1:]) {
						return err
					}
					return errors.New("a reader got other bytes")
				})
			}
			for _, w := range writers {
				steps = append(steps, func() error {
					if _, err := w.Write(w.rest); err != nil {
						return err
					}
					return w.Commit()
				})
			}
			for _, size := range []int{0, 1, 2*mib + 1} {
				name, late := fmt.Sprint("late ", size), newcomer(t, c)
				want[name] = string(large[:size])
				steps = append(steps, func() error { return storage.WriteFile(t.Context(), late, f.At(name), large[:size]) })
			}
			results := make(chan error)
			for _, step := range steps {
				go func() { results <- step() }()
			}
			for range steps {
				if err := <-results; err != nil {
					t.Error(err)
				}
			}
			f.Want(want)

			if strings.HasSuffix(string(fault), "datanode") {
				wantShunned(f, writers[0].files, c.Datanode)
			}
		})
	}
}

// wantShunned checks that a file system that has met a failed datanode does not meet it again in the next file.
func wantShunned(f fssuite.Folder, files files, address string) {
	w, err := files.Create(f.T.Context(), f.At("next"))
	f.Must(err)
	defer w.Abort()
	s := w.(*writer).stream
	_, _ = s.file.Write([]byte{0}) // It picks a pipeline, and does not try a second.
	if len(s.pipeline) == 0 || slices.ContainsFunc(s.pipeline, func(d datanode) bool { return d.address == address }) {
		f.T.Errorf("the next file goes to %q", s.pipeline)
	}
}

func TestDatanodesThatAreBackAreUsedAgain(t *testing.T) {
	f := realFolder(t)
	shared := f.FS.(files)
	w, err := shared.Create(t.Context(), f.At("file"))
	f.Must(err)
	defer w.Abort()
	s, block := w.(*writer).stream, make([]byte, mib)
	seen := map[datanode]bool{}
	for len(seen) < 2 {
		_, err = w.Write(block)
		f.Must(err)
		seen[s.pipeline[0]] = true
	}
	for node := range seen {
		shared.datanodes.note(node, errNotRPC)
	}
	for len(shared.datanodes.down()) > 0 && s.written < 200*mib {
		_, err = w.Write(block)
		f.Must(err)
	}
	if down := shared.datanodes.down(); len(down) > 0 {
		t.Errorf("%q are still shunned", down)
	}
}

func TestSuspicionReachesEveryDatanode(t *testing.T) {
	all := []datanode{{address: "a"}, {address: "b"}, {address: "c"}}
	for _, bad := range all {
		p := placement{pipeline: all}
		for rewrites := 0; slices.Contains(p.pipeline, bad); rewrites++ {
			if rewrites == maxRewrites {
				t.Fatalf("%v was never left out", bad)
			}
			p.suspectNext()
			p.pipeline = slices.DeleteFunc(slices.Clone(all), func(d datanode) bool { return slices.Contains(p.avoided(), d) })
		}
	}
}

func TestWritingNeedsNoTMPDIR(t *testing.T) {
	f := realFolder(t)
	t.Setenv("TMPDIR", t.TempDir()+"/absent")
	tree := fssuite.Tree{"file": "text"}
	f.Put(tree)
	f.Want(tree)
}
