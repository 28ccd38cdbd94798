package groom

import (
	"io"
	"log/slog"
	"net"
	"time"

	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/private/creds"
	"github.com/lockstep-bsp/lockstep/bsp/private/rpc"
	"github.com/lockstep-bsp/lockstep/bsp/storage"
)

// The default bounds on what a groom keeps in its work folder.
const (
	DefaultCacheSize = 4 << 30
	DefaultLogSize   = 1 << 30
)

// Config sets up a groom of a cluster. It needs a Credential, a Listener, Masters and both folders.
type Config struct {
	// Credential gives the groom its name. A pool's must first be joined; see [creds.Credential.Join].
	Credential *creds.Credential
	// Listener takes the calls of masters and other grooms, which reach it at Advertise.
	// Workers listen on the same host, and advertise the same.
	Listener  net.Listener
	Advertise string
	// MeshPorts is the range of ports for workers, such as "7100-7199". By default any free port serves.
	MeshPorts string
	Masters   []string

	// Slots is the number of tasks that may run at once, and Cores what each worker may use.
	// Both default to the machine's cores.
	Slots, Cores int
	// Memory is the bytes that the workers may use in all. It defaults to the least of the machine's, the
	// container's and the limit on a process's data.
	Memory int64

	// Grace is how long its jobs have to take a checkpoint when it is stopped; see [DefaultGrace]. With 0 it stops at once.
	Grace time.Duration

	// DataDir holds the files that groom:// names.
	DataDir string
	// WorkDir holds executables, side files and remote saved graphs up to CacheSize bytes, workers' logs up to
	// LogSize bytes, and the folders that workers run in. The caller keeps other grooms out of it.
	WorkDir            string
	CacheSize, LogSize int64
	// Files reaches every scheme but groom://.
	Files storage.Schemes

	// Builtin is the command that starts the worker of a built-in program, whose name is appended.
	Builtin []string
	// WorkerUser is who workers run as when the groom runs as root. The default is "nobody".
	WorkerUser string
	// ShareEnv names the variables of the groom's environment that a job may ask for.
	ShareEnv []string

	// Release is the version that it shows to operators.
	Release string
	Log     *slog.Logger
}

// EmbeddedIdentity is who an embedded groom is to its master.
var EmbeddedIdentity = creds.Identity{Role: creds.Groom, Name: "local"}

// Embedded sets up a groom inside its master's process. It opens no port and has slots for any job.
type Embedded struct {
	// Master takes calls from [EmbeddedIdentity].
	Master  rpc.Caller
	WorkDir string
	Files   storage.Schemes
	// Builtin finds a built-in program, which then runs in this process, unless there is a limit on its data.
	Builtin func(name string) (bsp.Program, bool)
	// Worker is as [Config.Builtin], for the built-in programs that Builtin does not find.
	Worker []string
	// Logs receives what workers print, a line at a time.
	Logs io.Writer
	Log  *slog.Logger
}
