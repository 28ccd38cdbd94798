package state

import (
	"cmp"
	"maps"
	"slices"
)

// WaitQueue is the WAIT_QUEUE: every job that has been submitted and is not running, in the order of [Compare].
//
// It keeps one line for each queue and user. A scheduler merges the heads of the lines in an order of its
// own, so that its cost does not depend on how long they are.
type WaitQueue struct {
	lines map[lineKey]line
	// fresh holds the jobs that initTasks has yet to see.
	fresh line
	count int
}

type lineKey struct{ queue, user string }

type line []*Job

// Compare orders waiting jobs: those that are recovering keep their place in front, then come the higher
// priorities, then the older jobs.
func Compare(a, b *Job) int {
	if a.Recovering() != b.Recovering() {
		if a.Recovering() {
			return -1
		}
		return +1
	}
	return cmp.Or(cmp.Compare(b.Priority, a.Priority), cmp.Compare(a.Sequence, b.Sequence))
}

// Len returns the number of waiting jobs.
func (q *WaitQueue) Len() int { return q.count }

// Lengths returns the number of waiting jobs in each named queue.
func (q *WaitQueue) Lengths() map[string]int {
	lengths := map[string]int{}
	for key, l := range q.lines {
		lengths[key.queue] += len(l)
	}
	return lengths
}

// Heads returns a copy of the first jobs of each line. A line is one user's jobs in one queue, and is never empty.
func (q *WaitQueue) Heads(depth int) [][]*Job {
	heads := make([][]*Job, 0, len(q.lines))
	for l := range maps.Values(q.lines) {
		heads = append(heads, l.head(depth))
	}
	slices.SortFunc(heads, func(a, b []*Job) int { return Compare(a[0], b[0]) })
	return heads
}

// Uninitialised returns a copy of the first jobs that need initTasks.
func (q *WaitQueue) Uninitialised(depth int) []*Job { return q.fresh.head(depth) }

func (q *WaitQueue) index(job *Job, sign int) {
	q.count += sign
	key := lineKey{job.Spec.Queue, job.User}
	if q.lines[key] = q.lines[key].index(job, sign); len(q.lines[key]) == 0 {
		delete(q.lines, key)
	}
	if job.Input == nil {
		q.fresh = q.fresh.index(job, sign)
	}
}

func (l line) index(job *Job, sign int) line {
	i, _ := slices.BinarySearchFunc(l, job, Compare)
	if sign > 0 {
		return slices.Insert(l, i, job)
	}
	return slices.Delete(l, i, i+1)
}

func (l line) head(depth int) []*Job { return slices.Clone(l[:min(len(l), depth)]) }
