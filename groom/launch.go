package groom

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/private/host"
	"github.com/lockstep-bsp/lockstep/bsp/private/protocol"
	"github.com/lockstep-bsp/lockstep/bsp/private/rpc"
	"github.com/lockstep-bsp/lockstep/groom/internal/logs"
	"github.com/lockstep-bsp/lockstep/groom/internal/process"
)

// launch runs the worker in a folder of its own, and returns why it ended.
func (a *attempt) launch(mux *rpc.Mux, log *logs.Writer) error {
	dir, err := a.makeFolder()
	defer a.removeFolder(dir)
	if err != nil {
		return err
	}
	// Past a limit on its data Go's runtime ends the process, so another must be left to say why and to clean up.
	if e := a.g.embedded; e != nil && a.Spec.Program.Executable == nil && a.g.limits.Process == 0 {
		if program, found := e.Builtin(a.Spec.Program.Builtin); found {
			return a.runInside(program, mux, log)
		}
	}
	return a.runProcess(dir, mux, log)
}

// runProcess runs the worker as a child process.
func (a *attempt) runProcess(dir string, mux *rpc.Mux, log *logs.Writer) (err error) {
	spec := process.Spec{Dir: filepath.Join(dir, "work"), User: a.g.user, Output: log}
	if spec.Command, err = a.command(dir); err != nil {
		return err
	}
	if spec.Env, err = a.environment(spec.Dir); err != nil {
		return err
	}
	if a.Spec.Program.Builtin == protocol.StreamingProgram {
		release, err := a.equipInstaller()
		if err != nil {
			return err
		}
		defer release()
	}
	if len(a.Workers) > 1 {
		if spec.Listener, err = a.joinMesh(); err != nil {
			return err
		}
	}
	p, err := process.Start(spec)
	if errors.Is(err, fs.ErrPermission) && a.g.user != nil {
		return fmt.Errorf("%w: the user %s must be able to reach the program and the work folder", err, a.g.user.Name)
	} else if err != nil {
		return err
	}
	a.update(func(r *protocol.AttemptReport) { r.PID = p.PID() })
	a.family.Store(p.Family())

	var helpers sync.WaitGroup
	defer helpers.Wait()
	alive, exited := context.WithCancel(a.working)
	defer exited()
	// Closing the socket, as this does when the attempt is stopped, asks the worker to exit.
	helpers.Go(func() { mux.ServeConn(alive, p.Socket, workerIdentity) })
	helpers.Go(func() { a.watch(alive) })
	return a.explainExit(p.Wait(a.working, 2*protocol.StopGrace), log)
}

// runInside runs a built-in program in the groom's own process.
func (a *attempt) runInside(program bsp.Program, mux *rpc.Mux, log io.Writer) error {
	alive, exited := context.WithCancel(a.working)
	defer exited()
	a.family.Store(process.Self())
	go a.watch(alive)
	ended := make(chan error, 1)
	go func() { ended <- host.Serve(alive, program, mux.As(workerIdentity), log) }()
	select {
	case err := <-ended:
		return err
	case <-alive.Done():
	}
	select {
	case <-ended:
	case <-time.After(protocol.StopGrace): // A goroutine cannot be killed, but this one can write no file now.
	}
	return context.Cause(alive)
}

func (a *attempt) command(dir string) ([]string, error) {
	program := a.Spec.Program
	if program.Executable == nil {
		return append(slices.Clip(a.g.config.Builtin), program.Builtin), nil
	}
	bin := filepath.Join(dir, "bin")
	if err := errors.Join(os.Mkdir(bin, 0o711), os.Chmod(bin, 0o711)); err != nil {
		return nil, err
	}
	path, err := a.fetch(*program.Executable, bin)
	return []string{path}, err
}

// joinMesh gives the worker an address and a certificate, and returns the socket for it to inherit.
func (a *attempt) joinMesh() (*os.File, error) {
	credential, err := a.g.config.Credential.IssueWorker(a.Attempt.String())
	if err != nil {
		return nil, err
	}
	listener, address, err := a.g.ports.listen()
	if err != nil {
		return nil, err
	}
	defer listener.Close()
	a.welcome.Credential, a.welcome.Address = credential.PEM(), address
	return listener.File()
}

// echo returns where workers' lines go besides their logs, or nil.
func (g *GroomServer) echo() io.Writer {
	if g.embedded == nil {
		return nil
	}
	return g.embedded.Logs
}
