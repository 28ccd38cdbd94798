package attempt

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/lockstep-bsp/lockstep/bsp/private/protocol"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
	"github.com/lockstep-bsp/lockstep/master/internal/state"
)

// maxName bounds what the name of a counter adds to the log.
const maxName = 128

// These keep a job's progress well within one entry of the log.
const (
	maxCounters    = 512
	maxSummarySize = 64 << 10
	maxStalls      = 8
	// maxSpans is shared among a job's tasks, so that up to 32 of them keep every span. Each task gives up
	// spansPerTask of its share, to make room for its parts in the same entry.
	maxSpans     = 32 * (wire.MaxSpans + spansPerTask)
	spansPerTask = 2
)

// Tasks returns the latest report of each task by rank, with nil where there is none.
func Tasks(job *state.Job, workers []Worker) []*protocol.TaskReport {
	tasks := make([]*protocol.TaskReport, job.Tasks())
	for member, w := range workers {
		for i, task := range w.Tasks {
			if runs(job, member, task.Rank) {
				tasks[task.Rank] = &w.Tasks[i]
			}
		}
	}
	return tasks
}

// runs reports whether a task is one of a member's own.
func runs(job *state.Job, member, rank int) bool {
	return rank >= 0 && rank < job.Tasks() && job.Placement.Tasks[rank] == member
}

// Loading reports whether an attempt is still starting or loading, and so has done nothing that a checkpoint would keep.
func Loading(job *state.Job, workers []Worker) bool {
	first := Tasks(job, workers)[0]
	return !job.Launched() || first != nil && first.Phase == "load" && job.Superstep() <= job.Checkpoint()
}

// Progress sums up the tasks' reports. It is nil if there are none.
func Progress(job *state.Job, workers []Worker) *state.Progress {
	p := Totals(job, workers)
	if p == nil {
		return nil
	}
	tasks := Tasks(job, workers)
	p.Timelines, p.Stalls, p.Preview = timelines(tasks), stalls(job, tasks, workers), preview(tasks)
	// An attempt that is still loading has not yet taken up the timelines of its checkpoint.
	if job.Progress != nil && !slices.ContainsFunc(p.Timelines, func(t wire.Timeline) bool { return len(t.Spans) > 0 }) {
		p.Timelines = job.Progress.Timelines
	}
	return p
}

// Totals is [Progress] without the timelines and the preview.
func Totals(job *state.Job, workers []Worker) *state.Progress {
	var p *state.Progress
	tasks := Tasks(job, workers)
	for _, task := range tasks {
		if task == nil {
			continue
		}
		if p == nil {
			p = &state.Progress{Epoch: job.Group.Epoch, Counters: map[string]int64{}}
		}
		p.Seconds.Load = max(p.Seconds.Load, task.Seconds.Load)
		p.Seconds.Compute = max(p.Seconds.Compute, task.Seconds.Compute)
		p.Seconds.Write = max(p.Seconds.Write, task.Seconds.Write)
		p.Sent.Add(task.Sent)
		for name, n := range task.Counters {
			p.Counters[protocol.Clip(name, maxName)] += n
		}
	}
	if p == nil {
		return nil
	}
	p.PeakMemory, p.Spilled = memory(workers)
	p.Stalls = stalls(job, tasks, nil)
	if tasks[0] != nil {
		p.Summary, p.Stages = summary(tasks[0].Summary), stages(tasks[0].Stages)
	}
	if extra := len(p.Counters) - maxCounters; extra > 0 {
		for _, name := range slices.Sorted(maps.Keys(p.Counters))[maxCounters:] {
			delete(p.Counters, name)
		}
		p.Summary = append(p.Summary, wire.Fact{Name: "counters left out", Value: fmt.Sprintf("%d, over the limit of %d", extra, maxCounters)})
	}
	return p
}

func memory(workers []Worker) (peak, spilled int64) {
	for _, w := range workers {
		peak, spilled = max(peak, w.PeakMemory), spilled+w.Spilled
	}
	return peak, spilled
}

// stalls adds those of the open attempt to those of the earlier ones, and keeps the longest. A worker tells of a stall only
// once it is over, so if the attempt ends now, the silence of its workers counts too.
func stalls(job *state.Job, tasks []*protocol.TaskReport, ending []Worker) []wire.Stall {
	all := make([]wire.Stall, len(job.Placement.Workers))
	for rank, member := range job.Placement.Tasks {
		s := &all[member]
		s.Epoch, s.Groom, s.Tasks = job.Group.Epoch, job.Placement.Workers[member], append(s.Tasks, rank)
		if tasks[rank] != nil {
			s.Seconds = max(s.Seconds, tasks[rank].Stalled)
		}
	}
	for member, w := range ending {
		all[member].Seconds += w.silence().Seconds()
	}
	if job.Progress != nil {
		all = append(all, job.Progress.Stalls...)
	}
	all = slices.DeleteFunc(all, func(s wire.Stall) bool { return s.Seconds == 0 })
	slices.SortStableFunc(all, func(a, b wire.Stall) int { return cmp.Compare(b.Seconds, a.Seconds) })
	return all[:min(len(all), maxStalls)]
}

func summary(facts []wire.Fact) []wire.Fact {
	const overhead = 24 // of encoding one fact
	size := 0
	for i, fact := range facts {
		if size += len(fact.Name) + len(fact.Value) + overhead; size > maxSummarySize {
			cut := wire.Fact{Name: "summary lines left out", Value: fmt.Sprintf("%d, over the limit of %d KiB", len(facts)-i, maxSummarySize>>10)}
			return append(facts[:i:i], cut)
		}
	}
	return slices.Clip(facts)
}

// timelines brings the tasks' timelines to one stride, coarse enough to stay within maxSpans.
func timelines(tasks []*protocol.TaskReport) []wire.Timeline {
	lines := make([]wire.Timeline, len(tasks))
	stride := int64(1)
	for rank, task := range tasks {
		if task != nil && len(task.Timeline.Spans) > 0 {
			lines[rank] = task.Timeline
			// What follows a task's last barrier can begin a span.
			lines[rank].Supersteps = max(task.Superstep, int64(len(task.Timeline.Spans)-1)*task.Timeline.Stride+1)
		}
		line := &lines[rank]
		line.Stride = max(line.Stride, 1)
		for len(line.Spans) > min(wire.MaxSpans, maxSpans/len(tasks)-spansPerTask) {
			line.Coarsen()
		}
		stride = max(stride, line.Stride)
	}
	for rank := range lines {
		line := &lines[rank]
		for line.Stride < stride && len(line.Spans) > 1 {
			line.Coarsen()
		}
		line.Stride = stride
	}
	return lines
}
