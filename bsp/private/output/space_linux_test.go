package output_test

import (
	"context"
	"io"
	"io/fs"
	"path/filepath"
	"slices"
	"syscall"
	"testing"

	"github.com/lockstep-bsp/lockstep/bsp/private/fssuite"
	"github.com/lockstep-bsp/lockstep/bsp/private/output"
	"github.com/lockstep-bsp/lockstep/bsp/storage"
)

// gauge is a disk that records the most space in use below a folder.
type gauge struct {
	storage.Local
	folder string
	peak   int64
}

func (g *gauge) measure() {
	var used int64
	_ = filepath.Walk(g.folder, func(_ string, info fs.FileInfo, err error) error {
		if err == nil && !info.IsDir() {
			used += info.Sys().(*syscall.Stat_t).Blocks * 512
		}
		return nil
	})
	g.peak = max(g.peak, used)
}

func (g *gauge) Extend(ctx context.Context, url string, offset int64, p []byte) error {
	defer g.measure()
	return g.Local.Extend(ctx, url, offset, p)
}

func (g *gauge) Move(ctx context.Context, from, to string) error {
	g.measure()
	return g.Local.Move(ctx, from, to)
}

func TestOneFileNeedsLittleMoreThanItsSize(t *testing.T) {
	const size, stride = 6 << 20, 256 << 10
	output.SetStride(t, stride)
	output.SetFooter(t, "csv", func(parts []*io.SectionReader) ([]byte, error) { return make([]byte, len(parts)-1), nil })
	data := fssuite.Noise(size)
	for _, name := range []string{"out.tsv", "out.csv"} {
		for _, cuts := range [][]int{{}, {size / 2}, {0, 0, 1}, {5, size / 3, size/3 + 7, size}} {
			f := local(t)
			disk := &gauge{folder: f.URL}
			target := output.Target{URL: f.At(name), Job: "job-1"}
			f.Must(target.Begin(t.Context(), disk))
			f.Must(target.Prepare(t.Context(), disk, 1))
			var parts []output.Part
			bounds := slices.Concat([]int{0}, cuts, []int{size})
			for rank := range len(cuts) + 1 {
				content := data[bounds[rank]:bounds[rank+1]]
				parts = append(parts, output.PartOf(output.PartName(rank, "tsv"), content))
				f.Must(storage.WriteFile(t.Context(), disk, storage.Join(target.Folder(1), parts[rank].Name), content))
			}
			f.Must(target.Publish(t.Context(), disk, 1, parts))
			want := string(data)
			if name == "out.csv" {
				want += string(make([]byte, len(cuts)))
			}
			if f.Want(tree{name: want}); disk.peak > size+3*stride {
				t.Errorf("%s, cut at %v, took %d bytes for %d", name, cuts, disk.peak, size)
			}
		}
	}
}
