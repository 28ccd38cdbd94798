// Package local keeps a cluster of real processes on this machine's loopback, with all its files in one folder:
//
//	cluster.toml     its shape and its masters' ports
//	client.toml      the profile to give to --cluster, with admin.pem
//	authority.pem    signs its certificates
//	store/           programs, checkpoints and results
//	master-1/ ...    a daemon's settings, credential, log and files
//	groom-1/ ...
//
// The daemons are the ordinary ones, and their settings can be edited.
package local

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/lockstep-bsp/lockstep/bsp/private/config"
	"github.com/lockstep-bsp/lockstep/bsp/private/creds"
	"github.com/lockstep-bsp/lockstep/cmd/bspctl/internal/daemon"
)

// ProfileName is the name of the client profile in a cluster's folder.
const ProfileName = "client.toml"

const (
	planName    = "cluster.toml"
	planVersion = 1
)

// plan is the content of cluster.toml. It is written first, and every other file can be made from it.
type plan struct {
	Version int      `toml:"version"`
	Masters []string `toml:"masters"`
	Grooms  int      `toml:"grooms"`
	Slots   int      `toml:"slots"`
	Store   string   `toml:"store,omitempty"`
}

// Cluster is a cluster's folder. Its processes may or may not be running.
type Cluster struct {
	dir  string
	plan plan
}

// Open reads the cluster in dir. If there is none, the error matches [fs.ErrNotExist].
func Open(dir string) (*Cluster, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	c := &Cluster{dir: dir}
	switch err := config.Read(c.path(planName), &c.plan); {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("%s holds no cluster; bspctl cluster up makes one (%w)", dir, err)
	case err != nil:
		return nil, err
	case c.plan.Version != planVersion:
		return nil, fmt.Errorf("%s has format version %d, but this bspctl reads %d", c.path(planName), c.plan.Version, planVersion)
	}
	return c, nil
}

// Profile returns the path of the cluster's client profile.
func (c *Cluster) Profile() string { return c.path(ProfileName) }

func (c *Cluster) path(names ...string) string {
	return filepath.Join(append([]string{c.dir}, names...)...)
}

// Daemon is one master or groom of a cluster.
type Daemon struct {
	Role creds.Role
	Name string
	// Address is set for a master. A groom takes any free port each time, and tells the leader.
	Address string
	// PID is 0 if it is not running.
	PID int
}

func (c *Cluster) settings(d Daemon) string { return c.path(d.Name, string(d.Role)+".toml") }
func (c *Cluster) log(d Daemon) string      { return c.path(d.Name, string(d.Role)+".log") }

// planned lists the masters and then the grooms, without their processes.
func (c *Cluster) planned() []Daemon {
	var daemons []Daemon
	for i, address := range c.plan.Masters {
		daemons = append(daemons, Daemon{Role: creds.Master, Name: fmt.Sprint("master-", i+1), Address: address})
	}
	for i := range c.plan.Grooms {
		daemons = append(daemons, Daemon{Role: creds.Groom, Name: fmt.Sprint("groom-", i+1)})
	}
	return daemons
}

// Daemons lists the masters and then the grooms, as they are now.
func (c *Cluster) Daemons() (daemons []Daemon, err error) {
	daemons = c.planned()
	for i, d := range daemons {
		if daemons[i].PID, err = daemon.Holder(c.path(d.Name)); err != nil {
			return nil, err
		}
	}
	return daemons, nil
}

// lockFolder makes commands on one cluster take turns. Closing the file ends the turn.
func lockFolder(dir string) (*os.File, error) {
	f, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(f.Fd()), syscall.LOCK_EX); err != nil {
		return nil, errors.Join(fmt.Errorf("locking %s: %w", dir, err), f.Close())
	}
	return f, nil
}
