package s3fs

import (
	"bytes"
	"context"
	"crypto/md5"
	"encoding/base64"
	"io/fs"

	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/lockstep-bsp/lockstep/bsp/storage"
)

const (
	// firstPartSize is what a writer buffers. It doubles every partsPerSize parts, which fits
	// several terabytes into the 10,000 parts that S3 allows.
	firstPartSize = 8 << 20
	partsPerSize  = 1000
)

func (s *store) Create(ctx context.Context, url string) (storage.Writer, error) {
	o, err := s.object(ctx, url)
	if err != nil {
		return nil, err
	}
	if err := o.checkParent(ctx, "create"); err != nil {
		return nil, err
	}
	return &writer{upload: upload{object: o}, ctx: ctx}, nil
}

// writer sends a small file in one request, and a large one as a multipart upload.
type writer struct {
	upload
	ctx    context.Context
	buffer []byte
	err    error
}

func (w *writer) Write(p []byte) (n int, err error) {
	for w.err == nil && n < len(p) {
		room := firstPartSize<<(len(w.parts)/partsPerSize) - len(w.buffer)
		if room == 0 {
			w.err = w.failure("write", w.sendPart())
			continue
		}
		room = min(room, len(p)-n)
		w.buffer = append(w.buffer, p[n:n+room]...)
		n += room
	}
	return n, w.err
}

func (w *writer) sendPart() error {
	ctx, cancel := context.WithTimeout(w.ctx, transferTimeout)
	defer cancel()
	return w.addPart(ctx, func(number *int32) (*string, error) {
		part, err := w.s3.UploadPart(ctx, &s3.UploadPartInput{
			Bucket: &w.bucket, Key: &w.key, UploadId: w.id, PartNumber: number,
			Body: bytes.NewReader(w.buffer), ContentMD5: checksum(w.buffer),
		})
		if err != nil {
			return nil, err
		}
		w.buffer = w.buffer[:0]
		return part.ETag, nil
	})
}

func (w *writer) Commit() error {
	defer w.Abort()
	if w.err != nil {
		return w.err
	}
	if err := w.checkParent(w.ctx, "create"); err != nil {
		return err
	}
	if w.id == nil {
		return w.failure("write", w.put(w.ctx, w.key, w.buffer))
	}
	err := w.sendPart()
	if err == nil {
		err = w.complete(w.ctx)
	}
	return w.failure("write", err)
}

func (w *writer) Abort() {
	w.abort(w.ctx)
	w.buffer, w.err = nil, w.failure("write", fs.ErrClosed)
}

// put writes a whole object to o's bucket.
func (o object) put(ctx context.Context, key string, data []byte) error {
	ctx, cancel := context.WithTimeout(ctx, transferTimeout)
	defer cancel()
	_, err := o.s3.PutObject(ctx, &s3.PutObjectInput{Bucket: &o.bucket, Key: &key, Body: bytes.NewReader(data), ContentMD5: checksum(data)})
	return err
}

// checksum is the Content-MD5 by which the store notices bytes damaged on the way.
func checksum(data []byte) *string {
	sum := md5.Sum(data)
	return new(base64.StdEncoding.EncodeToString(sum[:]))
}
