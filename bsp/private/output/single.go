package output

import (
	"context"
	"errors"
	"fmt"
	"io"
	iofs "io/fs"
	"sync"

	"github.com/lockstep-bsp/lockstep/bsp/private/symlink"
	"github.com/lockstep-bsp/lockstep/bsp/storage"
)

// Footer returns the bytes that make one file of parts that are laid end to end. The same parts must give
// the same bytes, and one part needs none.
type Footer func(parts []*io.SectionReader) ([]byte, error)

var footers sync.Map // format → Footer

// RegisterFooter sets how one file of a format ends. Text formats need nothing after their parts.
func RegisterFooter(format string, footer Footer) { footers.Store(format, footer) }

// asFile joins the parts in the staging folder and moves the result to the target.
func (p publication) asFile(ctx context.Context) error {
	joined, err := p.joined, error(nil)
	if joined == "" {
		joined, err = p.join(ctx)
	}
	if err == nil {
		err = p.replace(ctx, joined)
	}
	// The file may be in place already, by this job's doing before a crash or by a rival's.
	if errors.Is(err, iofs.ErrNotExist) || errors.Is(err, ErrTaken) {
		unsure := p.verify(ctx, p.URL, p.parts...)
		if !errors.Is(unsure, errForeign) && !errors.Is(unsure, iofs.ErrNotExist) {
			return unsure
		}
	}
	return err
}

// replace moves the joined file to the target, or to where a link there leads.
func (p publication) replace(ctx context.Context, joined string) error {
	target, err := look(ctx, p.fs, p.URL)
	if err != nil {
		return err
	}
	if err := p.admit(target); err != nil {
		return err
	}
	url, err := symlink.Follow(p.URL)
	if err == nil {
		err = p.setFileMode(ctx, target, joined)
	}
	if err != nil {
		return err
	}
	return p.fs.Move(ctx, joined, url)
}

// footerOf returns the [Footer] of a one-file output, or nil.
func (t Target) footerOf() Footer {
	format, single := t.format()
	if footer, found := footers.Load(format); found && single {
		return footer.(Footer)
	}
	return nil
}

// footer returns what follows the parts. It is staged before joining uses them up.
func (p publication) footer(ctx context.Context, staged place) ([]byte, error) {
	const name = "footer"
	footer := p.footerOf()
	switch format, _ := p.format(); {
	case staged.has(name):
		return storage.ReadFile(ctx, p.fs, p.staged(name))
	case footer == nil && format == "parquet":
		return nil, badParts{fmt.Errorf("this program cannot join %s parts", format)}
	case footer == nil:
		return nil, nil
	}
	parts := make([]*io.SectionReader, len(p.parts))
	for i, part := range p.parts {
		r, err := p.fs.Open(ctx, storage.File{URL: p.staged(part.Name)})
		if err != nil {
			return nil, err
		}
		defer r.Close()
		parts[i] = io.NewSectionReader(r, 0, part.Size)
	}
	data, failure := footer(parts)
	// If a rival has staged its own, what was read may have been used up.
	if _, err := p.fs.Stat(ctx, p.staged(name)); err == nil {
		return storage.ReadFile(ctx, p.fs, p.staged(name))
	} else if !errors.Is(err, iofs.ErrNotExist) {
		return nil, err
	}
	if _, unread := errors.AsType[*iofs.PathError](failure); unread {
		return nil, failure
	} else if failure != nil {
		return nil, badParts{failure}
	}
	return data, storage.WriteFile(ctx, p.fs, p.staged(name), data)
}
