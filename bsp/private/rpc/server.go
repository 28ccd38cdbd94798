package rpc

import (
	"bufio"
	"context"
	"errors"
	"io"
	"log/slog"
	"maps"
	"net"
	"slices"
	"sync"
	"time"

	"github.com/lockstep-bsp/lockstep/bsp/private/creds"
	"github.com/lockstep-bsp/lockstep/bsp/private/pack"
)

const (
	handshakeTimeout = 10 * time.Second
	acceptPause      = 50 * time.Millisecond
	// maxCalls bounds the handlers that one connection can have running.
	maxCalls = 4096
)

// Server serves a mux, and maybe other protocols, on one TLS port.
type Server struct {
	Credential *creds.Credential
	Mux        *Mux
	// Others takes the connections that ask for another protocol. Each function owns its connection
	// and must check the peer's role.
	Others map[string]func(*creds.Conn)
	Log    *slog.Logger
}

// Serve accepts connections until ctx ends, then closes them and the listener and waits for the handlers.
func (s Server) Serve(ctx context.Context, listener net.Listener) {
	defer context.AfterFunc(ctx, func() { listener.Close() })()
	var conns sync.WaitGroup
	defer conns.Wait()
	protocols := append(slices.Collect(maps.Keys(s.Others)), Protocol)
	// This spaces the warnings about a master of another version, which dials several times a second.
	warnings := time.NewTicker(time.Second)
	defer warnings.Stop()
	for {
		socket, err := listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err != nil { // Out of file descriptors, most likely. That passes.
			s.Log.Warn("cannot accept a connection", "error", err)
			time.Sleep(acceptPause)
			continue
		}
		conns.Go(func() { s.greet(ctx, socket, protocols, warnings) })
	}
}

func (s Server) greet(ctx context.Context, socket net.Conn, protocols []string, warnings *time.Ticker) {
	handshake, cancel := context.WithTimeout(ctx, handshakeTimeout)
	conn, err := s.Credential.Accept(handshake, socket, protocols...)
	cancel()
	switch {
	case errors.Is(err, creds.ErrUntrusted):
		s.Log.Warn("refused a connection", "from", socket.RemoteAddr(), "error", err)
	case errors.Is(err, creds.ErrOtherVersion):
		select {
		case <-warnings.C:
			warnings.Reset(time.Minute)
			s.Log.Warn("refused a connection", "from", socket.RemoteAddr(), "error", err)
		default:
		}
	case err != nil:
		s.Log.Debug("handshake failed", "from", socket.RemoteAddr(), "error", err)
	case s.Others[conn.Protocol()] != nil:
		s.Others[conn.Protocol()](conn)
	default:
		s.Mux.ServeConn(ctx, conn, conn.Peer)
	}
}

// ServeConn answers the calls of a known caller until the socket or ctx ends. It closes the socket
// and waits for the handlers.
func (m *Mux) ServeConn(ctx context.Context, socket net.Conn, caller creds.Identity) {
	s := &session{out: frameWriter{w: bufio.NewWriter(socket)}, calls: map[uint32]context.CancelFunc{}, idle: make(chan func())}
	defer s.handlers.Wait()
	defer close(s.idle)
	ctx, s.end = context.WithCancel(ctx)
	defer s.end()
	context.AfterFunc(ctx, func() { socket.Close() })

	arriving := &keepAliveReader{Reader: socket, session: s}
	for in := bufio.NewReader(arriving); ; {
		arriving.since = time.Time{}
		if _, err := in.Peek(1); err != nil {
			return
		}
		arriving.since = time.Now()
		f, err := readFrame(in)
		if err != nil {
			if CodeOf(err) == Invalid {
				s.reply(f.call, Message{}, err)
			}
			return
		}
		switch f.kind {
		case framePing:
			s.send(frame{kind: framePong})
		case frameCancel:
			s.forget(f.call)
		case frameRequest:
			s.start(ctx, f.call, func(ctx context.Context) (Message, error) { return m.serve(ctx, caller, f.method, f.Message) })
		default:
			return
		}
	}
}

// keepAliveReader sends pongs while a frame is slow to arrive, since the caller's pings are stuck behind it.
type keepAliveReader struct {
	io.Reader
	session *session
	// since is the start of the frame or the last pong, and zero between frames.
	since time.Time
}

func (r *keepAliveReader) Read(p []byte) (int, error) {
	if !r.since.IsZero() && time.Since(r.since) > leaderPatience/8 {
		r.session.send(frame{kind: framePong})
		r.since = time.Now()
	}
	return r.Reader.Read(p)
}

// session is the serving end of one connection.
type session struct {
	out      frameWriter
	end      context.CancelFunc
	handlers sync.WaitGroup
	// idle reaches a handler goroutine that has finished a call. Its stack has already grown, which
	// would otherwise be paid for again at every barrier.
	idle chan func()

	mu    sync.Mutex
	calls map[uint32]context.CancelFunc
}

func (s *session) start(ctx context.Context, call uint32, serve func(context.Context) (Message, error)) {
	ctx, cancel := context.WithCancel(ctx)
	s.mu.Lock()
	s.calls[call] = cancel
	full := len(s.calls) > maxCalls
	s.mu.Unlock()
	if full {
		s.forget(call)
		s.reply(call, Message{}, Errorf(Unavailable, "over the limit of %d calls at once on one connection", maxCalls))
		return
	}
	answer := func() {
		reply, err := serve(ctx)
		if err != nil && ctx.Err() != nil {
			// The server is stopping or the caller has gone. Either way this is no verdict on the request.
			err = Errorf(Unavailable, "the call was interrupted: %v", err)
		}
		s.forget(call)
		s.reply(call, reply, err)
	}
	select {
	case s.idle <- answer:
	default:
		s.handlers.Go(func() {
			answer()
			for next := range s.idle {
				next()
			}
		})
	}
}

func (s *session) forget(call uint32) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if cancel := s.calls[call]; cancel != nil {
		cancel()
		delete(s.calls, call)
	}
}

func (s *session) reply(call uint32, reply Message, err error) {
	f := frame{kind: frameReply, call: call, Message: reply}
	if err != nil {
		f.kind = frameError
		if f.Body, err = pack.Marshal(toError(err)); err != nil {
			s.end()
			return
		}
	}
	s.send(f)
}

func (s *session) send(f frame) {
	if err := s.out.write(f); err != nil {
		s.end()
	}
}
