package command

import (
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/graph/algo"
	"github.com/lockstep-bsp/lockstep/bsp/private/protocol"
	"github.com/lockstep-bsp/lockstep/bsp/streaming"
	"github.com/lockstep-bsp/lockstep/cmd/bspctl/internal/daemon"
	"github.com/lockstep-bsp/lockstep/cmd/bspctl/internal/display"
)

// newBuiltin returns the command that submits some built-in programs, with their help and flags.
func newBuiltin(names string) *cobra.Command {
	job, err := algo.Find(names)
	if err != nil {
		return &cobra.Command{Use: names, Hidden: true, DisableFlagParsing: true, RunE: func(cmd *cobra.Command, _ []string) error {
			return usagef("%w%s", err, suggestProgram(cmd.Parent(), names))
		}}
	}
	var help []string
	for _, program := range job {
		help = append(help, fmt.Sprintf("%s: %s.\n\n%s", program.Name, program.Summary, program.Help))
	}
	example := job[0].Example
	if len(job) > 1 {
		example = "bspctl submit " + names + " --input edges.txt --output vertices.csv"
	}
	s := &submission{builtin: job}
	s.spec.Program.Builtin = names
	cmd := &cobra.Command{
		Use:     names + " --input PATH",
		Short:   job[0].Summary,
		Long:    strings.Join(help, "\n\n"),
		Example: "  " + example,
		Hidden:  len(job) > 1,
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
	own, required := job.Flags()
	s.declare(cmd, own)
	if job[len(job)-1].Name == "save" {
		for _, refused := range []string{"top", "edges-output", "output-format"} {
			cmd.Flags().Lookup(refused).Hidden = true
		}
	}
	require(cmd, append(required, "input")...)
	return cmd
}

func isBuiltin(name string) bool {
	job, _ := algo.Find(name)
	return len(job) > 0
}

// listsIn returns the words of a command line that are meant as lists of programs, if they stand for the program.
func listsIn(args []string) []string {
	return slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(args))), func(word string) bool {
		return !strings.Contains(word, ",") || strings.ContainsAny(word, "/. ") || !slices.ContainsFunc(strings.Split(word, ","), isBuiltin)
	})
}

func suggestProgram(submit *cobra.Command, names string) string {
	for name := range strings.SplitSeq(names, ",") {
		if name != "" && !isBuiltin(name) {
			return suggest(submit, name)
		}
	}
	return ""
}

func builtinNames() string {
	var names []string
	for _, b := range algo.Programs() {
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
				Help    string `json:"help"`
				algo.Signature
			}
			programs, table := []program{}, display.NewTable()
			for _, b := range algo.Programs() {
				programs = append(programs, program{b.Name, b.Summary, b.Help, b.Signature()})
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
			job, err := algo.Find(args[0])
			program := job.Program()
			if args[0] == protocol.StreamingProgram {
				program = bsp.Program{Run: runScript}
			} else if err != nil {
				return fmt.Errorf("in this groom's bspctl, %w", err)
			}
			// From here on it is like any user's program.
			signal.Reset()
			os.Args = args
			program.Main()
			return nil
		},
	}
}

// runScript is the built-in program [protocol.StreamingProgram]. It runs the side file that the setting
// [protocol.ScriptSetting] names.
func runScript(p *bsp.Peer) error {
	name, ok := p.Setting(protocol.ScriptSetting)
	if !ok {
		return errors.New("the job names no script")
	}
	path, err := p.SideFile(name)
	if err != nil {
		return err
	}
	return streaming.Script(path)(p)
}
