package bare

import (
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/raft"
	raftboltdb "github.com/hashicorp/raft-boltdb/v2"
	"go.etcd.io/bbolt"
)

// patience is so long that no election disturbs a measurement.
const patience = 30 * time.Second

// Commit returns the mean seconds, of n tries, for the leader of three to commit and apply a small entry.
// This process is the leader, so no client's call is counted. Each member syncs its log as a master does.
func (l Lab) Commit(n int) (float64, error) {
	return l.with(2, "follower", func(e end, followers []string) (float64, error) {
		listener, err := listen()
		if err != nil {
			return 0, err
		}
		defer listener.Close()
		e.listener = listener
		node, stop, err := e.startRaft()
		if err != nil {
			return 0, err
		}
		defer stop()
		if err := e.lead(node, followers); err != nil {
			return 0, err
		}
		return mean(n, func() error { return errors.Join(e.ctx.Err(), node.Apply(make([]byte, 64), 0).Error()) })
	})
}

// lead founds a cluster alone, and then adds the followers.
func (e end) lead(node *raft.Raft, followers []string) error {
	self := e.Addr().String()
	alone := raft.Configuration{Servers: []raft.Server{{ID: raft.ServerID(self), Address: raft.ServerAddress(self)}}}
	if err := node.BootstrapCluster(alone).Error(); err != nil {
		return err
	}
	sooner := node.ReloadableConfig()
	sooner.HeartbeatTimeout-- // A shorter timeout makes Raft look at it at once.
	if err := node.ReloadConfig(sooner); err != nil {
		return err
	}
	select {
	case <-node.LeaderCh():
	case <-e.ctx.Done():
		return e.ctx.Err()
	}
	for _, address := range followers {
		if err := node.AddVoter(raft.ServerID(address), raft.ServerAddress(address), 0, 0).Error(); err != nil {
			return err
		}
	}
	return nil
}

func follow(e end) error {
	if _, _, err := e.startRaft(); err != nil {
		return err
	}
	select {}
}

// startRaft has the settings of a master's log and transport.
func (e end) startRaft() (node *raft.Raft, stop func(), err error) {
	store, err := raftboltdb.New(raftboltdb.Options{
		Path:        filepath.Join(e.dir, fmt.Sprint(os.Getpid(), ".db")),
		BoltOptions: &bbolt.Options{NoFreelistSync: true, FreelistType: bbolt.FreelistMapType},

		MsgpackUseNewTimeFormat: true,
	})
	if err != nil {
		return nil, nil, err
	}
	config := raft.DefaultConfig()
	config.LocalID, config.Logger, config.NoLegacyTelemetry = raft.ServerID(e.Addr().String()), hclog.NewNullLogger(), true
	config.HeartbeatTimeout, config.ElectionTimeout, config.LeaderLeaseTimeout = patience+1, patience+1, patience
	transport := raft.NewNetworkTransportWithConfig(&raft.NetworkTransportConfig{
		Stream: e, Logger: config.Logger, MaxPool: 3, Timeout: patience, MaxRPCsInFlight: 1, MsgpackUseNewTimeFormat: true,
	})
	logs, err := raft.NewLogCache(512, store)
	if err == nil {
		node, err = raft.NewRaft(config, noState{}, logs, store, raft.NewDiscardSnapshotStore(), transport)
	}
	if err != nil {
		return nil, nil, errors.Join(err, transport.Close(), store.Close())
	}
	return node, func() { _ = node.Shutdown().Error(); store.Close() }, nil
}

// Dial, Addr and Close, with Accept, make an end a [raft.StreamLayer].
func (e end) Dial(address raft.ServerAddress, _ time.Duration) (net.Conn, error) {
	return e.dial(string(address))
}

func (e end) Addr() net.Addr { return e.listener.Addr() }
func (e end) Close() error   { return e.listener.Close() }

type noState struct{}

func (noState) Apply(*raft.Log) any                 { return nil }
func (noState) Snapshot() (raft.FSMSnapshot, error) { return nil, errors.ErrUnsupported }
func (noState) Restore(io.ReadCloser) error         { return errors.ErrUnsupported }
