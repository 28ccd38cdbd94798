package master

import (
	"context"
	"crypto/rand"
	"strings"
	"sync"
	"time"

	"github.com/lockstep-bsp/lockstep/bsp/private/protocol"
	"github.com/lockstep-bsp/lockstep/bsp/private/rpc"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
	"github.com/lockstep-bsp/lockstep/master/internal/replica"
	"github.com/lockstep-bsp/lockstep/master/internal/scheduler"
	"github.com/lockstep-bsp/lockstep/master/internal/state"
	"github.com/lockstep-bsp/lockstep/master/internal/store"
	"github.com/lockstep-bsp/lockstep/sync/service"
)

// leader answers calls during one term in the lead, and connects the loops that work in it, none of which knows the
// leader. It holds nothing that its successor needs: that one starts from the replicated state and the grooms' next reports.
type leader struct {
	term *term
	// life is the master's, which may outlast the term.
	life    context.Context
	config  *Config
	replica *replica.Replica
	members *members
	metrics *metrics
	// grooms is nil in an embedded master.
	grooms *rpc.Pool

	store   *store.Stage
	sync    *service.Service
	leases  leases
	drivers *drivers
	// planner and initialiser take jobs off the WAIT_QUEUE.
	planner     *planner
	initialiser *initialiser
	backup      backup
	searchTexts searchTexts
	// resolving follows the links in the names of submitted outputs.
	resolving     *pool
	groomsChanged broadcast
	masterAdded   broadcast
	// changingMembers makes the checks before a change of the masters hold until it is made.
	changingMembers sync.Mutex
}

// start builds the leader's parts and starts their loops, which end with the term. Call stop then.
func (l *leader) start(cluster string, policy scheduler.Scheduler) (stop func()) {
	t, timings := l.term, &l.config.Timings
	files := store.New(l.config.Files, l.config.Store, cluster)
	files.Found = l.foundStore
	l.store = store.NewStage(t.ctx, files, t.number)
	l.sync = service.New(t.ctx, syncLog{t, l.metrics.releases, l.progress})
	l.leases.byName = map[string]*lease{}

	// Each step has a pool of its own, so that large outputs being joined do not hold up launches.
	stepPool := func() *pool { return newPool(storePool, t.goroutines) }
	preparing, publishing := stepPool(), stepPool()
	l.resolving = stepPool()
	janitor := &janitor{
		term: t, life: l.life, store: l.store, timings: timings, limits: &l.config.Limits, cleaning: stepPool(), ended: l.metrics.ended,
		since: time.Now(),
	}
	l.drivers = &drivers{term: t, byJob: map[wire.JobID]*driver{}, newDriver: func(id wire.JobID) *driver {
		return &driver{
			id: id, term: t, store: l.store, timings: timings, janitor: janitor, preparing: preparing, publishing: publishing,
			wakeGrooms: l.leases.wake, endBarriers: l.sync.End, rollBacks: l.metrics.rollBacks, heard: newSignal(),
		}
	}}
	l.planner = &planner{term: t, scheduler: policy, timings: timings, workers: l.workers, wake: newSignal()}
	l.initialiser = &initialiser{
		term: t, store: l.store, timings: timings, queue: l.config.queue, beforeStaging: l.config.BeforeStaging,
		preparing: preparing, undoIfLate: janitor.undoIfLate, groomsChanged: &l.groomsChanged,
		wake: newSignal(), taken: map[wire.JobID]string{},
	}

	stopListening := l.replica.Listen(l)
	t.goroutines.Go(l.initialiser.run)
	t.goroutines.Go(l.planner.run)
	if !l.config.embedded() { // Its groom is in this process, and its store goes when it stops.
		t.goroutines.Go(func() { l.leases.expire(t, timings, l.metrics.groomsLost) })
		t.goroutines.Go(janitor.sweep)
	}
	return func() {
		stopListening()
		l.store.Close()
	}
}

// catchUp waits until the state holds all that earlier leaders committed: winning an election does not mean
// that it does. A command does that as a barrier would, and gives a new cluster its ID.
func (l *leader) catchUp() (cluster string, ok bool) {
	found := &state.Command{Found: "cluster-" + strings.ToLower(rand.Text()[:12]), Store: l.config.Store}
	for l.term.commit(l.term.ctx, found) != nil || l.followMove() != nil {
		if !pause(l.term.ctx, retryPause) {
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
	return l.term.commit(ctx, made)
}

// followMove logs the new address of a lone master, which grooms and clients would otherwise be told is the old.
func (l *leader) followMove() error {
	if members := l.replica.Members(); len(members) > 1 || members[0] == l.members.self {
		return nil
	}
	return l.replica.Add(l.term.ctx, l.members.self)
}

// JobAdded implements [state.Listener].
func (l *leader) JobAdded(job *state.Job) { l.JobUpdated(job) }

// JobUpdated implements [state.Listener].
func (l *leader) JobUpdated(job *state.Job) {
	if job.Placement != nil || job.State.Ended() {
		l.drivers.drive(job.ID)
	}
	if job.Input == nil {
		l.initialiser.wake.notify()
	}
	l.planner.wake.notify()
}

// JobRemoved implements [state.Listener].
func (l *leader) JobRemoved(*state.Job) {}

// GroomsChanged implements [state.Listener].
func (l *leader) GroomsChanged() {
	l.groomsChanged.notify()
	l.planner.wake.notify()
}

func liveGrooms(replica replicatedState) (grooms []protocol.GroomAddress) {
	replica.Read(func(s *state.State) {
		for _, groom := range s.Grooms() {
			grooms = append(grooms, protocol.GroomAddress{Name: groom.Name, Address: groom.Address})
		}
	})
	return grooms
}
