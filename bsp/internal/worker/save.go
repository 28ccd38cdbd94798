package worker

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/lockstep-bsp/lockstep/bsp/internal/checkpoint"
	"github.com/lockstep-bsp/lockstep/bsp/internal/mesh"
	"github.com/lockstep-bsp/lockstep/bsp/internal/raw"
	"github.com/lockstep-bsp/lockstep/bsp/internal/value"
	"github.com/lockstep-bsp/lockstep/bsp/private/protocol"
	"github.com/lockstep-bsp/lockstep/sync/group"
)

// shortCuts are the checkpoints that a recovery would go through, in the order of their loops.
type shortCuts []checkpoint.Link

// maxShortCuts bounds a checkpoint's entry in the log. A loop whose checkpoint is left out is run again.
const maxShortCuts = 256

func (s shortCuts) with(last checkpoint.Link) shortCuts { return append(slices.Clip(s), last) }

// inside reports whether one of them was taken in a loop within l.
func (s shortCuts) inside(l *loop) bool { return len(s) > 0 && s[len(s)-1].Loop > l.number }

// before returns those that a checkpoint of l would still need.
func (s shortCuts) before(l *loop) shortCuts {
	kept := slices.DeleteFunc(slices.Clone(s), func(c checkpoint.Link) bool { return c.Loop >= l.number })
	return kept[:min(len(kept), maxShortCuts)]
}

// save takes a checkpoint before a turn. The job does not need one, so if the store cannot take it, it is skipped.
func (t *Task) save(l *loop, turn int) error {
	if !t.w.stopping.Load() { // A copy could use up the grace period.
		t.writeCopies()
	}
	began, a := time.Now(), &t.w.Assignment
	saved := t.describe(l, turn)
	if err := t.w.checkMapped(); err != nil {
		return err
	}
	if t.unproven {
		saved.Digests = t.digests(l)
	}
	name := group.Name{Epoch: a.Attempt.Epoch, Superstep: t.superstep}
	f := &file{w: t.w, folder: a.CheckpointFolder, name: t.checkpointName(name)}
	defer f.abort()
	defer t.progress.endCheckpoint()
	write := func() (err error) {
		if saved.Output, err = t.output.journal.save(); err != nil {
			return err
		}
		if err := checkpoint.Write(f, saved, l.state); err != nil {
			return err
		}
		return f.flush()
	}
	// No task commits until all have written, so that a full store is not left with half a checkpoint.
	for _, step := range []func() error{write, f.commit} {
		cause, err := t.firstCause(step())
		if err != nil {
			return err
		}
		if cause != "" {
			t.skipCheckpoint(cause)
			t.dropCopies()
			t.loops.pace.saved(began, time.Now(), time.Since(began), t.superstep)
			t.loops.pace.skipped = true
			return nil
		}
	}
	writing := time.Since(began)
	if err := t.commit(saved, f.digest); err != nil {
		return err
	}
	t.loops.saved = shortCuts(saved.Earlier).with(checkpoint.Link{Loop: l.number, Name: name, Digest: f.digest})
	t.loops.pace.saved(began, time.Now(), writing, t.superstep)
	t.progress.skipping("")
	return nil
}

// describe returns what a checkpoint holds beside the state and the output.
func (t *Task) describe(l *loop, turn int) checkpoint.Task {
	r := t.progress.report()
	return checkpoint.Task{
		Loop: l.number, Turn: turn, Loops: t.loops.entered, Superstep: t.superstep, Basis: t.basis(l), Earlier: t.loops.saved.before(l),
		Counters: r.Counters, Summary: r.Summary, Stages: r.Stages, Timeline: r.Timeline, Compute: r.Seconds.Compute,
		Queues: maps.Clone(t.mailbox.queues), Inbox: t.mailbox.inbox, Aggregates: t.mailbox.aggregates,
	}
}

// basis returns a digest of all that the state of a loop depends on.
func (t *Task) basis(l *loop) uint64 {
	basis := l.basis
	for _, sum := range t.inputSums() {
		basis = value.Mix(basis, uint64(sum))
	}
	return basis
}

// firstCause tells all tasks whether the store has failed any of them. Any other fault is returned as an error.
func (t *Task) firstCause(fault error) (cause string, err error) {
	if fault != nil && !isHostError(fault) {
		return "", fmt.Errorf("saving a checkpoint: %w", fault)
	} else if fault != nil {
		cause = fault.Error()
	}
	marks, _, err := t.round(mesh.Mark{MarkHeader: mesh.MarkHeader{Op: opSave}, Payload: []byte(cause)}, nil)
	for _, mark := range marks {
		if len(mark.Payload) > 0 {
			return string(mark.Payload), nil
		}
	}
	return "", err
}

func (t *Task) skipCheckpoint(cause string) {
	if t.progress.skipping(protocol.Clip(cause, maxFact)) && t.rank == 0 {
		t.Log("going on without a checkpoint: " + cause)
	}
}

// commit returns once the log holds the checkpoint's manifest.
func (t *Task) commit(saved checkpoint.Task, digest checkpoint.Digest) error {
	type receipt struct {
		rank   int
		digest checkpoint.Digest
	}
	mark := mesh.Mark{MarkHeader: mesh.MarkHeader{Op: opSave}, Payload: raw.Bytes([]receipt{{t.rank, digest}})}
	_, _, err := t.round(mark, func(local []mesh.Mark) error {
		parts := make([]group.Part, len(local))
		for i, mark := range local {
			r := raw.Slice[receipt](mark.Payload)[0]
			if parts[i] = (group.Part{Task: r.rank, Size: r.digest.Size, Checksum: r.digest.Checksum}); r.rank == 0 {
				parts[i].Unproven = t.unproven
				for _, link := range saved.Earlier {
					parts[i].Needs = append(parts[i].Needs, link.Name)
				}
			}
		}
		return t.w.member.Save(t.superstep, parts)
	})
	return err
}

func (t *Task) checkpointName(name group.Name) string {
	return fmt.Sprintf("%st%d", protocol.CheckpointPrefix(name.Epoch, name.Superstep), t.rank)
}

// checkpointSize estimates the bytes that a checkpoint would take now.
func (t *Task) checkpointSize(l *loop) (size int64) {
	for _, b := range t.mailbox.inbox {
		size += int64(len(b.Data))
	}
	// An error here will be met again, and reported, by the checkpoint itself.
	_ = l.state.Encode(writerFunc(func(p []byte) (int, error) {
		size += int64(len(p))
		return len(p), nil
	}))
	return size
}
