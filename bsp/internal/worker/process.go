package worker

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"syscall"
	"time"

	"github.com/lockstep-bsp/lockstep/bsp/private/protocol"
	"github.com/lockstep-bsp/lockstep/bsp/private/rpc"
)

// Launched reports whether a groom started this process.
func Launched() bool { return launched }

// This runs before main, so that a child which the program starts early neither inherits the groom's
// sockets nor takes itself for a worker.
var launched = func() bool {
	if os.Getenv(protocol.WorkerVariable) == "" {
		return false
	}
	_ = os.Unsetenv(protocol.WorkerVariable) // It cannot fail on Unix.
	syscall.CloseOnExec(protocol.GroomDescriptor)
	syscall.CloseOnExec(protocol.MeshDescriptor)
	return true
}()

// ServeProcess runs the assignment of the groom that started this process, and returns the exit status.
func ServeProcess(program Program) int {
	file := os.NewFile(protocol.GroomDescriptor, "groom")
	socket, err := net.FileConn(file)
	if err != nil {
		fmt.Fprintln(os.Stderr, "the socket to the groom:", err)
		return 1
	}
	file.Close()
	groom := rpc.NewConn(socket)
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	go func() {
		<-groom.Done()
		cancel()
	}()

	ended := make(chan error, 1)
	go func() { ended <- Serve(ctx, program, groom, inheritedListener, os.Stderr) }()
	select {
	case err = <-ended:
	case <-ctx.Done():
		err = awaitCleanup(ended)
	}
	if err == nil {
		return 0
	}
	if _, reported := errors.AsType[*protocol.Failure](err); !reported && ctx.Err() == nil {
		fmt.Fprintln(os.Stderr, err)
	}
	return 1
}

// awaitCleanup gives the tasks, whose context has ended, a moment to run their deferred calls.
func awaitCleanup(ended <-chan error) error {
	select {
	case err := <-ended:
		return err
	case <-time.After(protocol.StopGrace):
		return context.Canceled
	}
}

func inheritedListener() (net.Listener, error) {
	file := os.NewFile(protocol.MeshDescriptor, "mesh")
	defer file.Close()
	return net.FileListener(file)
}
