package output

import (
	"context"
	"errors"
	"fmt"
	iofs "io/fs"

	"github.com/lockstep-bsp/lockstep/bsp/storage"
)

// overtakings bounds how often Publish starts over. A rival that publishes the same attempt only moves
// forward, so it can pull a file away no more often than publishing has stages.
const overtakings = 6

// Publish makes parts, which the attempt of the given epoch wrote, the job's output.
// A single file is the parts joined in the order given. Publish may be repeated after a crash or a success,
// and may run in two processes at once. An output that appeared since Check is refused as Check refuses it.
// Call [Target.Discard] once there will be no repeat, for what is left of the staging.
func (t Target) Publish(ctx context.Context, fs storage.FS, epoch uint64, parts []Part) error {
	for _, part := range parts {
		if !partName.MatchString(part.Name) {
			return badParts{fmt.Errorf("publish %s: %q is not the name of a part", t.URL, part.Name)}
		}
	}
	p := publication{Target: t, fs: fs, folder: t.Folder(epoch), parts: parts}
	publish := p.asFolder
	if _, single := Format(t.URL); single {
		publish = p.asFile
	}
	err := publish(ctx)
	for i := 0; i < overtakings && overtaken(err); i++ {
		err = publish(ctx)
	}
	if err != nil {
		return fmt.Errorf("publish %s: %w", t.URL, err)
	}
	// The output is whole, so a failure to tidy up must not fail the job. Discard can try again.
	if t.removeStaging(ctx, fs) == nil {
		_ = t.removeClaim(ctx, fs)
	}
	return nil
}

// badParts is a fault in what the tasks wrote. It matches [io/fs.ErrInvalid], so that nobody waits for it to pass.
type badParts struct{ error }

func (badParts) Unwrap() error { return iofs.ErrInvalid }

func overtaken(err error) bool {
	return errors.Is(err, iofs.ErrNotExist) || errors.Is(err, iofs.ErrExist) || errors.Is(err, storage.ErrChanged)
}

// publication is one call of Publish.
type publication struct {
	Target
	fs     storage.FS
	folder string
	parts  []Part
}

// staged returns the URL of a file in the winning attempt's folder.
func (p publication) staged(name string) string { return storage.Join(p.folder, name) }

func (p publication) gone() error {
	return fmt.Errorf("the parts in %s are gone: %w", p.folder, iofs.ErrNotExist)
}

// survey looks at the target and then at the staged parts. The order matters: if the parts are still staged,
// then what was seen at the target is not this job's finished output, whatever a rival has done since.
func (p publication) survey(ctx context.Context) (target, staged place, err error) {
	if target, err = look(ctx, p.fs, p.URL); err == nil {
		staged, err = look(ctx, p.fs, p.folder)
	}
	return target, staged, err
}

// Discard removes what the job's attempts staged, and undoes a publication that failed half way.
// It leaves a published output alone, so it may be called however the job ended.
func (t Target) Discard(ctx context.Context, fs storage.FS) error {
	if err := t.withdraw(ctx, fs); err != nil {
		return err
	}
	if err := t.putBack(ctx, fs); err != nil {
		return err
	}
	if err := t.removeStaging(ctx, fs); err != nil {
		return err
	}
	return t.removeClaim(ctx, fs)
}
