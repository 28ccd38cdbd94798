// Package groom is the GroomServer. It offers its slots to the master, runs a worker process for each
// attempt that is placed on it, and serves its data folder to the cluster.
//
// A groom keeps no state that the cluster needs. Each heartbeat lists what it runs, and the leader
// answers with what to launch and what to stop.
//
// It is not for users, and may change in any release.
package groom

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"os"
	"runtime"
	"sync"
	"time"

	"github.com/lockstep-bsp/lockstep/bsp/private/creds"
	"github.com/lockstep-bsp/lockstep/bsp/private/groomfs"
	"github.com/lockstep-bsp/lockstep/bsp/private/machine"
	"github.com/lockstep-bsp/lockstep/bsp/private/protocol"
	"github.com/lockstep-bsp/lockstep/bsp/private/rpc"
	"github.com/lockstep-bsp/lockstep/bsp/storage"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
	"github.com/lockstep-bsp/lockstep/groom/internal/process"
)

// peerPatience is how long another groom may be silent while it serves a file.
const peerPatience = 5 * time.Second

// GroomServer runs workers for a master.
type GroomServer struct { //nolint:revive // The name is Hama's.
	config Config
	info   protocol.GroomInfo
	limits machine.Limits
	master rpc.Caller
	mux    *rpc.Mux
	work   *workDir
	// user is who workers run as, or nil for the groom's own.
	user  *process.User
	ports *meshPorts
	// embedded is nil in a cluster, and leader is nil when embedded.
	embedded *Embedded
	leader   *rpc.Leader
	closers  []io.Closer
	running  sync.WaitGroup

	mu       sync.Mutex
	attempts map[protocol.AttemptID]*attempt
	contact  contact
	stats    Stats
}

// New prepares a groom of a cluster. [GroomServer.Run] must follow, and releases what it holds.
func New(c Config) (*GroomServer, error) {
	c.Advertise = cmp.Or(c.Advertise, c.Listener.Addr().String())
	g, err := newGroom(c, c.Credential.Name)
	if err != nil {
		return nil, err
	}
	if g.ports, err = newMeshPorts(c.Listener.Addr().String(), c.Advertise, c.MeshPorts); err != nil {
		return nil, err
	}
	if os.Geteuid() == 0 {
		if g.user, err = process.LookupUser(cmp.Or(c.WorkerUser, "nobody")); err != nil {
			return nil, fmt.Errorf("the user for workers: %w", err)
		}
	}
	data, err := groomfs.Serve(g.mux, c.DataDir)
	if err != nil {
		return nil, fmt.Errorf("the data folder: %w", err)
	}
	g.leader = rpc.NewLeader(c.Credential, append(g.work.loadList(mastersList), c.Masters...))
	g.leader.Searching, g.leader.Revoked = g.noteTrouble, g.isRevoked
	g.master = g.leader
	peers := rpc.NewPool(c.Credential, creds.Groom, peerPatience)
	g.closers = []io.Closer{data, g.leader, peers}
	g.config.Files["groom"] = groomfs.New(groomfs.Config{
		Self: g.info.Name, Dir: c.DataDir, Dial: peers.Dial,
		Grooms: func(ctx context.Context) ([]protocol.GroomAddress, error) {
			return protocol.LiveGrooms.Call(ctx, g.master, rpc.None{})
		},
	})
	return g, nil
}

// NewEmbedded prepares a groom inside its master's process.
func NewEmbedded(e Embedded) (*GroomServer, error) {
	g, err := newGroom(Config{Slots: wire.MaxTasks, WorkDir: e.WorkDir, Files: e.Files, Builtin: e.Worker, Log: e.Log}, EmbeddedIdentity.Name)
	if err != nil {
		return nil, err
	}
	g.embedded, g.master = &e, e.Master
	return g, nil
}

func newGroom(c Config, name string) (*GroomServer, error) {
	c.Cores = cmp.Or(c.Cores, runtime.GOMAXPROCS(0))
	c.Log = cmp.Or(c.Log, slog.New(slog.DiscardHandler))
	files := storage.Schemes{"file": storage.Local{}}
	maps.Copy(files, c.Files)
	c.Files = files
	limits := machine.MemoryLimits()
	work, err := openWorkDir(c)
	if err != nil {
		return nil, err
	}
	g := &GroomServer{
		config: c, limits: limits, mux: rpc.NewMux(), work: work, attempts: map[protocol.AttemptID]*attempt{},
		info: protocol.GroomInfo{
			Name: name, Address: c.Advertise, Incarnation: uint64(time.Now().UnixNano()),
			Slots: cmp.Or(c.Slots, c.Cores), Memory: cmp.Or(c.Memory, limits.Least()),
			Platform: runtime.GOOS + "/" + runtime.GOARCH, PID: os.Getpid(), DataDir: c.DataDir,
			Version: protocol.Version{Release: c.Release, Protocol: protocol.ClusterProtocol},
		},
	}
	g.contact.revoked = work.loadList(revokedList)
	g.mux.Guard = g.refuseRevoked
	protocol.DescribeGroom.Handle(g.mux, func(context.Context, rpc.None) (uint64, error) { return g.info.Incarnation, nil })
	protocol.ReadLog.Handle(g.mux, func(ctx context.Context, r protocol.LogRequest) (protocol.LogChunk, error) {
		data, next, err := g.work.logs.Read(ctx, r.Attempt.String(), r.Offset)
		return protocol.LogChunk{Bulk: rpc.Bulk{Data: data}, Next: next}, err
	})
	return g, nil
}

// Run serves until ctx ends and its jobs have had their [Config.Grace]. It then stops its workers and tells the master
// that it is leaving, so that their jobs recover at once and are not charged an attempt.
//
// It ends sooner if the masters refuse it for good. The error then has the code [rpc.Revoked], or [rpc.Exists] if
// another groom of its name is running.
func (g *GroomServer) Run(ctx context.Context) error {
	defer g.close()
	ctx, stop := g.withGrace(ctx)
	defer stop()
	if g.embedded == nil {
		server := rpc.Server{Credential: g.config.Credential, Mux: g.mux, Log: g.config.Log}
		g.running.Go(func() { server.Serve(ctx, g.config.Listener) })
	}
	g.config.Log.Info("groom started", "name", g.info.Name, "address", g.info.Address, "slots", g.info.Slots)
	g.running.Go(func() { g.watchMemory(ctx) })
	err := g.beat(ctx)
	if stop(); err == nil && g.embedded == nil {
		g.leave(ctx)
	}
	g.running.Wait()
	g.config.Log.Info("groom stopped")
	return err
}

func (g *GroomServer) close() {
	for _, c := range g.closers {
		c.Close()
	}
}
