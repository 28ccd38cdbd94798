package s3fs

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"github.com/lockstep-bsp/lockstep/bsp/storage"
)

// entry is an object or, if its key ends in a slash, a folder.
type entry struct {
	key, etag string
	size      int64
}

func (o object) describe(e entry) storage.File {
	return storage.File{URL: o.url(), Size: e.size, Version: strings.Trim(e.etag, `"`)}
}

// entries lists the keys that start with prefix, each up to its next slash: all of them, or only the first.
func (o object) entries(ctx context.Context, prefix string, onlyFirst bool) (found []entry, err error) {
	input := s3.ListObjectsV2Input{Bucket: &o.bucket, Prefix: &prefix, Delimiter: new("/"), EncodingType: types.EncodingTypeUrl}
	if onlyFirst {
		input.MaxKeys = aws.Int32(1)
	}
	// A page can be empty though more follow.
	for pages := s3.NewListObjectsV2Paginator(o.s3, &input); pages.HasMorePages() && (!onlyFirst || found == nil); {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, err
		}
		for _, folder := range page.CommonPrefixes {
			page.Contents = append(page.Contents, types.Object{Key: folder.Prefix})
		}
		for _, item := range page.Contents {
			key := aws.ToString(item.Key)
			if page.EncodingType == types.EncodingTypeUrl {
				if key, err = url.QueryUnescape(key); err != nil {
					return nil, err
				}
			}
			found = append(found, entry{key, aws.ToString(item.ETag), aws.ToInt64(item.Size)})
		}
	}
	return found, nil
}

// isFolder reports whether some key lies below o. A bucket is always a folder.
func (o object) isFolder(ctx context.Context) (bool, error) {
	first, err := o.entries(ctx, o.prefix(), true)
	return len(first) > 0 || o.key == "", o.failure("stat", err)
}

func (s *store) Stat(ctx context.Context, url string) (storage.File, error) {
	o, err := s.object(ctx, url)
	if err != nil {
		return storage.File{}, err
	}
	return o.stat(ctx)
}

func (o object) stat(ctx context.Context) (storage.File, error) {
	var file storage.File
	var headErr error
	if o.key != "" {
		var head *s3.HeadObjectOutput
		if head, headErr = o.s3.HeadObject(ctx, &s3.HeadObjectInput{Bucket: &o.bucket, Key: &o.key}); headErr == nil {
			file = o.describe(entry{etag: aws.ToString(head.ETag), size: aws.ToInt64(head.ContentLength)})
		} else if status(headErr) == 0 || outage(headErr) {
			return file, o.failure("stat", headErr)
		}
	}
	if file.Size > 0 { // some tools mark a folder with an empty object of its very name
		return file, nil
	}
	// HEAD is refused without a reason. If that lies in the credentials or the bucket, the listing gives it.
	if folder, err := o.isFolder(ctx); err != nil || folder {
		return storage.File{URL: o.url(), Folder: true}, err
	}
	switch status(headErr) {
	case http.StatusNotFound:
		headErr = fs.ErrNotExist
	case http.StatusForbidden: // see orMissing
		// They may list "team/" but not "team", which can be nothing to them but that empty folder.
		if first, err := o.entries(ctx, o.key, true); err != nil && code(err) != "AccessDenied" {
			headErr = err
		} else if len(first) == 0 || first[0].key != o.key {
			headErr = fs.ErrNotExist
		} else { // it may have been written since
			return o.describe(first[0]), nil
		}
	}
	return file, o.failure("stat", headErr)
}

// orMissing tells why reading o was refused: those who may list only a prefix are refused a missing key too.
func (o object) orMissing(ctx context.Context, err error) error {
	if code(err) == "AccessDenied" {
		if _, err := o.stat(ctx); errors.Is(err, fs.ErrNotExist) {
			return fs.ErrNotExist
		}
	}
	return err
}

func (s *store) List(ctx context.Context, url string) ([]storage.File, error) {
	o, err := s.object(ctx, url)
	if err != nil {
		return nil, err
	}
	entries, err := o.entries(ctx, o.prefix(), false)
	if err == nil && len(entries) == 0 && o.key != "" {
		err = fs.ErrNotExist
	}
	if err != nil {
		return nil, o.failure("list", err)
	}
	children := map[string]storage.File{}
	for _, e := range entries {
		if e.key == o.prefix() {
			continue
		}
		key, folder := strings.CutSuffix(e.key, "/")
		file := o.at(key).describe(e)
		file.Folder = folder
		other, twice := children[key]
		if name := strings.TrimPrefix(key, o.prefix()); name == "" || name == "." || name == ".." || twice && file.Size+other.Size > 0 {
			return nil, o.failure("list", fmt.Errorf("the key %q cannot be read as a path", e.key))
		}
		if !other.Folder {
			children[key] = file
		}
	}
	return slices.SortedFunc(maps.Values(children), func(a, b storage.File) int { return strings.Compare(a.URL, b.URL) }), nil
}
