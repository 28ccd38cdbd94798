package command

import (
	"github.com/spf13/cobra"

	"github.com/lockstep-bsp/lockstep/cmd/bspctl/internal/scaffold"
)

func newInit() *cobra.Command {
	var checkout string
	cmd := &cobra.Command{
		Use:   "init DIR",
		Short: "Start a program of your own",
		Long: `Make a Go module in DIR with a small program and its test, ready to change.

The module takes Lockstep from a folder: the source that was installed with this bspctl, the checkout
that it was built from, or the one that --lockstep names.`,
		Example: "  bspctl init ring\n  bspctl init ring --lockstep ~/src/lockstep",
		Args:    takes("DIR"),
		RunE: func(cmd *cobra.Command, args []string) error {
			source, err := lockstepSource(checkout)
			if err != nil {
				return err
			}
			name, err := scaffold.Create(args[0], source)
			if err != nil {
				return err
			}
			tell(cmd, "Made a program in %s, with Lockstep from %s. In that folder, run:", args[0], source.Dir)
			tell(cmd, "  go test")
			tell(cmd, "  go build -o %s", name)
			tell(cmd, "  bspctl submit ./%s --tasks 4", name)
			return nil
		},
	}
	cmd.Flags().StringVar(&checkout, "lockstep", "", "take Lockstep from the `CHECKOUT` in this folder")
	return cmd
}

func lockstepSource(checkout string) (scaffold.Source, error) {
	if checkout != "" {
		return scaffold.OpenSource(checkout)
	}
	source, found := scaffold.FindSource()
	if !found {
		return source, usagef("a program needs Lockstep's source, and this bspctl finds none; clone it, and pass --lockstep CHECKOUT")
	}
	return source, nil
}
