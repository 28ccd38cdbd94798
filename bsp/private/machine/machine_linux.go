package machine

import (
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"
	"sync"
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

// ForgetCode unmaps the pages of the executable, of which those still in use come back from the page cache. Starting
// bspctl leaves some 30 MiB of them resident.
func ForgetCode() {
	for _, r := range codeRanges() {
		_, _, _ = syscall.Syscall(syscall.SYS_MADVISE, r[0], r[1]-r[0], syscall.MADV_DONTNEED) // Refused, it costs only memory.
	}
}

// codeRanges are the mappings of the executable that cannot be written, and that no loader has changed.
var codeRanges = sync.OnceValue(func() (ranges [][2]uintptr) {
	self, err := os.Executable()
	text, _ := os.ReadFile("/proc/self/smaps")
	for _, m := range regexp.MustCompile(`(?m)^(\w+)-(\w+) r-[x-]p .* (/.*)\n(?:[A-Z].*\n)*?Anonymous: +(\d+) `).FindAllStringSubmatch(string(text), -1) {
		start, _ := strconv.ParseUint(m[1], 16, 64)
		end, _ := strconv.ParseUint(m[2], 16, 64)
		if err == nil && m[3] == self && m[4] == "0" {
			ranges = append(ranges, [2]uintptr{uintptr(start), uintptr(end)})
		}
	}
	return ranges
})
