package local

import (
	"context"
	"errors"
	"slices"

	"github.com/lockstep-bsp/lockstep/bsp/client"
	"github.com/lockstep-bsp/lockstep/bsp/private/creds"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
)

// Status returns the leader's view, corrected by what this machine knows of the processes, and the names of
// the daemons that are not running. If there is no leader, it returns the masters along with the error.
func (c *Cluster) Status(ctx context.Context) (status wire.ClusterStatus, down []string, err error) {
	daemons, err := c.Daemons()
	if err != nil {
		return status, nil, err
	}
	if slices.ContainsFunc(daemons[:len(c.plan.Masters)], running) {
		status, err = c.ask(ctx)
	} else {
		err = errors.New("the cluster is down")
	}
	for _, d := range daemons {
		if err != nil && d.Role == creds.Master {
			status.Masters = append(status.Masters, wire.MasterStatus{ID: d.Name, Address: d.Address})
		}
		if i := slices.IndexFunc(status.Masters, func(m wire.MasterStatus) bool { return m.ID == d.Name }); i >= 0 {
			status.Masters[i].PID = d.PID
			status.Masters[i].Up = status.Masters[i].Up && running(d)
		}
		if running(d) {
			continue
		}
		down = append(down, d.Name)
		// The leader takes a groom for live until its lease has run out.
		if i := slices.IndexFunc(status.Grooms, func(g wire.GroomStatus) bool { return g.ID == d.Name }); i >= 0 {
			status.Grooms, status.Absent = slices.Delete(status.Grooms, i, i+1), append(status.Absent, d.Name)
		}
	}
	return status, down, err
}

func (c *Cluster) ask(ctx context.Context) (wire.ClusterStatus, error) {
	masters, err := client.Open(c.Profile())
	if err != nil {
		return wire.ClusterStatus{}, err
	}
	defer masters.Close()
	return masters.Cluster(ctx)
}
