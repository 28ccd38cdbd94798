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
	w *worker
}

func (in inputs) Open(ctx context.Context, file storage.File) (storage.Reader, error) {
	r, err := in.FS.Open(ctx, file)
	a := &in.w.Assignment
	groom, seen := a.Workers[a.Member], in.w.stamps[file.URL] != stamp{}
	switch {
	case err == nil:
		return inputReader{r, in.w, file.URL}, nil
	case errors.Is(err, fs.ErrNotExist) && storage.Scheme(file.URL) == "file":
		err = fmt.Errorf("groom %s cannot see the input %s: if it was not removed, put it in a folder "+
			"that every groom mounts at the same path, or use groom://, s3:// or hdfs://", groom, file.URL)
		if _, ours := in.w.stamps[file.URL]; seen || ours && a.Attempt.Epoch > 1 {
			err = outage{err}
		}
		return nil, err
	case errors.Is(err, fs.ErrPermission):
		return nil, fmt.Errorf("%w: let the user that groom %s runs workers as read it", err, groom)
	default:
		return nil, readError(err, file.URL)
	}
}

type inputReader struct {
	storage.Reader
	w   *worker
	url string
}

func (r inputReader) ReadAt(p []byte, offset int64) (int, error) {
	n, err := r.Reader.ReadAt(p, offset)
	if err != nil && !errors.Is(err, io.EOF) {
		return n, readError(err, r.url)
	}
	if touched := r.w.checkStamp(r.url); touched != nil {
		return 0, touched
	}
	return n, err
}

// readError leaves it to the groom to say whether a remote file may come back.
func readError(err error, url string) error {
	switch {
	case errors.Is(err, storage.ErrChanged):
		return err
	case storage.Scheme(url) == "file" && storage.MayPass(err) && !isShortage(err):
		return outage{err}
	}
	return hostError{err}
}
