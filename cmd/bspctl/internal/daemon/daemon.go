// Package daemon runs a master or a groom as a process: its settings, its lock, its sockets and its log.
package daemon

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/lockstep-bsp/lockstep/bsp/private/creds"
	"github.com/lockstep-bsp/lockstep/bsp/storage"
	"github.com/lockstep-bsp/lockstep/cmd/bspctl/internal/hdfsfs"
	"github.com/lockstep-bsp/lockstep/cmd/bspctl/internal/s3fs"
)

// Files returns the file systems that bspctl knows. Each connects only when it is first used.
func Files() storage.Schemes {
	return storage.Schemes{"file": storage.Local{}, "s3": s3fs.New(), "hdfs": hdfsfs.New()}
}

// Process holds the settings that masters and grooms have in common. Each key of a daemon's file that
// holds a plain value has a flag of the same name, with hyphens for underscores.
type Process struct {
	Credential string `toml:"credential"`
	Dir        string `toml:"dir"`
	Listen     string `toml:"listen"`
	Advertise  string `toml:"advertise,omitempty"`
	Metrics    string `toml:"metrics,omitempty"`
	LogLevel   string `toml:"log_level,omitempty"`
	LogFormat  string `toml:"log_format,omitempty"`
	release    string
}

// SetRelease gives the daemon the version that it shows to operators.
func (p *Process) SetRelease(version string) { p.release = version }

func (p *Process) declare(flags *pflag.FlagSet, dirHolds string) {
	flags.StringVar(&p.Credential, "credential", p.Credential, "its key and certificate: a `FILE` from bspctl cert issue")
	flags.StringVar(&p.Dir, "dir", p.Dir, "its own `FOLDER`, for "+dirHolds)
	flags.StringVar(&p.Listen, "listen", p.Listen, "the `ADDRESS` to listen on")
	flags.StringVar(&p.Advertise, "advertise", p.Advertise, "the `HOST[:PORT]` by which others reach it, if not that of --listen")
	flags.StringVar(&p.Metrics, "metrics", p.Metrics, "serve /metrics and /health at this `ADDRESS`, over plain HTTP")
	flags.StringVar(&p.LogLevel, "log-level", p.LogLevel, "the least `LEVEL` to log: debug, info, warn or error")
	flags.StringVar(&p.LogFormat, "log-format", p.LogFormat, "the `FORMAT` of the log on standard error: text or json")
}

// SettingError is a setting that is missing or cannot be right.
type SettingError struct{ Key, Problem string }

func (e *SettingError) Error() string {
	return fmt.Sprintf("%s (--%s) %s", e.Key, strings.ReplaceAll(e.Key, "_", "-"), e.Problem)
}

func missing(key string) error {
	return &SettingError{key, "must be set, by its flag or in the file that --config names"}
}

// claimed is a daemon that knows who it is and has its folder to itself.
type claimed struct {
	credential *creds.Credential
	log        *slog.Logger
	lock       *os.File
}

func (p *Process) claim(role creds.Role) (*claimed, error) {
	log, err := p.logger()
	switch {
	case err != nil:
		return nil, err
	case p.Credential == "":
		return nil, missing("credential")
	case p.Dir == "":
		return nil, missing("dir")
	}
	credential, err := creds.Load(p.Credential)
	if err != nil {
		return nil, err
	}
	if credential.Role != role && (credential.Role != creds.Pool || role != creds.Groom) {
		return nil, fmt.Errorf("%s is the credential of %v; make one with bspctl cert issue %s NAME", p.Credential, credential.Identity, role)
	}
	// Jobs run on the same machines, and must not be able to read a daemon's key.
	if info, err := os.Stat(p.Credential); err == nil && info.Mode()&0o004 != 0 {
		return nil, fmt.Errorf("%s holds a key, but every user can read it; restrict it with chmod 600", p.Credential)
	}
	lock, err := lockFolder(p.Dir)
	if err != nil {
		return nil, err
	}
	return &claimed{credential, log, lock}, nil
}

func (p *Process) logger() (*slog.Logger, error) {
	var level slog.Level
	if level.UnmarshalText([]byte(p.LogLevel)) != nil {
		return nil, &SettingError{"log_level", "must be debug, info, warn or error"}
	}
	options := &slog.HandlerOptions{Level: level}
	switch p.LogFormat {
	case "text":
		return slog.New(slog.NewTextHandler(os.Stderr, options)), nil
	case "json":
		return slog.New(slog.NewJSONHandler(os.Stderr, options)), nil
	}
	return nil, &SettingError{"log_format", "must be text or json"}
}

// listen opens the daemon's port, and returns the address that others should dial.
func (p *Process) listen() (net.Listener, string, error) {
	listener, err := net.Listen("tcp", p.Listen)
	if err != nil {
		return nil, "", err
	}
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	address, err := p.advertised(port)
	if err != nil {
		return nil, "", errors.Join(err, listener.Close())
	}
	return listener, address, nil
}

// advertised completes Advertise from Listen. It does not guess among a machine's addresses, since a wrong
// one would show only later, as failed jobs.
func (p *Process) advertised(listeningPort string) (string, error) {
	host, port, err := net.SplitHostPort(p.Advertise)
	if err != nil {
		host, port = strings.Trim(p.Advertise, "[]"), listeningPort
	}
	if host == "" {
		host, _, _ = net.SplitHostPort(p.Listen)
	}
	if host == "" || net.ParseIP(host).IsUnspecified() {
		return "", &SettingError{"advertise", "must be set to the name or address by which other machines reach this one"}
	}
	return net.JoinHostPort(host, port), nil
}

// expiryWarning is how long before its certificate expires that a daemon warns of it at its start.
const expiryWarning = 30 * 24 * time.Hour

// server is a master or a groom.
type server interface {
	Run(context.Context) error
	Health() error
}

// serve runs s until ctx ends, and its metrics beside it.
func (c *claimed) serve(ctx context.Context, s server, address string, m *monitor) error {
	expires := c.credential.Expires()
	c.log.Info("starting", "name", c.credential.Name, "version", m.release, "address", address, "pid", os.Getpid(), "certificate_expires", expires)
	if time.Until(expires) < expiryWarning {
		c.log.Warn("the certificate expires soon; replace it with bspctl cert renew, then restart", "at", expires)
	}
	defer m.start(c, s.Health)()
	if err := s.Run(ctx); err != nil && !errors.Is(err, context.Canceled) {
		return err
	}
	return nil
}

// CleanAddresses checks that each address of a setting is HOST:PORT. It trims them in place, since a space
// after a comma would make one that can never be dialled, and that would show only when the others are down.
func CleanAddresses(key string, addresses ...string) error {
	for i := range addresses {
		addresses[i] = strings.TrimSpace(addresses[i])
		if host, _, err := net.SplitHostPort(addresses[i]); err != nil || host == "" {
			return &SettingError{key, fmt.Sprintf("has %q, which is not HOST:PORT", addresses[i])}
		}
	}
	return nil
}
