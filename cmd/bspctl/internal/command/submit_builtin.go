package command

import (
	"flag"
	"fmt"
	"os"
	"os/signal"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/graph/algo"
	"github.com/lockstep-bsp/lockstep/bsp/streaming"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
	"github.com/lockstep-bsp/lockstep/cmd/bspctl/internal/daemon"
	"github.com/lockstep-bsp/lockstep/cmd/bspctl/internal/display"
)

// newBuiltin returns the command that submits one built-in program, with that program's help and flags.
func newBuiltin(b algo.Builtin) *cobra.Command {
	s := new(submission)
	s.spec.Program.Builtin = b.Name
	cmd := &cobra.Command{
		Use:     b.Name + " --input PATH",
		Short:   b.Summary,
		Long:    fmt.Sprintf("%s: %s.\n\n%s", b.Name, b.Summary, b.Help),
		Example: "  " + strings.ReplaceAll(b.Example, "\n", "\n  "),
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 && cmd.ArgsLenAtDash() == 0 {
				return fmt.Errorf("unexpected argument %q; a built-in program takes its flags without --", args[0])
			} else if len(args) > 0 {
				return fmt.Errorf("unexpected argument %q; each input follows an --input of its own, and a glob needs quotes", args[0])
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, _ []string) error { return s.run(cmd) },
	}
	own := flag.NewFlagSet(b.Name, flag.ContinueOnError)
	b.New(own)
	s.declare(cmd, own)
	require(cmd, append([]string{"input"}, b.Required...)...)
	return cmd
}

func builtinNames() string {
	var names []string
	for _, b := range algo.All() {
		names = append(names, b.Name)
	}
	return strings.Join(names, ", ")
}

func newPrograms() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "programs",
		Short:   "List the built-in programs",
		Example: "  bspctl programs\n  bspctl submit bfs --help",
		Args:    takes(),
		RunE: func(cmd *cobra.Command, _ []string) error {
			type program struct {
				Name    string `json:"name"`
				Summary string `json:"summary"`
			}
			programs, table := []program{}, display.NewTable()
			for _, b := range algo.All() {
				programs = append(programs, program{b.Name, b.Summary})
				table.Row(b.Name, b.Summary)
			}
			return show(cmd, programs, table.String())
		},
	}
	declareJSON(cmd.Flags())
	return cmd
}

// newWorker returns the command with which a groom starts a built-in program.
func newWorker() *cobra.Command {
	return &cobra.Command{
		Use:    daemon.WorkerCommand + " PROGRAM",
		Hidden: true,
		Args:   takes("PROGRAM"),
		RunE: func(_ *cobra.Command, args []string) error {
			b, ok := algo.Find(args[0])
			program := b.Program()
			if args[0] == wire.StreamingProgram {
				program = bsp.Program{Run: streaming.Submitted}
			} else if !ok {
				return fmt.Errorf("this groom's bspctl has no program %q; it has %s", args[0], builtinNames())
			}
			// From here on it is like any user's program.
			signal.Reset()
			os.Args = args
			program.Main()
			return nil
		},
	}
}
