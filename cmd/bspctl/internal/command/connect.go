package command

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/lockstep-bsp/lockstep/bsp/client"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
	"github.com/lockstep-bsp/lockstep/cmd/bspctl/internal/display"
	"github.com/lockstep-bsp/lockstep/cmd/bspctl/internal/local"
)

const clusterVariable = "BSP_CLUSTER"

func declareCluster(flags *pflag.FlagSet) {
	flags.String("cluster", "", "the cluster's client profile, a `FILE` (default $"+clusterVariable+")")
}

// profileOf returns the path of the profile that cmd is to use, or "" if it has none.
// An empty --cluster overrides the variable, and the folder of a local cluster stands for its profile.
func profileOf(cmd *cobra.Command) string {
	path := os.Getenv(clusterVariable)
	if flag := cmd.Flag("cluster"); flag.Changed {
		path = flag.Value.String()
	}
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return filepath.Join(path, local.ProfileName)
	}
	return path
}

// onCluster gives cmd the flag --cluster, and makes it call run with a client of that cluster.
func onCluster(cmd *cobra.Command, run func(c *client.Client, args []string) error) *cobra.Command {
	declareCluster(cmd.Flags())
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return connect(cmd, func(c *client.Client) error { return run(c, args) })
	}
	return cmd
}

func connect(cmd *cobra.Command, use func(*client.Client) error) error {
	profile := profileOf(cmd)
	if profile == "" {
		return usagef("name a cluster's profile with --cluster FILE or %s; bspctl cluster up starts one on this machine", clusterVariable)
	}
	c, err := client.Open(profile)
	if err != nil {
		return err
	}
	defer c.Close()
	err = use(c)
	if outage, ok := errors.AsType[*wire.NoLeaderError](err); ok && !outage.Answered {
		if _, notLocal := local.Open(filepath.Dir(profile)); notLocal == nil {
			return fmt.Errorf("%w\nTo start it: bspctl cluster up --dir %s", err, display.ShellWord(filepath.Dir(profile)))
		}
	}
	return err
}

// again returns a command line for the user to paste, which reaches the same cluster as cmd did.
func again(cmd *cobra.Command, words string) string {
	if cmd.Flag("cluster").Changed {
		words += " --cluster " + display.ShellWord(profileOf(cmd))
	}
	return "bspctl " + words
}
