package command

import (
	"context"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/lockstep-bsp/lockstep/bsp/client"
	"github.com/lockstep-bsp/lockstep/bsp/private/protocol"
	"github.com/lockstep-bsp/lockstep/bsp/private/remote"
	"github.com/lockstep-bsp/lockstep/bsp/private/rpc"
	"github.com/lockstep-bsp/lockstep/cmd/bspctl/internal/daemon"
)

func newSnapshot() *cobra.Command {
	return newParent("snapshot", "Back up the masters' state, and restore it", newSnapshotSave(), newSnapshotRestore())
}

// snapshotTries bounds the changes of leader that a save starts over for.
const snapshotTries = 3

func newSnapshotSave() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "save FILE",
		Short: "Save the jobs, their history and the revocations to a file",
		Long: `Save the masters' state to a file, while the cluster runs: the jobs, their history and the revocations.
Programs and checkpoints are in the cluster's store, and not in the file.`,
		Example: "  bspctl snapshot save monday.snapshot",
		Args:    takes("FILE"),
	}
	overwrite := cmd.Flags().Bool("overwrite", false, "replace the file if it exists")
	return onCluster(cmd, func(c *client.Client, args []string) error {
		for try := 1; ; try++ {
			err := writeWhole(cmd.Context(), args[0], *overwrite, func(w io.Writer) error { return copySnapshot(cmd.Context(), w, c) })
			if err == nil {
				tell(cmd, "Saved %s.", args[0])
			}
			if rpc.CodeOf(err) != rpc.NotFound || try == snapshotTries {
				return err
			}
		}
	})
}

func copySnapshot(ctx context.Context, w io.Writer, c *client.Client) error {
	for request := (protocol.SnapshotRequest{}); ; {
		reply, err := protocol.SaveSnapshot.Call(ctx, (*remote.Cluster)(c), request)
		if err != nil {
			return err
		}
		if _, err := w.Write(reply.Data); err != nil {
			return err
		}
		request.ID, request.Offset = reply.ID, request.Offset+int64(len(reply.Data))
		if request.Offset >= reply.Size {
			return nil
		}
		if len(reply.Data) == 0 {
			return io.ErrUnexpectedEOF
		}
	}
}

func newSnapshotRestore() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "restore FILE",
		Short: "Make a new master's folder from a saved snapshot",
		Long: `Fill a master's empty folder from a snapshot, as the only member of its cluster. Run it on that master's
machine, with that master's settings, while no master of the cluster runs.`,
		Example: `  bspctl snapshot restore monday.snapshot --config /etc/lockstep/master.toml
  bspctl master run --config /etc/lockstep/master.toml`,
		Args: takes("FILE"),
	}
	return onSettings(cmd, daemon.NewMaster, func(m *daemon.Master, args []string) error {
		snapshot, err := os.Open(args[0])
		if err != nil {
			return err
		}
		defer snapshot.Close()
		self, err := m.Restore(snapshot)
		if err == nil {
			tellAlone(cmd, self.ID, self.Address)
		}
		return err
	})
}
