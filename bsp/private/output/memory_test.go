package output_test

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/lockstep-bsp/lockstep/bsp/storage"
)

// memory is a file system whose operations take as many steps as real ones do, so that a test can stop a
// process or run another between any two. It renames like a disk under hdfs://, and copies like S3 elsewhere.
type memory struct {
	// entries has the files' contents, and nil for folders.
	entries map[string]*string
	// step comes before each step. If it returns false, the process has crashed.
	step func() bool
}

var errCrashed = errors.New("crashed")

func newMemory() memory { return memory{map[string]*string{}, func() bool { return true }} }

func (m memory) below(url string) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(m.entries)), func(u string) bool { return !strings.HasPrefix(u, url+"/") })
}

func (m memory) describe(url string) (storage.File, error) {
	content, found := m.entries[url]
	switch {
	case content != nil:
		return storage.File{URL: url, Size: int64(len(*content)), Version: "v" + *content}, nil
	case found || len(m.below(url)) > 0:
		return storage.File{URL: url, Folder: true}, nil
	}
	return storage.File{}, &fs.PathError{Op: "stat", Path: url, Err: fs.ErrNotExist}
}

func (m memory) Stat(_ context.Context, url string) (storage.File, error) {
	if !m.step() {
		return storage.File{}, errCrashed
	}
	return m.describe(url)
}

func (m memory) List(ctx context.Context, url string) (children []storage.File, err error) {
	if _, err := m.Stat(ctx, url); err != nil {
		return nil, err
	}
	for _, u := range m.below(url) {
		name, _, _ := strings.Cut(u[len(url)+1:], "/")
		child, _ := m.describe(url + "/" + name)
		children = append(children, child)
	}
	slices.SortFunc(children, func(a, b storage.File) int { return strings.Compare(a.URL, b.URL) })
	return slices.CompactFunc(children, func(a, b storage.File) bool { return a.URL == b.URL }), nil
}

type memoryReader struct {
	memory
	content *string
}

func (r memoryReader) ReadAt(p []byte, offset int64) (int, error) {
	if !r.step() {
		return 0, errCrashed
	}
	return strings.NewReader(*r.content).ReadAt(p, offset)
}

func (memoryReader) Close() error { return nil }

func (m memory) Open(ctx context.Context, file storage.File) (storage.Reader, error) {
	if _, err := m.Stat(ctx, file.URL); err != nil {
		return nil, err
	}
	return memoryReader{m, m.entries[file.URL]}, nil
}

type memoryWriter struct {
	bytes.Buffer
	memory
	url string
}

func (m memory) Create(ctx context.Context, url string) (storage.Writer, error) {
	_, err := m.Stat(ctx, storage.Dir(url))
	return &memoryWriter{memory: m, url: url}, err
}

func (w *memoryWriter) Commit() error {
	if _, err := w.Stat(context.Background(), storage.Dir(w.url)); err != nil {
		return err
	}
	if !storage.Renames(w.url) && !w.step() {
		return errCrashed
	}
	w.entries[w.url] = new(w.String())
	return nil
}

func (*memoryWriter) Abort() {}

func (m memory) Mkdir(_ context.Context, url string, _ fs.FileMode) error {
	if !m.step() {
		return errCrashed
	}
	if parent := storage.Dir(url); storage.IsPlace(parent) {
		if _, err := m.describe(parent); err != nil {
			return err
		}
	}
	m.entries[url] = nil
	return nil
}

func (m memory) Move(ctx context.Context, from, to string) error {
	if _, err := m.Stat(ctx, from); err != nil {
		return err
	}
	if !storage.Renames(from) {
		m.entries[to] = m.entries[from]
		return m.Remove(ctx, from)
	}
	if _, err := m.describe(storage.Dir(to)); err != nil {
		return err
	}
	if len(m.below(to)) > 0 {
		return fs.ErrExist
	}
	for _, url := range append(m.below(from), from) {
		m.entries[to+url[len(from):]] = m.entries[url]
		delete(m.entries, url)
	}
	return nil
}

func (m memory) Remove(_ context.Context, url string) error {
	for m.step() {
		below := m.below(url)
		if len(below) == 0 {
			delete(m.entries, url)
			return nil
		}
		delete(m.entries, below[len(below)-1])
	}
	return errCrashed
}

// editable is a memory whose files can be changed in place, as those on a disk can.
type editable struct{ memory }

func (m editable) Extend(ctx context.Context, url string, offset int64, p []byte) error {
	file, err := m.Stat(ctx, url)
	if err != nil || file.Size > offset+int64(len(p)) {
		return err
	}
	content := m.entries[url] // It stays open, whatever becomes of its name.
	for i := range p {
		if !m.step() {
			return errCrashed
		}
		at := int(offset) + i
		*content = (*content)[:at] + string(p[i:i+1]) + (*content)[min(at+1, len(*content)):]
	}
	return nil
}

func (m editable) Release(ctx context.Context, url string, length int64) error {
	if _, err := m.Stat(ctx, url); err != nil {
		return err
	}
	*m.entries[url] = strings.Repeat("\x00", int(length)) + (*m.entries[url])[length:]
	return nil
}
