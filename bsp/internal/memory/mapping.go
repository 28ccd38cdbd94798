package memory

import (
	"fmt"
	"os"
	"runtime/debug"
	"slices"
	"syscall"

	"github.com/lockstep-bsp/lockstep/bsp/internal/raw"
)

type mapping struct {
	bytes []byte
	// name is that of a file that is not the budget's own.
	name string
}

func (m mapping) unmap() { _ = syscall.Munmap(m.bytes) } // It fails only for what was never mapped.

func (m mapping) holds(address uintptr) bool {
	return address-raw.Address(m.bytes) < uintptr(len(m.bytes))
}

// Map returns the first size bytes of a file, to be read until they are released or the budget is closed. The file may
// be closed meanwhile. If it is cut short, a read is a fault, which [Budget.Explain] blames on name.
func (b *Budget) Map(f *os.File, size int64, name string) ([]byte, error) {
	return b.mapFile(f, size, syscall.PROT_READ, name)
}

func (b *Budget) mapFile(f *os.File, size int64, protection int, name string) ([]byte, error) {
	if size == 0 {
		return []byte{}, nil
	}
	bytes, err := syscall.Mmap(int(f.Fd()), 0, int(size), protection, syscall.MAP_SHARED)
	if err != nil {
		return nil, os.NewSyscallError("mmap", err)
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.mappings = append(b.mappings, mapping{bytes, name})
	if b.Size > 0 && b.due.CompareAndSwap(0, 1) {
		b.watcher.Go(b.watch)
	}
	return bytes, nil
}

// Array is make([]T, n) for an array that grows with the edges. If it does not fit, and T holds no pointers, it is a
// scratch file. That suits it to be written and read in order, or in a few places at a time.
func Array[T any](b *Budget, n int) []T {
	size := int64(n) * int64(raw.Size[T]())
	if b.Fits(size) || !raw.Flat[T]() {
		return raw.Array[T](n)
	}
	var disk syscall.Statfs_t
	if syscall.Statfs(b.Scratch, &disk) == nil && disk.Blocks > 0 && uint64(size)/uint64(disk.Bsize) > disk.Bfree {
		b.check(syscall.ENOSPC) // at once, and without filling it for everyone else
	}
	// Writing claims the space, so that a full disk is an error here and not a fault later.
	f, zeros := b.NewFile(), make([]byte, min(size, writeSize))
	for left := size; left > 0; left -= writeSize {
		f.Append(zeros[:min(left, writeSize)])
	}
	return raw.Slice[T](f.finish(syscall.PROT_READ | syscall.PROT_WRITE))
}

// Release gives back the memory or the file of a whole array, which nothing may use afterwards.
func Release[T any](b *Budget, s []T) {
	if cap(s) == 0 || !raw.Flat[T]() {
		return
	}
	bytes := raw.Bytes(s[:cap(s)])
	b.mu.Lock()
	defer b.mu.Unlock()
	if i := b.find(raw.Address(bytes)); i < 0 {
		raw.Discard(bytes)
	} else if raw.Address(b.mappings[i].bytes) == raw.Address(bytes) && len(bytes) == len(b.mappings[i].bytes) {
		b.mappings[i].unmap()
		b.mappings = slices.Delete(b.mappings, i, i+1)
	}
}

func (b *Budget) find(address uintptr) int {
	return slices.IndexFunc(b.mappings, func(m mapping) bool { return m.holds(address) })
}

// WithStack prepares a panic that is in progress to go on in another goroutine, where it can still be explained.
func WithStack(cause any) any { return relayed{cause, debug.Stack()} }

type relayed struct {
	cause any
	stack []byte
}

func (r relayed) Error() string { return fmt.Sprintf("%v\n\n%s", r.cause, r.stack) }

// Catch turns a panic that a file caused into an error. It must be deferred.
func (b *Budget) Catch(err *error) {
	if cause := recover(); cause != nil {
		if *err = b.Explain(cause); *err == nil {
			panic(cause)
		}
	}
}

// Explain returns the error behind a panic that a file caused, or nil for any other panic. A fault in a mapped file
// is a panic on a goroutine that has called [runtime/debug.SetPanicOnFault].
func (b *Budget) Explain(cause any) error {
	switch cause := cause.(type) {
	case relayed:
		return b.Explain(cause.cause)
	case *ScratchError:
		return cause
	case interface{ Addr() uintptr }:
		b.mu.Lock()
		defer b.mu.Unlock()
		if i := b.find(cause.Addr()); i >= 0 && b.mappings[i].name == "" {
			return &ScratchError{b.Scratch, b.Spilled(), syscall.EIO}
		} else if i >= 0 {
			return fmt.Errorf("%s can no longer be read: it was cut short while the job ran, or its disk failed", b.mappings[i].name)
		}
	}
	return nil
}
