package master

import (
	"context"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/lockstep-bsp/lockstep/bsp/private/creds"
	"github.com/lockstep-bsp/lockstep/bsp/private/protocol"
	"github.com/lockstep-bsp/lockstep/bsp/private/rpc"
	"github.com/lockstep-bsp/lockstep/master/internal/replica"
	"github.com/lockstep-bsp/lockstep/master/internal/state"
)

const (
	// describePatience keeps a frozen master from holding up a listing.
	describePatience = time.Second
	catchUpPause     = 20 * time.Millisecond
)

// members knows which masters the cluster has, and asks them how they are.
type members struct {
	self    replica.Member
	version protocol.Version
	// serial is that of this master's certificate. An embedded master has neither that nor a pool.
	serial  string
	pool    *rpc.Pool
	replica *replica.Replica
}

func (m *members) describe() protocol.MasterInfo {
	info := protocol.MasterInfo{ID: m.self.ID, Serial: m.serial, Version: m.version, PID: os.Getpid(), Applied: m.replica.Applied()}
	m.replica.Read(func(s *state.State) { info.Cluster = s.Cluster() })
	return info
}

func (m *members) isMember(id string) bool {
	return slices.ContainsFunc(m.replica.Members(), func(member replica.Member) bool { return member.ID == id })
}

// ask describes the master at a member's address, and checks that it is that member.
func (m *members) ask(ctx context.Context, member replica.Member, patience time.Duration) (info protocol.MasterInfo, err error) {
	if member == m.self {
		return m.describe(), nil
	}
	if m.pool == nil {
		return info, invalid("an embedded master has no others")
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	conn, err := m.pool.Dial(ctx, member.ID, member.Address)
	if err == nil {
		info, err = protocol.DescribeMaster.Call(ctx, conn, rpc.None{})
	}
	if err != nil {
		return info, rpc.Errorf(rpc.Failed, "cannot reach master %s at %s: %v", member.ID, member.Address, err)
	}
	return info, nil
}

// survey asks all members at once. The description of one that does not answer is empty.
func (m *members) survey(ctx context.Context, patience time.Duration) ([]replica.Member, []protocol.MasterInfo) {
	masters := m.replica.Members()
	infos := make([]protocol.MasterInfo, len(masters))
	var asking sync.WaitGroup
	for i, member := range masters {
		if member.ID == m.self.ID {
			member = m.self
		}
		asking.Go(func() { infos[i], _ = m.ask(ctx, member, patience) })
	}
	asking.Wait()
	return masters, infos
}

// addMaster gives a vote only to a master that is up and has the log. Any other would raise the majority
// without helping to reach it, which stops a small cluster for good.
func (l *leader) addMaster(ctx context.Context, r protocol.MasterAddress) (none rpc.None, err error) {
	if err := checkAddress(r.Address); err != nil {
		return none, invalid("%v", err)
	}
	l.changingMembers.Lock()
	defer l.changingMembers.Unlock()
	member := replica.Member{ID: r.ID, Address: r.Address, Joining: true}
	info, err := l.members.ask(ctx, member, stopPatience)
	own := l.members.describe()
	switch {
	case err != nil:
		return none, err
	case info.Cluster != "" && info.Cluster != own.Cluster:
		return none, invalid("master %s holds the log of another cluster; start it in a new folder, without peers", r.ID)
	}
	if err := own.Version.CheckMix("master "+r.ID, info.Version); err != nil {
		return none, err
	}
	if err := l.replica.CheckRevoked(creds.Identity{Role: creds.Master, Name: info.ID, Serial: info.Serial}); err != nil {
		return none, err
	}
	for _, other := range l.replica.Members() {
		if other.Address == r.Address && other.ID != r.ID {
			return none, invalid("master %s has the address %s; remove it first", other.ID, r.Address)
		}
	}
	if err := l.replica.Add(ctx, member); err != nil {
		return none, err
	}
	l.leases.wakeAll()
	l.masterAdded.notify()
	for info.Applied < own.Applied || info.Cluster == "" {
		if !pause(ctx, catchUpPause) {
			return none, context.Cause(ctx)
		}
		if info, err = l.members.ask(ctx, member, stopPatience); err != nil {
			return none, err
		}
	}
	member.Joining = false
	l.term.log.Info("adding a master", "master", r.ID, "address", r.Address, "by", rpc.From(ctx).Name)
	return none, l.replica.Add(ctx, member)
}

func (l *leader) removeMaster(ctx context.Context, id string) (bool, error) {
	l.changingMembers.Lock()
	defer l.changingMembers.Unlock()
	if !l.members.isMember(id) {
		return false, l.replica.Barrier(ctx)
	}
	masters, infos := l.members.survey(ctx, callPatience)
	voters, up := 0, 0
	for i, member := range masters {
		if member.ID != id && !member.Joining {
			if voters++; infos[i].ID != "" {
				up++
			}
		}
	}
	if up <= voters/2 {
		return false, invalid("without master %s, %d of %d masters would be up, which is no majority; add or start another first", id, up, voters)
	}
	l.term.log.Info("removing a master", "master", id, "by", rpc.From(ctx).Name)
	// A leader that removes itself ends its term by it, and should still learn whether it succeeded.
	return true, l.replica.Remove(l.life, id)
}

func (m *members) addresses() (addresses []string) {
	for _, member := range m.replica.Members() {
		addresses = append(addresses, member.Address)
	}
	return addresses
}
