package memory

import (
	"bytes"
	"os"
	"strconv"
	"sync"
	"syscall"
)

// statm stays open, since it is read thousands of times a second. Without /proc, the reads fail.
var statm = sync.OnceValue(func() *os.File {
	f, _ := os.Open("/proc/self/statm")
	return f
})

// Own returns what this process occupies now.
func Own() Usage {
	var line [128]byte
	n, _ := statm().ReadAt(line[:], 0) // It ends with io.EOF.
	fields := bytes.Fields(line[:n])
	if len(fields) < 3 {
		return Usage{}
	}
	resident, _ := strconv.ParseInt(string(fields[1]), 10, 64)
	shared, _ := strconv.ParseInt(string(fields[2]), 10, 64)
	page := int64(os.Getpagesize())
	return Usage{Resident: resident * page, Anonymous: (resident - shared) * page}
}

// forget unmaps the pages of a shared mapping. What was written to them stays in the file.
func forget(mapped []byte) { _ = syscall.Madvise(mapped, syscall.MADV_DONTNEED) } // Refused, it costs only memory.
