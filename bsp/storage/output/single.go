package output

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	iofs "io/fs"
	"sync"

	"github.com/lockstep-bsp/lockstep/bsp/storage"
)

// Merger writes the parts of an output to w as one file. The same parts must give the same bytes.
type Merger func(w io.Writer, parts []*io.SectionReader) error

var mergers sync.Map // format → Merger

// RegisterMerger sets how the parts of a format are joined. Text formats need none: they are concatenated.
func RegisterMerger(format string, merge Merger) { mergers.Store(format, merge) }

// asFile joins the parts in the staging folder and moves the result to the target.
func (p publication) asFile(ctx context.Context) error {
	// Where the staging is removed file by file, the receipt outlasts the parts.
	receipt := storage.Join(p.staging(), "published")
	if found, err := look(ctx, p.fs, receipt); err != nil || found.exists {
		return err
	}
	target, staged, err := p.survey(ctx)
	switch {
	case err != nil:
		return err
	case !staged.exists && target.exists && !p.merged():
		if err := p.verify(ctx, p.URL, p.parts...); err != nil {
			return fmt.Errorf("the parts in %s are gone: %w", p.folder, err)
		}
		return nil
	case !staged.exists:
		return fmt.Errorf("the parts in %s are gone: %w", p.folder, iofs.ErrNotExist)
	}
	if err := staged.holds(p.parts); err != nil {
		return err
	}
	joined := storage.Join(p.staging(), "joined")
	digest, err := p.join(ctx, staged, joined)
	if err != nil {
		return err
	}
	// Joining takes a while, in which an output may have appeared or a rival may have finished.
	if target, staged, err = p.survey(ctx); err != nil {
		return err
	}
	if err := staged.holds(p.parts); err != nil {
		return err
	}
	if refusal := p.admit(target); refusal == nil {
		err = p.replace(ctx, target, joined)
	} else if same, err := p.hasDigest(ctx, target, digest); err != nil {
		return err
	} else if !same {
		return refusal
	}
	if err != nil {
		return err
	}
	return storage.WriteFile(ctx, p.fs, receipt, nil)
}

// replace moves the joined file to the target, or to where a link there leads.
func (p publication) replace(ctx context.Context, target place, joined string) error {
	url, err := storage.Follow(p.URL)
	if err == nil && target.exists {
		err = storage.CopyAccess(ctx, p.fs, url, joined)
	}
	if err != nil {
		return err
	}
	return p.fs.Move(ctx, joined, url)
}

// merged reports whether the output is one file that a [Merger] makes, whose bytes the parts' checksums say nothing of.
func (t Target) merged() bool {
	format, single := Format(t.URL)
	_, found := mergers.Load(format)
	return single && found
}

// hasDigest tells this job's own file, published before a crash, from another that took its name.
func (p publication) hasDigest(ctx context.Context, target place, digest []byte) (bool, error) {
	if target.Folder || !p.merged() && target.Size != SizeOf(p.parts) {
		return false, nil
	}
	hash := sha256.New()
	target.Version = "" // a rival may put the same bytes there again
	err := storage.Copy(ctx, hash, p.fs, target.File)
	return bytes.Equal(hash.Sum(nil), digest), err
}

// join writes the staged parts to url as one file, and returns its digest.
func (p publication) join(ctx context.Context, staged place, url string) ([]byte, error) {
	w, err := p.fs.Create(ctx, url)
	if err != nil {
		return nil, err
	}
	defer w.Abort()
	files := make([]storage.File, len(p.parts))
	for i, part := range p.parts {
		files[i], _ = staged.child(part.Name)
	}
	hash := sha256.New()
	if err := p.merge(ctx, io.MultiWriter(w, hash), files); err != nil {
		return nil, err
	}
	return hash.Sum(nil), w.Commit()
}

func (p publication) merge(ctx context.Context, w io.Writer, files []storage.File) error {
	format, _ := Format(p.URL)
	if merge, ok := mergers.Load(format); ok {
		parts := make([]*io.SectionReader, len(files))
		for i, file := range files {
			r, err := p.fs.Open(ctx, file)
			if err != nil {
				return err
			}
			defer r.Close()
			parts[i] = io.NewSectionReader(r, 0, file.Size)
		}
		return merge.(Merger)(w, parts)
	}
	if format == "parquet" {
		return fmt.Errorf("this program has no merger for %s parts", format)
	}
	for _, file := range files {
		if err := storage.Copy(ctx, w, p.fs, file); err != nil {
			return err
		}
	}
	return nil
}
