package worker

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"time"

	"github.com/lockstep-bsp/lockstep/bsp/internal/checkpoint"
	"github.com/lockstep-bsp/lockstep/bsp/internal/mesh"
	"github.com/lockstep-bsp/lockstep/bsp/internal/raw"
	"github.com/lockstep-bsp/lockstep/bsp/internal/value"
	"github.com/lockstep-bsp/lockstep/bsp/storage"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
	"github.com/lockstep-bsp/lockstep/sync/group"
)

// loop is the task's resumable loop: the first that the program enters.
type loop struct {
	kept    []any
	entered bool
	state   *value.State
	pace    pace
}

// Keep adds to the state that checkpoints hold.
func (t *Task) Keep(pointers ...any) { t.loop.kept = append(t.loop.kept, pointers...) }

// Supersteps calls turn with 0, 1, 2 and so on, with a barrier after each, until it returns false, the
// job halts or the task fails. The program's first such loop resumes from a checkpoint, and takes them.
func (t *Task) Supersteps(state []any, turn func(int) bool) {
	next, saving := 0, false
	if !t.loop.entered {
		var err error
		if next, err = t.enterLoop(state); err != nil {
			t.Fail(err)
			return
		}
		if saving = t.w.Assignment.Spec.CheckpointEvery != wire.NoCheckpoints; saving {
			t.output.beginJournal()
			defer t.output.endJournal()
		}
	}
	for t.Err() == nil && turn(next) {
		next++
		var flags uint32
		if saving && t.rank == 0 && t.loop.pace.due(time.Now(), t.superstep+1, t.checkpointSize) {
			flags = flagSave
		}
		outcome, err := t.sync(flags)
		if err != nil || outcome.halt {
			return
		}
		if outcome.save && saving { // A task in a later loop is out of step, which the next round reports.
			t.Fail(t.save(next))
		}
	}
}

// enterLoop returns the first turn to run.
func (t *Task) enterLoop(state []any) (turn int, err error) {
	t.loop.entered = true
	if t.loop.state, err = value.NewState(append(t.loop.kept, state...)...); err != nil {
		return 0, fmt.Errorf("the state of Supersteps cannot be checkpointed: %w", err)
	}
	if from := t.w.Assignment.Resume; from != nil {
		if turn, err = t.restore(from); err != nil {
			return 0, fmt.Errorf("task %d, resuming from superstep %d: %w", t.rank, from.Superstep, err)
		}
	}
	t.loop.pace = pace{every: int64(t.w.Assignment.Spec.CheckpointEvery), since: time.Now(), superstep: t.superstep}
	return turn, nil
}

func (t *Task) save(turn int) error {
	began := time.Now()
	segments, err := t.output.save()
	if err != nil {
		return err
	}
	r := t.progress.report()
	saved := checkpoint.Task{
		Superstep: t.superstep, Turn: turn, Counters: r.Counters, Summary: r.Summary, Timeline: r.Timeline,
		Compute: r.Seconds.Compute, Output: segments, Inbox: t.post.inbox, Aggregates: t.post.aggregates,
	}
	a := &t.w.Assignment
	f := &file{w: t.w, folder: a.CheckpointFolder, name: t.checkpointName(a.Attempt.Epoch, t.superstep)}
	defer f.abort()
	if err := checkpoint.Write(f, saved, t.loop.state); err != nil {
		return fmt.Errorf("saving a checkpoint: %w", err)
	}
	if err := f.commit(); err != nil {
		return fmt.Errorf("saving a checkpoint: %w", err)
	}

	type receipt struct {
		part    group.Part
		writing time.Duration
	}
	own := []receipt{{group.Part{Task: t.rank, Size: f.digest.Size, Checksum: f.digest.Checksum}, time.Since(began)}}
	marks, _, err := t.round(mesh.Mark{MarkHeader: mesh.MarkHeader{Op: opSave}, Payload: raw.Bytes(own)}, func(local []mesh.Mark) error {
		var parts []group.Part
		for _, mark := range local {
			parts = append(parts, raw.Slice[receipt](mark.Payload)[0].part)
		}
		return t.w.member.Save(t.superstep, parts)
	})
	var writing time.Duration
	for _, mark := range marks {
		writing = max(writing, raw.Slice[receipt](mark.Payload)[0].writing)
	}
	t.loop.pace.saved(began, time.Now(), writing, t.superstep)
	t.progress.endCheckpoint()
	return err
}

func (t *Task) restore(from *group.Checkpoint) (turn int, err error) {
	part := from.Parts[t.rank]
	data := bytes.NewBuffer(make([]byte, 0, part.Size))
	if err := t.w.readSaved(data, t.checkpointName(from.Epoch, from.Superstep), part.Size); err != nil {
		return 0, err
	}
	saved, err := checkpoint.Read(data.Bytes(), checkpoint.Digest{Size: part.Size, Checksum: part.Checksum}, t.loop.state)
	if err != nil {
		return 0, err
	}
	t.superstep, t.halt = saved.Superstep, false
	t.progress.restore(saved)

	// What the program sent just before its loop was delivered in the first turn, which is past.
	t.post.seal()
	if _, _, err := t.round(mesh.Mark{MarkHeader: mesh.MarkHeader{Op: opRestore}}, nil); err != nil {
		return 0, err
	}
	t.post.open(t.w.mesh, nil)
	t.w.mesh.Release(t.post.inbox)
	t.w.mesh.Adopt(saved.Inbox)
	t.post.inbox, t.post.aggregates = saved.Inbox, saved.Aggregates
	return saved.Turn, t.output.restore(saved.Output)
}

func (t *Task) checkpointName(epoch uint64, superstep int64) string {
	return fmt.Sprintf("%st%d", wire.CheckpointPrefix(epoch, superstep), t.rank)
}

// checkpointSize estimates the bytes that a checkpoint would take now.
func (t *Task) checkpointSize() (size int64) {
	for _, b := range t.post.inbox {
		size += int64(len(b.Data))
	}
	// An error here will be met again, and reported, by the checkpoint itself.
	_ = t.loop.state.Encode(writerFunc(func(p []byte) (int, error) {
		size += int64(len(p))
		return len(p), nil
	}))
	return size
}

// readSaved copies a file of the job's checkpoint folder to out, up to the size that it should have.
func (w *worker) readSaved(out io.Writer, name string, size int64) error {
	r, err := w.Store.Open(w.ctx, storage.File{URL: storage.Join(w.Assignment.CheckpointFolder, name)})
	if err == nil {
		defer r.Close()
		_, err = io.CopyBuffer(struct{ io.Writer }{out}, io.NewSectionReader(r, 0, size), make([]byte, min(size+1, 4<<20)))
	}
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%w: %w", checkpoint.ErrCorrupt, err)
	}
	return fromHost(err)
}
