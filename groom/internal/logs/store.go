// Package logs keeps what workers print, within bounds.
//
// Each log is a folder of segments, named by their offsets in the log. A long log keeps its last two.
package logs

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"time"
)

const (
	// maxSegment is half of what one log may hold.
	maxSegment = 16 << 20
	// maxLine is where a longer line is broken, and is less than one read.
	maxLine  = 64 << 10
	readSize = 256 << 10
	// leastCost is what a log counts for however short it is, which bounds their number too.
	leastCost = 128 << 10
	// drainWait is how long a reader at the end of a live log waits for lines that are still in the pipe.
	drainWait = 100 * time.Millisecond
)

// Store is a folder of logs. When they pass its limit, the oldest go.
type Store struct {
	dir     string
	limit   int64
	segment int64

	mu sync.Mutex
	// live has an entry for each log being written, which is closed when that ends.
	live map[string]chan struct{}
	// ended lists the other logs, oldest first.
	ended []endedLog
	total int64
}

type endedLog struct {
	name  string
	cost  int64
	ended time.Time
}

// Open uses dir for up to limit bytes of ended logs.
func Open(dir string, limit int64) (*Store, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	s := &Store{dir: dir, limit: limit, segment: min(maxSegment, limit/4), live: map[string]chan struct{}{}}
	for _, entry := range entries {
		s.retire(entry.Name())
	}
	slices.SortFunc(s.ended, func(a, b endedLog) int { return a.ended.Compare(b.ended) })
	return s, s.prune()
}

// Read returns whole lines of a log from offset on, and the offset after them. A log that does not
// exist is empty.
func (s *Store) Read(ctx context.Context, name string, offset int64) (data []byte, next int64, err error) {
	if !filepath.IsLocal(name) {
		return nil, 0, fmt.Errorf("%q is not the name of a log", name)
	}
	s.mu.Lock()
	closed := s.live[name]
	s.mu.Unlock()
	if data, next, err = s.read(name, offset); len(data) > 0 || err != nil || closed == nil {
		return data, next, err
	}
	select {
	case <-closed:
	case <-time.After(drainWait):
	case <-ctx.Done():
	}
	return s.read(name, offset)
}

func (s *Store) read(name string, offset int64) ([]byte, int64, error) {
	for _, seg := range s.segments(name) {
		if offset >= seg.offset+seg.Size() {
			continue
		}
		f, err := os.Open(filepath.Join(s.dir, name, seg.Name()))
		if errors.Is(err, fs.ErrNotExist) {
			continue // It was dropped just now.
		} else if err != nil {
			return nil, offset, err
		}
		offset = max(offset, seg.offset)
		data, err := io.ReadAll(io.NewSectionReader(f, offset-seg.offset, readSize))
		f.Close()
		data = data[:bytes.LastIndexByte(data, '\n')+1]
		return data, offset + int64(len(data)), err
	}
	return nil, offset, nil
}

type segment struct {
	fs.FileInfo
	offset int64
}

func (s *Store) segments(name string) []segment {
	entries, _ := os.ReadDir(filepath.Join(s.dir, name)) // A silent worker's log has no folder.
	var found []segment
	for _, entry := range entries {
		offset, badName := strconv.ParseInt(entry.Name(), 10, 64)
		if info, gone := entry.Info(); badName == nil && gone == nil {
			found = append(found, segment{info, offset})
		}
	}
	slices.SortFunc(found, func(a, b segment) int { return cmp.Compare(a.offset, b.offset) })
	return found
}

// retire counts a log among the ended.
func (s *Store) retire(name string) {
	log := endedLog{name: name}
	segments := s.segments(name)
	if len(segments) == 0 {
		return
	}
	for _, seg := range segments {
		log.cost, log.ended = log.cost+seg.Size(), seg.ModTime()
	}
	log.cost = max(log.cost, leastCost)
	s.ended, s.total = append(s.ended, log), s.total+log.cost
}

func (s *Store) prune() (err error) {
	for s.total > s.limit {
		oldest := s.ended[0]
		s.ended, s.total = s.ended[1:], s.total-oldest.cost
		err = errors.Join(err, os.RemoveAll(filepath.Join(s.dir, oldest.name)))
	}
	return err
}
