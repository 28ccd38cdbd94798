package storage_test

import (
	"os"
	"strings"
	"testing"

	"github.com/lockstep-bsp/lockstep/bsp/private/fssuite"
	"github.com/lockstep-bsp/lockstep/bsp/storage"
)

func TestAbs(t *testing.T) {
	t.Chdir("/")
	t.Setenv("HOME", "/home/analyst")
	for typed, want := range map[string]string{
		"data/edges.txt":               "/data/edges.txt",
		"~/edges.txt":                  "/home/analyst/edges.txt",
		"./data//x/../out/":            "/data/out",
		"file:///data/100%25":          "/data/100%25",
		"file:///home/a@b/c":           "/home/a@b/c",
		"/odd/s3://name":               "/odd/s3:/name",
		"S3://bucket/out/":             "s3://bucket/out",
		"s3://bucket/mail@2024/a:b":    "s3://bucket/mail@2024/a:b",
		"hdfs://namenode:8020/a@b/./c": "hdfs://namenode:8020/a@b/c",
		"hdfs://[::1]:8020/a@b":        "hdfs://[::1]:8020/a@b",
		"hdfs:///data/":                "hdfs:///data",
		"groom:///data/a@b":            "groom://data/a@b",
		"groom://":                     "groom://",
	} {
		if got, err := storage.Abs(typed); got != want || err != nil {
			t.Errorf("Abs(%q) = %q, %v; want %q", typed, got, err, want)
		}
	}
}

func TestAbsClimbsFromWhereALinkLeads(t *testing.T) {
	f := localFolder(t, fssuite.Tree{"disk/project/": "", "disk/edges": "right", "edges": "wrong"})
	f.Must(os.Symlink("disk/project", f.At("project")))
	t.Chdir(f.At("project"))
	url, err := storage.Abs("../edges")
	f.Must(err)
	if got, err := os.ReadFile(url); string(got) != "right" {
		t.Errorf("%s holds %q (%v)", url, got, err)
	}
}

func TestAbsRefuses(t *testing.T) {
	for typed, words := range map[string]string{
		"":                                      "empty",
		"hdfs:/data/out":                        "two slashes",
		"file://data/edges":                     "not an absolute path",
		"groom://a/../../b":                     "leads out",
		"s3://KEY:hunter2@bucket/edges":         "may not hold",
		"s3://KEY:12/hunter2@bucket/edges":      "may not hold",
		"hdfs://analyst:hunter2/x@namenode/a":   "may not hold",
		"hdfs://hunter2@namenode:8020/a":        "may not hold",
		"s3://bucket/a?X-Amz-Signature=hunter2": "may not hold",
	} {
		_, err := storage.Abs(typed)
		if err == nil || !strings.Contains(err.Error(), words) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("Abs(%q) gives the error %v, want one with %q and no secret", typed, err, words)
		}
	}
}

func TestURLParts(t *testing.T) {
	for _, c := range []struct{ url, scheme, dir, base string }{
		{"/data/edges", "file", "/data", "edges"},
		{"/data", "file", "/", "data"},
		{"file:///data/edges", "file", "file:///data", "edges"},
		{"s3://bucket/edges", "s3", "s3://bucket", "edges"},
		{"hdfs:///edges", "hdfs", "hdfs:///", "edges"},
		{"groom://edges", "groom", "groom://", "edges"},
	} {
		scheme, dir, base := storage.Scheme(c.url), storage.Dir(c.url), storage.Base(c.url)
		if scheme != c.scheme || dir != c.dir || base != c.base || storage.Join(dir, base) != c.url {
			t.Errorf("%s has the scheme %q, folder %q and name %q, which join as %q", c.url, scheme, dir, base, storage.Join(dir, base))
		}
	}
}
