package replica

import (
	"context"

	"github.com/hashicorp/raft"
)

// Member is one master of the Raft group.
type Member struct {
	ID, Address string
	// Joining is true while it gets the log but has no vote.
	Joining bool
}

// Members returns the masters, as far as this replica knows.
func (r *Replica) Members() []Member {
	servers := r.raft.GetConfiguration().Configuration().Servers
	members := make([]Member, len(servers))
	for i, s := range servers {
		members[i] = Member{string(s.ID), string(s.Address), s.Suffrage != raft.Voter}
	}
	return members
}

// Leader returns the master that this replica believes to lead, which has no ID if it knows of none.
func (r *Replica) Leader() Member {
	address, id := r.raft.LeaderWithID()
	return Member{ID: string(id), Address: string(address)}
}

// Add adds a master or changes its address. It never takes a vote away.
func (r *Replica) Add(ctx context.Context, m Member) error {
	add := r.raft.AddVoter
	if m.Joining {
		add = r.raft.AddNonvoter
	}
	return await(ctx, func() raft.Future { return add(raft.ServerID(m.ID), raft.ServerAddress(m.Address), 0, 0) })
}

// Remove removes a master. A leader that removes itself steps down.
func (r *Replica) Remove(ctx context.Context, id string) error {
	return await(ctx, func() raft.Future { return r.raft.RemoveServer(raft.ServerID(id), 0, 0) })
}

func voters(members ...Member) raft.Configuration {
	var c raft.Configuration
	for _, m := range members {
		c.Servers = append(c.Servers, raft.Server{ID: raft.ServerID(m.ID), Address: raft.ServerAddress(m.Address)})
	}
	return c
}
