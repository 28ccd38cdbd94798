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
	return Targets{t}.Publish(ctx, fs, epoch, parts)
}

// ready does all that can be done, and finds all that can be found wrong, without changing the target.
func (p *publication) ready(ctx context.Context) error {
	target, staged, err := p.survey(ctx)
	if err == nil {
		err = p.admit(target)
	}
	if _, single := p.format(); err == nil && single {
		p.joined, err = p.join(ctx)
	} else if err == nil {
		err = staged.holds(p.parts)
	}
	switch {
	case err == nil:
		return nil
	case errors.Is(err, ErrTaken) || overtaken(err):
		return p.publish(ctx) // It tells a fault from the work of an earlier try or a rival.
	}
	return fmt.Errorf("publish %s: %w", p.URL, err)
}

func (p publication) publish(ctx context.Context) error {
	publish := publication.asFolder
	if _, single := p.format(); single {
		publish = publication.asFile
	}
	err := publish(p, ctx)
	p.joined = ""
	for i := 0; i < overtakings && overtaken(err); i++ {
		err = publish(p, ctx)
	}
	if err != nil {
		return fmt.Errorf("publish %s: %w", p.URL, err)
	}
	// The output is whole, so a failure to tidy up must not fail the job. Discard can try again.
	if p.removeStaging(ctx, p.fs) == nil {
		_ = p.removeClaim(ctx, p.fs)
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
	// joined is the staged file that holds the parts, if that was made ahead.
	joined string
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
