package groomfs

import (
	"context"
	"io/fs"
	"os"
	"path"

	"github.com/lockstep-bsp/lockstep/bsp/private/access"
)

// access returns the rights of a file or folder. Where its copies differ, it has only the permissions that all have.
func (c client) access(ctx context.Context, name string) (accessReply, error) {
	found, err := askHolders(ctx, c, accessCall, name)
	if err != nil {
		return accessReply{}, err
	}
	common := found[0].reply
	for _, other := range found[1:] {
		common.Rights.Mode &= other.reply.Rights.Mode
		common.DefaultACL = common.DefaultACL && other.reply.DefaultACL
	}
	return common, nil
}

// CopyAccess serves [storage.CopyAccess].
func (c client) CopyAccess(ctx context.Context, from, to string) error {
	model, err := c.access(ctx, relative(from))
	if err == nil {
		_, err = askHolders(ctx, c, giveCall, giveRequest{relative(to), model.Rights})
	}
	return failure("copy the permissions of "+from+" to", to, err)
}

// Chmod serves [storage.Chmod].
func (c client) Chmod(ctx context.Context, url string, perm fs.FileMode) error {
	_, err := askHolders(ctx, c, chmodCall, chmodRequest{relative(url), perm})
	return failure("chmod", url, err)
}

// HasDefaultACL serves [storage.HasDefaultACL].
func (c client) HasDefaultACL(ctx context.Context, folder string) (bool, error) {
	found, err := c.access(ctx, relative(folder))
	return found.DefaultACL, failure("stat", folder, err)
}

func (d disk) access(_ context.Context, name string) (accessReply, error) {
	info, err := d.root.Stat(name)
	if err != nil {
		return accessReply{}, err
	}
	return accessReply{access.Of(info), access.HasDefaultACL(path.Join(d.root.Name(), name))}, nil
}

func (d disk) give(_ context.Context, request giveRequest) error {
	return d.change(request.Path, request.Rights.Give)
}

func (d disk) chmod(_ context.Context, request chmodRequest) error {
	folder, err := d.root.Stat(path.Dir(request.Path))
	if err != nil {
		return err
	}
	return d.change(request.Path, func(f *os.File) error { return access.Chmod(f, folder, request.Perm) })
}

func (d disk) change(name string, set func(*os.File) error) error {
	f, err := d.open(name)
	if err != nil {
		return err
	}
	defer f.Close()
	return set(f)
}
