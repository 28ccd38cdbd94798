package command

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/lockstep-bsp/lockstep/bsp/client"
	"github.com/lockstep-bsp/lockstep/bsp/private/protocol"
	"github.com/lockstep-bsp/lockstep/bsp/private/remote"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
	"github.com/lockstep-bsp/lockstep/cmd/bspctl/internal/daemon"
	"github.com/lockstep-bsp/lockstep/cmd/bspctl/internal/display"
	"github.com/lockstep-bsp/lockstep/groom"
)

func newGroom() *cobra.Command {
	return newParent("groom", "Run, list, drain and remove the grooms, which run the tasks",
		newGroomRun(), newGroomList(), newGroomDrain(), newGroomRemove())
}

func newGroomRun() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "run",
		Short: "Run a groom until it is stopped",
		Long: `Run a groom in the foreground. On SIGTERM its jobs take a checkpoint, within --grace, and go on elsewhere.

Each flag is also a key of the --config file, with underscores for hyphens.`,
		Example: `  bspctl groom run --config /etc/lockstep/groom.toml
  bspctl groom run --credential g1.pem --dir /var/lib/lockstep/groom --advertise 10.0.0.1 \
      --masters 10.0.0.1:7400,10.0.0.2:7400,10.0.0.3:7400`,
		Args: takes(),
	}
	return onSettings(cmd, daemon.NewGroom, func(g *daemon.Groom, _ []string) error { return g.Run(cmd.Context()) })
}

func newGroomList() *cobra.Command {
	return newDaemonList("groom", func(s wire.ClusterStatus) (any, string) { return list(s.Grooms), display.Grooms(s) })
}

func newGroomDrain() *cobra.Command {
	var request protocol.DrainRequest
	cmd := &cobra.Command{
		Use:   "drain NAME",
		Short: "Keep new tasks off a groom",
		Long: `Keep new tasks off a groom, across its restarts too, until --undo.

The jobs on it finish there. With --now they take a checkpoint at their next barrier and go on from it on the other
grooms, at no cost in attempts. One that has none by the end of --grace goes back to its last.`,
		Example: "  bspctl groom drain g2 --wait\n  bspctl groom drain g2 --undo",
		Args:    takes("NAME"),
	}
	cmd.Flags().BoolVar(&request.Now, "now", false, "move its jobs to other grooms, and wait until they have left")
	cmd.Flags().DurationVar(&request.Grace, "grace", groom.DefaultGrace, "with --now, the `TIME` that they have to take a checkpoint")
	cmd.Flags().BoolVar(&request.Undo, "undo", false, "let it take tasks again")
	wait := cmd.Flags().Bool("wait", false, "return only once it runs no task")
	cmd.MarkFlagsMutuallyExclusive("undo", "now")
	cmd.MarkFlagsMutuallyExclusive("undo", "wait")
	return onCluster(cmd, func(c *client.Client, args []string) error {
		if request.Grace < 0 || cmd.Flags().Changed("grace") && !request.Now {
			return usagef("--grace goes with --now, and cannot be negative")
		}
		request.Groom = args[0]
		status, err := protocol.Drain.Call(cmd.Context(), (*remote.Cluster)(c), request)
		switch {
		case err != nil:
			return err
		case request.Undo:
			tell(cmd, "%s takes tasks again.", request.Groom)
			return nil
		case status.UsedSlots > 0:
			tell(cmd, "%s takes no new tasks, and still has %s in use.", request.Groom, display.Count(status.UsedSlots, "slot"))
			if !*wait && !request.Now {
				return nil
			}
			if err := awaitEmpty(cmd.Context(), c, request.Groom); err != nil {
				return err
			}
		}
		tell(cmd, "%s is drained, and can be stopped.", request.Groom)
		return nil
	})
}

func newGroomRemove() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "remove NAME",
		Short: "Forget a groom that is gone for good",
		Long: `Forget a groom that is down and gone for good.

Until then, a job that reads a folder or a pattern under groom:// waits for it. From then on, such a job runs
without the files that only this groom had. If the groom starts again, it joins as a new one.`,
		Example: "  bspctl groom remove g2",
		Args:    takes("NAME"),
	}
	return onCluster(cmd, func(c *client.Client, args []string) error {
		// The call can be repeated, so it does not refuse a wrong name.
		status, err := c.Cluster(cmd.Context())
		if err != nil {
			return err
		}
		name := args[0]
		if !slices.Contains(status.Absent, name) && !slices.ContainsFunc(status.Grooms, func(g wire.GroomStatus) bool { return g.ID == name }) {
			return fmt.Errorf("the cluster has no groom %q; %s lists them", name, again(cmd, "groom list"))
		}
		if _, err := protocol.RemoveGroom.Call(cmd.Context(), (*remote.Cluster)(c), name); err != nil {
			return err
		}
		tell(cmd, "%s is removed, and no job waits for its files.", name)
		return nil
	})
}

func awaitEmpty(ctx context.Context, c *client.Client, name string) error {
	for {
		status, err := c.Cluster(ctx)
		if err != nil || !slices.ContainsFunc(status.Grooms, func(g wire.GroomStatus) bool { return g.ID == name && g.UsedSlots > 0 }) {
			return err
		}
		select {
		case <-time.After(250 * time.Millisecond):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}
