package streaming

import (
	"errors"
	"os"
	"path/filepath"
	"sync"

	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/internal/worker"
	"github.com/lockstep-bsp/lockstep/bsp/python"
)

// environment is what a script runs in. The tasks of a worker share one, and the last of them removes it.
type environment struct {
	key   environmentKey
	users int

	prepared sync.Once
	err      error
	// folder is temporary. It holds the Python client, and the virtual environment if the script has one.
	folder, virtual string
	// interpreter is the command, to which the script's path is added.
	interpreter []string
}

type environmentKey struct {
	worker *worker.Config
	script string
}

var (
	environmentsMu sync.Mutex
	environments   = map[environmentKey]*environment{}
)

// enter returns the environment of the script at an absolute path, once that is ready. The task must leave it.
func enter(p *bsp.Peer, script string) (*environment, error) {
	task := (*worker.Task)(p)
	key := environmentKey{task.Config(), script}
	environmentsMu.Lock()
	e := environments[key]
	if e == nil {
		e = &environment{key: key}
		environments[key] = e
	}
	e.users++
	environmentsMu.Unlock()

	task.Progress().Prepare(func() { e.prepared.Do(func() { e.err = e.prepare(p) }) })
	if e.err != nil {
		e.leave()
		return nil, e.err
	}
	return e, nil
}

func (e *environment) prepare(p *bsp.Peer) (err error) {
	script := e.key.script
	if e.interpreter, err = interpreter(script); err != nil {
		return err
	}
	if e.folder, err = os.MkdirTemp("", "lockstep-python-"); err != nil {
		return err
	}
	declares, err := declaresDependencies(script, e.interpreter)
	if err := errors.Join(err, os.CopyFS(e.client(), python.Client)); err != nil || !declares {
		return err
	}
	e.virtual = filepath.Join(e.folder, "venv")
	e.interpreter = []string{filepath.Join(e.virtual, "bin", "python")}
	return install(p, script, e.virtual)
}

// client returns the folder that holds the package lockstep.
func (e *environment) client() string { return filepath.Join(e.folder, "client") }

func (e *environment) leave() {
	environmentsMu.Lock()
	e.users--
	last := e.users == 0
	if last {
		delete(environments, e.key)
	}
	environmentsMu.Unlock()
	if last {
		os.RemoveAll(e.folder)
	}
}
