package rpc

import (
	"bufio"
	"bytes"
	"context"
	"crypto/tls"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"net"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/lockstep-bsp/lockstep/bsp/private/creds"
	"github.com/lockstep-bsp/lockstep/bsp/private/must"
)

type payload struct {
	Bulk
	Label string
}

var echo = NewMethod[payload, payload]("echo", creds.User)

var (
	authority = must.Get(creds.NewAuthority())
	master    = must.Get(authority.Issue(creds.Master, "m", time.Hour))
	user      = must.Get(authority.Issue(creds.User, "analyst", time.Hour))
)

func muxOf(handler func(context.Context, payload) (payload, error)) *Mux {
	mux := NewMux()
	echo.Handle(mux, handler)
	return mux
}

func serve(t *testing.T, handler func(context.Context, payload) (payload, error)) string {
	listener := must.Get(net.Listen("tcp", "127.0.0.1:0"))
	var serving sync.WaitGroup
	serving.Go(func() {
		Server{Credential: master, Mux: muxOf(handler), Log: slog.New(slog.DiscardHandler)}.Serve(t.Context(), listener)
	})
	t.Cleanup(serving.Wait)
	return listener.Addr().String()
}

func TestCallsMeanTheSameInProcessAndOverTLS(t *testing.T) {
	handler := func(ctx context.Context, p payload) (payload, error) {
		if p.Label == "missing" {
			return p, fmt.Errorf("the payload: %w", fs.ErrNotExist)
		}
		return payload{p.Bulk, p.Label + " for " + From(ctx).Name}, nil
	}
	address := serve(t, handler)
	groom := must.Get(authority.Issue(creds.Groom, "g", time.Hour))
	for name, as := range map[string]func(*creds.Credential) Caller{
		"in process": func(c *creds.Credential) Caller { return muxOf(handler).As(c.Identity) },
		"TLS": func(c *creds.Credential) Caller {
			return must.Get(Dial(t.Context(), c, address, creds.Master, time.Minute))
		},
	} {
		t.Run(name, func(t *testing.T) {
			conn := as(user)
			var calls sync.WaitGroup
			for i := range 20 {
				calls.Go(func() {
					sent := payload{Bulk{bytes.Repeat([]byte{byte(i)}, i*10_000)}, fmt.Sprint(i)}
					if got, err := echo.Call(t.Context(), conn, sent); got.Label != sent.Label+" for analyst" || !bytes.Equal(got.Data, sent.Data) {
						t.Errorf("call %d got %q with %d bytes: %v", i, got.Label, len(got.Data), err)
					}
				})
			}
			calls.Wait()
			if _, err := echo.Call(t.Context(), conn, payload{Label: "missing"}); !errors.Is(err, fs.ErrNotExist) {
				t.Errorf("got %v, want ErrNotExist", err)
			}
			if _, err := echo.Call(t.Context(), conn, payload{Bulk: Bulk{make([]byte, MaxBulk+1)}}); CodeOf(err) != Invalid {
				t.Errorf("too much data: got %v", err)
			}
			if _, err := echo.Call(t.Context(), as(groom), payload{}); CodeOf(err) != Denied {
				t.Errorf("the wrong role: got %v", err)
			}
		})
	}
}

func TestAClientWithoutACertificateIsRefused(t *testing.T) {
	address := serve(t, func(_ context.Context, p payload) (payload, error) {
		t.Error("the handler ran")
		return p, nil
	})
	socket := must.Get(tls.Dial("tcp", address, &tls.Config{InsecureSkipVerify: true, NextProtos: []string{Protocol}}))
	defer socket.Close()
	if _, err := socket.Read(make([]byte, 1)); err == nil || !strings.Contains(err.Error(), "certificate required") {
		t.Errorf("got %v", err)
	}
}

func TestASlowHandlerIsAwaitedButAFrozenServerIsNot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		near, far := net.Pipe()
		go muxOf(func(_ context.Context, p payload) (payload, error) {
			time.Sleep(time.Minute)
			return p, nil
		}).ServeConn(t.Context(), far, user.Identity)
		slow := NewConn(near)
		defer slow.Close()
		go slow.watch(time.Second)
		if _, err := echo.Call(t.Context(), slow, payload{}); err != nil {
			t.Errorf("slow: %v", err)
		}

		near, far = net.Pipe()
		go func() { _, _ = io.Copy(io.Discard, far) }() // The kernel of a frozen process still takes bytes.
		frozen := NewConn(near)
		go frozen.watch(time.Second)
		began := time.Now()
		if _, err := echo.Call(t.Context(), frozen, payload{}); err == nil || time.Since(began) != time.Second {
			t.Errorf("frozen: got %v after %v", err, time.Since(began))
		}
	})
}

func TestGivingUpEndsTheHandler(t *testing.T) {
	started, ended := make(chan None), make(chan None)
	conn := must.Get(Dial(t.Context(), user, serve(t, func(ctx context.Context, p payload) (payload, error) {
		close(started)
		<-ctx.Done()
		close(ended)
		return p, ctx.Err()
	}), creds.Master, time.Minute))
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		<-started
		cancel()
	}()
	if _, err := echo.Call(ctx, conn, payload{}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	<-ended
}

func TestLeaderFollowsHintsAndWaitsOutAnElection(t *testing.T) {
	leader := serve(t, func(_ context.Context, p payload) (payload, error) { return payload{Label: "leader"}, nil })
	var elected atomic.Bool
	follower := serve(t, func(_ context.Context, p payload) (payload, error) {
		if !elected.Load() {
			return p, Errorf(NotLeader, "no leader")
		}
		return p, &Error{Code: NotLeader, Leader: leader}
	})
	l := NewLeader(user, []string{"127.0.0.1:1", follower})
	defer l.Close()
	l.Searching = func(why error) { elected.Store(strings.Contains(why.Error(), "majority")) }
	if got, err := echo.Call(t.Context(), l, payload{}); got.Label != "leader" {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestLeaderSaysWhyItFoundNone(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	l := NewLeader(user, []string{"127.0.0.1:1"})
	defer l.Close()
	l.Searching = func(error) { cancel() }
	if _, err := echo.Call(ctx, l, payload{}); !errors.Is(err, context.Canceled) || !strings.Contains(err.Error(), "cannot reach the cluster (") {
		t.Errorf("nobody there: got %v", err)
	}

	ctx, cancel = context.WithCancel(t.Context())
	var asked atomic.Int64
	l = NewLeader(user, []string{serve(t, func(ctx context.Context, p payload) (payload, error) {
		if asked.Add(1) > 1 {
			cancel()
			<-ctx.Done()
		}
		return p, Errorf(NotLeader, "no leader")
	})})
	defer l.Close()
	if _, err := echo.Call(ctx, l, payload{}); err == nil || !strings.Contains(err.Error(), "majority") {
		t.Errorf("given up during a call: got %v", err)
	}

	stranger := must.Get(must.Get(creds.NewAuthority()).Issue(creds.User, "analyst", time.Hour))
	l = NewLeader(stranger, []string{serve(t, nil)})
	defer l.Close()
	if _, err := echo.Call(t.Context(), l, payload{}); CodeOf(err) != Denied || !strings.Contains(err.Error(), "this cluster") {
		t.Errorf("another cluster: got %v", err)
	}
}

func TestAnOversizedFrameIsRefusedFromItsHeader(t *testing.T) {
	near, far := net.Pipe()
	go NewMux().ServeConn(t.Context(), far, user.Identity)
	header := [headerSize]byte{byte(frameRequest)}
	binary.LittleEndian.PutUint32(header[6:], maxBody+1)
	must.Get(near.Write(header[:]))
	if _, err := must.Get(readFrame(near)).result(); err == nil || !strings.Contains(err.Error(), "over the limit of 32 MiB") {
		t.Errorf("got %v", err)
	}
}

func FuzzFrame(f *testing.F) {
	encoded := func(fr frame) []byte {
		var b bytes.Buffer
		if err := (&frameWriter{w: bufio.NewWriter(&b)}).write(fr); err != nil {
			panic(err)
		}
		return b.Bytes()
	}
	f.Add(encoded(frame{frameRequest, 7, "echo", must.Get(encode(&payload{Bulk{[]byte("data")}, "label"}))}))
	f.Add(encoded(frame{kind: frameError, Message: must.Get(encode(&Error{Code: Denied}))}))
	f.Add(encoded(frame{kind: frameReply, Message: Message{Body: bytes.Repeat([]byte{0x91}, 5000)}}))
	f.Fuzz(func(t *testing.T, data []byte) {
		in := bytes.NewReader(data)
		fr, err := readFrame(in)
		if err != nil {
			return
		}
		if read := data[:must.Get(in.Seek(0, io.SeekCurrent))]; !bytes.Equal(encoded(fr), read) {
			t.Errorf("%x came back as %x", read, encoded(fr))
		}
		_, _ = fr.result()
		_ = decode(fr.Message, new(payload))
	})
}
