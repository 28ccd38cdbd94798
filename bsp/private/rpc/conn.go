package rpc

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/lockstep-bsp/lockstep/bsp/private/creds"
	"github.com/lockstep-bsp/lockstep/bsp/private/pack"
)

// Conn is the calling end of a connection. Any number of calls may be in flight on it.
type Conn struct {
	out   frameWriter
	life  context.Context
	end   context.CancelCauseFunc
	heard atomic.Bool
	// peer is set if there was a handshake.
	peer creds.Identity

	mu      sync.Mutex
	last    uint32
	waiting map[uint32]chan frame
}

// Dial connects to a server with the given role. The connection fails when the server has been silent
// for patience, in the handshake or during a call: a slow handler is fine, a frozen process is not.
func Dial(ctx context.Context, self *creds.Credential, address string, role creds.Role, patience time.Duration) (*Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	socket, err := self.Dial(ctx, address, Protocol, role)
	if err != nil {
		return nil, err
	}
	c := NewConn(socket)
	c.peer = socket.Peer
	go c.watch(patience)
	return c, nil
}

// NewConn calls over a socket that needs no handshake, such as an inherited one. It owns the socket.
func NewConn(socket net.Conn) *Conn {
	c := &Conn{out: frameWriter{w: bufio.NewWriter(socket)}, waiting: map[uint32]chan frame{}}
	c.life, c.end = context.WithCancelCause(context.Background())
	context.AfterFunc(c.life, func() { socket.Close() })
	go c.read(socket)
	return c
}

// Close fails the calls in flight and closes the socket.
func (c *Conn) Close() error {
	c.end(net.ErrClosed)
	return nil
}

// Done is closed when the connection has failed or been closed.
func (c *Conn) Done() <-chan struct{} { return c.life.Done() }

// Call implements [Caller].
func (c *Conn) Call(ctx context.Context, method string, request Message) (Message, error) {
	if ctx.Err() != nil {
		return Message{}, context.Cause(ctx)
	}
	replies := make(chan frame, 1)
	c.mu.Lock()
	c.last++
	call := c.last
	c.waiting[call] = replies
	c.mu.Unlock()
	defer func() {
		c.mu.Lock()
		delete(c.waiting, call)
		c.mu.Unlock()
	}()

	c.send(frame{frameRequest, call, method, request})
	select {
	case f := <-replies:
		return f.result()
	case <-ctx.Done():
		c.send(frame{kind: frameCancel, call: call})
		return Message{}, context.Cause(ctx)
	case <-c.life.Done():
		if len(replies) > 0 { // The server answered, then hung up.
			return (<-replies).result()
		}
		return Message{}, context.Cause(c.life)
	}
}

func (f frame) result() (Message, error) {
	if f.kind == frameReply {
		return f.Message, nil
	}
	failure := new(Error)
	if err := pack.Unmarshal(f.Body, failure); err != nil {
		return Message{}, fmt.Errorf("decoding an error: %w", err)
	}
	return Message{}, failure
}

func (c *Conn) send(f frame) {
	if err := c.out.write(f); err != nil {
		c.end(err)
	}
}

func (c *Conn) read(socket io.Reader) {
	in := bufio.NewReader(activityReader{socket, &c.heard})
	for {
		f, err := readFrame(in)
		if errors.Is(err, io.EOF) {
			err = errors.New("the connection was closed")
		}
		if err != nil {
			c.end(err)
			return
		}
		c.mu.Lock()
		if replies := c.waiting[f.call]; replies != nil && f.kind != framePong {
			delete(c.waiting, f.call)
			replies <- f
		}
		c.mu.Unlock()
	}
}

// watch pings a server that owes replies and is quiet. It counts ticks rather than time, so that this
// process, if it was itself frozen, does not wake up to blame the server.
func (c *Conn) watch(patience time.Duration) {
	const ticks = 4
	ticker := time.NewTicker(patience / ticks)
	defer ticker.Stop()
	for silent := 0; silent < ticks; {
		select {
		case <-ticker.C:
		case <-c.life.Done():
			return
		}
		c.mu.Lock()
		idle := len(c.waiting) == 0
		c.mu.Unlock()
		if c.heard.Swap(false) || idle {
			silent = 0
			continue
		}
		silent++
		go c.send(frame{kind: framePing}) // It may block behind a stuck write, until the socket closes.
	}
	c.end(fmt.Errorf("no answer for %v", patience))
}

// activityReader sets a flag whenever bytes arrive.
type activityReader struct {
	io.Reader
	heard *atomic.Bool
}

func (r activityReader) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	r.heard.Store(true)
	return n, err
}
