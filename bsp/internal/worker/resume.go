package worker

import (
	"bytes"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/lockstep-bsp/lockstep/bsp/internal/checkpoint"
	"github.com/lockstep-bsp/lockstep/bsp/internal/memory"
	"github.com/lockstep-bsp/lockstep/bsp/internal/mesh"
	"github.com/lockstep-bsp/lockstep/bsp/internal/value"
	"github.com/lockstep-bsp/lockstep/bsp/private/protocol"
	"github.com/lockstep-bsp/lockstep/sync/group"
)

// resumption is what a resumed task has yet to do, before it is where the last attempt's checkpoints end.
type resumption struct {
	ahead shortCuts
	// last is the file of the last of those, which had to be read first.
	last *checkpoint.File
	// check is the checkpoint that the program must come to by itself, or nil.
	check *group.Checkpoint
}

func (r *resumption) pending() bool { return len(r.ahead) > 0 || r.check != nil }

func (r *resumption) checksAt(superstep int64) bool {
	return r.check != nil && superstep >= r.check.Superstep
}

// skipAhead restores the checkpoint of a loop that has just been entered, if it has one, and returns the turn to run.
func (t *Task) skipAhead(l *loop) (turn int, err error) {
	r, from := &t.loops.resume, t.w.Assignment.Resume
	if from == nil {
		return 0, nil
	}
	defer func() {
		if err != nil {
			err = fmt.Errorf("task %d, resuming from superstep %d: %w", t.rank, from.Superstep, err)
		}
	}()
	if l.number == 1 {
		link := t.linkTo(from)
		if r.last, err = t.open(link); err != nil {
			return 0, err
		}
		link.Loop = r.last.Loop
		r.ahead, r.check = shortCuts(r.last.Earlier).with(link), t.w.Assignment.Check
	}
	if len(r.ahead) == 0 || r.ahead[0].Loop != l.number {
		return 0, nil
	}
	link, f := r.ahead[0], r.last
	if r.ahead = r.ahead[1:]; len(r.ahead) == 0 {
		r.last = nil
	} else if f, err = t.open(link); err != nil {
		return 0, err
	}
	t.loops.saved = append(t.loops.saved, link)
	return f.Turn, t.restore(l, f)
}

func (t *Task) linkTo(c *group.Checkpoint) checkpoint.Link {
	part := c.Parts[t.rank]
	return checkpoint.Link{Name: c.Name(), Digest: checkpoint.Digest{Size: part.Size, Checksum: part.Checksum}}
}

func (t *Task) open(link checkpoint.Link) (*checkpoint.File, error) {
	w, name := t.w, t.checkpointName(link.Name)
	if link.Size > w.Budget/32/int64(len(w.tasks)) {
		return checkpoint.Stream(func() io.Reader { return w.openSaved(name, link.Size) }, link.Digest)
	}
	// A copy that costs so little of the budget spares a second trip to the store.
	data := bytes.NewBuffer(make([]byte, 0, link.Size))
	if err := w.readSaved(data, name, link.Size); err != nil {
		return nil, err
	}
	return checkpoint.Open(data.Bytes(), link.Digest)
}

func (t *Task) restore(l *loop, f *checkpoint.File) error {
	if l.state == nil || f.Basis != t.basis(l) {
		return fmt.Errorf("%w: it was saved with another input, layout or version of the program", checkpoint.ErrUnusable)
	}
	if err := f.Restore(l.state, func(size int) []byte { return memory.Array[byte](t.w.memory, size) }); err != nil {
		return err
	}
	t.superstep, t.halt, t.loops.entered = f.Superstep, false, f.Loops
	t.progress.restore(f.Task)
	t.loops.pace.recover(t.superstep)
	// What the program sent just before its loop was delivered in the first turn, which is past.
	t.mailbox.seal()
	if _, _, err := t.round(mesh.Mark{MarkHeader: mesh.MarkHeader{Op: opRestore}}, nil); err != nil {
		return err
	}
	t.mailbox.open(t.w.mesh, nil)
	t.w.mesh.Release(t.mailbox.inbox)
	t.w.mesh.Adopt(f.Inbox)
	t.mailbox.inbox, t.mailbox.aggregates = f.Inbox, f.Aggregates
	for name, use := range f.Queues {
		t.NoteQueue(name, use)
	}
	return t.output.restore(f.Output)
}

// check compares the task with the checkpoint that the last attempt took at this superstep. They differ if the
// turns since the one before depend on something that was not restored.
func (t *Task) check(l *loop, turn int) error {
	r := &t.loops.resume
	link := t.linkTo(r.check)
	f, err := t.open(link)
	if err != nil {
		return fmt.Errorf("task %d, in superstep %d: %w", t.rank, t.superstep, err)
	}
	if len(r.ahead) > 0 || f.Superstep != t.superstep || f.Loop != l.number || f.Turn != turn {
		return t.diverged("its way through its loops")
	}
	digests := t.digests(l)
	for _, what := range slices.Sorted(maps.Keys(digests)) {
		// A queue that only one of the two runs has made by now cannot be compared.
		if saved, ok := f.Digests[what]; ok && saved != digests[what] {
			return t.diverged(what)
		}
	}
	link.Loop = l.number
	r.check, t.loops.saved = nil, shortCuts(f.Earlier).with(link)
	t.loops.pace.recover(t.superstep)
	t.output.journal.adopt(f.Output)
	return nil
}

func (t *Task) diverged(what string) error {
	message := fmt.Sprintf("task %d was resumed from superstep %d, and by superstep %d differed from its first run in %s. "+
		"Declare every variable that outlives a turn as state, or declare the program to be random",
		t.rank, t.w.Assignment.Resume.Superstep, t.superstep, what)
	return &protocol.Failure{Kind: protocol.Diverged, Message: message}
}

// digests sums up all that the turns of a loop leave behind, under names that mean something to the program's author.
func (t *Task) digests(l *loop) map[string]uint64 {
	digests := map[string]uint64{
		"its output":   value.Digest(&t.output.part.digest),
		"its counters": value.Digest(new(t.progress.report().Counters)),
	}
	if t.stateDigest != nil {
		digests["its state or its messages"] = t.stateDigest()
		return digests
	}
	digests["its state"] = value.Digest(l.variables...)
	for _, port := range t.mailbox.inOrder {
		digests[port.What] = port.Digest()
	}
	return digests
}

// DeclareRandom says that the program does not repeat itself, so that a recovery does not check that it does.
func (t *Task) DeclareRandom() { t.unproven = false }

// DigestWith is for a task whose state and messages are opaque to it. A recovery compares what digest returns instead.
func (t *Task) DigestWith(digest func() uint64) { t.stateDigest = digest }
