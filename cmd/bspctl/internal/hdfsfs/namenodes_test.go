package hdfsfs

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"net"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/colinmarc/hdfs/v2/hadoopconf"

	"github.com/lockstep-bsp/lockstep/bsp/private/fssuite"
	"github.com/lockstep-bsp/lockstep/bsp/storage"
)

// listen serves each connection to a new address, until the test ends.
func listen(t *testing.T, serve func(net.Conn)) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	var served sync.WaitGroup
	t.Cleanup(func() { listener.Close(); served.Wait() })
	served.Go(func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			served.Go(func() { defer conn.Close(); serve(conn) })
		}
	})
	return listener.Addr().String()
}

// meddler is a namenode that answers as it likes, and may ask the real one behind f. With no answer it hangs up.
func meddler(f fssuite.Folder, answer func(method string, request frame, ask func() frame) frame) string {
	behind, _ := locate(f.URL)
	return listen(f.T, func(client net.Conn) {
		server, err := net.Dial("tcp", behind)
		if err != nil {
			return
		}
		defer server.Close()
		_, _ = io.CopyN(server, client, preambleSize) // A failure shows in the next read.
		for {
			request, err := readFrame(client)
			if err != nil {
				return
			}
			send := func() { _, _ = server.Write(request.encode()) }
			if len(request) < 3 { // The identity has no reply.
				send()
				continue
			}
			reply := answer(string(request[1].get(requestMethod)), request, func() frame {
				send()
				reply, _ := readFrame(server)
				return reply
			})
			if reply == nil {
				return
			}
			_, _ = client.Write(reply.encode())
		}
	})
}

// through returns f as it is reached through a nameservice whose namenodes are tried in the given order.
func through(f fssuite.Folder, first, second string) fssuite.Folder {
	_, name := locate(f.URL)
	files := withConf(hadoopconf.HadoopConf{
		"fs.defaultFS": "hdfs://prod", "dfs.nameservices": "prod", "dfs.ha.namenodes.prod": "a,b",
		"dfs.namenode.rpc-address.prod.a": first,
		"dfs.namenode.rpc-address.prod.b": strings.Replace(second, "127.0.0.1", "localhost", 1), // They are sorted.
	})
	return fssuite.Folder{T: f.T, FS: files, URL: "hdfs://" + name}
}

func TestOnlyTheFirstOperationMeetsAFailedNamenode(t *testing.T) {
	f := realFolder(t)
	var calls atomic.Int32
	live, _ := locate(f.URL)
	f = through(f, listen(t, func(net.Conn) { calls.Add(1) }), live)
	f.FS.(files).patience = time.Hour
	tree := fssuite.Tree{"a/edges": "1 2\n"}
	f.Put(tree)
	f.Want(tree)
	if calls.Load() != 1 {
		t.Errorf("the failed namenode was called %d times", calls.Load())
	}
}

func TestCallWhoseReplyIsLostTakesEffectOnce(t *testing.T) {
	f := realFolder(t)
	var seen sync.Map
	forgetful := meddler(f, func(_ string, request frame, ask func() frame) frame {
		reply := ask()
		if _, again := seen.LoadOrStore(string(request[0]), true); !again {
			return nil
		}
		return reply
	})
	f = through(f, forgetful, forgetful)
	data := string(fssuite.Noise(2*mib + 1))
	f.Put(fssuite.Tree{"old/edges": data, "gone": ""})
	f.Must(f.FS.Move(t.Context(), f.At("old"), f.At("new")))
	f.Must(f.FS.Remove(t.Context(), f.At("gone")))
	f.Want(fssuite.Tree{"new/edges": data})
}

func TestCallWaitsForANamenodeThatIsNotReady(t *testing.T) {
	for class, method := range map[string]string{
		"org.apache.hadoop.ipc.StandbyException":                           "getFileInfo",
		"org.apache.hadoop.ipc.RetriableException":                         "create",
		"org.apache.hadoop.hdfs.server.namenode.NotReplicatedYetException": "addBlock",
	} {
		f := realFolder(t)
		var refusals atomic.Int32
		unready := meddler(f, func(called string, request frame, ask func() frame) frame {
			if called == method && refusals.Add(1) <= 5 {
				return exception{class, "not now"}.replyTo(request)
			}
			return ask()
		})
		tree := fssuite.Tree{"edges": "1 2\n"}
		through(f, unready, unready).Put(tree)
		f.Want(tree)
	}
}

func TestOutageIsNeitherAMissingFileNorADenial(t *testing.T) {
	drain := func(conn net.Conn) { _, _ = io.Copy(io.Discard, conn) }
	saying := func(data []byte) string {
		return listen(t, func(conn net.Conn) { _, _ = conn.Write(data); drain(conn) })
	}
	closed, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer closed.Close()
	addresses := map[string]string{
		"no namenode serves": listen(t, func(net.Conn) {}),
		"does not speak":     saying([]byte("HTTP/1.1 400 Bad Request\r\n\r\n")),
		"is a standby":       saying(exception{"org.apache.hadoop.ipc.StandbyException", ""}.replyTo(frame{nil}).encode()),
		"connection refused": closed.Addr().String(),
	}
	closed.Close()
	for words, address := range addresses {
		f, ctx := fssuite.Folder{T: t, FS: withConf(nil), URL: "hdfs://" + address + "/a"}, t.Context()
		_, statErr := f.FS.Stat(ctx, f.URL)
		_, listErr := f.FS.List(ctx, f.URL)
		_, openErr := f.FS.Open(ctx, storage.File{URL: f.URL})
		_, createErr := f.FS.Create(ctx, f.URL)
		for _, err := range []error{statErr, listErr, openErr, createErr, f.FS.Mkdir(ctx, f.URL, 0o700), f.FS.Move(ctx, f.URL, f.At("b")), f.FS.Remove(ctx, f.URL)} {
			f.Refused(err, words)
			wantOutage(t, err)
		}
	}
	s := &session{ctx: t.Context()}
	wantOutage(t, s.failure("read", &net.OpError{Op: "dial", Err: os.NewSyscallError("connect", syscall.EPERM)}))
	wantOutage(t, s.failure("write", (&spool{err: &fs.PathError{Err: syscall.ENOENT}}).replay(io.Discard)))
}

func wantOutage(t *testing.T, err error) {
	t.Helper()
	if err == nil || slices.ContainsFunc([]error{fs.ErrNotExist, fs.ErrPermission}, func(final error) bool { return errors.Is(err, final) }) {
		t.Errorf("%v does not read as an outage", err)
	}
}

func TestCancellingEndsTheWaitForAFrozenNamenode(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	frozen := listen(t, func(conn net.Conn) { cancel(); _, _ = io.Copy(io.Discard, conn) })
	files := withConf(nil)
	files.patience = time.Hour
	if _, err := files.Stat(ctx, "hdfs://"+frozen+"/a"); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

// The client may renew its lease just after it was closed. A relay started for that would keep close waiting.
func TestLateCallStartsNoRelay(t *testing.T) {
	synctest.Test(t, func(t *testing.T) { // It fails if a goroutine is left.
		f := through(fssuite.Folder{T: t, URL: "hdfs:///a"}, "127.0.0.1:1", "127.0.0.1:1")
		s, err := f.FS.(files).connect(t.Context(), f.URL)
		f.Must(err)
		s.close()
		_, err = s.Stat(s.path)
		wantOutage(t, err)
		s.chores.Wait()
	})
}
