package worker

import (
	"bytes"
	"fmt"
	"io"
	"os"

	"github.com/lockstep-bsp/lockstep/bsp/internal/checkpoint"
)

// journal is a copy of what a task has output since it entered its outermost loop. A resumed program writes
// again what came before that, but not what the turns that it skips wrote.
//
// Each checkpoint stores what is new as one more segment. Until then it waits on this machine, so that an outage
// of the store leaves no gap.
type journal struct {
	task *Task
	// size counts all its bytes: those of the segments, then those in spill, then those in recent.
	size     int64
	segments []checkpoint.Segment
	spill    *os.File
	spilled  int64
	recent   []byte
	// lost says why there is a gap, after which no checkpoint can be taken.
	lost error
}

// journalMemory is how much of a journal stays in memory.
const journalMemory = 1 << 20

func (j *journal) add(p []byte) {
	j.size += int64(len(p))
	if j.recent = append(j.recent, p...); len(j.recent) < journalMemory {
		return
	}
	if j.lost == nil && j.spill == nil {
		if j.spill, j.lost = os.CreateTemp(j.task.w.Scratch, "lockstep-journal-"); j.lost == nil {
			j.lost = os.Remove(j.spill.Name())
		}
	}
	if j.lost == nil {
		_, j.lost = j.spill.Write(j.recent)
	}
	j.spilled, j.recent = j.spilled+int64(len(j.recent)), j.recent[:0]
}

// save stores what is new, and returns all the segments.
func (j *journal) save() ([]checkpoint.Segment, error) {
	if j.lost != nil {
		return nil, hostError{fmt.Errorf("keeping a copy of the output: %w", j.lost)}
	}
	if j.spilled+int64(len(j.recent)) == 0 {
		return j.segments, nil
	}
	t, a := j.task, &j.task.w.Assignment
	f := &file{w: t.w, folder: a.CheckpointFolder, name: fmt.Sprintf("output-e%d-s%d-t%d", a.Attempt.Epoch, t.superstep, t.rank)}
	defer f.abort()
	if _, err := io.Copy(f, io.MultiReader(io.NewSectionReader(j.spill, 0, j.spilled), bytes.NewReader(j.recent))); err != nil {
		return nil, fromHost(err)
	}
	if err := f.commit(); err != nil {
		return nil, err
	}
	j.adopt(append(j.segments, checkpoint.Segment{Name: f.name, Digest: f.digest}))
	return j.segments, nil
}

// adopt replaces the journal by segments that hold all of it.
func (j *journal) adopt(segments []checkpoint.Segment) {
	j.close()
	*j = journal{task: j.task, segments: segments}
	for _, s := range segments {
		j.size += s.Size
	}
}

// replay writes what segments hold beyond the journal's end, and adopts them.
func (j *journal) replay(out io.Writer, segments []checkpoint.Segment) error {
	known := j.size
	for _, s := range segments {
		if known >= s.Size {
			known -= s.Size
			continue
		}
		var got checkpoint.Digest
		rest := writerFunc(func(p []byte) (int, error) {
			skipped := min(known, int64(len(p)))
			known -= skipped
			_, err := out.Write(p[skipped:])
			return len(p), err
		})
		if err := j.task.w.readSaved(io.MultiWriter(rest, &got), s.Name, s.Size); err != nil {
			return err
		}
		if got != s.Digest {
			return fmt.Errorf("%w: the checksum of %s fails", checkpoint.ErrUnusable, s.Name)
		}
	}
	j.adopt(segments)
	return nil
}

func (j *journal) close() {
	if j.spill != nil {
		j.spill.Close()
	}
}
