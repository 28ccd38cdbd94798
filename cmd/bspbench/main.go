// Bspbench measures Lockstep against other engines on the same files, and against the bare cost of Raft
// and TLS. It checks that the answers agree, and says which targets are met. Run it in a checkout:
//
//	go run ./cmd/bspbench [-gap FOLDER] [-grape RUN_APP] [-networkit PYTHON] [-igraph PYTHON] [-pandas PYTHON] [-gridgraph FOLDER] [-gve PROGRAM] [-suites LIST]
//
// An engine whose path is not given is left out. A failed run or a disagreement gives exit status 1; a
// missed target does not. docs/performance.md has the method.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/lockstep-bsp/lockstep/cmd/bspbench/internal/bare"
)

type options struct {
	gap, grape, networkit string
	igraph, gridgraph     string
	pandas                string
	gve, gnutella         string
	bin, data, report     string
	suites                []suite
	scale, repeats        int
	slow                  time.Duration
	json                  bool
}

func main() {
	bare.ServeIfChild()
	o, err := parse(os.Args[1:], os.Stderr)
	if errors.Is(err, flag.ErrHelp) {
		return
	} else if err != nil {
		os.Exit(2)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err = run(ctx, o, os.Stdout, os.Stderr)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bspbench:", err)
		os.Exit(1)
	}
}

// parse reads the command line, and explains any fault in it on stderr.
func parse(args []string, stderr io.Writer) (options, error) {
	o := options{suites: suites}
	f := flag.NewFlagSet("bspbench", flag.ContinueOnError)
	f.SetOutput(stderr)
	f.StringVar(&o.gap, "gap", "", "the `folder` with GAP's pr_spmv, bfs, sssp, cc, tc and converter")
	f.StringVar(&o.grape, "grape", "", "the `path` of libgrape-lite's run_app; Open MPI's mpirun must be on the PATH")
	f.StringVar(&o.networkit, "networkit", "", "the `path` of a Python that has NetworKit")
	f.StringVar(&o.igraph, "igraph", "", "the `path` of a Python that has igraph and NumPy")
	f.StringVar(&o.pandas, "pandas", "", "the `path` of a Python that has pandas, pyarrow, NetworKit and igraph, for the suite python")
	f.StringVar(&o.gridgraph, "gridgraph", "", "the `folder` with GridGraph's preprocess and pagerank")
	f.StringVar(&o.gve, "gve", "", "the `path` of GVE-Leiden's program, built for as many threads as there are cores")
	f.StringVar(&o.gnutella, "gnutella", "", "the edge list `file` of p2p-Gnutella31, for the rankings (default a Kronecker graph)")
	f.StringVar(&o.bin, "bin", "", "a `folder` with bspctl, the examples hello and messages, and bspbench's internal/users (default build them)")
	f.StringVar(&o.data, "data", filepath.Join(os.TempDir(), "bspbench"), "the `folder` that keeps the inputs, and the clusters' logs and stores")
	f.StringVar(&o.report, "report", "", "update performance.{json,svg,md} in this `folder`")
	f.IntVar(&o.scale, "scale", 20, "the Kronecker graph's scale; the other inputs follow it")
	f.IntVar(&o.repeats, "repeats", 3, "the runs of each engine")
	f.DurationVar(&o.slow, "slow", 15*time.Second, "do not repeat a run that takes longer than this")
	f.BoolVar(&o.json, "json", false, "print JSON rather than Markdown")
	f.Func("suites", "a `list` out of "+suiteNames()+" (default all); an empty one redraws the report", func(list string) error {
		o.suites = nil
		for _, name := range strings.FieldsFunc(list, func(r rune) bool { return r == ',' }) {
			at := suiteIndex(name)
			if at < 0 {
				return fmt.Errorf("%q is none of %s", name, suiteNames())
			}
			o.suites = append(o.suites, suites[at])
		}
		return nil
	})
	if err := f.Parse(args); err != nil {
		return o, err
	}
	err := o.check(f.Args())
	if err != nil {
		fmt.Fprintln(stderr, "bspbench:", err)
	}
	return o, err
}

func (o options) check(leftover []string) error {
	switch {
	case len(leftover) > 0:
		return fmt.Errorf("%q is not a flag; see -help", leftover[0])
	case o.scale < 8 || o.scale > 27:
		return errors.New("-scale must be from 8 to 27")
	case o.repeats < 1:
		return errors.New("-repeats must be 1 or more")
	}
	needed := []string{o.grape, o.gve, o.networkit, o.igraph, o.pandas}
	if o.grape != "" {
		needed = append(needed, "mpirun")
	}
	if o.gap != "" {
		needed = append(needed, o.gap+"/pr_spmv")
	}
	if o.gridgraph != "" {
		needed = append(needed, o.gridgraph+"/pagerank")
	}
	for _, program := range needed {
		if _, err := exec.LookPath(program); program != "" && err != nil {
			return err
		}
	}
	return nil
}

func run(ctx context.Context, o options, stdout, progress io.Writer) error {
	r, err := openReport(o)
	if err != nil {
		return err
	}
	b, err := newBench(ctx, o, progress)
	if err != nil {
		return err
	}
	defer b.close()
	var failures []string
	for _, s := range o.suites {
		result := b.runSuite(s)
		if ctx.Err() != nil {
			return errors.New("interrupted")
		}
		r.put(result)
		failures = slices.Concat(failures, result.Failures)
		if err := r.save(o.report); err != nil { // An interruption then loses only one suite.
			return err
		}
	}
	text := r.markdown()
	if o.json {
		text = r.json()
	}
	_, err = io.WriteString(stdout, text)
	if len(failures) > 0 {
		err = errors.New(strings.Join(failures, "\n"))
	}
	return errors.Join(err, r.save(o.report))
}
