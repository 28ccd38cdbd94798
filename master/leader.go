package master

import (
	"context"
	"crypto/rand"
	"errors"
	"strings"
	"sync"
	"time"

	"github.com/lockstep-bsp/lockstep/bsp/private/protocol"
	"github.com/lockstep-bsp/lockstep/bsp/private/rpc"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
	"github.com/lockstep-bsp/lockstep/master/internal/state"
	"github.com/lockstep-bsp/lockstep/master/internal/store"
	"github.com/lockstep-bsp/lockstep/sync/service"
)

// retryPause follows a commit whose outcome is unknown. The term nearly always ends meanwhile.
const retryPause = 50 * time.Millisecond

// leader is a master during one term in the lead. It holds nothing that its successor needs: that one
// starts from the replicated state and the grooms' next reports.
type leader struct {
	*BSPMaster
	ctx  context.Context
	term uint64

	store   *store.Stage
	sync    *service.Service
	leases  leases
	drivers drivers
	backup  backup
	// resolving follows the links in the names of submitted outputs.
	resolving *pool
	// planner and initialiser are the loops that take jobs off the WAIT_QUEUE.
	planner       planner
	initialiser   initialiser
	groomsChanged beacon
	masterAdded   beacon
	// changingMembers makes the checks before a change of the masters hold until it is made.
	changingMembers sync.Mutex
}

// followElections starts a leader for each term that this master wins, and ends it with the term.
func (m *BSPMaster) followElections() {
	end := func(error) {}
	for {
		var won bool
		select {
		case won = <-m.replica.Leadership():
		case <-m.life.Done():
		}
		end(rpc.Errorf(rpc.Unavailable, "master %s has lost the lead", m.self.ID))
		m.leaderChanged.fire()
		if m.life.Err() != nil {
			return
		}
		if won {
			var ctx context.Context
			ctx, end = context.WithCancelCause(m.life)
			l := &leader{BSPMaster: m, ctx: ctx, term: m.replica.Term()}
			m.chores.Go(l.run)
		}
	}
}

func (l *leader) run() {
	cluster, ok := l.catchUp()
	if !ok {
		return
	}
	files := store.New(l.config.Files, l.config.Store, cluster)
	files.Found = l.foundStore
	l.store = store.NewStage(l.ctx, files, l.term)
	defer l.store.Close()
	l.sync = service.New(l.ctx, syncLog{l})
	l.leases.byName = map[string]*lease{}
	l.drivers.byJob = map[wire.JobID]*driver{}
	l.drivers.preparing, l.drivers.publishing = newPool(storePool, &l.chores), newPool(storePool, &l.chores)
	l.drivers.cleaning = newPool(storePool, &l.chores)
	l.resolving = newPool(storePool, &l.chores)
	l.planner.wake = newBell()
	l.initialiser.wake, l.initialiser.taken = newBell(), map[wire.JobID]string{}
	defer l.replica.Listen(l)()
	l.chores.Go(l.initialise)
	l.chores.Go(l.schedule)
	if !l.embedded() { // Its groom is in this process, and its store goes when it stops.
		l.chores.Go(l.expireLeases)
		l.chores.Go(l.sweep)
	}

	// A late start of an earlier term must not displace a later one.
	for old := l.leader.Load(); (old == nil || old.term <= l.term) && !l.leader.CompareAndSwap(old, l); {
		old = l.leader.Load()
	}
	l.leaderChanged.fire()
	l.metrics.elections.Inc()
	l.log.Info("leading", "term", l.term, "cluster", cluster)
	<-l.ctx.Done()
	l.leader.CompareAndSwap(l, nil)
	l.leaderChanged.fire()
	l.log.Info("no longer leading", "term", l.term)
}

// catchUp waits until the state holds all that earlier leaders committed: winning an election does not mean
// that it does. A command does that as a barrier would, and gives a new cluster its ID.
func (l *leader) catchUp() (cluster string, ok bool) {
	found := &state.Command{Found: "cluster-" + strings.ToLower(rand.Text()[:12]), Store: l.config.Store}
	for l.commit(l.ctx, found) != nil || l.followMove() != nil {
		if !pause(l.ctx, retryPause) {
			return "", false
		}
	}
	l.replica.Read(func(s *state.State) { cluster = s.Cluster() })
	return cluster, true
}

// foundStore makes the cluster's folder in the store, unless some leader has.
func (l *leader) foundStore(ctx context.Context) error {
	made := &state.Command{Store: l.config.Store, StoreMade: true}
	var isNew bool
	if l.replica.Read(func(s *state.State) { made.Found, isNew = s.Cluster(), s.StoreIsNew }); !isNew {
		return nil
	}
	if err := l.store.Make(ctx); err != nil {
		return err
	}
	return l.commit(ctx, made)
}

// followMove logs the new address of a lone master, which grooms and clients would otherwise be told is the old.
func (l *leader) followMove() error {
	if members := l.replica.Members(); len(members) > 1 || members[0] == l.self {
		return nil
	}
	return l.replica.Add(l.ctx, l.self)
}

// commit logs a command, and returns its error once it has been applied.
func (l *leader) commit(ctx context.Context, c *state.Command) error {
	c.Term, c.At = l.term, time.Now()
	err := l.replica.Commit(ctx, c)
	l.metrics.commits.Observe(time.Since(c.At).Seconds())
	return err
}

// decide commits a command for one of the leader's own loops, and reports whether it took effect. If not,
// the loop looks at the state again.
func (l *leader) decide(c *state.Command) bool {
	err := l.commit(l.ctx, c)
	if err != nil && !errors.Is(err, state.ErrStale) && pause(l.ctx, retryPause) {
		l.log.Warn("could not commit a decision", "job", c.Job, "error", err)
	}
	return err == nil
}

// JobAdded implements [state.Listener].
func (l *leader) JobAdded(job *state.Job) { l.JobUpdated(job) }

// JobUpdated implements [state.Listener].
func (l *leader) JobUpdated(job *state.Job) {
	if job.Placement != nil || job.State.Ended() {
		l.drive(job.ID)
	}
	if job.Input == nil {
		l.initialiser.wake.ring()
	}
	l.planner.wake.ring()
}

// JobRemoved implements [state.Listener].
func (l *leader) JobRemoved(*state.Job) {}

// GroomsChanged implements [state.Listener].
func (l *leader) GroomsChanged() {
	l.groomsChanged.fire()
	l.planner.wake.ring()
}

func (m *BSPMaster) liveGrooms() (grooms []protocol.GroomAddress) {
	m.replica.Read(func(s *state.State) {
		for _, groom := range s.Grooms() {
			grooms = append(grooms, protocol.GroomAddress{Name: groom.Name, Address: groom.Address})
		}
	})
	return grooms
}

func (m *BSPMaster) masterAddresses() (addresses []string) {
	for _, member := range m.replica.Members() {
		addresses = append(addresses, member.Address)
	}
	return addresses
}
