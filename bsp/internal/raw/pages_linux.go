package raw

import (
	"os"
	"syscall"
	"unsafe"
)

const hugePage = 2 << 20

// Large is make([]T, n) for an array that may be big, asking the kernel for huge pages. They spare
// the page faults of filling it and the TLB misses of reading it at random. T must be flat.
func Large[T any](n int) []T {
	s := make([]T, n)
	advise(s, syscall.MADV_HUGEPAGE)
	return s
}

// Discard returns the memory of a big array to the kernel now, and not some collections later.
// What s holds afterwards is undefined, but it stays safe to read. T must be flat.
func Discard[T any](s []T) {
	advise(s, syscall.MADV_DONTNEED)
}

// advise gives advice about the pages that lie wholly inside s.
func advise[T any](s []T, advice int) {
	bytes := Bytes(s)
	if len(bytes) < hugePage {
		return
	}
	page := os.Getpagesize()
	bytes = bytes[int(-uintptr(unsafe.Pointer(&bytes[0]))%uintptr(page)):]
	_ = syscall.Madvise(bytes[:len(bytes)/page*page], advice) // refused advice costs only speed
}
