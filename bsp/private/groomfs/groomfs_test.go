package groomfs_test

import (
	"bytes"
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/lockstep-bsp/lockstep/bsp/private/creds"
	"github.com/lockstep-bsp/lockstep/bsp/private/fssuite"
	"github.com/lockstep-bsp/lockstep/bsp/private/groomfs"
	"github.com/lockstep-bsp/lockstep/bsp/private/protocol"
	"github.com/lockstep-bsp/lockstep/bsp/private/rpc"
	"github.com/lockstep-bsp/lockstep/bsp/private/splitter"
	"github.com/lockstep-bsp/lockstep/bsp/storage"
	"github.com/lockstep-bsp/lockstep/bsp/storage/storagetest"
)

type tree = fssuite.Tree

// cluster is some grooms in this process. A groom's address is its name.
type cluster struct {
	t     *testing.T
	role  creds.Role
	disks map[string]fssuite.Folder
	muxes map[string]*rpc.Mux

	mu           sync.Mutex
	live, silent []string
	// callsLeft, unless negative, is how many more calls get through.
	callsLeft int
}

func newCluster(t *testing.T, names ...string) *cluster {
	c := &cluster{t: t, role: creds.Groom, disks: map[string]fssuite.Folder{}, muxes: map[string]*rpc.Mux{}, live: names, callsLeft: -1}
	for _, name := range names {
		c.disks[name], c.muxes[name] = fssuite.Folder{T: t, FS: storage.Local{}, URL: t.TempDir()}, rpc.NewMux()
		server, err := groomfs.Serve(c.muxes[name], c.disks[name].URL)
		c.disks[name].Must(err)
		t.Cleanup(func() { server.Close() })
	}
	return c
}

// from is the top folder as a groom sees it, or a master if the name is empty.
func (c *cluster) from(self string) fssuite.Folder {
	return fssuite.Folder{T: c.t, URL: "groom://", FS: groomfs.New(groomfs.Config{
		Self: self, Dir: c.disks[self].URL, Grooms: c.grooms, Dial: c.dial,
	})}
}

func (c *cluster) grooms(context.Context) (grooms []protocol.GroomAddress, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, name := range c.live {
		grooms = append(grooms, protocol.GroomAddress{Name: name, Address: name})
	}
	return grooms, nil
}

func (c *cluster) dial(_ context.Context, _, address string) (rpc.Caller, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case c.callsLeft == 0:
		return nil, rpc.Errorf(rpc.Failed, "the caller crashed")
	case slices.Contains(c.silent, address):
		return nil, syscall.ECONNREFUSED
	}
	c.callsLeft--
	return c.muxes[address].As(creds.Identity{Role: c.role}), nil
}

func (c *cluster) set(list *[]string, names ...string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	*list = names
}

func (c *cluster) wantHosts(name string, want ...string) {
	c.t.Helper()
	if file := c.from("").Stat(name); !slices.Equal(file.Blocks[0].Hosts, want) {
		c.t.Errorf("%s is on %q, want %q", name, file.Blocks[0].Hosts, want)
	}
}

func TestFromAMaster(t *testing.T) {
	storagetest.Run(t, newCluster(t, "a", "b", "c").from("").FS, "groom://")
}

func TestFromALoneGroom(t *testing.T) {
	storagetest.Run(t, newCluster(t, "a").from("a").FS, "groom://")
}

func TestReplicasAreComparedByContent(t *testing.T) {
	c := newCluster(t, "a", "b", "c")
	c.disks["a"].Put(tree{"in/edges": "1 2\n", "other": "1 2\n"})
	c.disks["b"].Put(tree{"in/more": "3 4\n", "other": "1 3\n"})
	c.disks["c"].Put(tree{"in/edges": "1 2\n"})
	f := c.from("")
	f.Must(os.Chtimes(c.disks["c"].At("in/edges"), time.Time{}, time.Unix(1, 0)))
	c.wantHosts("in/edges", "a", "c")
	_, err := splitter.Expand(t.Context(), f.FS, []storage.Input{{URL: "groom://other"}})
	f.Refused(err, "the copies on grooms a and b differ")
	f.URL = "groom://in"
	f.Want(tree{"edges": "1 2\n", "more": "3 4\n"})
}

func TestReaderMovesOnWhenItsGroomDies(t *testing.T) {
	c := newCluster(t, "a", "b", "c")
	data := fssuite.Noise(5 << 20)
	c.disks["a"].Put(tree{"edges": string(data)})
	c.disks["b"].Put(tree{"edges": string(data)})
	f := c.from("c")
	r, err := f.FS.Open(t.Context(), f.Stat("edges"))
	f.Must(err)
	defer r.Close()
	got := make([]byte, len(data))
	_, err = r.ReadAt(got[:100], 0)
	f.Must(err)
	c.set(&c.silent, "a")
	f.Must(os.Chtimes(c.disks["b"].At("edges"), time.Time{}, time.Unix(1, 0))) // touched is not changed
	_, err = r.ReadAt(got[100:], 100)
	f.Must(err)
	if !bytes.Equal(got, data) {
		t.Error("read other bytes than the file's")
	}
}

func TestOwnCopyIsReadWithoutACall(t *testing.T) {
	c := newCluster(t, "a", "b")
	c.disks["b"].Put(tree{"edges": "1 2\n"})
	f := c.from("b")
	file := f.Stat("edges")
	c.callsLeft = 0
	var got strings.Builder
	if err := storage.Copy(t.Context(), &got, f.FS, file); err != nil || got.String() != "1 2\n" {
		t.Errorf("got %q and %v", got.String(), err)
	}
}

func TestWrittenFileOutlivesItsGroom(t *testing.T) {
	c := newCluster(t, "a", "b", "c")
	c.from("b").Put(tree{"checkpoint": "state"})
	c.disks["b"].Want(tree{"checkpoint": "state"})
	c.set(&c.live, "a", "c")
	c.from("a").Want(tree{"checkpoint": "state"})
}

func TestGroomThatMissesAPieceGetsNoCopy(t *testing.T) {
	c := newCluster(t, "a", "b")
	f := c.from("a")
	w, err := f.FS.Create(t.Context(), "groom://part")
	f.Must(err)
	for _, silent := range []string{"", "b", ""} {
		c.set(&c.silent, silent)
		_, err = w.Write(fssuite.Noise(1 << 20))
		f.Must(err)
	}
	f.Must(w.Commit())
	c.wantHosts("part", "a")
}

func TestNewGroomGetsTheFoldersItWritesIn(t *testing.T) {
	c := newCluster(t, "a", "b")
	c.disks["a"].Put(tree{"store/job/": ""})
	f := c.from("b")
	f.Must(storage.WriteFile(t.Context(), f.FS, "groom://store/job/checkpoint", []byte("state")))
	c.wantHosts("store/job/checkpoint", "a", "b")
}

func TestCrashInAMoveLeavesNoReplicasThatDiffer(t *testing.T) {
	for limit := 0; ; limit++ {
		c := newCluster(t, "a", "b", "c")
		c.disks["a"].Put(tree{"new": "new"})
		c.disks["b"].Put(tree{"new": "new", "out": "old"})
		c.disks["c"].Put(tree{"out": "old"})
		f := c.from("")
		c.callsLeft = limit
		err := f.FS.Move(t.Context(), "groom://new", "groom://out")
		c.callsLeft = -1
		if err != nil {
			f.Tree() // it fails if replicas differ
			f.Must(f.FS.Move(t.Context(), "groom://new", "groom://out"))
		}
		f.Want(tree{"out": "new"})
		c.wantHosts("out", "a", "b")
		if err == nil {
			return
		}
	}
}

func TestSilentGroomIsNeverTakenForAnEmptyOne(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newCluster(t, "a", "b")
		c.disks["a"].Put(tree{"one": "1"})
		c.disks["b"].Put(tree{"two": "2"})
		c.set(&c.silent, "b")
		f := c.from("")
		_, err := f.FS.List(t.Context(), "groom://")
		f.Refused(err, "groom b cannot be reached")
		if _, err = f.FS.Stat(t.Context(), "groom://two"); err == nil || errors.Is(err, os.ErrNotExist) {
			t.Errorf("got %v for a file on a silent groom", err)
		}
		time.AfterFunc(3*time.Second, func() { c.set(&c.silent) })
		f.Want(tree{"one": "1", "two": "2"})
	})
}

func TestNoPathLeavesTheDataFolder(t *testing.T) {
	c := newCluster(t, "a")
	outside := fssuite.Folder{T: t, FS: storage.Local{}, URL: t.TempDir()}
	outside.Put(tree{"private": "text"})
	disk, relative := c.disks["a"], "../"+storage.Base(outside.URL)
	disk.Put(tree{"inside": "text"})
	disk.Must(os.Symlink(outside.URL, disk.At("absolute")))
	disk.Must(os.Symlink(relative, disk.At("relative")))
	ctx := t.Context()
	for _, f := range []fssuite.Folder{c.from(""), c.from("a")} {
		for _, folder := range []string{"groom://absolute", "groom://relative", "groom://" + relative} {
			url := folder + "/private"
			_, statErr := f.FS.Stat(ctx, url)
			_, listErr := f.FS.List(ctx, folder)
			_, openErr := f.FS.Open(ctx, storage.File{URL: url})
			for _, err := range []error{
				statErr, listErr, openErr, storage.WriteFile(ctx, f.FS, url, nil), storage.MkdirAll(ctx, f.FS, folder+"/new", 0o777),
				f.FS.Move(ctx, url, "groom://taken"), f.FS.Move(ctx, "groom://inside", url), f.FS.Remove(ctx, url),
			} {
				f.Refused(err, "escapes")
			}
		}
		f.Refused(f.FS.Remove(ctx, "groom://"), "the data folder itself")
	}
	outside.Want(tree{"private": "text"})
}

func TestPipeIsRefused(t *testing.T) {
	c := newCluster(t, "a")
	f := c.from("a")
	f.Must(syscall.Mkfifo(c.disks["a"].At("pipe"), 0o666))
	_, err := splitter.Expand(t.Context(), f.FS, []storage.Input{{URL: "groom://"}})
	f.Refused(err, "groom a: pipe is a pipe or a device")
}

func TestOnlyMastersAndGroomsMayCall(t *testing.T) {
	c := newCluster(t, "a")
	f := c.from("")
	for _, c.role = range []creds.Role{creds.Worker, creds.User, creds.Admin} {
		_, err := f.FS.List(t.Context(), "groom://")
		f.Refused(err, "may not call")
		f.Refused(storage.WriteFile(t.Context(), f.FS, "groom://file", nil), "may not call")
	}
}
