package output

import (
	"context"
	"errors"
	iofs "io/fs"
	"strings"
	"syscall"
	"time"

	"github.com/lockstep-bsp/lockstep/bsp/storage"
)

// claimPrefix starts the name of the file that marks a folder as being filled by a job.
const claimPrefix = "_publishing-"

func (t Target) claim() string { return claimPrefix + t.Job }

// replaced is where an old output waits while the new one takes its place.
func (t Target) replaced() string { return storage.Join(t.staging(), "replaced") }

// asFolder publishes a folder of parts, by one rename if it can and else file by file.
func (p publication) asFolder(ctx context.Context) error {
	target, staged, err := p.survey(ctx)
	switch {
	case err != nil:
		return err
	case target.has(p.claim()):
		return p.fill(ctx)
	case !staged.exists && target.has(Success) && p.isWhole(target):
		return p.verifyMoved(ctx, p.parts...)
	case !staged.exists:
		return p.gone()
	}
	if err := staged.holds(p.parts); err != nil {
		return err
	}
	if err := p.admit(target); err != nil {
		return err
	}
	if err := p.setModes(ctx, target); err != nil {
		return err
	}
	// An empty folder is kept: it may be a mount point or someone's working folder, or have its own permissions.
	if storage.Renames(p.URL) && (!target.exists || len(target.children) > 0) {
		if err := p.swap(ctx, target, staged); !errors.Is(err, syscall.EBUSY) && !errors.Is(err, syscall.EXDEV) {
			return err
		}
	}
	if !target.exists {
		if err := makeFolder(ctx, p.fs, p.URL, p.Umask); err != nil {
			return err
		}
	}
	if err := storage.WriteFile(ctx, p.fs, storage.Join(p.URL, p.claim()), nil); err != nil {
		return err
	}
	return p.fill(ctx)
}

// setModes gives what is staged its final permissions. An old output that is set aside has passed on its own.
func (p publication) setModes(ctx context.Context, target place) error {
	if !target.exists {
		if old, err := look(ctx, p.fs, p.replaced()); err != nil || old.exists {
			return err
		}
		if err := p.applyUmask(ctx, 0o777, p.folder); err != nil {
			return err
		}
	}
	return p.setPartModes(ctx, target)
}

func (p publication) isWhole(target place) bool {
	return target.holds(p.parts) == nil && len(target.strays(p.parts, Success, p.claim())) == 0
}

// swap renames the attempt's folder to the target. No folder can be renamed over one that holds files,
// so neither a newcomer at the target nor the old output, once set aside, can be lost to a late rival.
func (p publication) swap(ctx context.Context, target, staged place) error {
	if err := p.remove(ctx, staged.strays(p.parts, Success)); err != nil {
		return err
	}
	// The marker is written outside, lest a crash leave an unfinished file among the parts.
	marker := storage.Join(p.staging(), Success)
	if err := p.writeMarker(ctx, marker, p.folder); err != nil {
		return err
	}
	if err := p.fs.Move(ctx, marker, p.staged(Success)); err != nil {
		return err
	}
	if target.exists {
		if err := storage.CopyAccess(ctx, p.fs, p.URL, p.folder); err != nil {
			return err
		}
		if err := p.fs.Move(ctx, p.URL, p.replaced()); err != nil {
			return err
		}
	}
	return p.fs.Move(ctx, p.folder, p.URL)
}

// fill moves the parts one by one into a target that the job has claimed, and writes the marker last.
func (p publication) fill(ctx context.Context) error {
	target, staged, err := p.survey(ctx)
	if err != nil {
		return err
	}
	var pending []Part
	for _, part := range p.parts {
		if staged.has(part.Name) {
			pending = append(pending, part)
		} else if err := p.verifyMoved(ctx, part); err != nil {
			return err
		}
	}
	if len(pending) > 0 || len(p.parts) == 0 {
		old := target.strays(p.parts, p.claim()) // in the order of names, so the old marker goes first
		if len(old) > 0 {
			if err := p.admit(target); err != nil {
				return errors.Join(err, p.removeClaim(ctx, p.fs))
			}
			// The marker about to go may by now be a rival's new one, so even a deposed leader must finish.
			var stop context.CancelFunc
			ctx, stop = withGrace(ctx, time.Minute)
			defer stop()
		}
		if err := p.remove(ctx, old); err != nil {
			return err
		}
	}
	for _, part := range pending {
		err := p.fs.Move(ctx, p.staged(part.Name), storage.Join(p.URL, part.Name))
		if errors.Is(err, iofs.ErrNotExist) { // a rival may have moved it
			err = p.verifyMoved(ctx, part)
		}
		if err != nil {
			return err
		}
	}
	if target, err = look(ctx, p.fs, p.URL); err != nil {
		return err
	}
	if !p.isWhole(target) {
		if target.has(Success) {
			return errors.Join(p.taken(), p.removeClaim(ctx, p.fs))
		}
		return errors.Join(errors.New("the folder changed while it was being filled"), target.holds(p.parts))
	}
	return p.writeMarker(ctx, storage.Join(p.URL, Success), p.URL)
}

// withGrace returns a context that ends a grace period after ctx does.
func withGrace(ctx context.Context, grace time.Duration) (context.Context, context.CancelFunc) {
	longer, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() { time.AfterFunc(grace, cancel) })
	return longer, func() { stop(); cancel() }
}

func (p publication) remove(ctx context.Context, files []storage.File) error {
	for _, file := range files {
		if err := p.fs.Remove(ctx, file.URL); err != nil {
			return err
		}
	}
	return nil
}

// withdraw removes the parts of a folder that the job began to fill and did not finish.
func (t Target) withdraw(ctx context.Context, fs storage.FS) error {
	target, err := look(ctx, fs, t.URL)
	if err != nil || !target.has(t.claim()) || target.has(Success) {
		return err
	}
	var parts []storage.File
	for _, child := range target.strays(nil, t.claim()) {
		name := storage.Base(child.URL)
		if strings.HasPrefix(name, claimPrefix) {
			return nil // the parts may be the other claimant's
		}
		if partName.MatchString(name) {
			parts = append(parts, child)
		}
	}
	return publication{fs: fs}.remove(ctx, parts)
}

// putBack restores an old output that was set aside for a new one that never came.
func (t Target) putBack(ctx context.Context, fs storage.FS) error {
	old, err := look(ctx, fs, t.replaced())
	if err != nil || !old.exists {
		return err
	}
	if err := fs.Move(ctx, t.replaced(), t.URL); err != nil && !errors.Is(err, iofs.ErrExist) {
		return err
	}
	return nil
}

func (t Target) removeClaim(ctx context.Context, fs storage.FS) error {
	target, err := look(ctx, fs, t.URL)
	if err != nil || !target.has(t.claim()) {
		return err
	}
	return fs.Remove(ctx, storage.Join(t.URL, t.claim()))
}
