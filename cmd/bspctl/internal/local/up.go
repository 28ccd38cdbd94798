package local

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/lockstep-bsp/lockstep/bsp/client"
	"github.com/lockstep-bsp/lockstep/bsp/private/creds"
	"github.com/lockstep-bsp/lockstep/bsp/private/rpc"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
)

const (
	// A cluster is usually ready within a second. This allows for a long log on a busy machine.
	readyPatience = time.Minute
	pollInterval  = 15 * time.Millisecond
)

// Up makes the cluster in dir if there is none, starts whichever of its daemons are not running, and returns
// once the leader is in touch with all of them. The daemons outlive this process.
func Up(ctx context.Context, dir string, shape Shape) (*Cluster, wire.ClusterStatus, error) {
	var status wire.ClusterStatus
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, status, err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, status, err
	}
	turn, err := lockFolder(dir)
	if err != nil {
		return nil, status, err
	}
	defer turn.Close()
	c, err := openOrCreate(ctx, dir, shape)
	if err != nil {
		return nil, status, err
	}
	if err := c.keepBinary(ctx); err != nil {
		return nil, status, err
	}

	ctx, fail := context.WithCancelCause(ctx)
	supervised := make(chan struct{})
	go func() {
		defer close(supervised)
		fail(c.supervise(ctx))
	}()
	status, err = c.awaitReady(ctx)
	fail(nil)
	<-supervised
	if err != nil {
		err = fmt.Errorf("%w\nTo stop what did start: bspctl cluster down --dir %s", err, c.dir)
	}
	return c, status, err
}

func (c *Cluster) awaitReady(ctx context.Context) (wire.ClusterStatus, error) {
	masters, err := client.Open(c.Profile())
	if err != nil {
		return wire.ClusterStatus{}, err
	}
	defer masters.Close()
	for deadline := time.Now().Add(readyPatience); ; {
		status, err := masters.Cluster(ctx)
		if err == nil {
			err = c.checkReady(status)
		}
		if code := rpc.CodeOf(err); err == nil || code == rpc.Denied || code == rpc.Revoked {
			return status, err
		}
		if time.Now().After(deadline) {
			return status, fmt.Errorf("the cluster is not ready after %v: %w", readyPatience, err)
		}
		if err := pause(ctx); err != nil {
			return status, err
		}
	}
}

// checkReady names a daemon that the leader is not in touch with. It compares processes, since the leader
// remembers a dead one for a while.
func (c *Cluster) checkReady(status wire.ClusterStatus) error {
	daemons, err := c.Daemons()
	if err != nil {
		return err
	}
	for _, d := range daemons {
		known := slices.ContainsFunc(status.Grooms, func(g wire.GroomStatus) bool { return g.ID == d.Name && g.PID == d.PID })
		if d.Role == creds.Master { // One that was removed from the cluster is not waited for.
			known = !slices.ContainsFunc(status.Masters, func(m wire.MasterStatus) bool { return m.ID == d.Name && m.PID != d.PID })
		}
		if d.PID == 0 || !known {
			return fmt.Errorf("the leader has not heard from %s; see %s", d.Name, c.log(d))
		}
	}
	return nil
}

func pause(ctx context.Context) error {
	select {
	case <-time.After(pollInterval):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
