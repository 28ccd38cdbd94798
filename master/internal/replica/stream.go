package replica

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"time"

	"github.com/hashicorp/raft"

	"github.com/lockstep-bsp/lockstep/bsp/private/creds"
	"github.com/lockstep-bsp/lockstep/bsp/private/protocol"
)

// Protocol names Raft in the TLS handshake, so that it can share a port with calls. Masters of different cluster
// protocols are thus cut off from each other, and none is sent an entry that it cannot read.
var Protocol = fmt.Sprint("lockstep-raft/", protocol.ClusterProtocol)

const (
	ioTimeout   = 5 * time.Second
	redialPause = 200 * time.Millisecond
)

// stream gives Raft connections to other masters, and to nobody else.
type stream struct {
	self     *creds.Credential
	address  string
	admit    func(creds.Identity) error
	accepted chan net.Conn
	life     context.Context
	end      context.CancelFunc
}

func newStream(self *creds.Credential, address string, admit func(creds.Identity) error) *stream {
	s := &stream{self: self, address: address, admit: admit, accepted: make(chan net.Conn)}
	s.life, s.end = context.WithCancel(context.Background())
	return s
}

func (s *stream) transport(log *slog.Logger) raft.Transport {
	return orderedTransport{raft.NewNetworkTransportWithConfig(&raft.NetworkTransportConfig{
		Stream: s, Logger: raftLogger(log), MaxPool: 3, Timeout: ioTimeout, MsgpackUseNewTimeFormat: true,
		MaxRPCsInFlight: 1, // Pipelined replication can wedge (hashicorp/raft#612).
	})}
}

// orderedTransport passes heartbeats through Raft's main loop like any other message. Handled beside it,
// they let a deposed leader write an entry under its successor's term (hashicorp/raft#695). It embeds the
// concrete type because Raft looks for more methods than [raft.Transport] has, such as that of pre-votes.
type orderedTransport struct{ *raft.NetworkTransport }

func (orderedTransport) SetHeartbeatHandler(func(raft.RPC)) {}

// offer takes a connection whose handshake is done, since Raft accepts in a single loop.
func (s *stream) offer(conn *creds.Conn) error {
	err := s.admit(conn.Peer)
	if !conn.Peer.Is(creds.Master) {
		err = fmt.Errorf("%v may not speak Raft, which is for masters", conn.Peer)
	}
	if err != nil {
		conn.Close()
		return err
	}
	select {
	case s.accepted <- s.adopt(conn):
	case <-s.life.Done():
	}
	return nil
}

// Accept implements [raft.StreamLayer].
func (s *stream) Accept() (net.Conn, error) {
	select {
	case conn := <-s.accepted:
		return conn, nil
	case <-s.life.Done():
		return nil, net.ErrClosed
	}
}

// Dial implements [raft.StreamLayer]. It keeps trying, because Raft answers each failure with a longer
// pause, of up to ten seconds, and would leave a restarted master without the log for that long.
func (s *stream) Dial(address raft.ServerAddress, timeout time.Duration) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(s.life, timeout)
	defer cancel()
	for {
		conn, err := s.self.Dial(ctx, string(address), Protocol, creds.Master)
		if err == nil {
			return s.adopt(conn), nil
		}
		if errors.Is(err, creds.ErrUntrusted) {
			return nil, err
		}
		select {
		case <-time.After(redialPause):
		case <-ctx.Done():
			return nil, err
		}
	}
}

// Close implements [raft.StreamLayer]. It closes the connections too, which Raft leaves to their timeouts.
func (s *stream) Close() error {
	s.end()
	return nil
}

// Addr implements [raft.StreamLayer].
func (s *stream) Addr() net.Addr { return advertised(s.address) }

type advertised string

func (advertised) Network() string  { return "tcp" }
func (a advertised) String() string { return string(a) }

func (s *stream) adopt(conn *creds.Conn) net.Conn {
	return &peerConn{conn, s.admit, context.AfterFunc(s.life, func() { conn.Close() })}
}

// peerConn stops working when its peer's certificate is revoked.
type peerConn struct {
	*creds.Conn
	admit  func(creds.Identity) error
	forget func() bool
}

func (c *peerConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	if refusal := c.admit(c.Peer); refusal != nil {
		return 0, refusal
	}
	return n, err
}

func (c *peerConn) Write(p []byte) (int, error) {
	if refusal := c.admit(c.Peer); refusal != nil {
		return 0, refusal
	}
	return c.Conn.Write(p)
}

func (c *peerConn) Close() error {
	c.forget()
	return c.Conn.Close()
}
