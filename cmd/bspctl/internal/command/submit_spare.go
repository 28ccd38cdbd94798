package command

import (
	"context"
	"fmt"
	"os"
	"slices"

	"github.com/lockstep-bsp/lockstep/bsp/private/idfile"
	"github.com/lockstep-bsp/lockstep/bsp/private/outputspec"
	"github.com/lockstep-bsp/lockstep/bsp/private/splitter"
	"github.com/lockstep-bsp/lockstep/bsp/private/symlink"
	"github.com/lockstep-bsp/lockstep/bsp/storage"
)

// spareOwnFiles refuses to write over a file of the job where the master cannot notice: it knows neither the
// report nor where the side files came from.
func (s *submission) spareOwnFiles(ctx context.Context) error {
	written := append(outputspec.Named(&s.spec), s.report.path)
	own := append([]string{s.plan}, s.sideFiles...)
	for _, file := range idfile.Find(s.spec.Settings, s.folder()) {
		own = append(own, file.Path)
	}
	for _, path := range own {
		holds := func(name string) bool {
			url, _ := storage.Abs(name) // One that has no URL holds nothing.
			return symlink.Holder(url)(path)
		}
		if path != "" && slices.ContainsFunc(written, holds) {
			return fmt.Errorf("--output, --edges-output or --report would replace the job's own file %s; choose another name", path)
		}
	}
	for _, input := range s.spec.Inputs {
		if url, err := storage.Abs(input.URL); err == nil && s.report.path != "" && reads(ctx, url, s.report.path) {
			return fmt.Errorf("--report would replace the job's own file %s; choose another name", s.report.path)
		}
	}
	return nil
}

// reads reports whether an input is, or stands for, an existing local file.
func reads(ctx context.Context, input, path string) bool {
	if _, err := os.Stat(path); err != nil {
		return false
	}
	files, _ := splitter.Expand(ctx, storage.Local{}, []storage.Input{{URL: input}}) // The job will report a bad input.
	holds := symlink.Holder(path)
	return slices.ContainsFunc(files, func(f splitter.InputFile) bool { return holds(f.URL) })
}
