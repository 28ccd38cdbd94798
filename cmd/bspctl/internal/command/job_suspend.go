package command

import (
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/lockstep-bsp/lockstep/bsp/client"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
	"github.com/lockstep-bsp/lockstep/cmd/bspctl/internal/display"
)

// slowSuspension is how long a suspension takes before the user is told what it waits for.
const slowSuspension = 3 * time.Second

func newJobSuspend() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "suspend ID",
		Short: "Stop a job at its next checkpoint, until it is resumed",
		Long: `Have a job take a checkpoint at its next barrier, stop there and free its slots. It keeps the checkpoint, and the
name of its output, until it is resumed or killed.

A program that takes no checkpoints is stopped only if you give --grace, and then starts again from the beginning.`,
		Example: "  bspctl job suspend $id\n  bspctl job suspend $id --grace 1m",
		Args:    takes("ID"),
	}
	grace := cmd.Flags().Duration("grace", 0, "stop it after this `TIME` even without a new checkpoint (default no limit)")
	declareJSON(cmd.Flags())
	return onCluster(cmd, func(c *client.Client, args []string) error {
		id, suspend := wire.JobID(args[0]), c.Suspend
		if *grace < 0 {
			return usagef("--grace cannot be negative")
		} else if cmd.Flags().Changed("grace") {
			suspend = func(ctx context.Context, id wire.JobID) (wire.JobStatus, error) {
				return c.SuspendWithin(ctx, id, *grace)
			}
		}
		choices := fmt.Sprintf("\n  to stop it without one:  %s\n  to let it run on:        %s",
			again(cmd, "job suspend "+args[0]+" --grace 0s"), again(cmd, "job resume "+args[0]))
		hint := time.AfterFunc(slowSuspension, func() { tell(cmd, "Waiting for its next checkpoint.") })
		job, err := suspend(cmd.Context(), id)
		hint.Stop()
		switch {
		case err != nil && cmd.Context().Err() != nil:
			return fmt.Errorf("interrupted, but job %s still stops at its next checkpoint%s", id, choices)
		case err != nil:
			return err
		case job.State == wire.Suspended:
			tell(cmd, "Suspended job %s. It will go on %s: %s", id, display.From(job.Checkpoint), again(cmd, "job resume "+args[0]))
		case job.State.Ended():
			tell(cmd, "Job %s ended first: its state is %s.", id, job.State)
		default:
			tell(cmd, "Job %s was not suspended: it has finished its work, or was resumed meanwhile.", id)
		}
		return show(cmd, job, "")
	})
}

func newJobResume() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "resume ID",
		Short: "Let a suspended or failed job go on from its checkpoint",
		Long: `Put a suspended job back among those that wait, to go on from its checkpoint. So too for a job that failed for a cause
that may have passed, such as lost grooms or a full disk, for as long as its status says.`,
		Example: "  bspctl job resume $id && bspctl job wait $id",
		Args:    takes("ID"),
	}
	declareJSON(cmd.Flags())
	return onCluster(cmd, func(c *client.Client, args []string) error {
		job, err := c.Resume(cmd.Context(), wire.JobID(args[0]))
		if err != nil {
			return err
		}
		tell(cmd, "Job %s goes on. To follow it: %s", job.ID, again(cmd, "job wait "+args[0]))
		return show(cmd, job, "")
	})
}
