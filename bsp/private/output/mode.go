package output

import (
	"context"
	iofs "io/fs"

	"github.com/lockstep-bsp/lockstep/bsp/storage"
)

// modeIn returns the mode that a umask leaves of full for something new in folder. If decides is false, there is
// no umask or a default ACL takes its place, and the mode is best left to the file system.
func modeIn(ctx context.Context, fs storage.FS, folder string, umask *iofs.FileMode, full iofs.FileMode) (mode iofs.FileMode, decides bool, err error) {
	if umask == nil {
		return full, false, nil
	}
	if acl, err := storage.HasDefaultACL(ctx, fs, folder); err != nil || acl {
		return full, false, err
	}
	return full &^ (*umask & 0o077), true, nil // The owner is the publisher, who needs its own rights.
}

// makeFolder makes a folder as a process with the given umask would.
func makeFolder(ctx context.Context, fs storage.FS, url string, umask *iofs.FileMode) error {
	mode, decides, err := modeIn(ctx, fs, storage.Dir(url), umask, 0o777)
	if err == nil {
		err = fs.Mkdir(ctx, url, mode)
	}
	if err != nil || !decides {
		return err
	}
	return storage.Chmod(ctx, fs, url, mode) // This process's own umask may be narrower.
}

// applyUmask gives staged files or folders the mode that the job's umask leaves of full.
func (p publication) applyUmask(ctx context.Context, full iofs.FileMode, urls ...string) error {
	mode, decides, err := modeIn(ctx, p.fs, p.staging(), p.Umask, full)
	for i := 0; i < len(urls) && decides && err == nil; i++ {
		err = storage.Chmod(ctx, p.fs, urls[i], mode)
	}
	return err
}

// setPartModes gives each staged part the permissions of the old one of its name, or else of the last old one.
// Without any, it applies the umask.
func (p publication) setPartModes(ctx context.Context, old place) error {
	if len(old.children) == 0 {
		var urls []string
		for _, part := range p.parts {
			urls = append(urls, p.staged(part.Name))
		}
		return p.applyUmask(ctx, 0o666, urls...)
	}
	for _, part := range p.parts {
		model, found := old.child(part.Name)
		if !found {
			model = old.children[len(old.children)-1]
		}
		if err := storage.CopyAccess(ctx, p.fs, model.URL, p.staged(part.Name)); err != nil {
			return err
		}
	}
	return nil
}

// setFileMode gives the staged file at url the permissions of the old one, or else applies the umask.
func (p publication) setFileMode(ctx context.Context, old place, url string) error {
	// Where a move takes several steps, a crash can leave neither file in place. An empty one then has the old rights.
	keeper := p.staged("rights")
	if !old.exists {
		if kept, err := look(ctx, p.fs, keeper); err != nil {
			return err
		} else if kept.exists {
			return storage.CopyAccess(ctx, p.fs, keeper, url)
		}
		return p.applyUmask(ctx, 0o666, url)
	}
	if storage.Scheme(url) == "groom" {
		if err := p.writeLike(ctx, keeper, old.URL); err != nil {
			return err
		}
	}
	return storage.CopyAccess(ctx, p.fs, old.URL, url)
}

// writeLike writes an empty file with the permissions of model.
func (p publication) writeLike(ctx context.Context, url, model string) error {
	if err := storage.WriteFile(ctx, p.fs, url, nil); err != nil {
		return err
	}
	return storage.CopyAccess(ctx, p.fs, model, url)
}

// writeMarker writes an empty file with the permissions of the parts in folder.
func (p publication) writeMarker(ctx context.Context, url, folder string) error {
	if len(p.parts) == 0 {
		return storage.WriteFile(ctx, p.fs, url, nil)
	}
	return p.writeLike(ctx, url, storage.Join(folder, p.parts[0].Name))
}
