package daemon

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/dustin/go-humanize"
	"github.com/spf13/pflag"

	"github.com/lockstep-bsp/lockstep/bsp/private/config"
	"github.com/lockstep-bsp/lockstep/bsp/private/creds"
	"github.com/lockstep-bsp/lockstep/bsp/private/rpc"
	"github.com/lockstep-bsp/lockstep/groom"
)

// WorkerCommand is the hidden command of bspctl that runs a built-in program as a groom's worker.
const WorkerCommand = "worker"

// Groom holds a groom's settings.
type Groom struct {
	Process
	Masters    []string `toml:"masters"`
	Slots      int      `toml:"slots,omitempty"`
	Cores      int      `toml:"cores,omitempty"`
	Memory     Size     `toml:"memory,omitempty"`
	DataDir    string   `toml:"data_dir,omitempty"`
	WorkerUser string   `toml:"worker_user,omitempty"`
	ShareEnv   []string `toml:"share_env"`
	MeshPorts  string   `toml:"mesh_ports,omitempty"`
	CacheSize  Size     `toml:"cache_size,omitempty"`
	LogSize    Size     `toml:"log_size,omitempty"`
	Grace      Duration `toml:"grace,omitempty"`
}

// NewGroom returns the default settings.
func NewGroom() *Groom {
	return &Groom{Process: Process{Listen: ":7401", LogLevel: "info", LogFormat: "text"}, Grace: Duration{groom.DefaultGrace}}
}

// Read takes the settings that a file gives.
func (g *Groom) Read(path string) error {
	err := config.Read(path, g)
	config.Resolve(path, &g.Credential, &g.Dir, &g.DataDir)
	return err
}

// Declare adds a flag for each setting.
func (g *Groom) Declare(flags *pflag.FlagSet) {
	g.declare(flags, "workers' logs and cached programs")
	flags.StringSliceVar(&g.Masters, "masters", g.Masters, "the masters' `ADDRESSES`")
	flags.IntVar(&g.Slots, "slots", g.Slots, "run at most `N` tasks at once (default one per core)")
	flags.IntVar(&g.Cores, "cores", g.Cores, "let a worker use `N` cores (default all)")
	flags.Var(&g.Memory, "memory", "the `SIZE` that its workers may use in all (default the memory of the machine or the container)")
	flags.StringVar(&g.DataDir, "data-dir", g.DataDir, "the `FOLDER` whose files groom:// names (default data, in --dir)")
	flags.StringVar(&g.WorkerUser, "worker-user", g.WorkerUser, "if it runs as root, the `USER` that runs its workers (default nobody)")
	flags.StringSliceVar(&g.ShareEnv, "share-env", g.ShareEnv, "the `VARIABLES` of its environment that a job may ask for with --env")
	flags.StringVar(&g.MeshPorts, "mesh-ports", g.MeshPorts, "the `RANGE` of ports for its workers, such as 7410-7499 (default any)")
	flags.Var(&g.Grace, "grace", "on SIGTERM, give its jobs this `TIME` to take a checkpoint")
	flags.Var(&g.CacheSize, "cache-size", "keep programs, side files and remote saved graphs up to this `SIZE` (default "+humanize.IBytes(groom.DefaultCacheSize)+")")
	flags.Var(&g.LogSize, "log-size", "keep workers' logs up to this `SIZE` (default "+humanize.IBytes(groom.DefaultLogSize)+")")
}

// Run runs the groom until ctx ends.
func (g *Groom) Run(ctx context.Context) error {
	if len(g.Masters) == 0 {
		return missing("masters")
	}
	if err := CleanAddresses("masters", g.Masters...); err != nil {
		return err
	}
	if g.Slots < 0 {
		return &SettingError{"slots", "cannot be negative"}
	}
	if g.Cores < 0 {
		return &SettingError{"cores", "cannot be negative"}
	}
	if g.Grace.d < 0 {
		return &SettingError{"grace", "cannot be negative"}
	}
	self, err := g.claim(creds.Groom)
	if err != nil {
		return err
	}
	defer self.lock.Close()
	if self.credential.Role == creds.Pool {
		err = g.runInPool(ctx, *self)
	} else {
		err = g.run(ctx, self)
	}
	switch rpc.CodeOf(err) {
	case rpc.Exists:
		return fmt.Errorf("%w; stop that one, or give each groom a credential of its own, or all of them one from bspctl cert issue pool", err)
	case rpc.Revoked: // As a wrong setting, it tells a supervisor that a restart will not help.
		return &SettingError{"credential", fmt.Sprintf("must be replaced by a new one from bspctl cert issue: %v", err)}
	}
	return err
}

func (g *Groom) run(ctx context.Context, self *claimed) error {
	c := groom.Config{
		Credential: self.credential, Masters: g.Masters, Slots: g.Slots, Cores: g.Cores, Memory: g.Memory.bytes, Files: Files(),
		WorkerUser: g.WorkerUser, ShareEnv: g.ShareEnv, MeshPorts: g.MeshPorts, Grace: g.Grace.d,
		CacheSize: g.CacheSize.bytes, LogSize: g.LogSize.bytes, Release: g.release, Log: self.log,
	}
	if err := g.locate(&c); err != nil {
		return err
	}
	m, err := g.monitor()
	if err != nil {
		return err
	}
	if c.Listener, c.Advertise, err = g.listen(); err != nil {
		return err
	}
	server, err := groom.New(c)
	if err != nil {
		return err
	}
	measure(m, server.Stats)
	return self.serve(ctx, server, c.Advertise, m)
}

func measure(m *monitor, stats func() groom.Stats) {
	m.gauge("lockstep_groom_slots", "Tasks that may run at once.", func() float64 { return float64(stats().Slots) })
	m.gauge("lockstep_groom_tasks", "Tasks that run now.", func() float64 { return float64(stats().Tasks) })
	m.gauge("lockstep_groom_workers", "Workers that run now.", func() float64 { return float64(stats().Workers) })
	m.counter("lockstep_groom_workers_launched_total", "Workers launched.", func() float64 { return float64(stats().Launched) })
	m.counter("lockstep_groom_workers_failed_total", "Workers that failed.", func() float64 { return float64(stats().Failed) })
}

// locate fills in the paths. They must be absolute, since workers run in folders of their own.
func (g *Groom) locate(c *groom.Config) error {
	dir, err := filepath.Abs(g.Dir)
	if err != nil {
		return err
	}
	c.WorkDir, c.DataDir = filepath.Join(dir, "work"), filepath.Join(dir, "data")
	if g.DataDir != "" {
		if c.DataDir, err = filepath.Abs(g.DataDir); err != nil {
			return err
		}
	}
	bspctl, err := os.Executable()
	c.Builtin = []string{bspctl, WorkerCommand}
	return err
}
