package main

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"maps"
	"path"
	"slices"
	"strings"
	"time"
)

type file struct {
	content []byte
	mode    int64
}

func plain(content []byte) file      { return file{content, 0o644} }
func executable(content []byte) file { return file{content, 0o755} }

// tree holds files by their paths. A path that ends in a slash is a folder, which need be named only for its mode.
type tree map[string]file

func (t tree) add(folder string, files tree) {
	for name, f := range files {
		t[path.Join(folder, name)] = f
	}
}

// pack returns a .tar.gz of the files.
func (t tree) pack(prefix string, modified time.Time) ([]byte, error) {
	var packed bytes.Buffer
	compressor := gzip.NewWriter(&packed)
	err := errors.Join(t.write(compressor, prefix, modified), compressor.Close())
	return packed.Bytes(), err
}

// write writes a tar of the files and their folders, owned by root, with prefix before each name.
func (t tree) write(to io.Writer, prefix string, modified time.Time) error {
	entries := tree{}
	for name := range t {
		for folder := path.Dir(name); folder != "."; folder = path.Dir(folder) {
			entries[folder+"/"] = file{mode: 0o755}
		}
	}
	maps.Copy(entries, t)
	w := tar.NewWriter(to)
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		f := entries[name]
		header := &tar.Header{
			Name: prefix + name, Size: int64(len(f.content)), Mode: f.mode, ModTime: modified, Uname: "root", Gname: "root",
			Format: tar.FormatGNU, // dpkg cannot read PAX headers, which long names would otherwise get.
		}
		if strings.HasSuffix(name, "/") {
			header.Typeflag = tar.TypeDir
		}
		if err := w.WriteHeader(header); err != nil {
			return err
		}
		if _, err := w.Write(f.content); err != nil {
			return err
		}
	}
	return w.Close()
}
