package command

import (
	"fmt"
	"os/exec"
	"runtime"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/lockstep-bsp/lockstep/bsp/client"
	"github.com/lockstep-bsp/lockstep/cmd/bspctl/internal/dashboard"
)

func newUI() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "ui",
		Short: "Watch a cluster and its jobs in a browser",
		Long: `Serve a cluster's dashboard on this machine's loopback address until Ctrl-C, and open it in a browser.
Its link is printed alone on standard output. Whoever has the link sees what your profile may see.
From another machine, forward any port to this one with ssh -L, and put that port in the link.`,
		Example: "  bspctl ui --cluster demo/client.toml\n  bspctl ui --no-open --port 7480",
		Args:    takes(),
	}
	noOpen := cmd.Flags().Bool("no-open", false, "print the link, and start no browser")
	port := cmd.Flags().Uint16("port", 0, "listen on port `N`, such as one that ssh forwards (default any free one)")
	return onCluster(cmd, func(c *client.Client, _ []string) error {
		if _, err := c.Cluster(cmd.Context()); err != nil && !leaderless(err) {
			return err
		}
		server, err := dashboard.Listen(c, *port)
		if err != nil {
			return err
		}
		if _, err := fmt.Fprintln(cmd.OutOrStdout(), server.Link()); err != nil {
			return err
		}
		tell(cmd, "Serving the dashboard until Ctrl-C.")
		if !*noOpen {
			go func() { // The opener may last as long as the browser does, so nothing waits for it.
				if err := openBrowser(server.Ticket()); err != nil {
					tell(cmd, "No browser could be started (%v); open the link yourself.", err)
				}
			}()
		}
		return server.Serve(cmd.Context())
	})
}

func openBrowser(link string) error {
	opener := "xdg-open"
	if runtime.GOOS == "darwin" {
		opener = "open"
	}
	cmd := exec.Command(opener, link)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // Ctrl-C here must not close the user's browser.
	return cmd.Run()
}
