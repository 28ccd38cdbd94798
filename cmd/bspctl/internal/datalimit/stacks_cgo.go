//go:build cgo && linux

package datalimit

import (
	"os"
	"strconv"
	"syscall"
)

// shrinkStacks starts this program again with small stacks. With cgo the C library makes the threads, and gives each a
// stack of ulimit -s, usually 8 MiB, which Go hardly uses and which counts as data. It reads that limit only as a
// program starts, so the new one can put it back for its children.
func shrinkStacks() {
	const small, former = 512 << 10, "BSP_FORMER_STACK_LIMIT"
	var stack syscall.Rlimit
	self, err := os.Executable()
	if err != nil || syscall.Getrlimit(syscall.RLIMIT_STACK, &stack) != nil {
		return
	}
	// If any of these calls fails, the stacks are as large as before.
	if size, err := strconv.ParseUint(os.Getenv(former), 10, 64); err == nil {
		ThreadStack, stack.Cur, _ = small, size, os.Unsetenv(former)
	} else if stack.Cur > small && syscall.Setrlimit(syscall.RLIMIT_STACK, &syscall.Rlimit{Cur: small, Max: stack.Max}) == nil {
		_ = syscall.Exec(self, os.Args, append([]string{former + "=" + strconv.FormatUint(stack.Cur, 10)}, os.Environ()...))
	}
	_ = syscall.Setrlimit(syscall.RLIMIT_STACK, &stack)
}
