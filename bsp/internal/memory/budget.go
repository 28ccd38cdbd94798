// Package memory keeps a worker within its memory, by putting large arrays in files and mapping those.
//
// A mapped page counts as resident once it is touched, and the kernel takes it back only when the whole machine is short.
// So a budget watches the process, and lets go of all mapped pages whenever it nears its size. They stay in the
// page cache for as long as the machine has room, and an array reads the same afterwards.
package memory

import (
	"sync"
	"sync/atomic"
	"time"
)

// Config sizes a budget.
type Config struct {
	// Size is the bytes that the process should stay within, or 0 for no bound.
	Size int64
	// Scratch is the folder for its files. They have no names, so they go with the process however it ends.
	Scratch string
}

// A Budget is shared by the tasks of a worker, and is safe for concurrent use. It decides only where an array lies,
// so nothing that is computed may depend on its answers.
type Budget struct {
	Config
	spilled atomic.Int64
	// due is when to look at the process again, counted from born. It is 0 until something is mapped.
	due  atomic.Int64
	born time.Time

	mu       sync.Mutex
	mappings []mapping
	files    map[*File]bool
	// fixed is the resident part of files that a trim cannot take, which is mostly the executable.
	fixed   int64
	closed  chan struct{}
	watcher sync.WaitGroup
}

// New returns a budget, which must be closed.
func New(c Config) *Budget {
	return &Budget{Config: c, born: time.Now(), files: map[*File]bool{}, closed: make(chan struct{})}
}

// Close removes the files, and unmaps every array. Nothing may use those any more.
func (b *Budget) Close() {
	close(b.closed)
	b.watcher.Wait()
	for f := range b.files {
		f.Close()
	}
	for _, m := range b.mappings {
		m.unmap()
	}
	b.mappings = nil
}

// Spilled returns the bytes that have gone to scratch files.
func (b *Budget) Spilled() int64 { return b.spilled.Load() }

// Fits reports whether so many more bytes of edges may be in memory. Half of it is left for the values of vertices.
func (b *Budget) Fits(bytes int64) bool {
	return b.Size == 0 || bytes <= min(b.Size/1024, 64<<10) || Own().Anonymous+bytes <= b.Size/2
}

// Crowded reports whether edges that are still being gathered should go to a file. Their rows will need as much again.
func (b *Budget) Crowded() bool { return b.Size > 0 && Own().Anonymous > b.Size/4 }

const (
	// fastestMapping is the bytes that a process can make resident in a nanosecond, from large pages in the page cache.
	fastestMapping = 128
	shortestPause  = 100 * time.Microsecond
	longestPause   = 100 * time.Millisecond
	// leastTrim is what is worth letting go of.
	leastTrim = 4 << 20
)

// Pace lets go of mapped pages if the process nears its size. It mostly costs a look at the clock. A goroutine does the
// same in the background, but gets no core while all are busy, so parallel loops call it between pieces of work.
func (b *Budget) Pace() {
	if due := b.due.Load(); due != 0 && int64(time.Since(b.born)) >= due {
		b.trim()
	}
}

func (b *Budget) trim() {
	b.mu.Lock() // The other cores wait here, and so map nothing meanwhile.
	defer b.mu.Unlock()
	if int64(time.Since(b.born)) < b.due.Load() {
		return
	}
	use, most := Own(), b.Size-b.Size/8
	if use.Resident > most && use.Resident-use.Anonymous > b.fixed+leastTrim {
		for _, m := range b.mappings {
			forget(m.bytes)
		}
		use = Own()
		b.fixed = use.Resident - use.Anonymous
	}
	pause := min(max(time.Duration((most-use.Resident)/fastestMapping), shortestPause), longestPause)
	b.due.Store(int64(time.Since(b.born) + pause))
}

func (b *Budget) watch() {
	timer := time.NewTimer(0)
	defer timer.Stop()
	for {
		select {
		case <-b.closed:
			return
		case <-timer.C:
		}
		b.Pace()
		timer.Reset(max(time.Duration(b.due.Load())-time.Since(b.born), 5*shortestPause))
	}
}

// Usage is the memory that a process occupies.
type Usage struct {
	// Resident includes the pages of mapped files. Anonymous is the rest, which the kernel cannot take back.
	Resident, Anonymous int64
}
