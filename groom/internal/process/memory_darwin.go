package process

import (
	"bytes"
	"fmt"
	"os/exec"

	"golang.org/x/sys/unix"
)

// MachineMemory returns the machine's memory in bytes.
func MachineMemory() (int64, error) {
	size, err := unix.SysctlUint64("hw.memsize")
	return int64(size), err
}

func resident(counts func(pid, group int) bool) (total int64, err error) {
	table, err := exec.Command("/bin/ps", "-A", "-o", "pid=,pgid=,rss=").Output()
	for line := range bytes.Lines(table) {
		var pid, group int
		var kilobytes int64
		if _, err := fmt.Sscan(string(line), &pid, &group, &kilobytes); err == nil && counts(pid, group) {
			total += kilobytes << 10
		}
	}
	return total, err
}

// preferForOOM does nothing: macOS has no such setting.
func preferForOOM(int) {}
