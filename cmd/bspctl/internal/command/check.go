package command

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/lockstep-bsp/lockstep/bsp/bsptest"
	"github.com/lockstep-bsp/lockstep/bsp/client"
	"github.com/lockstep-bsp/lockstep/bsp/streaming"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
	"github.com/lockstep-bsp/lockstep/cmd/bspctl/internal/display"
)

func newCheck() *cobra.Command {
	var (
		job    bsptest.Job
		counts []int
	)
	cmd := &cobra.Command{
		Use:   "check SCRIPT [flags] [-- ARGS]",
		Short: "Test that a script survives a crash at every superstep",
		Long: `Run a script with 1, 2 and 5 tasks. Then run it again, crashing and restoring it at every superstep, and
fail unless its output, counters and summary are the same. That finds a variable that was left out of its
state. Python's lockstep.testing runs this command; a Go program has package bsptest.`,
		Example: "  bspctl check kmeans.py --input points.csv -- --k 5",
		Args: func(cmd *cobra.Command, args []string) error {
			if dash := cmd.ArgsLenAtDash(); dash >= 0 {
				args, job.Args = args[:dash], args[dash:]
			}
			return takes("SCRIPT")(cmd, args)
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			if _, err := os.Stat(args[0]); err != nil {
				return err
			} else if !client.IsScript(args[0]) {
				return usagef("%s is not a script, which has a #! line or a name that ends in .py", args[0])
			}
			if counts == nil {
				counts = []int{1, 2, 5}
			}
			var results []checked
			var text string
			for _, job.Tasks = range counts {
				calm, err := bsptest.Run(cmd.Context(), streaming.Script(args[0]), job)
				if err == nil {
					err = bsptest.Survives(cmd.Context(), streaming.Script(args[0]), job, calm)
				}
				with := "with " + display.Count(job.Tasks, "task")
				if err != nil {
					return fmt.Errorf("%s: %w", with, err)
				}
				results = append(results, checked{calm.Parts, calm.Counters, calm.Summary})
				text += fmt.Sprintf("%s: the same after crashes in %s\n", with, display.Count(calm.Supersteps, "superstep"))
			}
			return show(cmd, results, text)
		},
	}
	flags := cmd.Flags()
	flags.Func("tasks", "run with `N` tasks; repeatable (default 1, 2 and 5)", whole(1, wire.MaxTasks, func(n int) { counts = append(counts, n) }))
	flags.StringArrayVar(&job.Inputs, "input", nil, "a local file, folder or glob at this `PATH`; repeatable")
	flags.StringArrayVar(&job.Files, "file", nil, "a side `FILE`; repeatable")
	declareJSON(flags)
	return cmd
}

// checked is what an undisturbed job gave.
type checked struct {
	Parts    []string          `json:"parts"`
	Counters map[string]int64  `json:"counters"`
	Summary  map[string]string `json:"summary"`
}
