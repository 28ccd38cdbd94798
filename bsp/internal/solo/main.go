package solo

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"flag"
	"fmt"
	"io"
	"maps"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"syscall"

	"golang.org/x/term"

	"github.com/lockstep-bsp/lockstep/bsp/internal/worker"
	"github.com/lockstep-bsp/lockstep/bsp/private/output"
	"github.com/lockstep-bsp/lockstep/bsp/private/protocol"
	"github.com/lockstep-bsp/lockstep/bsp/private/scratch"
	"github.com/lockstep-bsp/lockstep/bsp/private/splitter"
	"github.com/lockstep-bsp/lockstep/bsp/private/terminal"
	"github.com/lockstep-bsp/lockstep/bsp/storage"
)

// Main runs a program that was started by itself, and returns its exit status.
func Main(program worker.Program, args []string, stdout, stderr io.Writer) int {
	stderr, flush := escaped(stderr)
	defer flush()
	if f, ok := stdout.(*os.File); ok && term.IsTerminal(int(f.Fd())) { // A file or a pipe gets the exact bytes.
		stdout, flush = escaped(stdout)
		defer flush()
	}
	job := &Job{Store: storage.Local{}, Log: stderr, SideFiles: map[string]string{}}
	switch err := job.parseFlags(args, stderr); {
	case errors.Is(err, flag.ErrHelp):
		return 0
	case err != nil:
		return 2
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // A second signal ends a program that does not heed the first.
	reports, err := job.run(ctx, program, stdout)
	if err != nil {
		fmt.Fprintf(stderr, "%s: %v\n", filepath.Base(args[0]), err)
		if failure, ok := errors.AsType[*protocol.Failure](err); ok {
			fmt.Fprint(stderr, failure.Stack)
		}
		return 1
	}
	for _, fact := range reports[0].Summary {
		fmt.Fprintf(stderr, "%s: %s\n", fact.Name, fact.Value)
	}
	counters := Counters(reports)
	for _, name := range slices.Sorted(maps.Keys(counters)) {
		fmt.Fprintf(stderr, "%s: %d\n", name, counters[name])
	}
	return 0
}

func escaped(w io.Writer) (_ io.Writer, flush func()) {
	safe := terminal.NewWriter(w)
	return safe, func() { _ = safe.Flush() } // There is nowhere left to report a failure.
}

// Counters sums the tasks' counters.
func Counters(reports []protocol.TaskReport) map[string]int64 {
	sums := map[string]int64{}
	for _, r := range reports {
		for name, n := range r.Counters {
			sums[name] += n
		}
	}
	return sums
}

// read lists the files that the job reads.
func (j *Job) read() (files []splitter.InputFile) {
	for _, split := range j.Splits {
		for _, r := range split.Ranges {
			files = append(files, splitter.InputFile{File: r.File})
		}
	}
	for _, name := range slices.Sorted(maps.Keys(j.SideFiles)) {
		files = append(files, splitter.InputFile{File: storage.File{URL: j.SideFiles[name]}})
	}
	return files
}

func (j *Job) run(ctx context.Context, program worker.Program, stdout io.Writer) (reports []protocol.TaskReport, err error) {
	if j.Splits, err = Plan(ctx, j.Spec); err != nil {
		return nil, err
	}
	target := output.Target{URL: j.Spec.Output, Job: rand.Text(), Overwrite: j.Spec.Overwrite}
	temp, err := scratch.Open(ctx, j.Store, target.URL)
	if err == nil {
		defer temp.Close()
		target.URL = cmp.Or(target.URL, filepath.Join(temp.Path, "output"))
	} else if target.URL == "" { // A run with an output can do without, as in a container that has no /tmp.
		return nil, err
	}
	if err := target.Check(ctx, j.Store, j.read()...); err != nil {
		return nil, err
	}
	if temp != nil {
		if err := temp.Note(ctx, target); err != nil {
			return nil, err
		}
	}
	defer func() { err = errors.Join(err, target.Discard(context.WithoutCancel(ctx), j.Store)) }()
	if err := target.Begin(ctx, j.Store); err != nil {
		return nil, err
	}
	const epoch = 1
	if err := target.Prepare(ctx, j.Store, epoch); err != nil {
		return nil, err
	}
	if reports, err = j.Attempt(ctx, program, target.Folder(epoch)); err != nil {
		return nil, err
	}
	var parts []output.Part
	for _, r := range reports {
		parts = append(parts, output.Part{Name: r.Part, Size: r.PartSize, Checksum: r.PartChecksum})
	}
	if j.Spec.Output != "" {
		return reports, target.Publish(ctx, j.Store, epoch, parts)
	}
	for _, part := range parts {
		file := storage.File{URL: storage.Join(target.Folder(epoch), part.Name), Size: part.Size}
		if err := storage.Copy(ctx, stdout, j.Store, file); err != nil {
			return nil, err
		}
	}
	return reports, nil
}
