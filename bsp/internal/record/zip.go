package record

import (
	"archive/zip"
	"bufio"
	"compress/flate"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"
)

var errWorkbook = errors.New("the file is a workbook; save the sheet as CSV")

// unzip opens the only file in a zip archive, and gives the text its name.
func (f *File) unzip(text *Text) (io.Reader, error) {
	archive, err := zip.NewReader(f, f.size)
	if errors.Is(err, zip.ErrFormat) {
		return nil, io.ErrUnexpectedEOF // It starts as a zip does, but lacks the list of files at its end.
	} else if err != nil {
		return nil, err
	}
	file, err := onlyFile(archive.File)
	if err != nil {
		return nil, err
	}
	if file.Flags&1 != 0 {
		return nil, errors.New("it has a password; unpack it yourself")
	}
	// The library's small reads would each be a round trip to a remote store.
	buffered := func(r io.Reader) io.Reader { return bufio.NewReaderSize(r, int(min(f.size, 4<<20))) }
	archive.RegisterDecompressor(zip.Store, func(r io.Reader) io.ReadCloser { return io.NopCloser(buffered(r)) })
	archive.RegisterDecompressor(zip.Deflate, func(r io.Reader) io.ReadCloser { return flate.NewReader(buffered(r)) })
	text.Name = path.Base(slashed(file.Name))
	content, err := file.Open()
	if errors.Is(err, zip.ErrAlgorithm) {
		return nil, fmt.Errorf("it is packed by method %d, and only Deflate is read; unpack it yourself", file.Method)
	}
	return content, err
}

// slashed mends the names that some Windows programs write.
func slashed(name string) string { return strings.ReplaceAll(name, `\`, "/") }

// onlyFile passes over folders, and over what macOS adds.
func onlyFile(entries []*zip.File) (only *zip.File, err error) {
	var names []string
	for _, entry := range entries {
		switch name := slashed(entry.Name); {
		case name == "[Content_Types].xml" || name == "mimetype" || name == "Index/Document.iwa": // Excel, OpenDocument, Numbers
			return nil, errWorkbook
		case !strings.HasSuffix(name, "/") && !strings.HasPrefix(name, "__MACOSX/") && path.Base(name) != ".DS_Store":
			only, names = entry, append(names, Quote(name))
		}
	}
	const most = 5
	switch count := len(names); {
	case count == 0:
		return nil, errors.New("it holds no file")
	case count > 1:
		if count > most {
			names = append(names[:most], "and more")
		}
		return nil, fmt.Errorf("it holds %d files (%s), and only one can be read; unpack it, and name the files that you want",
			count, strings.Join(names, ", "))
	}
	return only, nil
}
