package s3fs

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net/http"
	"strings"
	"testing"

	"github.com/lockstep-bsp/lockstep/bsp/private/fssuite"
	"github.com/lockstep-bsp/lockstep/bsp/storage"
	"github.com/lockstep-bsp/lockstep/bsp/storage/storagetest"
)

func wantMissing(t *testing.T, err error) {
	t.Helper()
	if !errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) {
		t.Errorf("got %v, want a missing file", err)
	}
}

// teamFolder is the one prefix that its user has rights to. It starts with no key.
func teamFolder(t *testing.T) (*mock, fssuite.Folder) {
	m := newMock(t)
	m.only, m.region = "org/team/", "eu-west-1"
	m.configure(t, nil, keys+" AWS_REGION=us-west-2")
	return m, fssuite.Folder{T: t, FS: New(), URL: "s3://bucket/org/team"}
}

func TestOnePrefixInAnotherRegion(t *testing.T) {
	_, f := teamFolder(t)
	_, err := f.FS.Stat(t.Context(), f.URL)
	wantMissing(t, err)
	storagetest.Run(t, f.FS, f.URL)
	f.Want(fssuite.Tree{})
	for _, url := range []string{"s3://bucket/file", "s3://bucket/absent", "s3://bucket/org", "s3://bucket"} {
		_, err := f.FS.Stat(t.Context(), url)
		wantFailure(t, err, true, "AccessDenied")
	}
	wantFailure(t, f.FS.Mkdir(t.Context(), "s3://bucket/org/other", 0o777), true, "AccessDenied")
}

func TestKeyThatVanishesUnderOnePrefixIsMissing(t *testing.T) {
	m, f := teamFolder(t)
	f.Put(fssuite.Tree{"read": "1", "moved": "2"})
	m.change(func() {
		m.first = func(_ http.ResponseWriter, r *http.Request) bool {
			if r.Header.Get("Range") != "" {
				delete(m.objects, "org/team/read")
			} else if r.Header.Get("X-Amz-Copy-Source") != "" {
				delete(m.objects, "org/team/moved")
			}
			return false
		}
	})
	_, err := storage.ReadFile(t.Context(), f.FS, f.At("read"))
	wantMissing(t, err)
	wantMissing(t, f.FS.Move(t.Context(), f.At("moved"), f.At("target")))
}

func TestKeyThatMayBeListedButNotReadIsNotMissing(t *testing.T) {
	m := newMock(t)
	m.first = func(w http.ResponseWriter, r *http.Request) bool {
		if r.URL.Path == "/bucket/file" {
			refuse(w, http.StatusForbidden, "AccessDenied")
		}
		return r.URL.Path == "/bucket/file"
	}
	m.configure(t, nil, keys)
	_, err := storage.ReadFile(t.Context(), New(), "s3://bucket/file")
	wantFailure(t, err, true, "AccessDenied")
}

func TestAnswersOfTheStore(t *testing.T) {
	for _, c := range []struct {
		status          int
		code, variables string
		final           bool
		words           string
	}{
		{403, "InvalidAccessKeyId", keys, true, "(InvalidAccessKeyId); check the AWS credentials"},
		{400, "ExpiredToken", keys, true, "(ExpiredToken); check the AWS credentials"},
		{403, "AccessDenied", "", true, "no AWS credentials were found"},
		{404, "NoSuchBucket", keys, true, `no bucket "bucket"`},
		{400, "AuthorizationHeaderMalformed", keys, true, "check AWS_REGION"},
		{403, "QuotaExceeded", keys, false, "QuotaExceeded"},
		{503, "SlowDown", keys, false, "503"},
		{500, "InternalError", keys, false, "500"},
	} {
		t.Run(c.code, func(t *testing.T) {
			m := newMock(t)
			m.region = "eu-west-1"
			m.first = func(w http.ResponseWriter, _ *http.Request) bool {
				refuse(w, c.status, c.code)
				return true
			}
			m.configure(t, nil, c.variables)
			files := New()
			wantFailure(t, statError(t, files), c.final, c.words)
			if c.status == http.StatusNotFound || c.status >= 500 { // these say nothing of the region
				m.change(func() { m.first = nil })
				m.wantSigner(t, files, "ENV")
			}
		})
	}
}

func TestMkdirMakesOneFolder(t *testing.T) {
	m := newMock(t)
	m.configure(t, nil, keys)
	f := fssuite.Folder{T: t, FS: New(), URL: "s3://bucket"}
	wantMissing(t, f.FS.Mkdir(t.Context(), f.At("a/b"), 0o700))
	f.Want(fssuite.Tree{"file": "text"})
	for _, name := range []string{"a", "a/b", "a/b"} {
		f.Must(f.FS.Mkdir(t.Context(), f.At(name), 0o700))
	}
	f.Want(fssuite.Tree{"file": "text", "a/b/": ""})
}

// Jobs keep their inputs' versions in the log, so the spelling must outlast an upgrade.
func TestVersionIsTheBareETag(t *testing.T) {
	newMock(t).configure(t, nil, keys)
	if file := (fssuite.Folder{T: t, FS: New(), URL: "s3://bucket"}).Stat("file"); file.Version != "1cb251ec0d568de6a929b520c4aed8d1" {
		t.Errorf("got %+v", file)
	}
}

func TestMoveOfMoreThanOneRequestCanCopy(t *testing.T) {
	for _, failing := range []string{"", "3"} {
		m := newMock(t)
		m.first = func(w http.ResponseWriter, r *http.Request) bool {
			switch part := r.URL.Query().Get("partNumber"); {
			case r.Method == http.MethodHead && r.URL.Path == "/bucket/file":
				w.Header().Set("Content-Length", fmt.Sprint(5<<30+1))
				w.Header().Set("ETag", `"v1"`)
			case part == "":
				return false
			case part == failing || r.Header.Get("X-Amz-Copy-Source-If-Match") != `"v1"`:
				refuse(w, http.StatusPreconditionFailed, "PreconditionFailed")
			default: // the part stands for its range
				m.uploads["0"][int(part[0]-'0')] = strings.TrimPrefix(r.Header.Get("X-Amz-Copy-Source-Range"), "bytes=") + " "
				fmt.Fprint(w, "<CopyPartResult><ETag>e</ETag></CopyPartResult>")
			}
			return true
		}
		m.configure(t, nil, keys)
		err := New().Move(t.Context(), "s3://bucket/file", "s3://bucket/moved")
		want, wantErr := map[string]string{"file": "text"}, storage.ErrChanged
		if failing == "" {
			want, wantErr = map[string]string{"moved": "0-1073741823 1073741824-2147483647 2147483648-3221225471 " +
				"3221225472-4294967295 4294967296-5368709119 5368709120-5368709120 "}, nil
		}
		m.change(func() {
			if aborted := m.uploads["0"] == nil; !errors.Is(err, wantErr) || !maps.Equal(m.objects, want) || aborted != (failing != "") {
				t.Errorf("got %v and %q, aborted: %v; want %v and %q", err, m.objects, aborted, wantErr, want)
			}
		})
	}
}
