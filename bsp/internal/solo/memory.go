package solo

import (
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"sync"

	"github.com/lockstep-bsp/lockstep/bsp/storage"
)

// Memory is a store in memory, with the two methods that a worker uses. Its zero value is empty.
type Memory struct {
	storage.FS
	// Files maps the URL of each committed file to its bytes.
	Files sync.Map
}

// Open implements [storage.FS].
func (m *Memory) Open(_ context.Context, file storage.File) (storage.Reader, error) {
	data, ok := m.Files.Load(file.URL)
	if !ok {
		return nil, fmt.Errorf("%s: %w", file.URL, fs.ErrNotExist)
	}
	return memoryReader{bytes.NewReader(data.([]byte))}, nil
}

// Create implements [storage.FS].
func (m *Memory) Create(_ context.Context, url string) (storage.Writer, error) {
	return &memoryWriter{store: m, url: url}, nil
}

type memoryReader struct{ *bytes.Reader }

func (memoryReader) Close() error { return nil }

type memoryWriter struct {
	bytes.Buffer
	store *Memory
	url   string
}

func (w *memoryWriter) Commit() error {
	w.store.Files.Store(w.url, w.Bytes())
	return nil
}

func (*memoryWriter) Abort() {}
