// Package embedded runs a whole cluster inside this process: the same master and groom as a real one has,
// with Raft in memory, no open port, and a store that lasts as long as it does.
package embedded

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"os"
	"path/filepath"

	"golang.org/x/sync/errgroup"

	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/client"
	"github.com/lockstep-bsp/lockstep/bsp/graph/algo"
	"github.com/lockstep-bsp/lockstep/bsp/private/creds"
	"github.com/lockstep-bsp/lockstep/bsp/private/remote"
	"github.com/lockstep-bsp/lockstep/bsp/private/scratch"
	"github.com/lockstep-bsp/lockstep/bsp/storage"
	"github.com/lockstep-bsp/lockstep/cmd/bspctl/internal/daemon"
	"github.com/lockstep-bsp/lockstep/groom"
	"github.com/lockstep-bsp/lockstep/master"
)

// Run starts a cluster and calls use with a client of it. Then it stops the cluster and any job still on it,
// and removes all its files but the output of jobs that succeeded. What workers print goes to logs.
// Outputs are the URLs that the job will write; see [scratch.Open].
func Run(ctx context.Context, files storage.Schemes, outputs []string, logs io.Writer, use func(context.Context, *client.Client) error) (err error) {
	temp, err := scratch.Open(ctx, files, outputs...)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, temp.Close()) }()
	bspctl, _ := os.Executable() // Only a script needs it, and its launch would say what is wrong.
	quiet := slog.New(slog.DiscardHandler)
	m, err := master.NewEmbedded(master.Config{Store: filepath.Join(temp.Path, "store"), Files: files, BeforeStaging: temp.Note, Log: quiet})
	if err != nil {
		return err
	}

	// Each part outlives the one started after it: the groom needs the master to say goodbye to, and
	// the master can discard a job's files only once no worker writes them.
	return beside(ctx, m.Run, func(ctx context.Context) error {
		g, err := groom.NewEmbedded(groom.Embedded{
			Master: m.As(groom.EmbeddedIdentity), WorkDir: filepath.Join(temp.Path, "groom"),
			Files: files, Builtin: builtin, Worker: []string{bspctl, daemon.WorkerCommand}, Logs: logs, Log: quiet,
		})
		if err != nil {
			return err
		}
		return beside(ctx, g.Run, func(ctx context.Context) error {
			return use(ctx, (*client.Client)(remote.New(m.As(creds.Identity{Role: creds.Admin, Name: "local"}))))
		})
	})
}

// beside runs server for as long as work takes, even after ctx has ended. If server fails, work is ended.
func beside(ctx context.Context, server, work func(context.Context) error) error {
	serving, stop := context.WithCancel(context.WithoutCancel(ctx))
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		if err := server(serving); !errors.Is(err, context.Canceled) {
			return err
		}
		return nil
	})
	err := work(ctx)
	stop()
	if failure := group.Wait(); failure != nil {
		return failure
	}
	return err
}

func builtin(name string) (bsp.Program, bool) {
	job, err := algo.Find(name)
	return job.Program(), err == nil
}
