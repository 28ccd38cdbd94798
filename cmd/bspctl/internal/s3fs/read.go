package s3fs

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/lockstep-bsp/lockstep/bsp/storage"
)

const (
	// transferTimeout ends a request for one range or one part that has stalled.
	transferTimeout = 5 * time.Minute
	maxRange        = 64 << 20
	// readTries covers answers that break off. The client itself retries requests that get none.
	readTries = 3
)

func (s *store) Open(ctx context.Context, file storage.File) (storage.Reader, error) {
	o, err := s.object(ctx, file.URL)
	if err != nil {
		return nil, err
	}
	now, err := o.stat(ctx)
	switch {
	case err != nil:
		return nil, err
	case now.Folder:
		return nil, o.failure("open", errors.New("it is a folder"))
	case file.Version != "" && file.Version != now.Version:
		return nil, o.failure("open", storage.ErrChanged)
	}
	return reader{o, ctx, now}, nil
}

// reader asks for every range on condition that the object is still the one it opened.
type reader struct {
	object
	ctx  context.Context
	file storage.File
}

func (r reader) ReadAt(p []byte, offset int64) (n int, err error) {
	for piece := range slices.Chunk(p[:max(0, min(int64(len(p)), r.file.Size-offset))], maxRange) {
		again := true
		for try := 0; again && try < readTries; try++ {
			again, err = r.fill(piece, offset+int64(n))
		}
		if err != nil {
			return n, r.failure("read", r.orMissing(r.ctx, err))
		}
		n += len(piece)
	}
	if n < len(p) {
		return n, io.EOF
	}
	return n, nil
}

func (r reader) fill(p []byte, offset int64) (brokeOff bool, err error) {
	ctx, cancel := context.WithTimeout(r.ctx, transferTimeout)
	defer cancel()
	got, err := r.s3.GetObject(ctx, &s3.GetObjectInput{
		Bucket: &r.bucket, Key: &r.key, Range: byteRange(offset, int64(len(p))), IfMatch: etag(r.file),
	})
	if err != nil {
		return false, err
	}
	defer got.Body.Close()
	_, err = io.ReadFull(got.Body, p)
	return err != nil, err
}

func (reader) Close() error { return nil }

func byteRange(offset, length int64) *string {
	return new(fmt.Sprintf("bytes=%d-%d", offset, offset+length-1))
}

func etag(file storage.File) *string { return new(`"` + file.Version + `"`) }
