package s3fs

import (
	"context"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
)

// abortTimeout bounds the removal of an unfinished upload, which goes on after its context has ended.
const abortTimeout = 10 * time.Second

// upload makes an object from parts. It has an id from its first part until it is completed or aborted.
type upload struct {
	object
	id    *string
	parts []types.CompletedPart
}

// addPart has send put the next part in the store.
func (u *upload) addPart(ctx context.Context, send func(number *int32) (etag *string, err error)) error {
	if u.id == nil {
		begun, err := u.s3.CreateMultipartUpload(ctx, &s3.CreateMultipartUploadInput{Bucket: &u.bucket, Key: &u.key})
		if err != nil {
			return err
		}
		u.id = begun.UploadId
	}
	number := int32(len(u.parts) + 1)
	etag, err := send(&number)
	u.parts = append(u.parts, types.CompletedPart{PartNumber: &number, ETag: etag})
	return err
}

func (u *upload) complete(ctx context.Context) error {
	_, err := u.s3.CompleteMultipartUpload(ctx, &s3.CompleteMultipartUploadInput{
		Bucket: &u.bucket, Key: &u.key, UploadId: u.id, MultipartUpload: &types.CompletedMultipartUpload{Parts: u.parts},
	})
	if err == nil {
		u.id = nil
	}
	return err
}

// abort reports nothing, since removing the folder tries again.
func (u *upload) abort(ctx context.Context) {
	if u.id != nil {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), abortTimeout)
		defer cancel()
		_, _ = u.s3.AbortMultipartUpload(ctx, &s3.AbortMultipartUploadInput{Bucket: &u.bucket, Key: &u.key, UploadId: u.id})
		u.id = nil
	}
}
