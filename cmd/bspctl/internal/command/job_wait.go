package command

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lockstep-bsp/lockstep/bsp/client"
	"github.com/lockstep-bsp/lockstep/bsp/private/terminal"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
	"github.com/lockstep-bsp/lockstep/cmd/bspctl/internal/display"
)

func newJobWait() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "wait ID",
		Short: "Follow a job to its end, as submit does",
		Long: `Follow a job to its end, through any change of leader. Then print its summary, and its result if it
named no --output. The exit status is 0 only if the job succeeded.`,
		Example: `  id=$(bspctl submit wcc --input edges.txt --detach)
  bspctl job wait $id`,
		Args: takes("ID"),
	}
	declareJSON(cmd.Flags())
	var page report
	page.declare(cmd.Flags(), "report")
	page.declareOverwrite(cmd.Flags())
	return onCluster(cmd, func(c *client.Client, args []string) error {
		if err := page.check(); err != nil {
			return usageError{err}
		}
		id := wire.JobID(args[0])
		if _, err := c.Status(cmd.Context(), id); err != nil && !leaderless(err) {
			return err
		}
		return follow(cmd, c, id, display.NewProgress(cmd.ErrOrStderr()), &page)
	})
}

// leaderless reports whether err comes from masters that are up but have no leader. Such a cluster is worth
// waiting for. One that does not answer at all may be the wrong one.
func leaderless(err error) bool {
	outage, ok := errors.AsType[*wire.NoLeaderError](err)
	return ok && outage.Answered
}

// follow waits for a job on a cluster, where it stays as it is if the user leaves.
func follow(cmd *cobra.Command, c *client.Client, id wire.JobID, progress *display.Progress, page *report) error {
	job, err := c.Wait(cmd.Context(), id, progress.Update)
	progress.Clear()
	switch {
	case err == nil:
		return errors.Join(page.save(cmd.Context(), c, id), conclude(cmd.Context(), cmd, c, job))
	case cmd.Context().Err() == nil:
		return err
	case job.State == wire.Suspended:
		return fmt.Errorf("interrupted, and job %s stays suspended\n  to resume it:  %s\n  to kill it:    %s",
			id, again(cmd, "job resume "+string(id)), again(cmd, "job kill "+string(id)))
	}
	return fmt.Errorf("interrupted, but job %s goes on\n  to follow it:  %s\n  to kill it:    %s",
		id, again(cmd, "job wait "+string(id)), again(cmd, "job kill "+string(id)))
}

// conclude prints what came of a job that has ended. It returns an error unless the job succeeded.
func conclude(ctx context.Context, cmd *cobra.Command, c *client.Client, job wire.JobStatus) error {
	kept := job.State == wire.Succeeded && job.Output == ""
	var err error
	if wantsJSON(cmd) {
		var result strings.Builder
		if kept {
			err = c.Result(ctx, job.ID, &result)
		}
		err = errors.Join(err, display.JSON(cmd.OutOrStdout(), struct {
			wire.JobStatus
			Result string `json:"result,omitempty"`
		}{job, result.String()}))
	} else if kept {
		err = printResult(ctx, cmd.OutOrStdout(), c, job)
	}
	switch {
	case job.State == wire.Killed:
		return fmt.Errorf("%s was killed", terminal.Line(job.Name))
	case job.ResumableUntil != nil:
		return fmt.Errorf("%s failed: %s\n  until %s it can go on %s:  %s", terminal.Line(job.Name), job.Error,
			display.Moment(*job.ResumableUntil), display.From(job.Checkpoint), again(cmd, "job resume "+string(job.ID)))
	case job.State != wire.Succeeded:
		return fmt.Errorf("%s failed: %s\n\n%s", terminal.Line(job.Name), job.Error, job.Stack)
	case err == nil:
		cmd.PrintErr(display.Summary(job))
	}
	return err
}

// printResult copies rows exactly to a file or a pipe. Whatever a person will read is made harmless first.
func printResult(ctx context.Context, to io.Writer, c *client.Client, job wire.JobStatus) error {
	if job.OutputFormat != "" && !display.IsTerminal(to) {
		return c.Result(ctx, job.ID, to)
	}
	safe := terminal.NewWriter(to)
	if err := c.Result(ctx, job.ID, safe); err != nil {
		return err
	}
	return safe.Flush()
}
