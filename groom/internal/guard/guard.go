// Package guard is the process that leads a worker's process group, and kills it when the groom dies. The worker
// cannot be left to do that: it may not have called bsp.Main yet, or be the first to die, of a broken pipe.
//
// A guard is the groom's own executable under another name, since a container may have no other, not even a shell.
// The package imports little, so that it is initialised before most of that executable.
package guard

import (
	"os"
	"os/signal"
	"runtime"
	"syscall"
)

// Name is the only argument of a guard. It kills its group when its standard input closes.
const Name = "lockstep-guard"

// Path returns the executable of a guard.
func Path() (string, error) {
	if runtime.GOOS == "linux" {
		return "/proc/self/exe", nil // It outlasts the file's removal.
	}
	return os.Executable()
}

func init() {
	if len(os.Args) != 1 || os.Args[0] != Name {
		return
	}
	signal.Ignore(syscall.SIGHUP, syscall.SIGINT, syscall.SIGTERM)
	_, _ = os.Stdin.Read(make([]byte, 1))           // Nothing is ever written.
	_ = syscall.Kill(-os.Getpid(), syscall.SIGKILL) // It fails only in a process that leads no group.
	os.Exit(1)
}
