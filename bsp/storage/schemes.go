package storage

import (
	"context"
	"fmt"
	iofs "io/fs"
	"maps"
	"slices"
	"strings"
)

// Schemes is an [FS] that hands each call to the file system of its URL's scheme. Plain paths go to "file".
type Schemes map[string]FS

func (s Schemes) pick(url string) (FS, error) {
	if fs, ok := s[Scheme(url)]; ok {
		return fs, nil
	}
	known := slices.Sorted(maps.Keys(s))
	return nil, fmt.Errorf("%s: the scheme %s:// is not available here; use one of %s://",
		url, Scheme(url), strings.Join(known, "://, "))
}

// Stat implements [FS].
func (s Schemes) Stat(ctx context.Context, url string) (File, error) {
	fs, err := s.pick(url)
	if err != nil {
		return File{}, err
	}
	return fs.Stat(ctx, url)
}

// List implements [FS].
func (s Schemes) List(ctx context.Context, url string) ([]File, error) {
	fs, err := s.pick(url)
	if err != nil {
		return nil, err
	}
	return fs.List(ctx, url)
}

// Open implements [FS].
func (s Schemes) Open(ctx context.Context, file File) (Reader, error) {
	fs, err := s.pick(file.URL)
	if err != nil {
		return nil, err
	}
	return fs.Open(ctx, file)
}

// Create implements [FS].
func (s Schemes) Create(ctx context.Context, url string) (Writer, error) {
	fs, err := s.pick(url)
	if err != nil {
		return nil, err
	}
	return fs.Create(ctx, url)
}

// Mkdir implements [FS].
func (s Schemes) Mkdir(ctx context.Context, url string, perm iofs.FileMode) error {
	fs, err := s.pick(url)
	if err != nil {
		return err
	}
	return fs.Mkdir(ctx, url, perm)
}

// Move implements [FS].
func (s Schemes) Move(ctx context.Context, from, to string) error {
	if Scheme(from) != Scheme(to) {
		return fmt.Errorf("cannot move %s to %s: their schemes differ", from, to)
	}
	fs, err := s.pick(from)
	if err != nil {
		return err
	}
	return fs.Move(ctx, from, to)
}

// Remove implements [FS].
func (s Schemes) Remove(ctx context.Context, url string) error {
	fs, err := s.pick(url)
	if err != nil {
		return err
	}
	return fs.Remove(ctx, url)
}
