package daemon

import (
	"context"
	"fmt"
	"io"
	"net"
	"path/filepath"
	"strings"

	"github.com/spf13/pflag"

	"github.com/lockstep-bsp/lockstep/bsp/private/config"
	"github.com/lockstep-bsp/lockstep/bsp/private/creds"
	"github.com/lockstep-bsp/lockstep/bsp/storage"
	"github.com/lockstep-bsp/lockstep/master"
)

// Master holds a master's settings.
type Master struct {
	Process
	// Peers holds NAME=HOST:PORT for each founding master.
	Peers     []string `toml:"peers"`
	Store     string   `toml:"store"`
	Scheduler string   `toml:"scheduler,omitempty"`
	Allocator string   `toml:"allocator,omitempty"`
	Queues    []Queue  `toml:"queue,omitempty"`
	Timings   Timings  `toml:"timings,omitempty"`
	Limits    Limits   `toml:"limits,omitempty"`
}

// NewMaster returns the default settings.
func NewMaster() *Master {
	return &Master{
		Process:   Process{Listen: ":7400", LogLevel: "info", LogFormat: "text"},
		Scheduler: "fifo", Allocator: "data-local",
	}
}

// Read takes the settings that a file gives.
func (m *Master) Read(path string) error {
	err := config.Read(path, m)
	config.Resolve(path, &m.Credential, &m.Dir, &m.Store)
	return err
}

// Declare adds a flag for each setting that holds a plain value.
func (m *Master) Declare(flags *pflag.FlagSet) {
	m.declare(flags, "the Raft log and the history of jobs")
	flags.StringSliceVar(&m.Peers, "peers", m.Peers, "the founding masters, this one too, as `NAME=HOST:PORT,...`; without them it waits for bspctl master add")
	flags.StringVar(&m.Store, "store", m.Store, "the `URL` of the cluster's store: a shared folder, s3:// or hdfs://")
	flags.StringVar(&m.Scheduler, "scheduler", m.Scheduler, "the `POLICY` that orders waiting jobs: fifo or fair")
	flags.StringVar(&m.Allocator, "allocator", m.Allocator, "the `POLICY` that places tasks: data-local or round-robin")
}

// Run runs the master until ctx ends.
func (m *Master) Run(ctx context.Context) error {
	if m.Store == "" {
		return missing("store")
	}
	store, err := storage.Abs(m.Store)
	if err != nil {
		return fmt.Errorf("store: %w", err)
	}
	self, peers, err := m.claim()
	if err != nil {
		return err
	}
	defer self.lock.Close()
	c := master.Config{
		Dir: m.stateDir(), Peers: peers, Credential: self.credential, Store: store, Files: Files(),
		Scheduler: m.Scheduler, Allocator: m.Allocator, Timings: m.Timings.forMaster(), Limits: m.Limits.forMaster(),
		Release: m.release, Log: self.log,
	}
	for _, q := range m.Queues {
		c.Queues = append(c.Queues, master.Queue(q))
	}
	monitor, err := m.monitor()
	if err != nil {
		return err
	}
	if c.Listener, c.Advertise, err = m.listen(); err != nil {
		return err
	}
	server, err := master.New(c)
	if err != nil {
		return err
	}
	monitor.registry.MustRegister(server.Collector())
	return self.serve(ctx, server, c.Advertise, monitor)
}

// stateDir keeps the master's own files apart from the lock, and from whatever an operator puts beside it.
func (m *Master) stateDir() string { return filepath.Join(m.Dir, "state") }

// claim also reads the peers. A founder that advertises no address has the one that they know it by.
func (m *Master) claim() (*claimed, []master.Peer, error) {
	var peers []master.Peer
	for _, peer := range m.Peers {
		id, address, found := strings.Cut(peer, "=")
		id, address = strings.TrimSpace(id), strings.TrimSpace(address)
		if !found || id == "" || CleanAddresses("peers", address) != nil {
			return nil, nil, &SettingError{"peers", fmt.Sprintf("has %q, which is not NAME=HOST:PORT", peer)}
		}
		peers = append(peers, master.Peer{ID: id, Address: address})
	}
	self, err := m.Process.claim(creds.Master)
	for _, peer := range peers {
		if err == nil && peer.ID == self.credential.Name && m.Advertise == "" {
			m.Advertise = peer.Address
		}
	}
	return self, peers, err
}

// LastEntry returns where the log of this master, which must be stopped, ends.
func (m *Master) LastEntry() (self master.Peer, last master.LogPosition, err error) {
	self, err = m.offline(func(self master.Peer) (err error) {
		last, err = master.LastEntry(m.stateDir(), self.ID)
		return err
	})
	return self, last, err
}

// Recover makes this master, which must be stopped, the only member of its cluster.
func (m *Master) Recover() (master.Peer, error) {
	return m.offline(func(self master.Peer) error { return master.Recover(m.stateDir(), self) })
}

// Restore fills this master's folder, which must be new, from a snapshot, as the only member of its cluster.
func (m *Master) Restore(snapshot io.Reader) (master.Peer, error) {
	return m.offline(func(self master.Peer) error { return master.Restore(m.stateDir(), self, snapshot) })
}

func (m *Master) offline(change func(self master.Peer) error) (master.Peer, error) {
	self, _, err := m.claim()
	if err != nil {
		return master.Peer{}, err
	}
	defer self.lock.Close()
	_, port, err := net.SplitHostPort(m.Listen)
	if err != nil {
		return master.Peer{}, fmt.Errorf("listen: %w", err)
	}
	peer := master.Peer{ID: self.credential.Name}
	if peer.Address, err = m.advertised(port); err != nil {
		return peer, err
	}
	return peer, change(peer)
}
