package command

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/lockstep-bsp/lockstep/bsp/client"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
	"github.com/lockstep-bsp/lockstep/cmd/bspctl/internal/dashboard"
	"github.com/lockstep-bsp/lockstep/cmd/bspctl/internal/display"
)

func newJobReport() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "report ID",
		Short: "Write a job's dashboard page as one HTML file",
		Long: `Write a job's dashboard page, as it stands, to --output or else to standard output. The file needs no
other file, no script and no cluster. It includes the end of the job's logs, if you may read them.`,
		Example: "  bspctl job report $id --output pagerank.html",
		Args:    takes("ID"),
	}
	var page report
	page.declare(cmd.Flags(), "output")
	page.declareOverwrite(cmd.Flags())
	return onCluster(cmd, func(c *client.Client, args []string) error {
		id := wire.JobID(args[0])
		if err := page.check(); err != nil {
			return usageError{err}
		}
		if page.path != "" {
			return page.save(cmd.Context(), c, id)
		}
		if display.IsTerminal(cmd.OutOrStdout()) {
			return usagef("a report is a web page: name a file with --output FILE.html, or redirect standard output")
		}
		html, err := dashboard.Report(cmd.Context(), c, id, &page.log)
		if err == nil {
			_, err = cmd.OutOrStdout().Write(html)
		}
		return err
	})
}

// report is the file that a job's page is to be saved in. Until its flag is given, it does nothing.
type report struct {
	path      string
	overwrite bool
	log       dashboard.Log
}

// declare adds the flag that names the file. A mistake in it is refused at once, and not after a long job.
func (r *report) declare(flags *pflag.FlagSet, name string) {
	flags.Func(name, "write the job's dashboard page to this `FILE.html`", func(path string) error {
		// With --overwrite the file is replaced, so a slip must not be able to name the job's result.
		if ending := strings.ToLower(filepath.Ext(path)); ending != ".html" && ending != ".htm" {
			return errors.New("want a file name that ends in .html")
		}
		if folder, err := os.Stat(filepath.Dir(path)); err != nil || !folder.IsDir() {
			return fmt.Errorf("there is no folder %s on this machine", filepath.Dir(path))
		}
		if info, err := os.Stat(path); err == nil && info.IsDir() {
			return errors.New("that is a folder")
		}
		r.path = path
		return nil
	})
}

// declareOverwrite is for the commands that have no --overwrite for an output.
func (r *report) declareOverwrite(flags *pflag.FlagSet) {
	flags.BoolVar(&r.overwrite, "overwrite", false, "replace the file even if it is not an earlier report")
}

// check refuses to replace anything but an earlier report or an empty file, unless that was asked for.
func (r *report) check() error {
	info, err := os.Stat(r.path)
	if err != nil || r.overwrite || info.Mode().IsRegular() && (info.Size() == 0 || isReport(r.path)) {
		return nil
	}
	return fmt.Errorf("%s already exists and is not a report; choose another name, or replace it with --overwrite", r.path)
}

func isReport(path string) bool {
	f, err := os.Open(path)
	if err != nil {
		return false
	}
	defer f.Close()
	return dashboard.IsReport(f)
}

// tee returns a writer that also keeps, for the report, the logs of an embedded job.
func (r *report) tee(logs io.Writer) io.Writer {
	if r.path == "" {
		return logs
	}
	return io.MultiWriter(&r.log, logs)
}

func (r *report) save(ctx context.Context, c *client.Client, id wire.JobID) error {
	if r.path == "" {
		return nil
	}
	html, err := dashboard.Report(ctx, c, id, &r.log)
	if err == nil {
		err = r.check() // A file may have appeared while the job ran.
	}
	if err == nil {
		err = os.WriteFile(r.path, html, 0o666)
	}
	if err != nil {
		return fmt.Errorf("writing the report: %w", err)
	}
	return nil
}
