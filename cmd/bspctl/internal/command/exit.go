package command

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strconv"
	"strings"
	"syscall"

	"github.com/lockstep-bsp/lockstep/bsp/private/machine"
	"github.com/lockstep-bsp/lockstep/bsp/private/terminal"
	"github.com/lockstep-bsp/lockstep/cmd/bspctl/internal/datalimit"
)

// The exit statuses, which scripts rely on.
const (
	exitSuccess = 0
	exitFailure = 1
	exitUsage   = 2
)

// lifeline is the variable that gives the descriptor of a pipe, on which a byte or the end is an interrupt. A caller, such
// as the Python package, holds the other end, so that its job does not outlive it even if it is killed.
const lifeline = "BSPCTL_LIFELINE"

// Main runs a command line and returns its exit status.
func Main(args []string) int {
	machine.ThreadStack = datalimit.ThreadStack
	ctx, stop := interruptible()
	defer stop()

	root := newRoot(args)
	root.SetArgs(args)
	// Cobra would add these two only as it runs, too late for prepare.
	root.InitDefaultCompletionCmd()
	root.InitDefaultHelpCmd()
	root.SetFlagErrorFunc(explainFlag)
	started := false
	prepare(root, &started)
	cmd, err := root.ExecuteContextC(ctx)
	if err == nil {
		return exitSuccess
	}
	if pipe, ok := errors.AsType[*os.PathError](err); ok && pipe.Path == os.Stdout.Name() && errors.Is(pipe, syscall.EPIPE) {
		return exitSuccess // The reader, such as head, has all it wants.
	}
	if ctx.Err() != nil && (errors.Is(err, context.Canceled) || errors.Is(err, context.Cause(ctx))) {
		err = errors.New("interrupted")
	}
	fmt.Fprintln(os.Stderr, "bspctl:", terminal.Text(strings.TrimSpace(err.Error())))
	if _, usage := errors.AsType[usageError](err); usage || !started {
		fmt.Fprintf(os.Stderr, "Run '%s --help' for usage.\n", terminal.Line(cmd.CommandPath()))
		return exitUsage
	}
	return exitFailure
}

// interruptible returns a context that the first signal ends, so that a command can tidy up.
// A second signal ends the process.
func interruptible() (context.Context, context.CancelFunc) {
	// Once SIGPIPE is caught, a closed standard output is an error and no longer a sudden death.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	signals := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		signals = append(signals, syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(context.Background(), signals...)
	context.AfterFunc(ctx, stop)
	if fd, err := strconv.Atoi(os.Getenv(lifeline)); err == nil {
		_ = os.Unsetenv(lifeline) // A job's script may run bspctl too.
		// This does not count as the first signal, since Ctrl-C reaches both the caller and this process.
		tied, cancel := context.WithCancel(ctx)
		go func() {
			_, _ = os.NewFile(uintptr(fd), lifeline).Read(make([]byte, 1))
			cancel()
		}()
		return tied, stop
	}
	return ctx, stop
}
