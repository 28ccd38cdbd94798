package daemon

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// lockName is the file in a daemon's folder that its process holds a POSIX lock on. Unlike a pid written to
// a file, the lock cannot outlive the process, and the kernel says who holds it.
const lockName = "daemon.lock"

// lockFolder makes dir and claims it until the file is closed or the process ends.
func lockFolder(dir string) (*os.File, error) {
	if err := cmp.Or(os.MkdirAll(dir, 0o755), closeToWorkers(dir)); err != nil {
		return nil, err
	}
	f, err := os.OpenFile(filepath.Join(dir, lockName), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	if err := syscall.FcntlFlock(f.Fd(), syscall.F_SETLK, &syscall.Flock_t{Type: syscall.F_WRLCK}); err != nil {
		f.Close()
		if pid, _ := Holder(dir); pid != 0 {
			return nil, fmt.Errorf("%s is in use by process %d; stop that first, or choose another folder", dir, pid)
		}
		return nil, fmt.Errorf("locking %s: %w", dir, err)
	}
	return f, nil
}

// closeToWorkers keeps jobs from replacing what root has in its folder. Kubernetes makes a pod's folders open to all.
func closeToWorkers(dir string) error {
	info, err := os.Stat(dir)
	if err != nil || os.Geteuid() != 0 || info.Mode()&(0o002|fs.ModeSticky) != 0o002 {
		return err
	}
	return os.Chmod(dir, info.Mode()&^0o002)
}

// Holder returns the process that runs a daemon in dir, or 0 if none does.
// That daemon must not call it: closing the file would release its lock.
func Holder(dir string) (pid int, err error) {
	f, err := os.Open(filepath.Join(dir, lockName))
	if errors.Is(err, fs.ErrNotExist) {
		return 0, nil
	} else if err != nil {
		return 0, err
	}
	defer f.Close()
	lock := syscall.Flock_t{Type: syscall.F_WRLCK}
	if err := syscall.FcntlFlock(f.Fd(), syscall.F_GETLK, &lock); err != nil {
		return 0, fmt.Errorf("examining %s: %w", f.Name(), err)
	}
	switch {
	case lock.Type == syscall.F_UNLCK:
		return 0, nil
	case lock.Pid <= 0:
		return 0, fmt.Errorf("%s is in use by a process of another machine or container", dir)
	}
	return int(lock.Pid), nil
}
