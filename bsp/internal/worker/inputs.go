package worker

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"

	"github.com/lockstep-bsp/lockstep/bsp/storage"
)

// inputs tells apart the read errors that another attempt would meet again from those it might not.
type inputs struct {
	storage.FS
	groom string
}

func (in inputs) Open(ctx context.Context, file storage.File) (storage.Reader, error) {
	r, err := in.FS.Open(ctx, file)
	switch {
	case err == nil:
		return inputReader{r}, nil
	case errors.Is(err, fs.ErrNotExist) && storage.Scheme(file.URL) == "file":
		return nil, fmt.Errorf("groom %s cannot see the input %s: if it was not removed, put it in a folder "+
			"that every groom mounts at the same path, or use groom://, s3:// or hdfs://", in.groom, file.URL)
	case errors.Is(err, fs.ErrPermission):
		return nil, fmt.Errorf("%w: let the user that groom %s runs workers as read it", err, in.groom)
	default:
		return nil, readError(err)
	}
}

type inputReader struct{ storage.Reader }

func (r inputReader) ReadAt(p []byte, offset int64) (int, error) {
	n, err := r.Reader.ReadAt(p, offset)
	return n, readError(err)
}

func readError(err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, storage.ErrChanged) {
		return err
	}
	return fromHost(err)
}
