package command

import (
	"errors"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/lockstep-bsp/lockstep/bsp/client"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
	"github.com/lockstep-bsp/lockstep/cmd/bspctl/internal/daemon"
)

// daemonSettings are a master's or a groom's.
type daemonSettings interface {
	Read(path string) error
	Declare(*pflag.FlagSet)
	SetRelease(version string)
}

// onSettings gives cmd --config and a daemon's flags. It makes cmd call run with the defaults, overridden by
// the file, overridden by the flags.
func onSettings[S daemonSettings](cmd *cobra.Command, defaults func() S, run func(settings S, args []string) error) *cobra.Command {
	cmd.Flags().SortFlags = false
	path := cmd.Flags().String("config", "", "read the settings from this TOML `FILE`; flags override it")
	defaults().Declare(cmd.Flags())
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		settings := defaults()
		settings.SetRelease(thisBuild().Version)
		if cmd.Flags().Changed("config") {
			if err := settings.Read(*path); err != nil {
				return usageError{err} // By its status, a supervisor knows that a restart will not help.
			}
		}
		bound := pflag.NewFlagSet("", pflag.ContinueOnError)
		settings.Declare(bound)
		if err := copyFlags(bound, cmd.Flags()); err != nil {
			return err
		}
		err := run(settings, args)
		if _, bad := errors.AsType[*daemon.SettingError](err); bad {
			return usageError{err}
		}
		return err
	}
	return cmd
}

// newDaemonList returns the command that shows one role's part of the cluster's status, as JSON or as text.
func newDaemonList(role string, part func(wire.ClusterStatus) (any, string)) *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List the " + role + "s", Example: "  bspctl " + role + " list --json", Args: takes()}
	declareJSON(cmd.Flags())
	return onCluster(cmd, func(c *client.Client, _ []string) error {
		status, err := c.Cluster(cmd.Context())
		if err != nil {
			return err
		}
		value, text := part(status)
		return show(cmd, value, text)
	})
}

// copyFlags sets each flag in to whose namesake in from was given.
func copyFlags(to, from *pflag.FlagSet) (err error) {
	to.VisitAll(func(f *pflag.Flag) {
		given := from.Lookup(f.Name)
		if items, ok := given.Value.(pflag.SliceValue); ok && given.Changed {
			err = errors.Join(err, f.Value.(pflag.SliceValue).Replace(items.GetSlice()))
		} else if given.Changed {
			err = errors.Join(err, f.Value.Set(given.Value.String()))
		}
	})
	return err
}
