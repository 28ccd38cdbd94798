package local

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"syscall"
	"time"

	"github.com/lockstep-bsp/lockstep/bsp/wire/creds"
)

// stopPatience is how long a daemon has to stop by itself, and then how long to die of SIGKILL.
const stopPatience = 10 * time.Second

// Down stops the cluster's daemons, which stop their workers, and returns how many there were.
// Its files stay, so [Up] brings it back with its jobs.
func (c *Cluster) Down(ctx context.Context) (stopped int, err error) {
	turn, err := lockFolder(c.dir)
	if err != nil {
		return 0, err
	}
	defer turn.Close()
	// Grooms go first: one that says goodbye costs its jobs no attempt.
	for _, role := range []creds.Role{creds.Groom, creds.Master} {
		n, err := c.stop(ctx, role)
		if stopped += n; err != nil {
			return stopped, err
		}
	}
	return stopped, nil
}

func (c *Cluster) stop(ctx context.Context, role creds.Role) (int, error) {
	// SIGCONT lets a frozen daemon see the SIGTERM.
	signals, start, found := []syscall.Signal{syscall.SIGTERM, syscall.SIGCONT}, time.Now(), 0
	for {
		// A signal goes only to the process that holds a daemon's lock at this moment.
		daemons, err := c.Daemons()
		daemons = slices.DeleteFunc(daemons, func(d Daemon) bool { return d.Role != role || !running(d) })
		if found = max(found, len(daemons)); err != nil || len(daemons) == 0 {
			return found, err
		}
		if waited := time.Since(start); waited > 2*stopPatience {
			return found, fmt.Errorf("%s, process %d, outlives SIGKILL; its disk may have stalled", daemons[0].Name, daemons[0].PID)
		} else if waited > stopPatience {
			signals = []syscall.Signal{syscall.SIGKILL}
		}
		for _, signal := range signals {
			for _, d := range daemons {
				if err := syscall.Kill(d.PID, signal); err != nil && !errors.Is(err, syscall.ESRCH) {
					return found, fmt.Errorf("stopping %s, process %d: %w", d.Name, d.PID, err)
				}
			}
		}
		signals = nil
		if err := pause(ctx); err != nil {
			return found, err
		}
	}
}
