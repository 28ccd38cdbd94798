package worker

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/lockstep-bsp/lockstep/bsp/internal/checkpoint"
	"github.com/lockstep-bsp/lockstep/bsp/internal/raw"
	"github.com/lockstep-bsp/lockstep/bsp/private/savedfile"
	"github.com/lockstep-bsp/lockstep/bsp/storage"
)

// The version of a local file is its size and time, which another file can have too (cp -p). So two more things
// hold a job to one content. Within an attempt it is the file's stamp, which every worker takes before the start
// barrier and looks at after each read. But a rename or a chmod changes a stamp as well, so between attempts it
// is the checksum of each task's ranges, which the first attempt leaves in the job's folder.

// A stamp differs after any change to a file, and cannot be set back.
type stamp struct {
	inode   uint64
	changed unix.Timespec
}

func stampOf(url string) (stamp, error) {
	var s unix.Stat_t
	err := unix.Stat(storage.Path(url), &s)
	return stamp{s.Ino, s.Ctim}, err
}

// stampInputs notes how the local files of this worker's splits are now. Opening one that has no stamp will say why.
func (w *worker) stampInputs() {
	w.stamps = map[string]stamp{}
	for _, t := range w.tasks {
		for _, r := range t.localRanges() {
			w.stamps[r.File.URL], _ = stampOf(r.File.URL)
		}
	}
}

// checkStamp ends the attempt if a file was touched. The next one can tell whether that mattered.
func (w *worker) checkStamp(url string) error {
	want, stamped := w.stamps[url]
	if !stamped {
		return nil
	}
	if now, _ := stampOf(url); now != want {
		return outage{fmt.Errorf("the input %s was moved, replaced or touched while it was being read", url)}
	}
	return nil
}

func (t *Task) localRanges() []storage.Range {
	return slices.DeleteFunc(slices.Clone(t.split.Ranges), func(r storage.Range) bool { return storage.Scheme(r.File.URL) != "file" })
}

// identifyInputs sums up each task's local ranges, beside the program's own reading of them, and compares that
// with what an earlier attempt found. A first attempt does not wait for this unless it takes a checkpoint.
func (w *worker) identifyInputs(ctx context.Context) error {
	// A worker in its groom's process does not die alone, so without checkpoints it has no use for the sums.
	if !w.checkpoints() && !launched {
		return nil
	}
	for _, t := range w.tasks {
		ranges := t.localRanges()
		for _, r := range ranges {
			sum, err := t.checksum(ctx, r)
			if err != nil {
				return err
			}
			t.sums = append(t.sums, sum)
		}
		if len(ranges) > 0 {
			if err := t.compareSums(ranges); err != nil {
				return err
			}
		}
	}
	return nil
}

func (t *Task) checksum(ctx context.Context, r storage.Range) (uint32, error) {
	reader, err := t.Inputs().Open(ctx, r.File)
	if err != nil {
		return 0, err
	}
	defer reader.Close()
	if savedfile.Named(r.File.URL) { // Its end depends on all the rest, and what is used is checked against that.
		r.Offset, r.Length = max(r.File.Size-savedfile.TrailerSize, 0), savedfile.TrailerSize
	}
	var digest checkpoint.Digest
	_, err = io.CopyBuffer(&digest, io.NewSectionReader(reader, r.Offset, r.Length), make([]byte, min(r.Length+1, 256<<10)))
	return digest.Checksum, err
}

// compareSums names the file that has other content than when the task first ran.
func (t *Task) compareSums(ranges []storage.Range) error {
	a, own := &t.w.Assignment, raw.Bytes(t.sums)
	f := &file{w: t.w, folder: a.CheckpointFolder, name: fmt.Sprintf("input-t%d", t.rank)}
	var earlier bytes.Buffer
	if a.Attempt.Epoch > 1 {
		if err := t.w.readSaved(&earlier, f.name, int64(len(own))); err != nil && !errors.Is(err, checkpoint.ErrUnusable) {
			return err
		}
	}
	if earlier.Len() < len(own) {
		defer f.abort()
		_, _ = f.Write(own)
		_ = f.commit() // Without it, a recovery on another input finds no checkpoint that fits, and starts again.
		return nil
	}
	for i, b := range earlier.Bytes() {
		if b != own[i] {
			return fmt.Errorf("%s: %w", ranges[i/raw.Size[uint32]()].File.URL, storage.ErrChanged)
		}
	}
	return nil
}

// inputSums returns the checksum of each of the task's local ranges. It does not return if the attempt ends.
func (t *Task) inputSums() []uint32 {
	if <-t.w.identified; t.Err() != nil {
		t.Unwind(nil)
	}
	return t.sums
}
