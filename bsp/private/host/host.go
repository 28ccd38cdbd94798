// Package host lets an embedded groom run a program inside its own process.
//
// It is not for users, and may change in any release.
package host

import (
	"context"
	"errors"
	"io"
	"net"

	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/internal/worker"
	"github.com/lockstep-bsp/lockstep/bsp/private/rpc"
)

// Serve runs the tasks of a program that a groom assigns, and logs to log.
func Serve(ctx context.Context, p bsp.Program, groom rpc.Caller, log io.Writer) error {
	run := func(t *worker.Task) error { return p.Run((*bsp.Peer)(t)) }
	return worker.Serve(ctx, worker.Program{Run: run, BarrierWindow: p.BarrierWindow, Random: p.Random}, groom, func() (net.Listener, error) {
		return nil, errors.New("a program inside its groom's process must be the job's only worker")
	}, log)
}
