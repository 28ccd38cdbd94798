package command

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/lockstep-bsp/lockstep/cmd/bspctl/internal/display"
)

// The exit statuses, which scripts rely on.
const (
	exitSuccess = 0
	exitFailure = 1
	exitUsage   = 2
)

// usageError is a mistake in the command line itself.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// Main runs a command line and returns its exit status.
func Main(args []string) int {
	ctx, stop := interruptible()
	defer stop()

	root := newRoot()
	root.SetArgs(args)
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
	fmt.Fprintln(os.Stderr, "bspctl:", display.Text(strings.TrimSpace(err.Error())))
	if _, usage := errors.AsType[usageError](err); usage || !started {
		fmt.Fprintf(os.Stderr, "Run '%s --help' for usage.\n", display.Line(cmd.CommandPath()))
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
	return ctx, stop
}

// prepare makes every command set started when its own code begins, since whatever cobra refuses
// before that is wrong usage. It also makes a parent without a known child an error; cobra would succeed.
func prepare(cmd *cobra.Command, started *bool) {
	for _, child := range cmd.Commands() {
		prepare(child, started)
	}
	run := cmd.RunE
	if run == nil {
		cmd.Args, cmd.RunE = cobra.ArbitraryArgs, chooseChild
		cmd.FParseErrWhitelist.UnknownFlags = true // They belong to the child that was misspelt.
		return
	}
	cmd.PreRunE = checkRequired
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		*started = true
		return run(cmd, args)
	}
}

func chooseChild(cmd *cobra.Command, args []string) error {
	if len(args) == 0 {
		cmd.SetOut(cmd.ErrOrStderr())
		return errors.Join(cmd.Help(), errors.New("name a command"))
	}
	return fmt.Errorf("unknown command %q%s", args[0], suggest(cmd, args[0]))
}

// suggest names the children of cmd that typed may have meant.
func suggest(cmd *cobra.Command, typed string) string {
	cmd.SuggestionsMinimumDistance = 2
	if near := cmd.SuggestionsFor(typed); len(near) > 0 {
		return fmt.Sprintf("; did you mean %s?", strings.Join(near, " or "))
	}
	return ""
}
