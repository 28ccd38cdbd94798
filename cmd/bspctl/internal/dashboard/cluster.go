package dashboard

import (
	"cmp"
	"context"
	"slices"

	"github.com/lockstep-bsp/lockstep/bsp/client"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
)

const recentJobs = 50

type clusterView struct {
	wire.ClusterStatus
	Leader           string
	MastersUp        int
	Slots, UsedSlots int
	// Waiting is by priority and then by age. The others are newest first.
	Running, Waiting, Ended []wire.JobStatus
}

func clusterPage(ctx context.Context, c *client.Client) (page, error) {
	status, err := c.Cluster(ctx)
	if err != nil {
		return page{}, err
	}
	jobs, err := c.Jobs(ctx, recentJobs)
	if err != nil {
		return page{}, err
	}
	v := &clusterView{ClusterStatus: status}
	for _, m := range status.Masters {
		if m.Leader {
			v.Leader = m.ID
		}
		if m.Up {
			v.MastersUp++
		}
	}
	for _, g := range status.Grooms {
		v.UsedSlots += g.UsedSlots
		if g.Draining { // Its free slots are of use to no job.
			v.Slots += g.UsedSlots
		} else {
			v.Slots += g.Slots
		}
	}
	for _, job := range jobs {
		switch job.State {
		case wire.Running:
			v.Running = append(v.Running, job)
		case wire.Waiting, wire.Suspended:
			v.Waiting = append(v.Waiting, job)
		default:
			v.Ended = append(v.Ended, job)
		}
	}
	slices.SortFunc(v.Waiting, func(a, b wire.JobStatus) int {
		return cmp.Or(cmp.Compare(b.Priority, a.Priority), a.SubmittedAt.Compare(b.SubmittedAt))
	})
	return page{Title: "Cluster", Live: true, Cluster: v}, nil
}
