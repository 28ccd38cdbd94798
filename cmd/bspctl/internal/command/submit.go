package command

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lockstep-bsp/lockstep/bsp/client"
	"github.com/lockstep-bsp/lockstep/bsp/graph/algo"
	"github.com/lockstep-bsp/lockstep/bsp/private/outputspec"
	"github.com/lockstep-bsp/lockstep/bsp/storage"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
	"github.com/lockstep-bsp/lockstep/cmd/bspctl/internal/daemon"
	"github.com/lockstep-bsp/lockstep/cmd/bspctl/internal/display"
	"github.com/lockstep-bsp/lockstep/cmd/bspctl/internal/embedded"
	"github.com/lockstep-bsp/lockstep/cmd/bspctl/internal/planfile"
)

// newSubmit returns the command that submits an executable. Each built-in program is a child of it, and so is
// any list of them in the command line.
func newSubmit(args []string) *cobra.Command {
	s := new(submission)
	cmd := &cobra.Command{
		Use:   "submit PROGRAM [flags] [-- ARGS]",
		Short: "Run a built-in program, a plan, an executable or a script",
		Long: `Run a job. PROGRAM is a built-in one, or several with commas between, which share one load of the graph and
give one table. Or it is a plan, a .toml file of tables and steps. Or it is the path of a Go executable, a .py
file or a script with a #! line, whose own arguments follow --.

The job runs inside this process, unless --cluster or BSP_CLUSTER names a cluster. Its result goes to
--output, or else to standard output; progress and a summary go to standard error.`,
		Example: `  bspctl submit pagerank --input edges.txt
  bspctl submit pagerank,wcc,kcore --input edges.txt --output vertices.csv
  bspctl submit sssp --input roads.csv --source Lyon --output distances.csv
  bspctl submit wcc --input 's3://graphs/follows/*.gz' --output s3://graphs/components --cluster team.toml
  bspctl submit rings.toml --output rings.csv
  bspctl submit ./tokenring --tasks 4 -- --rounds 10
  bspctl submit kmeans.py --input points.csv -- --k 5`,
		Args: cobra.ArbitraryArgs,
		// The shell offers files, where no built-in fits.
		ValidArgsFunction: cobra.FixedCompletions(nil, cobra.ShellCompDirectiveDefault),
		RunE: func(cmd *cobra.Command, args []string) error {
			if dash := cmd.ArgsLenAtDash(); dash >= 0 {
				args, s.spec.Args = args[:dash], args[dash:]
			}
			switch {
			case len(args) == 0:
				return usagef("missing PROGRAM: the path of a plan or an executable, or one of %s", builtinNames())
			case len(args) > 1:
				return usagef("unexpected argument %q; an input follows --input, and the program's own arguments follow --", args[1])
			}
			if planfile.Named(args[0]) {
				if _, err := s.usePlan(cmd, args[0]); err != nil {
					return usageError{err}
				}
				return s.run(cmd)
			}
			s.executable = args[0]
			if _, err := os.Stat(s.executable); errors.Is(err, fs.ErrNotExist) && !strings.ContainsAny(s.executable, "/.") {
				return usagef("%q is neither a file nor a built-in program (%s)%s", s.executable, builtinNames(), suggest(cmd, s.executable))
			}
			return s.run(cmd)
		},
	}
	s.declare(cmd, forwardedFlags())
	for _, b := range algo.Programs() {
		cmd.AddCommand(newBuiltin(b.Name))
	}
	for _, names := range listsIn(args) {
		cmd.AddCommand(newBuiltin(names))
	}
	return cmd
}

// submission is a job as the command line describes it.
type submission struct {
	spec    wire.JobSpec
	builtin algo.Job
	// executable or plan is the path of the program, unless it is a built-in.
	executable string
	plan       string
	sideFiles  []string
	// env holds the words of --env, and variables those of them that are NAME=value.
	env, variables []string
	detach         bool
	report         report
}

func (s *submission) run(cmd *cobra.Command) error {
	if err := s.check(cmd); err != nil {
		return usageError{err}
	}
	progress := display.NewProgress(cmd.ErrOrStderr())
	defer progress.Clear()
	if profileOf(cmd) != "" {
		return connect(cmd, func(c *client.Client) error { return s.runOnCluster(cmd, c, progress) })
	}
	if s.executable == "" && s.spec.CheckpointEvery == 0 {
		// The tasks share the master's process, so nothing that ends them leaves anyone to resume them.
		s.spec.CheckpointEvery = wire.NoCheckpoints
	}
	s.spec.NoPreview = s.report.path == ""
	return embedded.Run(cmd.Context(), daemon.Files(), outputspec.Named(&s.spec), s.report.tee(progress), func(ctx context.Context, c *client.Client) error {
		id, err := s.submit(ctx, c)
		if err != nil {
			return err
		}
		job, err := c.Wait(ctx, id, progress.Update)
		if progress.Clear(); err != nil {
			return err
		}
		return errors.Join(s.report.save(ctx, c, id), conclude(ctx, cmd, c, job))
	})
}

func (s *submission) runOnCluster(cmd *cobra.Command, c *client.Client, progress *display.Progress) error {
	id, err := s.submit(cmd.Context(), c)
	switch {
	case err != nil:
		return err
	case !s.detach:
		tell(cmd, "job %s", id)
		return follow(cmd, c, id, progress, &s.report)
	case wantsJSON(cmd):
		return showStatus(cmd, c, id)
	}
	_, err = fmt.Fprintln(cmd.OutOrStdout(), id)
	return err
}

// folder is where the paths in the job's settings start.
func (s *submission) folder() string {
	folder, _ := filepath.Split(s.plan)
	return folder
}

func isStdin(input storage.Input) bool { return input.URL == wire.Stdin }

// submit stages the job's files and then queues it.
func (s *submission) submit(ctx context.Context, c *client.Client) (id wire.JobID, err error) {
	for _, path := range s.sideFiles {
		file, err := c.Stage(ctx, path)
		if err != nil {
			return "", err
		}
		s.spec.Files = append(s.spec.Files, file)
	}
	if err := c.StageVariables(ctx, s.variables, &s.spec); err != nil {
		return "", err
	}
	if slices.ContainsFunc(s.spec.Inputs, isStdin) {
		if err := c.StageStdin(ctx, os.Stdin, &s.spec); err != nil {
			return "", err
		}
	}
	switch {
	case s.executable == "":
		err = c.StageIDs(ctx, s.folder(), &s.spec)
	case client.IsScript(s.executable):
		err = c.StageScript(ctx, s.executable, &s.spec)
	default:
		s.spec.Program, err = c.StageProgram(ctx, s.executable)
	}
	if err != nil {
		return "", err
	}
	return c.Submit(ctx, s.spec)
}
