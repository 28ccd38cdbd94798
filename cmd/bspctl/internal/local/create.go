package local

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"net"
	"os"
	"os/user"
	"path/filepath"
	"time"

	"github.com/lockstep-bsp/lockstep/bsp/client"
	"github.com/lockstep-bsp/lockstep/bsp/private/config"
	"github.com/lockstep-bsp/lockstep/bsp/private/creds"
	"github.com/lockstep-bsp/lockstep/bsp/storage"
	"github.com/lockstep-bsp/lockstep/cmd/bspctl/internal/authority"
	"github.com/lockstep-bsp/lockstep/cmd/bspctl/internal/daemon"
)

// Shape describes a cluster. A zero keeps what the cluster has, or for a new one takes [Default]'s.
type Shape struct {
	Masters, Grooms, Slots int
	// Store is the URL of the store, as [storage.Abs] spells it. By default it is in the cluster's folder.
	Store string
}

// Default is the shape of a new cluster.
var Default = Shape{Masters: 3, Grooms: 2, Slots: 4}

const (
	authorityName = "authority.pem"
	adminName     = "admin.pem"
	storeName     = "store"
	// grace ends before cluster down loses its patience with a groom.
	grace = stopPatience / 2
	// The authority lies beside the certificates, so nothing is gained by their expiring.
	certificateLife = 20 * 365 * 24 * time.Hour
)

// openOrCreate returns the cluster in dir, after making whichever of its files are missing.
func openOrCreate(ctx context.Context, dir string, shape Shape) (*Cluster, error) {
	c, err := Open(dir)
	if errors.Is(err, fs.ErrNotExist) {
		c, err = planNew(dir, shape)
	} else if err == nil {
		err = c.grow(shape)
	}
	if err != nil {
		return nil, err
	}
	text := config.Format("Written by bspctl cluster up. Each daemon's own settings are in its folder.", c.plan)
	if err := storage.WriteFile(ctx, storage.Local{}, c.path(planName), text); err != nil {
		return nil, err
	}
	return c, c.writeMissing(ctx)
}

func planNew(dir string, shape Shape) (*Cluster, error) {
	masters, err := freeAddresses(cmp.Or(shape.Masters, Default.Masters))
	if err != nil {
		return nil, err
	}
	c := &Cluster{dir, plan{planVersion, masters, cmp.Or(shape.Grooms, Default.Grooms), cmp.Or(shape.Slots, Default.Slots), shape.Store}}
	names := []string{ProfileName, authorityName, adminName, storeName}
	for _, d := range c.planned() {
		names = append(names, d.Name)
	}
	for _, name := range names {
		if _, err := os.Lstat(c.path(name)); err == nil {
			return nil, fmt.Errorf("%s is no cluster's folder, yet it holds %s; choose another folder", dir, name)
		}
	}
	return c, nil
}

func (c *Cluster) grow(shape Shape) error {
	switch has := c.plan; {
	case shape.Masters != 0 && shape.Masters != len(has.Masters):
		return fmt.Errorf("the cluster in %s was made with --masters %d; for another number, use a new folder", c.dir, len(has.Masters))
	case shape.Slots != 0 && shape.Slots != has.Slots:
		return fmt.Errorf("the cluster in %s was made with --slots %d; edit each groom's groom.toml and restart it, or use a new folder", c.dir, has.Slots)
	case shape.Store != "" && shape.Store != has.Store:
		return fmt.Errorf("the cluster in %s was made with another store; for this one, use a new folder", c.dir)
	case shape.Grooms != 0 && shape.Grooms < has.Grooms:
		return fmt.Errorf("the cluster in %s has --grooms %d and can only grow; drain a groom, or use a new folder", c.dir, has.Grooms)
	}
	c.plan.Grooms = max(c.plan.Grooms, shape.Grooms)
	return nil
}

// freeAddresses picks ports below the range that Linux and macOS hand out by themselves. A port in that
// range could go to any outgoing connection while its master is down.
func freeAddresses(n int) (addresses []string, err error) {
	for tries := 0; len(addresses) < n; tries++ {
		listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", 10000+rand.IntN(22000)))
		if err == nil {
			defer listener.Close()
			addresses = append(addresses, listener.Addr().String())
		} else if tries > 100 {
			return nil, fmt.Errorf("finding a free port: %w", err)
		}
	}
	return addresses, nil
}

// writeMissing makes the missing files and leaves the others alone, edited or not.
func (c *Cluster) writeMissing(ctx context.Context) error {
	signer := authority.File(c.path(authorityName))
	if err := ifMissing(string(signer), func(string) error { return signer.Create() }); err != nil {
		return err
	}
	// member makes a credential, and the settings that name it.
	member := func(role creds.Role, name, credentialPath, settingsPath string, settings any) error {
		return cmp.Or(
			os.MkdirAll(filepath.Dir(settingsPath), 0o755),
			ifMissing(credentialPath, func(path string) error {
				_, err := signer.Issue(role, name, certificateLife, path)
				return err
			}),
			ifMissing(settingsPath, func(path string) error {
				return storage.WriteFile(ctx, storage.Local{}, path, config.Format("Paths start at this file's folder.", settings))
			}),
		)
	}
	for _, d := range c.planned() {
		if err := member(d.Role, d.Name, c.path(d.Name, d.Name+".pem"), c.settings(d), c.settingsOf(d)); err != nil {
			return err
		}
	}
	return member(creds.Admin, "admin", c.path(adminName), c.Profile(), client.Profile{Masters: c.plan.Masters, Credential: adminName})
}

func (c *Cluster) settingsOf(d Daemon) any {
	process := daemon.Process{Credential: d.Name + ".pem", Dir: ".", Listen: cmp.Or(d.Address, "127.0.0.1:0")}
	if d.Role == creds.Groom {
		settings := daemon.Groom{Process: process, Masters: c.plan.Masters, Slots: c.plan.Slots, Grace: daemon.NewDuration(grace)}
		// Only root's groom would switch to another user, who could not read root's files.
		if root, err := user.LookupId("0"); err == nil && os.Geteuid() == 0 {
			settings.WorkerUser = root.Username
		}
		return settings
	}
	settings := daemon.Master{Process: process, Store: cmp.Or(c.plan.Store, filepath.Join("..", storeName))}
	for _, peer := range c.planned()[:len(c.plan.Masters)] {
		settings.Peers = append(settings.Peers, peer.Name+"="+peer.Address)
	}
	return settings
}

func ifMissing(path string, create func(path string) error) error {
	_, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return create(path)
	}
	return err
}
