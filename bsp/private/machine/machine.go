// Package machine says how much memory a process may use here, and where it can put what does not fit.
//
// It is not for users, and may change in any release.
package machine

import (
	"cmp"
	"errors"
	"math"
	"os"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"golang.org/x/sys/unix"
)

// Limits are the bounds on memory, in bytes. One that is 0 is absent or unknown.
type Limits struct {
	// Shared is the machine's memory, or its container's if that is less. Past it the kernel kills some process.
	Shared int64
	// Process is RLIMIT_DATA, which children inherit. Past it an allocation fails, and Go's runtime ends the process.
	Process int64
}

// MemoryLimits returns those of this process.
func MemoryLimits() Limits {
	l := Limits{Shared: Least(physicalMemory(), containerMemory(os.DirFS("/")))}
	var data unix.Rlimit
	if unix.Getrlimit(unix.RLIMIT_DATA, &data) == nil && data.Cur < math.MaxInt64 {
		l.Process = int64(data.Cur)
	}
	return l
}

// Least returns the lower of the two.
func (l Limits) Least() int64 { return Least(l.Shared, l.Process) }

// Least returns the lowest of some limits, of which any that is 0 is none.
func Least(limits ...int64) (least int64) {
	for _, limit := range limits {
		if limit > 0 && (least == 0 || limit < least) {
			least = limit
		}
	}
	return least
}

// ParseSize reads a size of a megabyte or more, such as 512MiB.
func ParseSize(text string) (int64, error) {
	n, err := humanize.ParseBytes(text)
	if err != nil || n < 1e6 || n > math.MaxInt64 || strings.Contains(text, ",") { // The library reads 1,5GB as 15GB.
		return 0, errors.New("want a size with its unit, such as 512MiB or 1.5GiB")
	}
	return int64(n), nil
}

// ScratchFolder returns where large temporary files go. Unless TMPDIR says otherwise that is /var/tmp, since /tmp
// is often memory.
func ScratchFolder() string {
	const onDisk = "/var/tmp"
	if os.Getenv("TMPDIR") == "" && unix.Access(onDisk, unix.W_OK|unix.X_OK) == nil {
		return onDisk
	}
	return os.TempDir()
}

// DescribeUse is how a summary gives a job's peak memory, and the bytes that it spilled.
func DescribeUse(peak, spilled int64) string {
	text := "peak " + humanize.IBytes(uint64(peak))
	if spilled == 0 {
		return text + ", nothing spilled"
	}
	return text + ", spilled " + humanize.IBytes(uint64(spilled))
}

// ThreadStack is the bytes of stack that the C library gives each thread, in a process that has changed its limit on
// stacks since it started. Otherwise it is 0, and that limit tells.
var ThreadStack uint64

// UsableData returns what the Go heap of this process can count on under [Limits.Process], or 0 if there is none.
// That limit counts addresses, whether or not they are ever touched.
func (l Limits) UsableData() int64 {
	if l.Process == 0 {
		return 0
	}
	const (
		runtimeTables = 72 << 20
		spareThreads  = 8
	)
	left := l.Process - runtimeTables
	var stack unix.Rlimit
	info, known := debug.ReadBuildInfo()
	if known && slices.Contains(info.Settings, debug.BuildSetting{Key: "CGO_ENABLED", Value: "1"}) && unix.Getrlimit(unix.RLIMIT_STACK, &stack) == nil {
		// The C library then makes the threads, each with a stack of this size.
		left -= int64(cmp.Or(ThreadStack, min(stack.Cur, 8<<20))) * int64(runtime.GOMAXPROCS(0)+spareThreads)
	}
	return max(left, l.Process/8)
}
