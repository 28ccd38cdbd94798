package bspctltest

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

// Patience bounds every wait, so that a hang fails one test with a message. It allows for a very busy machine.
const Patience = 2 * time.Minute

// Shell runs bspctl as a user would, in one folder and with one environment.
type Shell struct {
	t testing.TB
	// Dir is the working folder.
	Dir string
	// Env is added to the test's own environment.
	Env []string
	// Stdin is what each command can read.
	Stdin string
	// Wrapper, if set, is a command that runs bspctl, whose path and arguments follow it.
	Wrapper []string
}

// NewShell returns a shell in an empty folder. It names no cluster, so its jobs run embedded.
func NewShell(t testing.TB) *Shell {
	return &Shell{t: t, Dir: t.TempDir(), Env: []string{"BSP_CLUSTER="}}
}

// Write makes a file in the shell's folder, and returns its path.
func (s *Shell) Write(name, content string) string {
	s.t.Helper()
	path := filepath.Join(s.Dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		s.t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
		s.t.Fatal(err)
	}
	return path
}

// Output returns the joined parts of an output folder in the shell's folder, which must be whole.
func (s *Shell) Output(name string) string {
	s.t.Helper()
	if _, err := os.Stat(filepath.Join(s.Dir, name, "_SUCCESS")); err != nil {
		s.t.Fatal(err)
	}
	parts, _ := filepath.Glob(filepath.Join(s.Dir, name, "part-*"))
	var joined []byte
	for _, part := range parts {
		content, err := os.ReadFile(part)
		if err != nil {
			s.t.Fatal(err)
		}
		joined = append(joined, content...)
	}
	return string(joined)
}

// Result is what came of a command.
type Result struct {
	Stdout, Stderr string
	// Status is the exit status, or -1 after a fatal signal.
	Status int
}

// Try runs bspctl to its end.
func (s *Shell) Try(args ...string) Result {
	s.t.Helper()
	return s.Start(args...).Wait()
}

// Run runs bspctl, which must succeed, and returns its standard output.
func (s *Shell) Run(args ...string) string {
	s.t.Helper()
	result := s.Try(args...)
	if result.Status != 0 {
		s.t.Fatalf("bspctl %s: exit status %d\n%s", strings.Join(args, " "), result.Status, result.Stderr)
	}
	return result.Stdout
}

// JSON runs bspctl with --json, which must succeed, and decodes what it prints.
func JSON[T any](s *Shell, args ...string) (value T) {
	s.t.Helper()
	end := slices.Index(args, "--")
	if end < 0 {
		end = len(args)
	}
	text := s.Run(slices.Insert(slices.Clone(args), end, "--json")...)
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		s.t.Fatalf("bspctl %s: %v in\n%s", strings.Join(args, " "), err, text)
	}
	return value
}

// Process is a bspctl that runs beside the test. It is killed when the test ends.
type Process struct {
	t              testing.TB
	cmd            *exec.Cmd
	stdout, stderr buffer
	ended          chan struct{}
}

// Start starts bspctl.
func (s *Shell) Start(args ...string) *Process {
	s.t.Helper()
	args = slices.Concat(s.Wrapper, []string{Binary(s.t)}, args)
	p := &Process{t: s.t, cmd: exec.CommandContext(s.t.Context(), args[0], args[1:]...), ended: make(chan struct{})}
	p.cmd.Dir, p.cmd.Stdout, p.cmd.Stderr = s.Dir, &p.stdout, &p.stderr
	p.cmd.Env, p.cmd.Stdin = append(p.cmd.Environ(), s.Env...), strings.NewReader(s.Stdin)
	if err := p.cmd.Start(); err != nil {
		s.t.Fatal(err)
	}
	go func() {
		defer close(p.ended)
		_ = p.cmd.Wait() // The status says all.
	}()
	s.t.Cleanup(func() { <-p.ended })
	return p
}

// Signal sends the process a signal.
func (p *Process) Signal(signal syscall.Signal) {
	p.t.Helper()
	if err := p.cmd.Process.Signal(signal); err != nil {
		p.t.Fatalf("%v: %v\n%s", p.cmd.Args, err, &p.stderr)
	}
}

// Stdout returns what the process has printed on standard output so far.
func (p *Process) Stdout() string { return p.stdout.String() }

// AwaitStderr waits until the process has printed text on standard error, and returns all that it has.
func (p *Process) AwaitStderr(text string) string {
	p.t.Helper()
	Await(p.t, "bspctl to print "+text, func() bool {
		select {
		case <-p.ended:
			if !strings.Contains(p.stderr.String(), text) {
				p.t.Fatalf("%v ended without printing %q:\n%s", p.cmd.Args, text, &p.stderr)
			}
		default:
		}
		return strings.Contains(p.stderr.String(), text)
	})
	return p.stderr.String()
}

// Wait waits for the process to end. If it hangs, the test fails with its stacks.
func (p *Process) Wait() Result {
	p.t.Helper()
	select {
	case <-p.ended:
	case <-time.After(Patience):
		p.Signal(syscall.SIGQUIT)
		<-p.ended
		p.t.Fatalf("%v hung:\n%s", p.cmd.Args, &p.stderr)
	}
	return Result{p.stdout.String(), p.stderr.String(), p.cmd.ProcessState.ExitCode()}
}

// Await waits until done reports true.
func Await(t testing.TB, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(Patience); !done(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

// buffer can be read while a process writes to it.
type buffer struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (b *buffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(p)
}

func (b *buffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.String()
}
