package dashboard

import (
	"context"
	"strings"

	"github.com/lockstep-bsp/lockstep/bsp/client"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
)

type clusterView struct {
	wire.ClusterStatus
	Jobs *jobLists

	Leader string
	// Troubled are the masters that take no part. MastersUp counts the others.
	Troubled  []wire.MasterStatus
	MastersUp int
	// Spare is how many more masters can be lost before there is no majority.
	Spare            int
	Slots, UsedSlots int
}

func clusterPage(ctx context.Context, c *client.Client) (page, error) {
	status, err := c.Cluster(ctx)
	if err != nil {
		return page{}, err
	}
	v := newClusterView(status)
	v.Jobs, err = findJobs(ctx, c, "", "")
	return page{Title: "Cluster", Live: true, Cluster: v}, err
}

func newClusterView(status wire.ClusterStatus) *clusterView {
	v := &clusterView{ClusterStatus: status}
	voters, votersUp := 0, 0
	for _, m := range status.Masters {
		if m.Leader {
			v.Leader = m.ID
		}
		if !m.Joining {
			voters++
		}
		if !m.Up || m.Incompatible {
			v.Troubled = append(v.Troubled, m)
		} else if !m.Joining {
			votersUp++
		}
	}
	v.MastersUp, v.Spare = len(status.Masters)-len(v.Troubled), max(votersUp-(voters/2+1), 0)
	for _, g := range status.Grooms {
		v.UsedSlots += g.UsedSlots
		if g.Draining { // Its free slots are of use to no job.
			v.Slots += g.UsedSlots
		} else {
			v.Slots += g.Slots
		}
	}
	return v
}

// hostAndPort cuts an address where a line may break.
func hostAndPort(address string) []string {
	colon := max(strings.LastIndex(address, ":"), 0)
	return []string{address[:colon], address[colon:]}
}
