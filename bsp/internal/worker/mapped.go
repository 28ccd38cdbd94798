package worker

import (
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/lockstep-bsp/lockstep/bsp/storage"
)

// Map returns all the bytes of an input file, which a range of the task's split must name, if only an empty one.
// They last until they are released, or the worker ends. Any goroutine may call it.
//
// A remote file is mapped from the groom's cache. A local one is mapped in place, where no read can tell that it has
// changed, so the task looks again before it saves a checkpoint, returns or fails.
func (t *Task) Map(file storage.File) ([]byte, error) {
	w, path := t.w, storage.Path(file.URL)
	if !slices.ContainsFunc(t.split.Ranges, func(r storage.Range) bool { return r.File.URL == file.URL }) {
		return nil, fmt.Errorf("a task may not map %s, which is not in its split", file.URL)
	}
	r, err := t.Inputs().Open(w.ctx, file)
	if err != nil {
		return nil, err
	}
	r.Close()
	if storage.Scheme(file.URL) == "file" {
		w.mapped.Store(file.URL, file.Version)
	} else if path, err = w.Fetch(w.ctx, file); err != nil {
		return nil, readError(err, file.URL)
	}
	f, err := os.Open(path)
	if err != nil {
		return nil, readError(err, file.URL)
	}
	defer f.Close()
	w.mapping.Store(true)
	bytes, err := w.memory.Map(f, file.Size, file.URL)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file.URL, err)
	}
	return bytes, nil
}

// checkMapped says which of the local files that were mapped has changed, if any has.
func (w *worker) checkMapped() error {
	for url, version := range w.mapped.Range {
		touched := w.checkStamp(url.(string))
		if touched == nil {
			continue
		}
		r, err := w.Inputs.Open(w.ctx, storage.File{URL: url.(string), Version: version.(string)})
		if errors.Is(err, storage.ErrChanged) {
			return err
		} else if err == nil {
			r.Close()
		}
		return touched
	}
	return nil
}
