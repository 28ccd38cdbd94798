package client

import (
	"io/fs"
	"os"
	"os/exec"
	"strconv"
	"strings"
)

// umask returns this process's umask, or nil if it cannot be learned. The system call would have to change it
// for a moment, while other goroutines may be creating files; so Linux is asked, or else a child that inherits it.
func umask() *fs.FileMode {
	status, _ := os.ReadFile("/proc/self/status")
	_, text, found := strings.Cut(string(status), "\nUmask:")
	if !found {
		printed, _ := exec.Command("/bin/sh", "-c", "umask").Output()
		text = string(printed)
	}
	text, _, _ = strings.Cut(text, "\n")
	mask, err := strconv.ParseUint(strings.TrimSpace(text), 8, 9)
	if err != nil {
		return nil
	}
	return new(fs.FileMode(mask))
}
