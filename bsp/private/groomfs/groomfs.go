// Package groomfs is the groom:// file system: the grooms' data folders, seen as one.
//
// The same path on several grooms is a replica, and replicas are compared by content. A folder holds whatever
// any live groom has under its path. A new file is written to two grooms, so that it outlives the loss of one.
// Nothing else is coordinated: lost copies are not made again, and a groom that was away returns with the
// files it had.
//
// It is not for users, and may change in any release.
package groomfs

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/lockstep-bsp/lockstep/bsp/private/protocol"
	"github.com/lockstep-bsp/lockstep/bsp/private/rpc"
	"github.com/lockstep-bsp/lockstep/bsp/storage"
)

// Config tells a client where it runs and how to reach the grooms.
type Config struct {
	// Self and Dir are this groom's name and data folder. On a master they are empty.
	Self, Dir string
	// Grooms lists the live grooms, this one included.
	Grooms func(context.Context) ([]protocol.GroomAddress, error)
	// Dial returns a pooled connection to a groom, which the client does not close.
	Dial func(ctx context.Context, name, address string) (rpc.Caller, error)
}

// New returns the file system of groom:// URLs.
func New(config Config) storage.FS { return client{config} }

type client struct{ Config }

// relative returns the path of url below a data folder. The groom is the one to enforce that it stays there.
func relative(url string) string {
	return path.Clean(strings.TrimLeft(storage.Path(url), "/"))
}

func failure(op, url string, err error) error {
	if err == nil {
		return nil
	}
	return &fs.PathError{Op: op, Path: url, Err: err}
}

var errNowhere = fmt.Errorf("%w on any live groom", fs.ErrNotExist)

// replicas finds the copies of a file or folder, and checks that they agree.
func (c client) replicas(ctx context.Context, name string) ([]answer[entry], error) {
	found, err := askHolders(ctx, c, statCall, name)
	if err != nil {
		return nil, err
	}
	for _, other := range found[1:] {
		if other.reply.Digest != found[0].reply.Digest {
			return nil, fmt.Errorf("the copies on grooms %s and %s differ; make them equal or remove one, "+
				"or give different files different names", found[0].groom.Name, other.groom.Name)
		}
	}
	return found, nil
}

func (c client) Stat(ctx context.Context, url string) (storage.File, error) {
	found, err := c.replicas(ctx, relative(url))
	if err != nil {
		return storage.File{}, failure("stat", url, err)
	}
	first := found[0].reply
	file := storage.File{URL: url, Size: first.Size, Folder: first.Folder, Version: first.Digest}
	if file.Size > 0 {
		file.Blocks = []storage.Block{{Length: file.Size}}
		for _, replica := range found {
			file.Blocks[0].Hosts = append(file.Blocks[0].Hosts, replica.groom.Name)
		}
	}
	return file, nil
}

// List gives no versions, which would mean reading every file.
func (c client) List(ctx context.Context, url string) ([]storage.File, error) {
	listings, err := askAll(ctx, c, listCall, relative(url))
	if err == nil && len(listings) == 0 {
		err = errNowhere
	}
	if err != nil {
		return nil, failure("list", url, err)
	}
	children := map[string]storage.File{}
	for _, listing := range listings {
		for _, child := range listing.reply {
			file := storage.File{URL: storage.Join(url, child.Name), Folder: child.Folder}
			if !child.Folder {
				file.Size = child.Size
			}
			children[child.Name] = file
		}
	}
	return slices.SortedFunc(maps.Values(children), func(a, b storage.File) int { return strings.Compare(a.URL, b.URL) }), nil
}

// Mkdir makes the folder on every groom. If some have it, the others get it with the same rights.
func (c client) Mkdir(ctx context.Context, url string, perm fs.FileMode) error {
	request := mkdirRequest{Path: relative(url), Perm: perm}
	if found, err := c.access(ctx, request.Path); err == nil {
		request.Like = &found.Rights
	} else if !errors.Is(err, fs.ErrNotExist) {
		return failure("mkdir", url, err)
	}
	return failure("mkdir", url, c.retry(ctx, func(grooms []protocol.GroomAddress) error {
		made, err := each(grooms, func(groom protocol.GroomAddress) (rpc.None, error) {
			return rpc.None{}, callInFolder(ctx, c, groom, path.Dir(request.Path), mkdirCall, request)
		})
		if err == nil && len(made) == 0 {
			return errNowhere
		}
		return unlessEnough(err, len(made))
	}))
}

func (c client) Remove(ctx context.Context, url string) error {
	if relative(url) == "." {
		return failure("remove", url, errors.New("it is the data folder itself"))
	}
	_, err := askAll(ctx, c, removeCall, relative(url))
	return failure("remove", url, err)
}

// Move renames each copy where it lies.
func (c client) Move(ctx context.Context, from, to string) error {
	found, err := c.replicas(ctx, relative(from))
	if err != nil {
		return failure("move", from, err)
	}
	if found[0].reply.Folder {
		return failure("move", from, fmt.Errorf("moving a folder: %w", errors.ErrUnsupported))
	}
	holders := make([]protocol.GroomAddress, len(found))
	for i, replica := range found {
		holders[i] = replica.groom
	}
	return failure("move to", to, c.install(ctx, holders, renameRequest{relative(from), relative(to)}, found[0].reply.Digest))
}
