package command

import (
	"cmp"
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/lockstep-bsp/lockstep/bsp/private/protocol"
)

// release is set by the linker when bspdist builds a release.
var release string

// build says which bspctl this is.
type build struct {
	Version  string `json:"version"`
	Go       string `json:"go"`
	Platform string `json:"platform"`
	// WorkerProtocol must be the same in a user's program.
	WorkerProtocol string `json:"worker_protocol"`
	// ClusterProtocol must be the same in all daemons of a cluster.
	ClusterProtocol int `json:"cluster_protocol"`
}

func thisBuild() build {
	var stamped string // by the go command, from the module's version or the checkout's commit
	if info, ok := debug.ReadBuildInfo(); ok {
		stamped = info.Main.Version
	}
	return build{cmp.Or(release, stamped, "(devel)"), runtime.Version(), runtime.GOOS + "/" + runtime.GOARCH, protocol.WorkerProtocol, protocol.ClusterProtocol}
}

func (b build) String() string { return fmt.Sprintf("bspctl %s %s %s\n", b.Version, b.Go, b.Platform) }

func newVersion() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "version",
		Short:   "Print the version",
		Example: "  bspctl version --json",
		Args:    takes(),
		RunE:    func(cmd *cobra.Command, _ []string) error { return show(cmd, thisBuild(), thisBuild().String()) },
	}
	declareJSON(cmd.Flags())
	return cmd
}
