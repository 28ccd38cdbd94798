//go:build !linux

package machine

import "golang.org/x/sys/unix"

func physicalMemory() int64 {
	size, _ := unix.SysctlUint64("hw.memsize") // Only macOS has it.
	return int64(size)
}

// PeakMemory returns the most that this process has had resident, mapped pages included.
func PeakMemory() int64 {
	var used unix.Rusage
	_ = unix.Getrusage(unix.RUSAGE_SELF, &used) // It fails only for a bad argument.
	return used.Maxrss
}

// ForgetCode does nothing: the pages of mapped files are left to the kernel.
func ForgetCode() {}
