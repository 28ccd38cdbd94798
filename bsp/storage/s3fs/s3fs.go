// Package s3fs is the s3://BUCKET/KEY file system, for Amazon S3 and the stores that speak its protocol.
//
// It is set up by the usual AWS environment variables and shared files. A folder is a prefix that some key has;
// Mkdir writes the empty "folder/" object that the AWS console does.
package s3fs

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
	"golang.org/x/sync/errgroup"

	"github.com/lockstep-bsp/lockstep/bsp/storage"
)

const (
	// maxSingleCopy is the largest object that S3 copies in one request.
	maxSingleCopy = 5 << 30
	// parallelRemovals is how many objects of a folder are deleted at once.
	parallelRemovals = 8
)

// New returns the file system of s3:// URLs. It reads its settings when it is first used.
func New() storage.FS { return store{sync.OnceValues(connect)} }

type store struct{ connect func() (*minio.Core, error) }

func connect() (*minio.Core, error) {
	s, err := loadSettings()
	if err != nil {
		return nil, err
	}
	provider, err := s.provider()
	if err != nil {
		return nil, err
	}
	return minio.NewCore(s.endpoint.Host, &minio.Options{
		Creds: credentials.New(provider), Secure: s.endpoint.Scheme == "https", Region: s.region,
	})
}

// object is a place in a bucket, which may hold an object, a folder or nothing.
type object struct {
	s3          *minio.Core
	bucket, key string
}

func (s store) object(url string) (object, error) {
	bucket, key, _ := strings.Cut(storage.Path(url), "/")
	if bucket == "" {
		return object{}, fmt.Errorf("%s names no bucket; write s3://BUCKET/KEY", url)
	}
	s3, err := s.connect()
	return object{s3, bucket, strings.TrimSuffix(key, "/")}, err
}

func (o object) url() string { return "s3://" + o.bucket + strings.TrimSuffix("/"+o.key, "/") }

// prefix is what the keys in the folder start with.
func (o object) prefix() string { return strings.TrimPrefix(o.key+"/", "/") }

// failure gives an error from S3 its standard meaning, or says what to do about it.
func (o object) failure(op string, err error) error {
	if err == nil {
		return nil
	}
	switch response := minio.ToErrorResponse(err); {
	case response.Code == minio.NoSuchBucket:
		err = fmt.Errorf("%s has no bucket %q", o.s3.EndpointURL().Host, o.bucket)
	case response.Code == minio.NoSuchKey || response.Code == minio.NoSuchUpload:
		err = fs.ErrNotExist
	case response.StatusCode == http.StatusPreconditionFailed:
		err = storage.ErrChanged
	case response.StatusCode == http.StatusForbidden:
		err = fmt.Errorf("%w by %s (%s); check the AWS credentials in the environment of the masters and grooms",
			fs.ErrPermission, o.s3.EndpointURL().Host, response.Code)
	}
	return &fs.PathError{Op: op, Path: o.url(), Err: err}
}

func (o object) describe(info minio.ObjectInfo) storage.File {
	return storage.File{URL: o.url(), Size: info.Size, Version: info.ETag}
}

// isFolder reports whether some key lies below o. A bucket is always a folder.
func (o object) isFolder(ctx context.Context) (bool, error) {
	for info := range o.s3.ListObjectsIter(ctx, o.bucket, minio.ListObjectsOptions{Prefix: o.prefix(), MaxKeys: 1}) {
		return info.Err == nil, o.failure("stat", info.Err)
	}
	return o.key == "", ctx.Err()
}

// entries lists the objects and prefixes directly below o, page by page, its own marker included.
func (o object) entries(ctx context.Context) ([]minio.ObjectInfo, error) {
	var entries []minio.ObjectInfo
	for info := range o.s3.ListObjectsIter(ctx, o.bucket, minio.ListObjectsOptions{Prefix: o.prefix()}) {
		if info.Err != nil {
			return nil, o.failure("list", info.Err)
		}
		entries = append(entries, info)
	}
	return entries, ctx.Err() // the listing just stops when ctx ends
}

func (s store) Stat(ctx context.Context, url string) (storage.File, error) {
	o, err := s.object(url)
	if err != nil {
		return storage.File{}, err
	}
	var info minio.ObjectInfo
	if o.key != "" {
		info, err = o.s3.StatObject(ctx, o.bucket, o.key, minio.StatObjectOptions{})
		if err = o.failure("stat", err); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return storage.File{}, err
		}
	}
	if info.Size == 0 { // some tools mark a folder with an empty object of its very name
		if folder, err := o.isFolder(ctx); err != nil || folder {
			return storage.File{URL: o.url(), Folder: true}, err
		}
	}
	return o.describe(info), err
}

func (s store) List(ctx context.Context, url string) ([]storage.File, error) {
	o, err := s.object(url)
	if err != nil {
		return nil, err
	}
	entries, err := o.entries(ctx)
	if err != nil {
		return nil, err
	}
	if len(entries) == 0 && o.key != "" {
		return nil, o.failure("list", fs.ErrNotExist)
	}
	children := map[string]storage.File{}
	for _, info := range entries {
		if info.Key == o.prefix() {
			continue
		}
		key, folder := strings.CutSuffix(info.Key, "/")
		file := object{o.s3, o.bucket, key}.describe(info)
		file.Folder = folder
		other, twice := children[key]
		if name := strings.TrimPrefix(key, o.prefix()); name == "" || name == "." || name == ".." || twice && file.Size+other.Size > 0 {
			return nil, o.failure("list", fmt.Errorf("the key %q cannot be read as a path", info.Key))
		}
		if !other.Folder {
			children[key] = file
		}
	}
	return slices.SortedFunc(maps.Values(children), func(a, b storage.File) int { return strings.Compare(a.URL, b.URL) }), nil
}

// Mkdir marks each missing parent too, so that it stays when its child is removed.
func (s store) Mkdir(ctx context.Context, url string, perm fs.FileMode) error {
	o, err := s.object(url)
	if err != nil {
		return err
	}
	if exists, err := o.isFolder(ctx); err != nil || exists {
		return err
	}
	// A policy may allow one prefix and nothing above it.
	if err := s.Mkdir(ctx, storage.Dir(url), perm); err != nil && !errors.Is(err, fs.ErrPermission) {
		return err
	}
	return o.failure("mkdir", o.put(ctx, o.prefix(), nil))
}

// Move copies within the store, then deletes.
func (s store) Move(ctx context.Context, from, to string) error {
	file, err := s.Stat(ctx, from)
	if err != nil {
		return err
	}
	source, sourceErr := s.object(from)
	target, err := s.object(to)
	if err := errors.Join(sourceErr, err); err != nil || source == target {
		return err
	}
	if file.Folder {
		return source.failure("move", fmt.Errorf("moving a folder: %w", errors.ErrUnsupported))
	}
	dst := minio.CopyDestOptions{Bucket: target.bucket, Object: target.key, PartSize: 1 << 30}
	src := minio.CopySrcOptions{Bucket: source.bucket, Object: source.key}
	if file.Size <= maxSingleCopy {
		_, err = source.s3.Client.CopyObject(ctx, dst, src)
	} else {
		_, err = source.s3.ComposeObject(ctx, dst, src)
	}
	if err != nil {
		return target.failure("copy to", err)
	}
	return source.delete(ctx, source.key)
}

func (s store) Remove(ctx context.Context, url string) error {
	o, err := s.object(url)
	if err != nil {
		return err
	}
	if o.key == "" {
		return o.failure("remove", errors.New("it is a whole bucket"))
	}
	file, err := s.Stat(ctx, url)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return err
	case !file.Folder:
		return o.delete(ctx, o.key)
	}
	// The uploads of killed writers are invisible, but billed. Ending them takes a right that not everyone has.
	for upload := range o.s3.ListIncompleteUploads(ctx, o.bucket, o.prefix(), true) {
		if upload.Err == nil {
			_ = o.s3.AbortMultipartUpload(ctx, o.bucket, upload.Key, upload.UploadID)
		}
	}
	return o.removeFolder(ctx)
}

// removeFolder goes level by level, since some stores keep real folders that a flat listing does not show.
func (o object) removeFolder(ctx context.Context) error {
	entries, err := o.entries(ctx)
	if err != nil {
		return err
	}
	var removals errgroup.Group
	removals.SetLimit(parallelRemovals)
	for _, info := range entries {
		if key, folder := strings.CutSuffix(info.Key, "/"); !folder {
			removals.Go(func() error { return o.delete(ctx, key) })
		} else if key != o.key {
			err = errors.Join(err, object{o.s3, o.bucket, key}.removeFolder(ctx))
		}
	}
	if err := errors.Join(err, removals.Wait()); err != nil {
		return err
	}
	return o.delete(ctx, o.prefix())
}

func (o object) delete(ctx context.Context, key string) error {
	return o.failure("remove", o.s3.RemoveObject(ctx, o.bucket, key, minio.RemoveObjectOptions{}))
}
