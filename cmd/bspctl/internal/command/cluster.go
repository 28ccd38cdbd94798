package command

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lockstep-bsp/lockstep/bsp/client"
	"github.com/lockstep-bsp/lockstep/bsp/storage"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
	"github.com/lockstep-bsp/lockstep/cmd/bspctl/internal/display"
	"github.com/lockstep-bsp/lockstep/cmd/bspctl/internal/local"
)

func newCluster() *cobra.Command {
	return newParent("cluster", "Start and stop a cluster on this machine, or show any cluster",
		newClusterUp(), newClusterStatus(), newClusterKill(), newClusterDown())
}

func declareDir(cmd *cobra.Command, dir *string) {
	cmd.Flags().Func("dir", "the `FOLDER` that holds the cluster's files", func(path string) error {
		*dir = path
		return nonEmpty(path)
	})
}

func newClusterUp() *cobra.Command {
	var (
		dir   string
		shape local.Shape
	)
	cmd := &cobra.Command{
		Use:   "up --dir FOLDER",
		Short: "Start masters and grooms on this machine",
		Long: `Start masters and grooms as processes of this machine, on free loopback ports, and return when they are ready.

The folder gets their certificates, settings, logs and store, and the profile client.toml. Run it again on the
same folder to restart whatever is down, or to add grooms. The daemons get your environment, and workers run as you.`,
		Example: `  bspctl cluster up --dir demo --masters 3 --grooms 2 --slots 4
  export BSP_CLUSTER=$PWD/demo/client.toml
  bspctl submit pagerank --input edges.txt`,
		Args: takes(),
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			if shape.Store != "" {
				if shape.Store, err = storage.Abs(shape.Store); err != nil {
					return usagef("--store: %w", err)
				}
			}
			cluster, status, err := local.Up(cmd.Context(), dir, shape)
			if err != nil {
				return err
			}
			tell(cmd, "The cluster is ready, with %s and %s. To use it:",
				display.Count(len(status.Masters), "master"), display.Count(len(status.Grooms), "groom"))
			tell(cmd, "  export %s=%s", clusterVariable, display.ShellWord(cluster.Profile()))
			return show(cmd, status, "")
		},
	}
	declareDir(cmd, &dir)
	flags, usual := cmd.Flags(), local.Default
	flags.Func("masters", fmt.Sprintf("start `N` masters; 3 survive the loss of one, and 5 of two (default %d)", usual.Masters),
		whole(1, 9, func(n int) { shape.Masters = n }))
	flags.Func("grooms", fmt.Sprintf("start `N` grooms (default %d)", usual.Grooms), whole(1, 256, func(n int) { shape.Grooms = n }))
	flags.Func("slots", fmt.Sprintf("let each groom run `N` tasks at once (default %d)", usual.Slots),
		whole(1, wire.MaxTasks, func(n int) { shape.Slots = n }))
	flags.StringVar(&shape.Store, "store", "", "keep programs and checkpoints at this `URL` (default store, in the folder)")
	declareJSON(flags)
	require(cmd, "dir")
	return cmd
}

func newClusterStatus() *cobra.Command {
	var dir string
	cmd := &cobra.Command{
		Use:     "status",
		Short:   "Show the masters, the grooms and the queues",
		Long:    "Show the masters, the grooms and the queues. The exit status is 1 if the cluster has no leader.",
		Example: "  bspctl cluster status --dir demo\n  bspctl cluster status --cluster team.toml --json",
		Args:    takes(),
		RunE: func(cmd *cobra.Command, _ []string) error {
			if dir != "" {
				return showLocalCluster(cmd, dir)
			}
			return connect(cmd, func(c *client.Client) error {
				status, err := c.Cluster(cmd.Context())
				if err != nil {
					return err
				}
				return showCluster(cmd, status)
			})
		},
	}
	declareDir(cmd, &dir)
	declareCluster(cmd.Flags())
	declareJSON(cmd.Flags())
	cmd.MarkFlagsMutuallyExclusive("dir", "cluster")
	return cmd
}

func showCluster(cmd *cobra.Command, status wire.ClusterStatus) error {
	status.Grooms, status.Queues = list(status.Grooms), list(status.Queues)
	return show(cmd, status, display.Cluster(status))
}

func showLocalCluster(cmd *cobra.Command, dir string) error {
	cluster, err := local.Open(dir)
	if err != nil {
		return err
	}
	status, down, err := cluster.Status(cmd.Context())
	if len(status.Masters) == 0 {
		return err
	}
	if err = cmp.Or(showCluster(cmd, status), err); len(down) > 0 {
		tell(cmd, "Not running: %s. To restart: bspctl cluster up --dir %s", strings.Join(down, ", "), display.ShellWord(dir))
	}
	return err
}

func newClusterDown() *cobra.Command {
	var dir string
	cmd := &cobra.Command{
		Use:     "down --dir FOLDER",
		Short:   "Stop the processes that cluster up started",
		Long:    "Stop the processes that cluster up started. The folder stays, so cluster up brings the cluster back with its jobs.",
		Example: "  bspctl cluster down --dir demo",
		Args:    takes(),
		RunE: func(cmd *cobra.Command, _ []string) error {
			cluster, err := local.Open(dir)
			if err != nil {
				return err
			}
			stopped, err := cluster.Down(cmd.Context())
			if err == nil {
				tell(cmd, "The cluster is down; %s stopped.", display.Count(stopped, "daemon"))
			}
			return err
		},
	}
	declareDir(cmd, &dir)
	require(cmd, "dir")
	return cmd
}
