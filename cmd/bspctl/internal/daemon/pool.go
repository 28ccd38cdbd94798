package daemon

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/lockstep-bsp/lockstep/bsp/private/creds"
	"github.com/lockstep-bsp/lockstep/bsp/private/rpc"
	"github.com/lockstep-bsp/lockstep/bsp/storage"
)

// memberFile, in a groom's folder, holds its name within its pool. So a groom that starts again with its files is
// the one that the cluster expects back.
const memberFile = "member"

// runInPool runs a groom of the pool whose credential self has. It finds its name taken if its folder is a copy of
// another's, as when a machine is made from an image of one that has run. It then becomes a new groom.
func (g *Groom) runInPool(ctx context.Context, self claimed) (err error) {
	for pool := self.credential; ; {
		if self.credential, err = joinPool(pool, g.Dir); err != nil {
			return err
		}
		if err = g.run(ctx, &self); rpc.CodeOf(err) != rpc.Exists {
			return err
		}
		self.log.Warn("taking a new name", "cause", err)
		if err := os.Remove(filepath.Join(g.Dir, memberFile)); err != nil {
			return err
		}
	}
}

// joinPool returns the credential of the pool's groom that lives in dir.
func joinPool(pool *creds.Credential, dir string) (*creds.Credential, error) {
	path, err := filepath.Abs(filepath.Join(dir, memberFile))
	if err != nil {
		return nil, err
	}
	member, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		host, _ := os.Hostname() // A name does without.
		member = []byte(creds.NewMember(host) + "\n")
		err = storage.WriteFile(context.Background(), storage.Local{}, path, member)
	}
	if err != nil {
		return nil, err
	}
	credential, err := pool.Join(strings.TrimSpace(string(member)))
	if err != nil {
		return nil, fmt.Errorf("%s: %w; remove the file to join as a new groom", path, err)
	}
	return credential, nil
}
