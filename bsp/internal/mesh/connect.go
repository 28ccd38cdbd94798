package mesh

import (
	"context"
	"fmt"
	"net"
	"slices"
	"sync"
	"time"

	"github.com/lockstep-bsp/lockstep/bsp/private/creds"
)

// Connect links this worker to every other: it dials the members before it and accepts those after it.
// Both ends check that the other's certificate is for this very attempt, which fences a worker left
// over from an earlier one. It closes the listener.
func (m *Mesh) Connect(self *creds.Credential, listener net.Listener, addresses []string, timeout time.Duration) error {
	var helpers sync.WaitGroup
	defer helpers.Wait()
	ctx, cancel := context.WithTimeout(m.ctx, timeout)
	defer cancel()
	defer listener.Close()

	type outcome struct {
		member int
		conn   *creds.Conn
		err    error
	}
	outcomes := make(chan outcome)
	offer := func(o outcome) {
		select {
		case outcomes <- o:
		case <-ctx.Done():
			if o.conn != nil {
				o.conn.Close()
			}
		}
	}
	for member := range m.Member {
		helpers.Go(func() {
			conn, err := self.Dial(ctx, addresses[member], protocol, creds.Worker)
			if err == nil && m.memberOf(self, conn) != member {
				conn.Close()
				conn, err = nil, fmt.Errorf("%s is now a worker of %s", addresses[member], conn.Peer.Attempt)
			}
			offer(outcome{member, conn, err})
		})
	}
	helpers.Go(func() {
		for socket, err := listener.Accept(); err == nil; socket, err = listener.Accept() {
			helpers.Go(func() {
				conn, err := self.Accept(ctx, socket, protocol)
				if err == nil && m.memberOf(self, conn) > m.Member {
					offer(outcome{m.memberOf(self, conn), conn, nil})
					return
				}
				socket.Close()
			})
		}
	})

	for missing := m.unlinked(); missing >= 0; missing = m.unlinked() {
		select {
		case o := <-outcomes:
			switch {
			case o.err != nil:
				return &LinkError{m.Workers[o.member], o.err}
			case m.links[o.member] != nil:
				o.conn.Close()
			default:
				m.attach(o.member, o.conn, timeout)
			}
		case <-ctx.Done():
			return &LinkError{m.Workers[missing], fmt.Errorf("no connection with %s within %v", addresses[missing], timeout)}
		}
	}
	return nil
}

// memberOf returns the member at the other end of a connection, or -1 if it is none of this attempt.
func (m *Mesh) memberOf(self *creds.Credential, conn *creds.Conn) int {
	if conn.Peer.Role != creds.Worker || conn.Peer.Attempt != self.Attempt {
		return -1
	}
	return slices.Index(m.Workers, conn.Peer.Name)
}

func (m *Mesh) unlinked() int {
	for member, l := range m.links {
		if l == nil && member != m.Member {
			return member
		}
	}
	return -1
}
