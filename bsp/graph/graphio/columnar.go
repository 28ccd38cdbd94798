package graphio

import (
	"bytes"
	"errors"
	"io"

	"github.com/lockstep-bsp/lockstep/bsp/graph/graphio/internal/layout"
	"github.com/lockstep-bsp/lockstep/bsp/graph/graphio/internal/scan"
)

var errNoParquet = errors.New(`this program was built without Parquet; ` +
	`add import _ "github.com/lockstep-bsp/lockstep/bsp/graph/graphio/parquet"`)

// isParquet looks past the magic number, since a text file may start with the gene PAR1. In Parquet a page
// header follows, or the footer of a file without rows, and both start with the byte 0x15.
func isParquet(start []byte, req layout.Request) bool {
	named := req.Format == "parquet" || req.Format == "" && layout.Named(req.Name) == "parquet"
	return bytes.HasPrefix(start, []byte("PAR1\x15")) || named && bytes.HasPrefix(start, []byte("PAR1"))
}

type parquetFile struct{ scan.Columnar }

func openParquet(data io.ReaderAt, size int64, req layout.Request) (source, error) {
	if scan.OpenParquet == nil {
		return nil, errNoParquet
	}
	file, err := scan.OpenParquet(data, size, req)
	return parquetFile{file}, err
}

func (f parquetFile) describe() fileReport { return describe(f.Layout(), nil) }

func (f parquetFile) stream(from, to int64) (stream, error) {
	rows, err := f.Rows(from, to)
	if err != nil {
		return nil, err
	}
	return rowStream{rows}, nil
}

type rowStream struct{ scan.Rows }

func (s rowStream) next(w *worker) (func() (scan.Tally, error), error) {
	tally, err := s.Next(&w.batch)
	return func() (scan.Tally, error) { return tally, nil }, err
}

func (s rowStream) close() { s.Close() }
