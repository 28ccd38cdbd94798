// Package history keeps the jobs that have retired from the replicated state, in bbolt.
//
// Every replica fills its own as it applies the log, and snapshots carry the records. So whatever a crash
// loses here is written again at the next start, and writes need not hold up the log: they gather in memory
// and reach the file in batches.
package history

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"sync"
	"time"

	"go.etcd.io/bbolt"

	"github.com/lockstep-bsp/lockstep/bsp/private/pack"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
	"github.com/lockstep-bsp/lockstep/master/internal/state"
)

var (
	jobsBucket = []byte("jobs")
	// The sequence number of this empty bucket is the file's format.
	formatBucket = []byte("format")
)

// History implements [state.Archive]. It is safe for concurrent use.
type History struct {
	db    *bbolt.DB
	dirty chan struct{}
	// flushing lets one batch reach the file at a time.
	flushing sync.Mutex

	mu sync.Mutex
	// pending holds the changes that no batch has taken, and writing the batch on its way. Nil is a removal.
	pending, writing map[wire.JobID][]byte
	err              error
}

// InMemory returns a history with no file.
func InMemory() *History {
	return &History{dirty: make(chan struct{}, 1), pending: map[wire.JobID][]byte{}}
}

// Open opens or makes the file at path.
func Open(path string) (*History, error) {
	db, err := bbolt.Open(path, 0o600, &bbolt.Options{Timeout: time.Second})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	err = db.Update(func(tx *bbolt.Tx) error {
		if format := tx.Bucket(formatBucket); format != nil {
			return state.CheckFormat(path, format.Sequence())
		}
		format, err := tx.CreateBucket(formatBucket)
		if err != nil {
			return err
		}
		_, err = tx.CreateBucket(jobsBucket)
		return errors.Join(err, format.SetSequence(state.Format))
	})
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	h := InMemory()
	h.db = db
	return h, nil
}

// Encode returns the record of a job.
func Encode(job *state.Job) ([]byte, error) { return pack.Marshal(job) }

// Keep implements [state.Archive].
func (h *History) Keep(job *state.Job) {
	record, err := Encode(job)
	h.mu.Lock()
	defer h.mu.Unlock()
	h.err = errors.Join(h.err, err)
	h.set(job.ID, record)
}

// Forget implements [state.Archive].
func (h *History) Forget(id wire.JobID) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.set(id, nil)
}

// Replace makes records, which come from a snapshot, all that the history holds.
func (h *History) Replace(records map[wire.JobID][]byte) error {
	h.flushing.Lock()
	defer h.flushing.Unlock()
	h.mu.Lock()
	defer h.mu.Unlock()
	clear(h.pending)
	for id, record := range records {
		h.set(id, record)
	}
	if h.db == nil {
		return nil
	}
	return h.db.View(func(tx *bbolt.Tx) error {
		return tx.Bucket(jobsBucket).ForEach(func(key, stored []byte) error {
			if id := wire.JobID(key); bytes.Equal(stored, records[id]) {
				delete(h.pending, id)
			} else {
				h.set(id, records[id])
			}
			return nil
		})
	})
}

func (h *History) set(id wire.JobID, record []byte) {
	h.pending[id] = record
	select {
	case h.dirty <- struct{}{}:
	default:
	}
}

// Record returns the encoded record of a job, or nil.
func (h *History) Record(id wire.JobID) (record []byte, err error) {
	h.mu.Lock()
	record, found := h.pending[id]
	if !found {
		record, found = h.writing[id]
	}
	h.mu.Unlock()
	if found || h.db == nil {
		return record, nil
	}
	err = h.db.View(func(tx *bbolt.Tx) error {
		record = bytes.Clone(tx.Bucket(jobsBucket).Get([]byte(id)))
		return nil
	})
	return record, err
}

// Job returns a retired job, or nil.
func (h *History) Job(id wire.JobID) (*state.Job, error) {
	record, err := h.Record(id)
	if record == nil {
		return nil, err
	}
	job := new(state.Job)
	if err := pack.Unmarshal(record, job); err != nil {
		return nil, fmt.Errorf("the history of job %s: %w", id, err)
	}
	return job, nil
}

// Dirty receives a value when there is something to flush.
func (h *History) Dirty() <-chan struct{} { return h.dirty }

// Flush writes the changes so far to the file. After an error they are still in memory.
func (h *History) Flush() error {
	h.flushing.Lock()
	defer h.flushing.Unlock()
	h.mu.Lock()
	batch, err := h.pending, h.err
	if err != nil || h.db == nil || len(batch) == 0 {
		h.mu.Unlock()
		return err
	}
	h.writing, h.pending = batch, map[wire.JobID][]byte{}
	h.mu.Unlock()

	err = h.db.Update(func(tx *bbolt.Tx) error { return write(tx.Bucket(jobsBucket), batch) })

	h.mu.Lock()
	defer h.mu.Unlock()
	if h.writing = nil; err != nil {
		maps.Copy(batch, h.pending)
		h.pending = batch
	}
	return err
}

func write(jobs *bbolt.Bucket, batch map[wire.JobID][]byte) (err error) {
	for id, record := range batch {
		if record == nil {
			err = jobs.Delete([]byte(id))
		} else {
			err = jobs.Put([]byte(id), record)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Close flushes the history and closes its file.
func (h *History) Close() error {
	if h.db == nil {
		return nil
	}
	return errors.Join(h.Flush(), h.db.Close())
}
