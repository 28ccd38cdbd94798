package command

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/lockstep-bsp/lockstep/bsp/wire"
	"github.com/lockstep-bsp/lockstep/cmd/bspctl/internal/local"
)

func newClusterKill() *cobra.Command {
	var (
		dir    string
		during wire.JobID
	)
	cmd := &cobra.Command{
		Use:   "kill NAME --dir FOLDER",
		Short: "Crash one of the processes that cluster up started, to see a recovery",
		Long: `End a master or a groom with SIGKILL, as if its machine had failed. A groom's workers die with it.
cluster up starts it again.`,
		Example: `  bspctl cluster kill master-1 --dir demo
  id=$(bspctl submit betweenness --input edges.txt --tasks 4 --detach)
  bspctl cluster kill groom-2 --dir demo --during $id`,
		Args: takes("NAME"),
		RunE: func(cmd *cobra.Command, args []string) error {
			cluster, err := local.Open(dir)
			if err != nil {
				return err
			}
			victim, err := cluster.Running(args[0])
			if err != nil {
				return err
			}
			when := ""
			if during != "" {
				job, err := cluster.AwaitCheckpoint(cmd.Context(), during, victim)
				if err != nil {
					return fmt.Errorf("nothing was killed: %w", err)
				}
				when = fmt.Sprintf(" at superstep %d of job %s", job.Superstep, job.ID)
			}
			if err := cluster.Kill(cmd.Context(), victim.Name); err != nil {
				return err
			}
			tell(cmd, "Killed %s%s.", victim.Name, when)
			return nil
		},
	}
	declareDir(cmd, &dir)
	cmd.Flags().Func("during", "first wait until the job with this `ID` is running and has a checkpoint", func(id string) error {
		during = wire.JobID(id)
		return nonEmpty(id)
	})
	require(cmd, "dir")
	return cmd
}
