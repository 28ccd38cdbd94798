package memory

import (
	"errors"
	"fmt"
	"os"
	"sync/atomic"
	"syscall"
)

// writeSize bounds a write. The page cache may hold it as one large page, of which a touch maps the whole.
const writeSize = 256 << 10

// A File is a scratch file. Its methods are safe for concurrent use. They run deep inside loops that have no
// error to return, so they panic with a [*ScratchError], which ends the task; see [Budget.Explain].
type File struct {
	b    *Budget
	file *os.File
	size atomic.Int64
}

// A ScratchError says that the scratch folder failed.
type ScratchError struct {
	Folder  string
	Spilled int64
	Cause   error
}

func (e *ScratchError) Error() string {
	const advice = "raise --memory, or choose another folder with TMPDIR, or on a cluster with the groom's dir"
	if errors.Is(e.Cause, syscall.ENOSPC) || errors.Is(e.Cause, syscall.EDQUOT) || errors.Is(e.Cause, syscall.EFBIG) {
		return fmt.Sprintf("the job does not fit in memory, and its scratch folder %s is full after %d MiB: free some space, %s",
			e.Folder, e.Spilled>>20, advice)
	}
	return fmt.Sprintf("the job does not fit in memory, and cannot use its scratch folder %s (%v): %s", e.Folder, e.Cause, advice)
}

func (b *Budget) check(err error) {
	if path, ok := errors.AsType[*os.PathError](err); ok {
		err = path.Err // The file's name means nothing to anyone.
	}
	if err != nil {
		panic(&ScratchError{b.Scratch, b.Spilled(), err})
	}
}

// NewFile returns an empty file.
func (b *Budget) NewFile() *File {
	file, err := os.CreateTemp(b.Scratch, "lockstep-spill-")
	b.check(err)
	f := &File{b: b, file: file}
	b.mu.Lock()
	b.files[f] = true
	b.mu.Unlock()
	b.check(os.Remove(file.Name()))
	return f
}

// Append adds some bytes, and returns where they start.
func (f *File) Append(bytes []byte) (offset int64) {
	offset = f.size.Add(int64(len(bytes))) - int64(len(bytes))
	f.Write(bytes, offset)
	f.b.spilled.Add(int64(len(bytes)))
	return offset
}

// Write replaces some bytes.
func (f *File) Write(bytes []byte, offset int64) {
	for at := 0; at < len(bytes); at += writeSize {
		_, err := f.file.WriteAt(bytes[at:min(at+writeSize, len(bytes))], offset+int64(at))
		f.b.check(err)
	}
}

// Read fills bytes with some that were added.
func (f *File) Read(bytes []byte, offset int64) {
	_, err := f.file.ReadAt(bytes, offset)
	f.b.check(err)
}

// Map closes the file, and returns all its bytes to be read. See [Release].
func (f *File) Map() []byte { return f.finish(syscall.PROT_READ) }

func (f *File) finish(protection int) []byte {
	defer f.Close()
	bytes, err := f.b.mapFile(f.file, f.size.Load(), protection, "")
	f.b.check(err)
	return bytes
}

// Close gives the file's space back. It may be repeated.
func (f *File) Close() {
	f.b.mu.Lock()
	delete(f.b.files, f)
	f.b.mu.Unlock()
	f.file.Close()
}
