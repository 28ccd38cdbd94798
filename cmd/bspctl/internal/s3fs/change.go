package s3fs

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/smithy-go/encoding/httpbinding"
	"golang.org/x/sync/errgroup"

	"github.com/lockstep-bsp/lockstep/bsp/storage"
)

const (
	// maxSingleCopy is the largest object that S3 copies in one request. A larger one goes in parts of copyPartSize.
	maxSingleCopy = 5 << 30
	copyPartSize  = 1 << 30
	// parallelRemovals is how many objects of a folder are deleted at once.
	parallelRemovals = 8
)

func (s *store) Mkdir(ctx context.Context, url string, _ fs.FileMode) error {
	o, err := s.object(ctx, url)
	if err != nil {
		return err
	}
	if exists, err := o.isFolder(ctx); err != nil || exists {
		return err
	}
	// A policy may allow one prefix and nothing above it.
	if err := o.checkParent(ctx, "mkdir"); err != nil && !errors.Is(err, fs.ErrPermission) {
		return err
	}
	return o.failure("mkdir", o.put(ctx, o.prefix(), nil))
}

// checkParent stands in for the fence that removing a real folder is. It cannot stop a request already under way.
func (o object) checkParent(ctx context.Context, op string) error {
	exists, err := o.parent().isFolder(ctx)
	if err == nil && !exists {
		return o.failure(op, fs.ErrNotExist)
	}
	return err
}

// Move copies within the store, then deletes.
func (s *store) Move(ctx context.Context, from, to string) error {
	source, err := s.object(ctx, from)
	if err != nil {
		return err
	}
	file, err := source.stat(ctx)
	if err != nil {
		return err
	}
	target, err := s.object(ctx, to)
	if err != nil || source.url() == target.url() {
		return err
	}
	if file.Folder {
		return source.failure("move", fmt.Errorf("moving a folder: %w", errors.ErrUnsupported))
	}
	if err := target.copy(ctx, file); err != nil {
		return target.failure("copy to", source.orMissing(ctx, err))
	}
	return source.delete(ctx, source.key)
}

func (o object) copy(ctx context.Context, file storage.File) error {
	source := httpbinding.EscapePath(storage.Path(file.URL), false)
	if file.Size <= maxSingleCopy {
		_, err := o.s3.CopyObject(ctx, &s3.CopyObjectInput{Bucket: &o.bucket, Key: &o.key, CopySource: &source})
		return err
	}
	u := upload{object: o}
	defer u.abort(ctx)
	for offset := int64(0); offset < file.Size; offset += copyPartSize {
		if err := u.addPart(ctx, func(number *int32) (*string, error) {
			part, err := o.s3.UploadPartCopy(ctx, &s3.UploadPartCopyInput{
				Bucket: &o.bucket, Key: &o.key, UploadId: u.id, PartNumber: number,
				CopySource: &source, CopySourceIfMatch: etag(file),
				CopySourceRange: byteRange(offset, min(copyPartSize, file.Size-offset)),
			})
			if err != nil {
				return nil, err
			}
			if part.CopyPartResult == nil {
				return nil, errors.New("the store's answer names no part")
			}
			return part.CopyPartResult.ETag, nil
		}); err != nil {
			return err
		}
	}
	return u.complete(ctx)
}

func (s *store) Remove(ctx context.Context, url string) error {
	o, err := s.object(ctx, url)
	if err != nil {
		return err
	}
	if o.key == "" {
		return o.failure("remove", errors.New("it is a whole bucket"))
	}
	file, err := o.stat(ctx)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return err
	case !file.Folder:
		return o.delete(ctx, o.key)
	}
	// The uploads of killed writers are invisible, but billed. Ending them takes a right that not everyone has.
	pages := s3.NewListMultipartUploadsPaginator(o.s3, &s3.ListMultipartUploadsInput{Bucket: &o.bucket, Prefix: new(o.prefix())})
	for pages.HasMorePages() {
		page, err := pages.NextPage(ctx)
		if err != nil {
			break
		}
		for _, left := range page.Uploads {
			(&upload{object: o.at(aws.ToString(left.Key)), id: left.UploadId}).abort(ctx)
		}
	}
	return o.removeFolder(ctx)
}

// removeFolder goes level by level, since some stores keep real folders that a flat listing does not show.
func (o object) removeFolder(ctx context.Context) error {
	entries, err := o.entries(ctx, o.prefix(), false)
	if err != nil {
		return o.failure("list", err)
	}
	var removals errgroup.Group
	removals.SetLimit(parallelRemovals)
	for _, e := range entries {
		if key, folder := strings.CutSuffix(e.key, "/"); !folder {
			removals.Go(func() error { return o.delete(ctx, key) })
		} else if key != o.key {
			err = errors.Join(err, o.at(key).removeFolder(ctx))
		}
	}
	if err := errors.Join(err, removals.Wait()); err != nil {
		return err
	}
	return o.delete(ctx, o.prefix())
}

func (o object) delete(ctx context.Context, key string) error {
	_, err := o.s3.DeleteObject(ctx, &s3.DeleteObjectInput{Bucket: &o.bucket, Key: &key})
	return o.failure("remove", err)
}
