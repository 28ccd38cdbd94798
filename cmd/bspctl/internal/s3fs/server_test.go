package s3fs

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	"golang.org/x/sync/errgroup"

	"github.com/lockstep-bsp/lockstep/bsp/private/fssuite"
	"github.com/lockstep-bsp/lockstep/bsp/private/splitter"
	"github.com/lockstep-bsp/lockstep/bsp/storage"
	"github.com/lockstep-bsp/lockstep/bsp/storage/storagetest"
)

func realFolder(t *testing.T) fssuite.Folder {
	t.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	return fssuite.NewFolder(t, New(), fssuite.Server(t, "LOCKSTEP_TEST_S3"))
}

// objectAt reaches past the file system, to set up what other tools leave in a bucket.
func objectAt(f fssuite.Folder) object {
	o, err := f.FS.(*store).object(f.T.Context(), f.URL)
	f.Must(err)
	return o
}

func TestS3(t *testing.T) {
	f := realFolder(t)
	storagetest.Run(t, f.FS, f.URL)
}

func TestListingOfSeveralPagesWithNoFolderMarkers(t *testing.T) {
	const count = 1100
	f := realFolder(t)
	o := objectAt(f)
	var puts errgroup.Group
	puts.SetLimit(4)
	for i := range count {
		puts.Go(func() error { return o.put(t.Context(), fmt.Sprintf("%sin/part-%05d", o.prefix(), i), []byte("1 2\n")) })
	}
	f.Must(puts.Wait())
	files, err := splitter.Expand(t.Context(), f.FS, []storage.Input{{URL: f.At("in")}})
	f.Must(err)
	if len(files) != count || files[count-1].URL != f.At("in/part-01099") {
		t.Errorf("listed %d files, want %d", len(files), count)
	}
}

func TestRemoveEndsTheUploadsOfKilledWriters(t *testing.T) {
	f := realFolder(t)
	o := objectAt(f)
	uploads := func() int {
		page, err := o.s3.ListMultipartUploads(t.Context(), &s3.ListMultipartUploadsInput{Bucket: &o.bucket, Prefix: new(o.prefix())})
		f.Must(err)
		return len(page.Uploads)
	}
	f.Put(fssuite.Tree{"attempt/": ""})
	w, err := f.FS.Create(t.Context(), f.At("attempt/part"))
	f.Must(err)
	_, err = w.Write(make([]byte, firstPartSize+1))
	f.Must(err)
	before := uploads()
	f.Must(f.FS.Remove(t.Context(), f.At("attempt")))
	if after := uploads(); before != 1 || after != 0 {
		t.Errorf("%d uploads before and %d after, want 1 and 0", before, after)
	}
}

func TestMissingBucketIsNoMissingFile(t *testing.T) {
	_, err := realFolder(t).FS.Stat(t.Context(), "s3://no-such-bucket/out")
	if !errors.Is(err, fs.ErrPermission) || errors.Is(err, fs.ErrNotExist) || !strings.Contains(err.Error(), `no bucket "no-such-bucket"`) {
		t.Errorf("got %v", err)
	}
}

func TestWrongSecretIsExplainedButNotShown(t *testing.T) {
	f := realFolder(t)
	t.Setenv("AWS_SECRET_ACCESS_KEY", "hunter2")
	_, err := New().Stat(t.Context(), f.URL)
	if !errors.Is(err, fs.ErrPermission) || !strings.Contains(err.Error(), "check the AWS credentials") || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("got %v", err)
	}
}
