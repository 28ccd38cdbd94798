// Package s3fs is the s3://BUCKET/KEY file system, for Amazon S3 and the stores that speak its protocol.
//
// It is set up by the usual AWS environment variables and shared files. A folder is a prefix that some key has;
// Mkdir writes the empty "folder/" object that the AWS console does.
//
// An error in the settings, the credentials, their rights or a bucket's name matches [io/fs.ErrPermission], and never
// [io/fs.ErrNotExist]. An outage, of the store or of the source of credentials, matches neither.
package s3fs

import (
	"context"
	"io/fs"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	"golang.org/x/sync/semaphore"

	"github.com/lockstep-bsp/lockstep/bsp/storage"
)

// New returns the file system of s3:// URLs. It reads its settings when it is first used.
func New() storage.FS { return &store{turn: semaphore.NewWeighted(1)} }

// object is a place in a bucket, which may hold an object, a folder or nothing.
type object struct {
	s3          *s3.Client
	bucket, key string
}

func (s *store) object(ctx context.Context, url string) (object, error) {
	bucket, key, _ := strings.Cut(storage.Path(url), "/")
	if bucket == "" {
		return object{}, refusal(url + " names no bucket; write s3://BUCKET/KEY")
	}
	c, err := s.connect(ctx)
	if err != nil {
		return object{}, &fs.PathError{Op: "reach", Path: url, Err: err}
	}
	client, err := c.clientFor(ctx, bucket)
	o := object{client, bucket, strings.TrimSuffix(key, "/")}
	return o, o.failure("reach", err)
}

// at is another place in o's bucket.
func (o object) at(key string) object { return object{o.s3, o.bucket, key} }

func (o object) parent() object { return o.at(o.key[:max(0, strings.LastIndex(o.key, "/"))]) }

func (o object) url() string { return "s3://" + o.bucket + strings.TrimSuffix("/"+o.key, "/") }

// prefix is what the keys in the folder start with.
func (o object) prefix() string { return strings.TrimPrefix(o.key+"/", "/") }
