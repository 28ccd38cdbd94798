package machine

import (
	"fmt"
	"os"
	"strings"
	"syscall"
)

func physicalMemory() int64 {
	var info syscall.Sysinfo_t
	_ = syscall.Sysinfo(&info) // It fails only for a bad address.
	return int64(info.Totalram) * int64(info.Unit)
}

// PeakMemory returns the most that this process has had resident, mapped pages included.
func PeakMemory() int64 {
	// The figure from getrusage would begin at that of the process which started this one.
	return Sizes("/proc/self/status", "VmHWM")[0]
}

// Sizes returns the bytes on the named lines of a file in /proc, with 0 for what it cannot read.
func Sizes(path string, names ...string) []int64 {
	text, _ := os.ReadFile(path)
	sizes := make([]int64, len(names))
	for i, name := range names {
		_, rest, _ := strings.Cut(string(text), "\n"+name+":")
		_, _ = fmt.Sscan(rest, &sizes[i])
		sizes[i] <<= 10
	}
	return sizes
}
