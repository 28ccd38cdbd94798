package local

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/lockstep-bsp/lockstep/bsp/client"
	"github.com/lockstep-bsp/lockstep/bsp/private/creds"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
)

// Running returns the daemon of that name, or an error if it is not running.
func (c *Cluster) Running(name string) (Daemon, error) {
	daemons, err := c.Daemons()
	if err != nil {
		return Daemon{}, err
	}
	var names []string
	for _, d := range daemons {
		if d.Name == name && running(d) {
			return d, nil
		} else if d.Name == name {
			return d, fmt.Errorf("%s is not running; bspctl cluster up restarts it", name)
		}
		names = append(names, d.Name)
	}
	return Daemon{}, fmt.Errorf("the cluster has no %s, only %s", name, strings.Join(names, ", "))
}

// Kill ends a daemon with SIGKILL, and returns once [Up] can start it again.
func (c *Cluster) Kill(ctx context.Context, name string) error {
	turn, err := lockFolder(c.dir)
	if err != nil {
		return err
	}
	defer turn.Close()
	d, err := c.Running(name)
	if err != nil {
		return err
	}
	return c.stop(ctx, 0, func(other Daemon) bool { return other == d })
}

// AwaitCheckpoint returns a job's status as soon as the job is running and has a checkpoint. It is an error if the
// job ends first, or if d is a groom that has none of its tasks.
func (c *Cluster) AwaitCheckpoint(ctx context.Context, id wire.JobID, d Daemon) (wire.JobStatus, error) {
	masters, err := client.Open(c.Profile())
	if err != nil {
		return wire.JobStatus{}, err
	}
	defer masters.Close()
	// Client.Wait reports only a few times a second, which a short job could slip through.
	for {
		job, err := masters.Status(ctx, id)
		switch {
		case err != nil:
			return job, err
		case job.State.Ended():
			return job, fmt.Errorf("job %s has already ended; try one that runs for longer, or give it --checkpoint-every", id)
		case job.State != wire.Running || job.Checkpoint == 0:
			if err := pause(ctx); err != nil {
				return job, err
			}
		case d.Role == creds.Groom && !slices.ContainsFunc(job.Tasks, func(t wire.TaskStatus) bool { return t.Groom == d.Name }):
			return job, fmt.Errorf("job %s has no task on %s; bspctl job status shows where it runs", id, d.Name)
		default:
			return job, nil
		}
	}
}
