package local

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/lockstep-bsp/lockstep/bsp/storage"
)

const (
	// startTries allows for the moment in which a killed daemon has lost its lock but still has its port.
	startTries = 3
	// longLog is the size past which a daemon that starts gets a new log.
	longLog = 16 << 20
)

// binary is the cluster's own link to bspctl. Grooms start their workers from it long after the one that
// was run has been rebuilt, or deleted as go run's is.
func (c *Cluster) binary() string { return c.path(".bin", "bspctl") }

// keepBinary makes this bspctl the cluster's, unless daemons are running the one it has.
func (c *Cluster) keepBinary(ctx context.Context) error {
	daemons, err := c.Daemons()
	if err != nil {
		return err
	}
	if _, err := os.Stat(c.binary()); err == nil && slices.ContainsFunc(daemons, running) {
		return nil
	}
	self, err := os.Executable()
	if err != nil || self == c.binary() {
		return err
	}
	if err := os.RemoveAll(c.binary()); err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(c.binary()), 0o755); err != nil {
		return err
	}
	if self, err = filepath.EvalSymlinks(self); err != nil || os.Link(self, c.binary()) == nil {
		return err
	}
	content, err := storage.ReadFile(ctx, storage.Local{}, self) // It is on another device, or another user's.
	if err != nil {
		return err
	}
	return os.WriteFile(c.binary(), content, 0o755)
}

func running(d Daemon) bool { return d.PID != 0 }

// supervise starts each daemon that is not running, until ctx ends or one will not stay up.
func (c *Cluster) supervise(ctx context.Context) error {
	children, tries := map[string]*child{}, map[string]int{}
	for {
		daemons, err := c.Daemons()
		if err != nil {
			return err
		}
		for _, d := range daemons {
			last := children[d.Name]
			if running(d) || last != nil && !last.exited() {
				continue
			}
			if tries[d.Name]++; tries[d.Name] > startTries {
				return fmt.Errorf("%s will not start: %s (see %s)", d.Name, last.cause(), last.log)
			}
			if children[d.Name], err = c.start(d); err != nil {
				return fmt.Errorf("starting %s: %w", d.Name, err)
			}
		}
		if err := pause(ctx); err != nil {
			return err
		}
	}
}

// child is a daemon that this process started.
type child struct {
	pid int
	log string
	// from is where its own part of the log begins.
	from int64
}

func (c *Cluster) start(d Daemon) (*child, error) {
	if info, err := os.Stat(c.log(d)); err == nil && info.Size() > longLog {
		if err := os.Rename(c.log(d), c.log(d)+".old"); err != nil {
			return nil, err
		}
	}
	log, err := os.OpenFile(c.log(d), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	from, err := log.Seek(0, io.SeekEnd)
	if err != nil {
		return nil, err
	}
	cmd := exec.Command(c.binary(), string(d.Role), "run", "--config", c.settings(d))
	cmd.Dir, cmd.Stdout, cmd.Stderr = c.dir, log, log
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // so that the terminal's signals pass it by
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	started := &child{cmd.Process.Pid, log.Name(), from}
	return started, cmd.Process.Release()
}

// exited reaps the child if it has ended. Waiting for it would take a goroutine that nothing could stop.
func (c *child) exited() bool {
	pid, err := syscall.Wait4(c.pid, nil, syscall.WNOHANG, nil)
	return pid == c.pid || err != nil
}

// cause returns the error that the child printed as it ended.
func (c *child) cause() string {
	text, err := os.ReadFile(c.log)
	if err != nil {
		return err.Error()
	}
	for line := range strings.Lines(string(text[min(c.from, int64(len(text))):])) {
		if message, ok := strings.CutPrefix(line, "bspctl: "); ok {
			return strings.TrimSpace(message)
		}
	}
	return "it ended without a message"
}
