package rpc

import (
	"context"
	"fmt"
	"net"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/lockstep-bsp/lockstep/bsp/private/creds"
)

// Pool keeps one connection to each server of a role, and replaces it when it fails.
type Pool struct {
	self     *creds.Credential
	role     creds.Role
	patience time.Duration
	life     context.Context
	end      context.CancelCauseFunc
	dials    singleflight.Group

	mu    sync.Mutex
	conns map[string]*Conn
}

// NewPool returns a pool whose connections have the given patience; see [Dial].
func NewPool(self *creds.Credential, role creds.Role, patience time.Duration) *Pool {
	p := &Pool{self: self, role: role, patience: patience, conns: map[string]*Conn{}}
	p.life, p.end = context.WithCancelCause(context.Background())
	return p
}

// Dial returns the connection to the server of a name, since an address can pass from one to another. The pool owns it.
func (p *Pool) Dial(ctx context.Context, name, address string) (Caller, error) {
	c, err := p.conn(ctx, address)
	if err != nil {
		return nil, err
	}
	if c.peer.Name != name {
		return nil, fmt.Errorf("the %s at %s is %s, not %s", p.role, address, c.peer.Name, name)
	}
	return c, nil
}

func (p *Pool) conn(ctx context.Context, address string) (*Conn, error) {
	if c := p.live(address); c != nil {
		return c, nil
	}
	select {
	case dialed := <-p.dials.DoChan(address, func() (any, error) { return p.connect(address) }):
		if dialed.Err != nil {
			return nil, dialed.Err
		}
		return dialed.Val.(*Conn), nil
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

// Close closes every connection.
func (p *Pool) Close() error {
	p.end(net.ErrClosed)
	return nil
}

func (p *Pool) live(address string) *Conn {
	p.mu.Lock()
	defer p.mu.Unlock()
	c := p.conns[address]
	if c != nil && c.life.Err() != nil {
		delete(p.conns, address)
		return nil
	}
	return c
}

func (p *Pool) connect(address string) (*Conn, error) {
	if c := p.live(address); c != nil {
		return c, nil
	}
	c, err := Dial(p.life, p.self, address, p.role, p.patience)
	if err != nil {
		return nil, err
	}
	forget := context.AfterFunc(p.life, func() { c.Close() })
	p.mu.Lock()
	defer p.mu.Unlock()
	p.conns[address] = c
	context.AfterFunc(c.life, func() {
		forget()
		p.live(address) // This drops it. The address of a groom that is gone may never be dialled again.
	})
	return c, nil
}
