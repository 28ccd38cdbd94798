// Package command is bspctl's command line, with one file for each command.
//
// A command prints results on standard output and all else on standard error. It returns its error
// rather than printing it; [Main] does that and chooses the exit status.
package command

import (
	"github.com/spf13/cobra"
)

// newRoot returns the tree of commands. Help lists them in this order.
func newRoot(args []string) *cobra.Command {
	cobra.EnableCommandSorting = false
	root := &cobra.Command{
		Use:   "bspctl",
		Short: "Run graph algorithms and other bulk synchronous parallel programs",
		Long: `Lockstep runs graph algorithms and other bulk synchronous parallel programs, in this
process or on a cluster that survives the loss of any machine.`,
		Example: `  bspctl generate kronecker --scale 16 --output edges.txt
  bspctl submit pagerank --undirected --input edges.txt

  bspctl cluster up --dir demo
  bspctl submit wcc --input edges.txt --output components --cluster demo/client.toml
  bspctl cluster down --dir demo`,
		Version:       thisBuild().Version,
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	addSection(root, "Jobs:",
		newSubmit(args),
		newJob(),
		newUI(),
	)
	addSection(root, "Data and programs:",
		newPrograms(),
		newInit(),
		newCheck(),
		newInspect(),
		newGenerate(),
	)
	addSection(root, "Clusters:",
		newCluster(),
		newMaster(),
		newGroom(),
		newCert(),
		newSnapshot(),
	)
	root.AddCommand(newVersion(), newWorker())
	return root
}

// addSection adds commands under a heading of the help.
func addSection(parent *cobra.Command, title string, commands ...*cobra.Command) {
	parent.AddGroup(&cobra.Group{ID: title, Title: title})
	for _, cmd := range commands {
		cmd.GroupID = title
		parent.AddCommand(cmd)
	}
}

// newParent returns a command that only holds others.
func newParent(name, short string, children ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{Use: name, Short: short}
	cmd.AddCommand(children...)
	return cmd
}
