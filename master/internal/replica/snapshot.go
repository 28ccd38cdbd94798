package replica

import (
	"bufio"
	"compress/gzip"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/hashicorp/raft"

	"github.com/lockstep-bsp/lockstep/bsp/private/pack"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
	"github.com/lockstep-bsp/lockstep/master/internal/history"
	"github.com/lockstep-bsp/lockstep/master/internal/state"
)

// A snapshot is snapshotMagic, a byte of format, and a gzip stream, whose checksum covers the rest. The
// stream holds pieces, each after its length: a header, its number of jobs, and the record of each retired job.
const (
	snapshotMagic = "lockstep snapshot\n"
	maxPiece      = 64 << 20
)

type header struct {
	State *state.Snapshot
	Jobs  int
}

// snapshot is written while later entries are applied. A record never changes, so the worst that can happen
// is that the history has forgotten one, as it will again when those entries are applied after the snapshot.
type snapshot struct {
	state   *state.Snapshot
	history *history.History
}

// Persist implements [raft.FSMSnapshot].
func (s snapshot) Persist(sink raft.SnapshotSink) error { return s.write(sink) }

// Release implements [raft.FSMSnapshot].
func (snapshot) Release() {}

func (s snapshot) write(w io.Writer) error {
	if _, err := w.Write(append([]byte(snapshotMagic), state.Format)); err != nil {
		return err
	}
	z, _ := gzip.NewWriterLevel(w, gzip.BestSpeed) // Only an unknown level is an error.
	put := func(piece []byte, err error) error {
		if err == nil {
			_, err = z.Write(append(binary.AppendUvarint(nil, uint64(len(piece))), piece...))
		}
		return err
	}
	if err := put(pack.Marshal(header{s.state, len(s.state.Jobs)})); err != nil {
		return err
	}
	for _, job := range s.state.Jobs {
		if err := put(pack.Marshal(job)); err != nil {
			return err
		}
	}
	for _, retired := range s.state.Ledger.Retired {
		if err := put(s.history.Record(retired.ID)); err != nil {
			return err
		}
	}
	return z.Close()
}

// readSnapshot returns the state in a snapshot, and the records of its history.
func readSnapshot(r io.Reader) (*state.Snapshot, map[wire.JobID][]byte, error) {
	start := make([]byte, len(snapshotMagic)+1)
	if _, err := io.ReadFull(r, start); err != nil || string(start[:len(snapshotMagic)]) != snapshotMagic {
		return nil, nil, errors.New("this is not a snapshot of a Lockstep master")
	}
	if err := state.CheckFormat("the snapshot", uint64(start[len(snapshotMagic)])); err != nil {
		return nil, nil, err
	}
	image, records, err := readPieces(r)
	if err != nil {
		return nil, nil, fmt.Errorf("the snapshot is damaged or cut short: %w", err)
	}
	return image, records, nil
}

func readPieces(r io.Reader) (*state.Snapshot, map[wire.JobID][]byte, error) {
	z, err := gzip.NewReader(r)
	if err != nil {
		return nil, nil, err
	}
	in := pieces{bufio.NewReader(z)}
	h := header{State: new(state.Snapshot)}
	if err := in.decode(&h); err != nil {
		return nil, nil, err
	}
	if h.State == nil {
		return nil, nil, errors.New("it holds no state")
	}
	for range h.Jobs {
		job := new(state.Job)
		if err := in.decode(job); err != nil {
			return nil, nil, err
		}
		h.State.Jobs = append(h.State.Jobs, job)
	}
	records := map[wire.JobID][]byte{}
	for _, retired := range h.State.Ledger.Retired {
		record, err := in.next()
		if err != nil {
			return nil, nil, err
		}
		if len(record) > 0 {
			records[retired.ID] = record
		}
	}
	_, err = io.Copy(io.Discard, in) // The checksum comes last.
	return h.State, records, err
}

type pieces struct{ *bufio.Reader }

func (p pieces) next() ([]byte, error) {
	size, err := binary.ReadUvarint(p)
	if err != nil {
		return nil, err
	}
	if size > maxPiece {
		return nil, fmt.Errorf("a piece claims to have %d bytes", size)
	}
	piece := make([]byte, size)
	_, err = io.ReadFull(p, piece)
	return piece, err
}

func (p pieces) decode(v any) error {
	piece, err := p.next()
	if err != nil {
		return err
	}
	return pack.Unmarshal(piece, v)
}
