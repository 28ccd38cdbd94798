// Package master is the BSPMaster: it queues jobs, places their tasks on grooms, releases their barriers
// and recovers them from faults. One, three or five masters replicate their state with Raft.
//
// The decisions are pure functions in the internal packages. This package is the shell of calls, clocks and
// goroutines around them, and nearly all of it runs on the leader. A job passes through these files:
//
//	submit.go     it joins the WAIT_QUEUE, if it passes the checks of admit.go
//	inittasks.go  its input is cut into one split per task
//	schedule.go   its tasks are placed
//	launch.go     its folders are made, and each groom gets an assignment
//	heartbeat.go  the grooms are told, and report back
//	barrier.go    its barriers are released
//	driver.go     each attempt is followed until it wins or is rolled back
//	publish.go    the winner's parts become the output
//	janitor.go    its files are removed, and it retires to the history
//
// A [BSPMaster] starts a leader for each term that it wins. The leader answers the calls, and gives each of its loops
// the term and the few other things that it uses.
//
// It is not for users, and may change in any release.
package master

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/lockstep-bsp/lockstep/bsp/private/creds"
	"github.com/lockstep-bsp/lockstep/bsp/private/groomfs"
	"github.com/lockstep-bsp/lockstep/bsp/private/protocol"
	"github.com/lockstep-bsp/lockstep/bsp/private/rpc"
	"github.com/lockstep-bsp/lockstep/master/internal/replica"
	"github.com/lockstep-bsp/lockstep/master/internal/scheduler"
	"github.com/lockstep-bsp/lockstep/master/internal/state"
	"github.com/lockstep-bsp/lockstep/master/internal/store"
)

const (
	// callPatience is how long a groom or another master may be silent in a call.
	callPatience = 2 * time.Second
	// stopPatience bounds each step of stopping, since a file system can hang whatever its context says.
	stopPatience = 5 * time.Second
)

// BSPMaster is one master of a cluster.
type BSPMaster struct {
	config    Config
	members   members
	log       *slog.Logger
	replica   *replica.Replica
	scheduler scheduler.Scheduler
	mux       *rpc.Mux
	metrics   *metrics
	// grooms is nil in an embedded master.
	grooms *rpc.Pool

	// leader is set while this master leads and its state is up to date.
	leader        atomic.Pointer[leader]
	leaderChanged broadcast

	// life ends when Run is about to return, and it then waits for the goroutines.
	life       context.Context
	stop       context.CancelCauseFunc
	goroutines sync.WaitGroup
}

// New opens a master's folder and starts its replica. Call [BSPMaster.Run], which also releases them.
func New(c Config) (*BSPMaster, error) {
	if err := errors.Join(c.complete(), c.checkNetwork()); err != nil {
		return nil, err
	}
	var founders []replica.Member
	for _, peer := range c.Peers {
		founders = append(founders, peer.member())
	}
	m, err := open(c, replica.Member{ID: c.Credential.Name, Address: c.Advertise}, founders)
	if err != nil {
		return nil, err
	}
	m.grooms = rpc.NewPool(c.Credential, creds.Groom, callPatience)
	m.members.serial, m.members.pool = c.Credential.Serial, rpc.NewPool(c.Credential, creds.Master, callPatience)
	m.config.Files = maps.Clone(c.Files)
	m.config.Files["groom"] = groomfs.New(groomfs.Config{
		Grooms: func(context.Context) ([]protocol.GroomAddress, error) { return liveGrooms(m.replica), nil },
		Dial:   m.grooms.Dial,
	})
	return m, nil
}

// NewEmbedded returns a master that keeps its log in memory and opens no port; reach it with [BSPMaster.As].
// It needs no Dir, Listener or Credential. When it stops, it removes what its jobs have not published.
func NewEmbedded(c Config) (*BSPMaster, error) {
	c.Timings.Outage = cmp.Or(c.Timings.Outage, 30*time.Second)
	if err := c.complete(); err != nil {
		return nil, err
	}
	c.Dir, c.Listener, c.Timings.CheckpointLife = "", nil, 0
	self := replica.Member{ID: "embedded", Address: "embedded"}
	return open(c, self, []replica.Member{self})
}

func open(c Config, self replica.Member, founders []replica.Member) (m *BSPMaster, err error) {
	m = &BSPMaster{config: c, log: c.Log, mux: rpc.NewMux()}
	if m.scheduler, err = c.scheduler(); err != nil {
		return nil, err
	}
	m.replica, err = replica.Open(replica.Config{
		Dir: c.Dir, Self: self, Credential: c.Credential, Founders: founders,
		Election: c.Timings.Election, Stall: c.Timings.Stall, SnapshotEvery: uint64(c.Limits.LogEntries), Log: c.Log,
	})
	if err != nil {
		return nil, err
	}
	m.life, m.stop = context.WithCancelCause(context.Background())
	m.members = members{self: self, version: protocol.Version{Release: c.Release, Protocol: protocol.ClusterProtocol}, replica: m.replica}
	m.metrics = newMetrics(m.replica, c.Queues, func() bool { return m.leader.Load() != nil })
	m.route()
	return m, nil
}

func (p Peer) member() replica.Member { return replica.Member{ID: p.ID, Address: p.Address} }

// As returns a way to call this master from within its process.
func (m *BSPMaster) As(caller creds.Identity) rpc.Caller { return m.mux.As(caller) }

// Run serves until ctx ends, and then hands over the lead and returns nil. It returns an error, and the
// process should exit, if the master's disk fails or stalls, or its log is of a newer format.
func (m *BSPMaster) Run(ctx context.Context) error {
	if !m.config.embedded() {
		others := map[string]func(*creds.Conn){replica.Protocol: m.acceptRaft}
		server := rpc.Server{Credential: m.config.Credential, Mux: m.mux, Others: others, Log: m.log}
		m.goroutines.Go(func() { server.Serve(m.life, m.config.Listener) })
		defer m.grooms.Close()
		defer m.members.pool.Close()
		m.log.Info("master started", "id", m.members.self.ID, "address", m.members.self.Address, "store", m.config.Store)
	}
	m.goroutines.Go(m.followElections)

	fault := m.replica.Fault()
	select {
	case <-ctx.Done():
		m.handOver()
	case <-fault.Done():
		m.log.Error("master cannot go on", "error", context.Cause(fault))
	}
	m.stop(rpc.Errorf(rpc.Unavailable, "master %s has stopped", m.members.self.ID))
	err := errors.Join(context.Cause(fault), m.replica.Close())
	m.awaitGoroutines()
	if m.config.embedded() {
		err = errors.Join(err, m.removeFiles())
	}
	return err
}

func (m *BSPMaster) acceptRaft(conn *creds.Conn) {
	if err := m.replica.Accept(conn); err != nil {
		m.log.Warn("refused a Raft connection", "from", conn.RemoteAddr(), "error", err)
	}
}

// handOver spares the cluster the wait for an election timeout.
func (m *BSPMaster) handOver() {
	if m.leader.Load() == nil || len(m.replica.Members()) == 1 {
		return
	}
	ctx, cancel := context.WithTimeout(m.life, min(stopPatience, 2*m.config.Timings.Election))
	defer cancel()
	if err := m.replica.HandOver(ctx); err != nil {
		m.log.Info("could not hand over the lead", "error", err)
	}
}

func (m *BSPMaster) awaitGoroutines() {
	done := make(chan struct{})
	go func() {
		m.goroutines.Wait()
		close(done)
	}()
	select {
	case <-done:
	case <-time.After(stopPatience):
		m.log.Warn("stopping although some work is stuck")
	}
}

// removeFiles does for an embedded master what the next leader would do for any other.
func (m *BSPMaster) removeFiles() (err error) {
	var jobs []*state.Job
	var cluster string
	m.replica.Read(func(s *state.State) { jobs, cluster = slices.Collect(s.Jobs()), s.Cluster() })
	if cluster == "" {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), stopPatience)
	defer cancel()
	files := store.New(m.config.Files, m.config.Store, cluster)
	for _, job := range jobs {
		err = errors.Join(err, files.Clean(ctx, job))
	}
	return errors.Join(err, files.Files.Remove(ctx, files.Root))
}
