package groomfs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"sync"
	"time"

	"github.com/lockstep-bsp/lockstep/bsp/private/protocol"
	"github.com/lockstep-bsp/lockstep/bsp/private/rpc"
)

const (
	// patience is how long an operation that needs every groom waits for a silent one to answer,
	// or for the master to give it up.
	patience   = 20 * time.Second
	retryPause = 200 * time.Millisecond
)

// errUnreachable marks a groom that gave no answer, as against one that answered with an error.
var errUnreachable = errors.New("cannot be reached")

// call makes one call on one groom.
func call[Request, Reply any](ctx context.Context, c client, groom protocol.GroomAddress, m rpc.Method[Request, Reply], request Request) (reply Reply, err error) {
	if ctx.Err() != nil {
		return reply, ctx.Err()
	}
	conn, err := c.Dial(ctx, groom.Name, groom.Address)
	if err == nil {
		reply, err = m.Call(ctx, conn, request)
	}
	switch code := rpc.CodeOf(err); {
	case err == nil:
		return reply, nil
	case ctx.Err() != nil:
		return reply, ctx.Err()
	case code == "" || code == rpc.Unavailable:
		return reply, fmt.Errorf("groom %s %w: %s", groom.Name, errUnreachable, err.Error())
	}
	return reply, fmt.Errorf("groom %s: %w", groom.Name, err)
}

// answer is one groom's reply.
type answer[Reply any] struct {
	groom protocol.GroomAddress
	reply Reply
}

// askEach makes a call on grooms at once, and returns the answers in the same order. A groom that lacks the
// file gives none. If the only trouble is unreachable grooms, the others' answers come with the error.
func askEach[Request, Reply any](ctx context.Context, c client, grooms []protocol.GroomAddress, m rpc.Method[Request, Reply], request Request) ([]answer[Reply], error) {
	return each(grooms, func(groom protocol.GroomAddress) (Reply, error) { return call(ctx, c, groom, m, request) })
}

// each is askEach for any question.
func each[Reply any](grooms []protocol.GroomAddress, ask func(protocol.GroomAddress) (Reply, error)) ([]answer[Reply], error) {
	replies, errs := make([]Reply, len(grooms)), make([]error, len(grooms))
	var calls sync.WaitGroup
	for i, groom := range grooms {
		calls.Go(func() { replies[i], errs[i] = ask(groom) })
	}
	calls.Wait()
	var answers []answer[Reply]
	var unreachable error
	for i, err := range errs {
		switch {
		case err == nil:
			answers = append(answers, answer[Reply]{grooms[i], replies[i]})
		case errors.Is(err, errUnreachable):
			unreachable = cmp.Or(unreachable, err)
		case !errors.Is(err, fs.ErrNotExist):
			return nil, err
		}
	}
	return answers, unreachable
}

// askAll makes a call on every live groom, and insists on hearing from each.
func askAll[Request, Reply any](ctx context.Context, c client, m rpc.Method[Request, Reply], request Request) (answers []answer[Reply], err error) {
	err = c.retry(ctx, func(grooms []protocol.GroomAddress) error {
		answers, err = askEach(ctx, c, grooms, m, request)
		return err
	})
	return answers, err
}

// askHolders makes a call on every live groom, and needs an answer from one that has the file.
func askHolders[Request, Reply any](ctx context.Context, c client, m rpc.Method[Request, Reply], request Request) (answers []answer[Reply], err error) {
	err = c.retry(ctx, func(grooms []protocol.GroomAddress) error {
		answers, err = askEach(ctx, c, grooms, m, request)
		return unlessEnough(err, len(answers))
	})
	if err == nil && len(answers) == 0 {
		err = errNowhere
	}
	return answers, err
}

// retry runs try on the live grooms, in the order of their names, and again while it finds one unreachable.
func (c client) retry(ctx context.Context, try func([]protocol.GroomAddress) error) error {
	for deadline := time.Now().Add(patience); ; {
		grooms, err := c.Grooms(ctx)
		if err != nil {
			return fmt.Errorf("finding the grooms: %w", err)
		}
		err = fmt.Errorf("the grooms' data folders %w: no groom is live", errUnreachable)
		if len(grooms) > 0 {
			err = try(slices.SortedFunc(slices.Values(grooms), func(a, b protocol.GroomAddress) int { return cmp.Compare(a.Name, b.Name) }))
		}
		if !errors.Is(err, errUnreachable) || time.Now().After(deadline) {
			return err
		}
		select {
		case <-time.After(retryPause):
		case <-ctx.Done():
			return errors.Join(ctx.Err(), err)
		}
	}
}

// unlessEnough drops an error about unreachable grooms if some others did what was asked.
func unlessEnough(err error, done int) error {
	if done > 0 && errors.Is(err, errUnreachable) {
		return nil
	}
	return err
}
