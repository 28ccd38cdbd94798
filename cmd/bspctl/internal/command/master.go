package command

import (
	"fmt"
	"net"
	"slices"

	"github.com/spf13/cobra"

	"github.com/lockstep-bsp/lockstep/bsp/client"
	"github.com/lockstep-bsp/lockstep/bsp/private/protocol"
	"github.com/lockstep-bsp/lockstep/bsp/private/remote"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
	"github.com/lockstep-bsp/lockstep/cmd/bspctl/internal/daemon"
	"github.com/lockstep-bsp/lockstep/cmd/bspctl/internal/display"
)

func newMaster() *cobra.Command {
	return newParent("master", "Run a master, or change which masters a cluster has",
		newMasterRun(), newMasterList(), newMasterAdd(), newMasterRemove(), newMasterRecover())
}

func newMasterRun() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "run",
		Short: "Run a master until it is stopped",
		Long: `Run a master in the foreground. On SIGTERM a leader first hands over to another master.

Each flag is also a key of the --config file, with underscores for hyphens. Queues, timings and limits are
set only there; see docs/operating.md.`,
		Example: `  bspctl master run --config /etc/lockstep/master.toml
  bspctl master run --credential m1.pem --dir /var/lib/lockstep/master --store /mnt/shared/lockstep \
      --peers m1=10.0.0.1:7400,m2=10.0.0.2:7400,m3=10.0.0.3:7400`,
		Args: takes(),
	}
	return onSettings(cmd, daemon.NewMaster, func(m *daemon.Master, _ []string) error { return m.Run(cmd.Context()) })
}

func newMasterList() *cobra.Command {
	return newDaemonList("master", func(s wire.ClusterStatus) (any, string) { return s.Masters, display.Masters(s.Masters) })
}

func newMasterAdd() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "add NAME ADDRESS",
		Short: "Make a running master a member",
		Long: `Make a master a member, and return once it has caught up and has a vote.

Start it first, with no peers and an empty folder. NAME is the one in its certificate. For a master that is
already a member, this changes its address.`,
		Example: "  bspctl master add m4 10.0.0.4:7400",
		Args:    takes("NAME", "ADDRESS"),
	}
	return onCluster(cmd, func(c *client.Client, args []string) error {
		if _, _, err := net.SplitHostPort(args[1]); err != nil {
			return usageError{err}
		}
		if _, err := protocol.AddMaster.Call(cmd.Context(), (*remote.Cluster)(c), protocol.MasterAddress{ID: args[0], Address: args[1]}); err != nil {
			return err
		}
		tell(cmd, "%s is a member. Add its address to the users' profiles; running grooms learn it by themselves.", args[0])
		return nil
	})
}

func newMasterRemove() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "remove NAME",
		Short:   "Take a master out of the cluster",
		Long:    "Take a master, running or not, out of the cluster. It is refused if the rest would lack a majority that is up.",
		Example: "  bspctl master remove m1",
		Args:    takes("NAME"),
	}
	return onCluster(cmd, func(c *client.Client, args []string) error {
		// The call's own answer cannot tell a wrong name from a repeat, as when a leader removes itself.
		status, err := c.Cluster(cmd.Context())
		if err != nil {
			return err
		}
		if !slices.ContainsFunc(status.Masters, func(m wire.MasterStatus) bool { return m.ID == args[0] }) {
			return fmt.Errorf("the cluster has no master %q; %s lists them", args[0], again(cmd, "master list"))
		}
		if _, err := protocol.RemoveMaster.Call(cmd.Context(), (*remote.Cluster)(c), args[0]); err != nil {
			return err
		}
		tell(cmd, "%s is no longer a member. Stop it if it still runs, and delete its folder.", args[0])
		return nil
	})
}

func newMasterRecover() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "recover [--others-are-gone]",
		Short: "Carry on from one master after a majority is lost for good",
		Long: `Make a stopped master the only member of its cluster, when a majority of the masters is lost for good.

Whatever had not reached this master's log is lost. Without --others-are-gone it changes nothing, and says where
that log ends: pick the survivor with the highest term, and among those the highest index. The other masters must
never start again from their folders, or there would be two clusters; empty those, and add them afresh.`,
		Example: `  bspctl master recover --config /etc/lockstep/master.toml
  bspctl master recover --config /etc/lockstep/master.toml --others-are-gone
  bspctl master run --config /etc/lockstep/master.toml`,
		Args: takes(),
	}
	sure := cmd.Flags().Bool("others-are-gone", false, "confirm that no other master will start again from its folder")
	return onSettings(cmd, daemon.NewMaster, func(m *daemon.Master, _ []string) error {
		if !*sure {
			if self, last, err := m.LastEntry(); err != nil {
				tell(cmd, "Cannot tell where this master's log ends: %v", err)
			} else {
				tell(cmd, "The log of %s ends at term %d, index %d. Recover the survivor with the highest term, then index.", self.ID, last.Term, last.Index)
			}
			return usagef("this drops every other master for good; confirm it with --others-are-gone")
		}
		self, err := m.Recover()
		if err == nil {
			tellAlone(cmd, self.ID, self.Address)
		}
		return err
	})
}

func tellAlone(cmd *cobra.Command, id, address string) {
	tell(cmd, "%s at %s is now the only master. Start it, then add others with bspctl master add.", id, address)
}
