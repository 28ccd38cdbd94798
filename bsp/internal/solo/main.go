package solo

import (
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
	"github.com/lockstep-bsp/lockstep/bsp/private/machine"
	"github.com/lockstep-bsp/lockstep/bsp/private/output"
	"github.com/lockstep-bsp/lockstep/bsp/private/outputspec"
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
	job := &Job{Store: storage.Local{}, Log: stderr, SideFiles: map[string]string{}, alone: true}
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
	fmt.Fprintf(stderr, "memory: %s\n", machine.DescribeUse(job.PeakMemory, job.Spilled))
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
	j.Memory = machine.Least(j.Spec.Memory*int64(len(j.Splits)), machine.MemoryLimits().Least())
	j.Budget = j.Memory
	if err := outputspec.Settle(&j.Spec); err != nil {
		return nil, err
	}
	unnamed := ""
	temp, err := scratch.Open(ctx, j.Store, outputspec.Named(&j.Spec)...)
	if err == nil {
		defer temp.Close()
		unnamed = filepath.Join(temp.Path, "output")
	} else if j.Spec.Output == "" { // A run with an output can do without, as in a container that has no /tmp.
		return nil, err
	}
	targets := outputspec.TargetsOf(&j.Spec, rand.Text(), unnamed)
	if err := targets.Check(ctx, j.Store, j.Spec.Inputs, j.read()); err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, targets.Discard(context.WithoutCancel(ctx), j.Store)) }()
	const epoch = 1
	for _, target := range targets {
		if temp != nil {
			if err := temp.Note(ctx, target); err != nil {
				return nil, err
			}
		}
		if err := target.Begin(ctx, j.Store); err != nil {
			return nil, err
		}
		if err := target.Prepare(ctx, j.Store, epoch); err != nil {
			return nil, err
		}
	}
	var folder string
	folder, j.edgesFolder = targets.Folders(epoch)
	if reports, err = j.Attempt(ctx, program, folder); err != nil {
		return nil, err
	}
	parts, edgeParts := make([]output.Part, len(reports)), make([]output.Part, len(reports))
	for i := range reports {
		if parts[i], edgeParts[i], err = outputspec.Written(&j.Spec, &reports[i]); err != nil {
			return nil, err
		}
	}
	if j.Spec.Output != "" {
		return reports, targets.Publish(ctx, j.Store, epoch, parts, edgeParts)
	}
	for _, part := range parts {
		file := storage.File{URL: storage.Join(folder, part.Name), Size: part.Size}
		if err := storage.Copy(ctx, stdout, j.Store, file); err != nil {
			return nil, err
		}
	}
	return reports, targets[1:].Publish(ctx, j.Store, epoch, edgeParts)
}
