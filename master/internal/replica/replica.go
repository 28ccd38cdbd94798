// Package replica is one master's copy of the state, kept in step with the others by Raft. No other package of
// the product imports Raft, so what must be known about that library is here.
package replica

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/hashicorp/raft"

	"github.com/lockstep-bsp/lockstep/bsp/private/creds"
	"github.com/lockstep-bsp/lockstep/bsp/private/rpc"
	"github.com/lockstep-bsp/lockstep/master/internal/state"
)

// Config describes a replica. Without a Dir it lives in memory and is the only one.
type Config struct {
	Dir        string
	Self       Member
	Credential *creds.Credential
	// Founders are the members of a new cluster. They are ignored once Dir holds a log.
	Founders []Member
	// Election is how long a follower waits for its leader, at least. Stall is how long a write may take.
	Election, Stall time.Duration
	// SnapshotEvery is a number of log entries.
	SnapshotEvery uint64
	Log           *slog.Logger
}

// Replica is the replicated state with the means to change it.
type Replica struct {
	*Machine
	raft      *raft.Raft
	disk      *disk
	transport raft.Transport
	stream    *stream

	fault  context.Context
	stop   context.CancelFunc
	chores sync.WaitGroup
}

// Open starts a replica. Close it.
func Open(c Config) (*Replica, error) { return open(c, func(*disk) {}) }

// open lets a test damage the disk before Raft begins to use it.
func open(c Config, damage func(*disk)) (*Replica, error) {
	fault, fail := context.WithCancelCause(context.Background())
	disk, err := openDisk(c.Dir, c.Self.ID, c.Log, fail)
	if err != nil {
		return nil, err
	}
	damage(disk)
	r := &Replica{Machine: newMachine(disk.history, fail), disk: disk, fault: fault}
	if c.Dir == "" {
		c.Log = slog.New(slog.DiscardHandler) // Its one election is no news.
		_, r.transport = raft.NewInmemTransport(raft.ServerAddress(c.Self.Address))
	} else {
		r.stream = newStream(c.Credential, c.Self.Address, r.CheckRevoked)
		r.transport = r.stream.transport(c.Log)
	}
	var life context.Context
	life, r.stop = context.WithCancel(context.Background())
	if err := r.start(c); err != nil || fault.Err() != nil {
		return nil, errors.Join(context.Cause(fault), err, r.Close())
	}
	if c.Dir != "" {
		r.chores.Go(func() { disk.guard.watch(life, c.Stall) })
		r.chores.Go(func() { disk.flushHistory(life) })
		r.chores.Go(func() { r.paceElections(life, c.Election) })
	}
	return r, nil
}

func (r *Replica) start(c Config) error {
	config := raftConfig(c)
	d := r.disk
	used, err := raft.HasExistingState(d.logs, d.stable, d.snapshots)
	if err == nil && !used && len(c.Founders) > 0 {
		err = raft.BootstrapCluster(config, d.logs, d.stable, d.snapshots, r.transport, voters(c.Founders...))
	}
	if err != nil {
		return fmt.Errorf("founding the cluster: %w", err)
	}
	config.HeartbeatTimeout++ // It is shortened below.
	if r.raft, err = raft.NewRaft(config, (*fsm)(r.Machine), d.logs, d.stable, d.snapshots, r.transport); err != nil {
		return err
	}
	if len(r.Members()) > 1 {
		return nil
	}
	// A lone master has no leader to wait for. Shortening the timeout makes Raft look at it at once.
	sooner := r.raft.ReloadableConfig()
	sooner.HeartbeatTimeout--
	return r.raft.ReloadConfig(sooner)
}

func raftConfig(c Config) *raft.Config {
	config := raft.DefaultConfig()
	config.LocalID = raft.ServerID(c.Self.ID)
	config.Logger = raftLogger(c.Log)
	config.HeartbeatTimeout, config.LeaderLeaseTimeout, config.ElectionTimeout = c.Election, c.Election, c.Election+1
	config.ShutdownOnRemove = false
	config.NoLegacyTelemetry = true
	// With an entry per superstep the log grows by hundreds a second, so the default of minutes is too seldom.
	config.SnapshotInterval = c.Election
	config.SnapshotThreshold, config.TrailingLogs = c.SnapshotEvery, c.SnapshotEvery/2
	return config
}

// maxElectionDoublings bounds how far paceElections stretches an election.
const maxElectionDoublings = 5

// paceElections gives each election twice the time of the one before, until one is won. A vote takes six
// writes in a row, so where the disks are slow no candidate would ever hear of one within a fixed timeout.
// Pre-votes keep the term still while no majority is up, so an outage does not slow the election after it.
func (r *Replica) paceElections(ctx context.Context, timeout time.Duration) {
	ticker := time.NewTicker(timeout / 2)
	defer ticker.Stop()
	for settled := r.Term(); ; {
		select {
		case <-ticker.C:
		case <-ctx.Done():
			return
		}
		if r.Leader().ID != "" {
			settled = r.Term()
		}
		config := r.raft.ReloadableConfig()
		config.ElectionTimeout = config.HeartbeatTimeout << min(r.Term()-settled, maxElectionDoublings)
		_ = r.raft.ReloadConfig(config) // It refuses only an election shorter than the heartbeat timeout.
	}
}

// Close stops the replica. After a stall it leaves the files open, since closing them would hang too.
func (r *Replica) Close() error {
	r.stop()
	var shutdown raft.Future
	if r.raft != nil {
		shutdown = r.raft.Shutdown()
	}
	err := r.transport.(raft.WithClose).Close()
	if errors.Is(context.Cause(r.fault), errStalled) {
		return err
	}
	if shutdown != nil {
		err = errors.Join(err, shutdown.Error())
	}
	r.chores.Wait()
	return errors.Join(err, r.disk.close())
}

// Fault ends, with the cause, when the replica can no longer be trusted: its disk has failed or stalled,
// or the log holds an entry that it cannot read.
func (r *Replica) Fault() context.Context { return r.fault }

// Accept takes a connection that asked for [Protocol].
func (r *Replica) Accept(conn *creds.Conn) error { return r.stream.offer(conn) }

// Leadership receives a value whenever this replica has gained or lost the lead. It may skip some.
func (r *Replica) Leadership() <-chan bool { return r.raft.LeaderCh() }

// Term returns the current term.
func (r *Replica) Term() uint64 { return r.raft.CurrentTerm() }

// Applied returns the index of the last entry that was handed to the state.
func (r *Replica) Applied() uint64 { return r.raft.AppliedIndex() }

// Commit returns once the command is applied here, with its error. A command counts only if it is logged
// in its own term. An error with the code [rpc.Unavailable], or that of ctx, leaves the outcome unknown.
func (r *Replica) Commit(ctx context.Context, c *state.Command) error {
	data, err := c.Encode()
	if err != nil {
		return err
	}
	var applied raft.ApplyFuture
	if err := await(ctx, func() raft.Future { applied = r.raft.Apply(data, 0); return applied }); err != nil {
		return err
	}
	err, _ = applied.Response().(error)
	return err
}

// Barrier returns once the state holds every entry that was committed before the call, by any leader.
// It costs an entry of the log.
func (r *Replica) Barrier(ctx context.Context) error {
	return await(ctx, func() raft.Future { return r.raft.Barrier(0) })
}

// Verify checks with a majority that this replica still leads. It costs no entry, but may count an answer
// that was already on its way, so it proves less than [Replica.Barrier].
func (r *Replica) Verify(ctx context.Context) error { return await(ctx, r.raft.VerifyLeader) }

// HandOver passes the lead to another master. Call it only just before Close: a transfer that fails can
// leave Raft refusing entries.
func (r *Replica) HandOver(ctx context.Context) error { return await(ctx, r.raft.LeadershipTransfer) }

// await runs an operation on a goroutine of its own, since both starting one and waiting for it can hang
// once Raft has stalled or shut down.
func await(ctx context.Context, operation func() raft.Future) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	done := make(chan error, 1)
	go func() { done <- operation().Error() }()
	select {
	case err := <-done:
		if err != nil {
			return rpc.Errorf(rpc.Unavailable, "the masters could not agree: %v", err)
		}
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
