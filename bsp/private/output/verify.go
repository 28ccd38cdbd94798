package output

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io"

	"github.com/lockstep-bsp/lockstep/bsp/storage"
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// PartOf describes a part with the given content.
func PartOf(name string, content []byte) Part {
	return Part{Name: name, Size: int64(len(content)), Checksum: crc32.Checksum(content, castagnoli)}
}

var errForeign = errors.New("is not what this job wrote")

// verifyMoved checks that parts which have left the staging folder arrived in the target folder.
// They may instead have been lost, and an old part can have the same name and size.
func (p publication) verifyMoved(ctx context.Context, parts ...Part) error {
	for _, part := range parts {
		if err := p.verify(ctx, storage.Join(p.URL, part.Name), part); err != nil {
			return fmt.Errorf("%s is gone from %s: %w", part.Name, p.folder, err)
		}
	}
	return nil
}

// verify reads the file at url, and checks that it is parts laid end to end, with room for a footer if it needs one.
func (p publication) verify(ctx context.Context, url string, parts ...Part) error {
	file, err := p.fs.Stat(ctx, url)
	if err != nil {
		return err
	}
	foreign := fmt.Errorf("%s %w", url, errForeign)
	if file.Folder || file.Size < SizeOf(parts) || file.Size > SizeOf(parts) && (len(parts) == 1 || p.footerOf() == nil) {
		return foreign
	}
	file.Version = "" // a rival may put the same bytes there again
	r, err := p.fs.Open(ctx, file)
	if err != nil {
		return err
	}
	defer r.Close()
	whole, buffer := io.NewSectionReader(r, 0, file.Size), make([]byte, min(file.Size+1, 8<<20))
	for _, part := range parts {
		sum := crc32.New(castagnoli)
		if _, err := io.CopyBuffer(sum, io.LimitReader(whole, part.Size), buffer); err != nil {
			return err
		}
		if sum.Sum32() != part.Checksum {
			return foreign
		}
	}
	return nil
}

// SizeOf returns the bytes of all parts.
func SizeOf(parts []Part) (size int64) {
	for _, part := range parts {
		size += part.Size
	}
	return size
}
