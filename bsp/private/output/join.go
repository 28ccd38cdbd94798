package output

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	iofs "io/fs"

	"github.com/lockstep-bsp/lockstep/bsp/storage"
)

// stride is how many bytes are joined at a time. In place, at most two strides are stored twice.
var stride int64 = 8 << 20

const joinedName = "joined"

// join returns a staged file that holds the parts and their footer.
func (p publication) join(ctx context.Context) (url string, err error) {
	staged, err := look(ctx, p.fs, p.folder)
	switch {
	case err != nil:
		return "", err
	case !staged.exists:
		return "", p.gone()
	case staged.has(joinedName):
		return p.staged(joinedName), nil
	}
	begun := false
	if len(p.parts) > 1 {
		first, _ := staged.child(p.parts[0].Name)
		begun = first.Size > p.parts[0].Size
	}
	if err := staged.holds(p.parts); err != nil && !begun {
		return "", err
	}
	footer, err := p.footer(ctx, staged)
	switch {
	case err != nil:
		return "", err
	case len(p.parts) == 0:
		return p.joinCopy(ctx, footer)
	case len(p.parts) == 1:
		return p.staged(p.parts[0].Name), nil
	}
	// A groom of the first release that ran as root kept its parts for itself.
	editor, ok := storage.EditorOf(p.fs, p.folder)
	if !ok || !begun && errors.Is(editor.Extend(ctx, p.staged(p.parts[0].Name), 0, nil), iofs.ErrPermission) {
		return p.joinCopy(ctx, footer)
	}
	return p.staged(joinedName), p.joinInPlace(ctx, editor, footer)
}

// joinInPlace appends the rest to the first part, and frees the others as it goes.
//
// The size of the first part is the only record of progress. A stride is begun once the one before it is durable,
// and that one is freed only then. So a stride that the file has passed is done, and one that it has not passed
// was still whole when it was read. A repeat or a rival can thus only write the same bytes to the same place.
func (p publication) joinInPlace(ctx context.Context, editor storage.Editor, footer []byte) error {
	first, size := p.staged(p.parts[0].Name), SizeOf(p.parts)+int64(len(footer))
	buffer := make([]byte, min(stride, size))
	kept, keptFrom := p.parts[1:], p.parts[0].Size
	for from := keptFrom; from < size; from += stride {
		piece := buffer[:min(stride, size-from)]
		unread := p.read(ctx, piece, from, footer)
		if unread == nil {
			if err := editor.Extend(ctx, first, from, piece); err != nil {
				return err
			}
		} else if file, err := p.fs.Stat(ctx, first); err != nil || file.Size <= from+int64(len(piece)) {
			return errors.Join(unread, err)
		}
		for ; len(kept) > 0 && keptFrom+kept[0].Size <= from; kept, keptFrom = kept[1:], keptFrom+kept[0].Size {
			if err := p.fs.Remove(ctx, p.staged(kept[0].Name)); err != nil {
				return err
			}
		}
		if len(kept) > 0 && keptFrom < from {
			_ = editor.Release(ctx, p.staged(kept[0].Name), from-keptFrom) // If it cannot be freed by degrees, it goes whole.
		}
	}
	if err := p.verify(ctx, first, p.parts...); errors.Is(err, errForeign) {
		return badParts{err}
	} else if err != nil {
		return err
	}
	return p.fs.Move(ctx, first, p.staged(joinedName))
}

// joinCopy writes a new file. It has a name of its own, so that no rival replaces it once it has its permissions.
func (p publication) joinCopy(ctx context.Context, footer []byte) (string, error) {
	url := p.staged("copy-" + rand.Text())
	w, err := p.fs.Create(ctx, url)
	if err != nil {
		return "", err
	}
	defer w.Abort()
	for _, part := range p.parts {
		if err := storage.Copy(ctx, w, p.fs, storage.File{URL: p.staged(part.Name), Size: part.Size}); err != nil {
			return "", err
		}
	}
	if _, err := w.Write(footer); err != nil {
		return "", err
	}
	if err := w.Commit(); err != nil {
		return "", err
	}
	// Copying takes a while, in which a rival may have finished and a later job may have replaced its output.
	staged, err := look(ctx, p.fs, p.folder)
	if err != nil {
		return "", err
	}
	return url, staged.holds(p.parts)
}

// read fills piece with the bytes that belong at offset in the joined file.
func (p publication) read(ctx context.Context, piece []byte, offset int64, footer []byte) error {
	for _, part := range p.parts {
		if n := min(part.Size-offset, int64(len(piece))); n > 0 {
			r, err := p.fs.Open(ctx, storage.File{URL: p.staged(part.Name)})
			if err != nil {
				return err
			}
			_, err = io.ReadFull(io.NewSectionReader(r, offset, n), piece[:n])
			if r.Close(); err != nil {
				return fmt.Errorf("read %s: %w", p.staged(part.Name), err)
			}
			piece = piece[n:]
		}
		offset = max(offset-part.Size, 0)
	}
	copy(piece, footer[offset:])
	return nil
}
