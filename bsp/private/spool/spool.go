// Package spool keeps standard input in a file, so that it can be read in pieces and more than once.
//
// It is not for users, and may change in any release.
package spool

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/lockstep-bsp/lockstep/bsp/private/machine"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
)

// Copy reads a stream to its end into a temporary file. That has no name, so nothing is left however the process ends.
func Copy(ctx context.Context, stream io.Reader) (f *os.File, size int64, err error) {
	if f, err = os.CreateTemp(machine.ScratchFolder(), "lockstep-stdin-"); err != nil {
		return nil, 0, fmt.Errorf("standard input: %w", err)
	}
	if err = os.Remove(f.Name()); err == nil {
		size, err = copyUntil(ctx, f, io.LimitReader(stream, wire.MaxStdinSize+1))
	}
	switch {
	case err != nil:
		err = fmt.Errorf("copying standard input to %s: %w", machine.ScratchFolder(), err)
	case size == 0:
		err = errors.New("standard input is empty")
	case size > wire.MaxStdinSize:
		err = fmt.Errorf("standard input is over the limit of %d GiB; save it to a file", wire.MaxStdinSize>>30)
	default:
		return f, size, nil
	}
	return nil, 0, errors.Join(err, f.Close())
}

// copyUntil returns when ctx ends, though a read from a terminal or a pipe cannot be interrupted.
func copyUntil(ctx context.Context, to io.Writer, from io.Reader) (int64, error) {
	var size int64
	done := make(chan error, 1)
	go func() {
		var err error
		size, err = io.Copy(to, from)
		done <- err
	}()
	select {
	case err := <-done:
		return size, err
	case <-ctx.Done():
		return 0, context.Cause(ctx)
	}
}
