package record

import (
	"archive/zip"
	"bytes"
	"encoding/hex"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/ulikunitz/xz"
)

const rows = "1 2\n2 3\n"

type inMemory struct{ *strings.Reader }

func (inMemory) Close() error { return nil }

func decoded(data string) (content, name string, err error) {
	f := &File{Reader: inMemory{strings.NewReader(data)}, size: int64(len(data))}
	text, err := f.Decode(f.Section(0, f.size))
	if err != nil {
		return "", "", err
	}
	defer text.Close()
	all, err := io.ReadAll(text)
	return string(all), text.Name, err
}

// zipped packs the rows under each of the names.
func zipped(header zip.FileHeader, names ...string) string {
	var b bytes.Buffer
	w := zip.NewWriter(&b)
	w.RegisterCompressor(9, func(w io.Writer) (io.WriteCloser, error) { return xz.NewWriter(io.Discard) })
	for _, header.Name = range names {
		file, _ := w.CreateHeader(new(header))
		_, _ = io.WriteString(file, rows)
	}
	w.Close()
	return b.String()
}

func xzBlocks(text string) string {
	var b bytes.Buffer
	w, _ := xz.WriterConfig{BlockSize: 4, DictCap: 1 << 12}.NewWriter(&b)
	_, _ = io.WriteString(w, text)
	w.Close()
	return b.String()
}

// zstdFrame holds the rows as they are, and asks for a window of 2^bits bytes.
func zstdFrame(bits byte) string {
	return "\x28\xb5\x2f\xfd\x00" + string([]byte{(bits - 10) << 3, byte(len(rows)<<3 | 1), 0, 0}) + rows
}

func bzipped() string {
	data, _ := hex.DecodeString("425a68393141592653593b17f9f000000258000010400038002000221e8d0668152a185dc914e14240ec5fe7c0")
	return string(data)
}

var deflated = zip.FileHeader{Method: zip.Deflate}

func TestArchives(t *testing.T) {
	for what, c := range map[string]struct{ data, want, name string }{
		"bzip2":              {bzipped(), rows, ""},
		"bzip2, joined":      {bzipped() + bzipped(), rows + rows, ""},
		"bzip2, empty":       {"BZh9\x17rE8P\x90\x00\x00\x00\x00", "", ""},
		"text like bzip2":    {"BZh9 BZh8\n", "BZh9 BZh8\n", ""},
		"xz, joined, padded": {xzBlocks(rows) + xzBlocks(rows) + "\x00\x00\x00\x00", rows + rows, ""},
		"xz of UTF-16":       {xzBlocks("\xff\xfea\x00"), "a", ""},
		"zstd, long":         {zstdFrame(30), rows, ""},
		"zip, stored":        {zipped(zip.FileHeader{}, `data\e.tsv`), rows, "e.tsv"},
		"zip from a Mac":     {zipped(deflated, "d/", "d/.DS_Store", "d/e.csv", "__MACOSX/d/._e.csv"), rows, "e.csv"},
	} {
		if got, name, err := decoded(c.data); got != c.want || name != c.name || err != nil {
			t.Errorf("%s: got %q named %q, %v", what, got, name, err)
		}
	}
}

func TestArchivesCutAnywhere(t *testing.T) {
	for _, data := range []string{bzipped(), xzBlocks(rows), zstdFrame(10), zipped(deflated, "e")} {
		for keep := 4; keep < len(data); keep++ {
			if _, _, err := decoded(data[:keep]); err == nil || !strings.Contains(err.Error(), "cut short") {
				t.Errorf("%q: got the error %v", data[:keep], err)
			}
		}
	}
}

func TestArchivesRefused(t *testing.T) {
	for want, data := range map[string]string{
		`2 files ("nodes.csv", "edges.csv")`: zipped(deflated, "nodes.csv", "edges.csv"),
		`"e", and more)`:                     zipped(deflated, slices.Repeat([]string{"e"}, 9)...),
		"holds no file":                      zipped(deflated),
		"is a workbook":                      zipped(deflated, "xl/workbook.xml", "[Content_Types].xml"),
		"password":                           zipped(zip.FileHeader{Flags: 1}, "e"),
		"method 9":                           zipped(zip.FileHeader{Method: 9}, "e"),
		"checksum":                           strings.Replace(zipped(zip.FileHeader{}, "e"), rows, "1 2\n2 4\n", 1),
		"another archive":                    xzBlocks(bzipped()),
		"limit of 2 GiB":                     zstdFrame(32),
	} {
		if _, _, err := decoded(data); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got the error %v, want one with %q", err, want)
		}
	}
}
