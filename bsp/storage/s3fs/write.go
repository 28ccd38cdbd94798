package s3fs

import (
	"bytes"
	"context"
	"crypto/md5"
	"encoding/base64"
	"io/fs"
	"time"

	"github.com/minio/minio-go/v7"

	"github.com/lockstep-bsp/lockstep/bsp/storage"
)

const (
	// firstPartSize is what a writer buffers. It doubles every partsPerSize parts, which fits
	// several terabytes into the 10,000 parts that S3 allows.
	firstPartSize = 8 << 20
	partsPerSize  = 1000
	// abortTimeout bounds the removal of an unfinished upload, which goes on after the writer's context has ended.
	abortTimeout = 10 * time.Second
)

func (s store) Create(ctx context.Context, url string) (storage.Writer, error) {
	o, err := s.object(url)
	if err != nil {
		return nil, err
	}
	folder, err := s.object(storage.Dir(url))
	if err != nil {
		return nil, err
	}
	w := &writer{object: o, ctx: ctx, folder: folder}
	if err := w.checkFolder(); err != nil {
		return nil, err
	}
	return w, nil
}

// writer sends a small file in one request, and a large one as a multipart upload.
type writer struct {
	object
	ctx    context.Context
	folder object
	buffer []byte
	upload string
	parts  []minio.CompletePart
	err    error
}

// checkFolder stands in for the fence that removing a real folder is. It cannot stop a request already under way.
func (w *writer) checkFolder() error {
	exists, err := w.folder.isFolder(w.ctx)
	if err == nil && !exists {
		return w.failure("create", fs.ErrNotExist)
	}
	return err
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

func (w *writer) sendPart() (err error) {
	ctx, cancel := context.WithTimeout(w.ctx, transferTimeout)
	defer cancel()
	if w.upload == "" {
		if w.upload, err = w.s3.NewMultipartUpload(ctx, w.bucket, w.key, minio.PutObjectOptions{}); err != nil {
			return err
		}
	}
	part, err := w.s3.PutObjectPart(ctx, w.bucket, w.key, w.upload, len(w.parts)+1, bytes.NewReader(w.buffer),
		int64(len(w.buffer)), minio.PutObjectPartOptions{Md5Base64: checksum(w.buffer), DisableContentSha256: true})
	w.parts = append(w.parts, minio.CompletePart{PartNumber: part.PartNumber, ETag: part.ETag})
	w.buffer = w.buffer[:0]
	return err
}

func (w *writer) Commit() error {
	defer w.Abort()
	if w.err != nil {
		return w.err
	}
	if err := w.checkFolder(); err != nil {
		return err
	}
	if w.upload == "" {
		return w.failure("write", w.put(w.ctx, w.key, w.buffer))
	}
	err := w.sendPart()
	if err == nil {
		_, err = w.s3.CompleteMultipartUpload(w.ctx, w.bucket, w.key, w.upload, w.parts, minio.PutObjectOptions{})
	}
	if err == nil {
		w.upload = ""
	}
	return w.failure("write", err)
}

func (w *writer) Abort() {
	if w.upload != "" {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(w.ctx), abortTimeout)
		defer cancel()
		_ = w.s3.AbortMultipartUpload(ctx, w.bucket, w.key, w.upload) // removing the folder tries again
	}
	w.upload, w.buffer, w.err = "", nil, w.failure("write", fs.ErrClosed)
}

// put writes a whole object to o's bucket.
func (o object) put(ctx context.Context, key string, data []byte) error {
	ctx, cancel := context.WithTimeout(ctx, transferTimeout)
	defer cancel()
	_, err := o.s3.PutObject(ctx, o.bucket, key, bytes.NewReader(data), int64(len(data)), checksum(data), "",
		minio.PutObjectOptions{DisableContentSha256: true})
	return err
}

// checksum is the Content-MD5 by which the store notices bytes damaged on the way.
func checksum(data []byte) string {
	sum := md5.Sum(data)
	return base64.StdEncoding.EncodeToString(sum[:])
}
