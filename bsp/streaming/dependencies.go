package streaming

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/internal/record"
	"github.com/lockstep-bsp/lockstep/bsp/internal/worker"
	"github.com/lockstep-bsp/lockstep/bsp/private/protocol"
)

var (
	// metadataStart opens a script's inline metadata (PEP 723). Reading the rest is left to uv.
	metadataStart = regexp.MustCompile(`(?m)^# /// script\r?$`)
	// runsPython matches a word of a #! line.
	runsPython = regexp.MustCompile(`(^|/)(uv|pipx|python[\d.]*t?)$`)
)

// uvTrouble is uv's exit status for what is not the fault of the requirements, such as an index that does not answer.
const uvTrouble = 2

// declaresDependencies reports whether a script is in Python and has inline metadata.
func declaresDependencies(script string, interpreter []string) (bool, error) {
	if !slices.ContainsFunc(interpreter, runsPython.MatchString) {
		return false, nil
	}
	text, err := os.ReadFile(script)
	return metadataStart.Match(text[record.PastMark(text, 0):]), err
}

// install has uv make a virtual environment with the dependencies of a script.
func install(p *bsp.Peer, script, virtual string) error {
	// With links, a program that changed a file of a package would change it in the cache, for all later jobs.
	args := []string{"sync", "--script", filepath.Base(script), "--active", "--link-mode", "copy", "--no-progress", "--color", "never"}
	if _, err := os.Stat(script + protocol.LockSuffix); err == nil {
		args = append(args, "--locked")
	}
	config, printed := (*worker.Task)(p).Config(), log{printf: p.Logf}
	uv := exec.CommandContext(p.Context(), "uv", args...)
	uv.Dir, uv.Stdout, uv.Stderr, uv.WaitDelay = filepath.Dir(script), &printed, &printed, protocol.StopGrace/2
	uv.Env = slices.Concat(config.Installer, uv.Environ(), []string{"VIRTUAL_ENV=" + virtual})
	err := uv.Run()
	printed.flush()
	if err == nil || p.Err() != nil {
		return p.Err()
	}

	what := fmt.Sprintf("task %s cannot install the dependencies that %s declares", p.Name(p.Rank()), filepath.Base(script))
	exit, ran := errors.AsType[*exec.ExitError](err)
	if !ran {
		return fmt.Errorf("%s, which takes uv: %w. Install it where the tasks run (pip install uv), or take the "+
			"`# /// script` block out and install the packages there", what, err)
	}
	f := &protocol.Failure{Kind: protocol.Fatal, Message: strings.TrimSpace(fmt.Sprintf("%s: uv ended (%v).\n%s", what, exit, printed.tail()))}
	switch {
	case !exit.Exited():
		f.Kind = protocol.Crash
	case exit.ExitCode() == uvTrouble && config.Assignment.Attempt.Epoch > 1:
		f.Kind = protocol.Outage // At first it is likely a mistake, but a job that recovers has work to lose.
	}
	return f
}
