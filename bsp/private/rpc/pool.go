package rpc

import (
	"context"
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

// Dial returns the connection to an address. The pool owns it.
func (p *Pool) Dial(ctx context.Context, address string) (Caller, error) {
	c, err := p.conn(ctx, address)
	if err != nil {
		return nil, err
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
	context.AfterFunc(c.life, func() { forget() })
	p.mu.Lock()
	defer p.mu.Unlock()
	p.conns[address] = c
	return c, nil
}
