package worker

import (
	"bytes"
	"errors"
	"fmt"
	"runtime/debug"
	"runtime/pprof"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/lockstep-bsp/lockstep/bsp/internal/checkpoint"
	"github.com/lockstep-bsp/lockstep/bsp/internal/memory"
	"github.com/lockstep-bsp/lockstep/bsp/internal/mesh"
	"github.com/lockstep-bsp/lockstep/bsp/private/protocol"
	"github.com/lockstep-bsp/lockstep/bsp/private/rpc"
)

// hostError marks a fault of the surroundings, such as a failed read, which another attempt may not meet.
type hostError struct{ error }

func (e hostError) Unwrap() error { return e.error }

func isHostError(err error) bool {
	_, ok := errors.AsType[hostError](err)
	return ok
}

// outage marks an input that is out of reach, and may be back in a while.
type outage struct{ error }

func (e outage) Unwrap() error { return e.error }

func fromHost(err error) error {
	if err == nil {
		return nil
	}
	return hostError{err}
}

// isShortage reports whether the machine ran out of something, which is no verdict on the input, whoever met it.
func isShortage(err error) bool {
	errno, _ := errors.AsType[syscall.Errno](err)
	return slices.Contains([]syscall.Errno{syscall.ENOSPC, syscall.EDQUOT, syscall.EMFILE, syscall.ENFILE, syscall.EAGAIN, syscall.ENOMEM}, errno)
}

// classify tells the master what to make of an error. But for a shortage, any that the engine did not
// raise is the program's verdict on its input, and would only come again.
func classify(err error) *protocol.Failure {
	f := &protocol.Failure{Kind: protocol.Fatal, Message: err.Error()}
	if known, ok := errors.AsType[*protocol.Failure](err); ok {
		*f = *known
	} else if link, ok := errors.AsType[*mesh.LinkError](err); ok {
		f.Kind, f.Peer = protocol.Link, link.Peer
	} else if errors.Is(err, checkpoint.ErrUnusable) {
		f.Kind = protocol.BadCheckpoint
	} else if _, ok := errors.AsType[outage](err); ok || rpc.CodeOf(err) == rpc.Away {
		f.Kind = protocol.Outage
	} else if isHostError(err) || isShortage(err) {
		f.Kind = protocol.Crash
	}
	f.Shortage = f.Shortage || memory.IsShortage(err) || errors.As(err, new(*mesh.LimitError))
	f.Message, f.Stack = protocol.Clip(f.Message, protocol.MaxFailureMessage), protocol.Clip(f.Stack, protocol.MaxFailureStack)
	return f
}

// panicFailure must be called while the panic is in progress, for its stack.
func panicFailure(rank int, superstep int64, cause any) *protocol.Failure {
	message := fmt.Sprintf("task %d panicked in superstep %d: %v", rank, superstep, cause)
	stack := string(debug.Stack())
	// What lies above the call of panic is this function's own doing.
	if i := strings.Index(stack, "\npanic("); i >= 0 {
		stack = stack[i+1:]
	}
	return &protocol.Failure{Kind: protocol.Crash, Message: message, Stack: stack}
}

func timeoutFailure(rank int, superstep int64, limit time.Duration) *protocol.Failure {
	// This form lists equal stacks once, so that the stuck one is not lost among a thousand waiting tasks.
	var stacks bytes.Buffer
	_ = pprof.Lookup("goroutine").WriteTo(&stacks, 1) // A buffer cannot fail.
	message := fmt.Sprintf("task %d did not reach the end of superstep %d within the superstep timeout of %v", rank, superstep, limit)
	return &protocol.Failure{Kind: protocol.Fatal, Message: message, Stack: stacks.String()}
}

// IsVerdict reports whether an error is the program's verdict on its input, which any attempt would meet.
func IsVerdict(err error) bool { return classify(err).Kind == protocol.Fatal }
