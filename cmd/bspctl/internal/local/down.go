package local

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"syscall"
	"time"

	"github.com/lockstep-bsp/lockstep/bsp/private/creds"
)

const (
	// stopPatience is how long a daemon has to stop by itself, and then how long to die of SIGKILL.
	stopPatience = 10 * time.Second
	reapPatience = time.Second
)

// Down stops the cluster's daemons, which stop their workers, and returns how many there were.
// Its files stay, so [Up] brings it back with its jobs.
func (c *Cluster) Down(ctx context.Context) (int, error) {
	turn, err := lockFolder(c.dir)
	if err != nil {
		return 0, err
	}
	defer turn.Close()
	daemons, err := c.Daemons()
	if err != nil {
		return 0, err
	}
	daemons = slices.DeleteFunc(daemons, func(d Daemon) bool { return !running(d) })
	// Grooms go first: one that says goodbye costs its jobs no attempt.
	for _, role := range []creds.Role{creds.Groom, creds.Master} {
		if err := c.stop(ctx, stopPatience, func(d Daemon) bool { return d.Role == role }); err != nil {
			return 0, err
		}
	}
	// A process is listed for a moment after its lock has gone, or for good if init does not reap it.
	listed := func(d Daemon) bool { return syscall.Kill(d.PID, 0) == nil }
	for deadline := time.Now().Add(reapPatience); err == nil && slices.ContainsFunc(daemons, listed) && time.Now().Before(deadline); {
		err = pause(ctx)
	}
	return len(daemons), err
}

// stop ends the chosen daemons: with SIGTERM if they get any time, and with SIGKILL once that is over.
func (c *Cluster) stop(ctx context.Context, allowed time.Duration, chosen func(Daemon) bool) error {
	// SIGCONT lets a frozen daemon see the SIGTERM.
	signals, start := []syscall.Signal{syscall.SIGTERM, syscall.SIGCONT}, time.Now()
	for {
		// A signal goes only to the process that holds a daemon's lock at this moment.
		daemons, err := c.Daemons()
		daemons = slices.DeleteFunc(daemons, func(d Daemon) bool { return !chosen(d) || !running(d) })
		if err != nil || len(daemons) == 0 {
			return err
		}
		if waited := time.Since(start); waited > allowed+stopPatience {
			return fmt.Errorf("%s, process %d, outlives SIGKILL; its disk may have stalled", daemons[0].Name, daemons[0].PID)
		} else if waited >= allowed {
			signals = []syscall.Signal{syscall.SIGKILL}
		}
		for _, signal := range signals {
			for _, d := range daemons {
				if err := syscall.Kill(d.PID, signal); err != nil && !errors.Is(err, syscall.ESRCH) {
					return fmt.Errorf("stopping %s, process %d: %w", d.Name, d.PID, err)
				}
			}
		}
		signals = nil
		if err := pause(ctx); err != nil {
			return err
		}
	}
}
