package master

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/lockstep-bsp/lockstep/bsp/private/protocol"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
	"github.com/lockstep-bsp/lockstep/master/internal/state"
)

// listedText bounds each text in a listing, so that one of every job fits in a message.
const listedText = 120

func (l *leader) jobs(ctx context.Context, r protocol.JobsRequest) ([]wire.JobStatus, error) {
	found, err := l.findJobs(ctx, protocol.FindRequest{Ended: r.Ended})
	return found.Jobs, err
}

func (l *leader) findJobs(ctx context.Context, r protocol.FindRequest) (reply protocol.FindReply, err error) {
	if err := l.replica.Verify(ctx); err != nil {
		return reply, err
	}
	jobs, ended, err := l.search(r.Words)
	if err != nil {
		return reply, err
	}
	ended, reply.Page = pageOf(ended, r.From, r.Ended)
	for _, e := range ended {
		job, err := l.replica.Find(e.id)
		if err != nil {
			return reply, err
		}
		if job != nil { // The history may have dropped it since.
			jobs = append(jobs, job)
		}
	}
	slices.SortFunc(jobs, func(a, b *state.Job) int { return cmp.Compare(b.Sequence, a.Sequence) })
	reply.Jobs = make([]wire.JobStatus, len(jobs))
	for i, job := range jobs {
		s := l.status(ctx, job)
		s.Tasks, s.Counters, s.Summary, s.Numbers, s.Stalls, s.Stages, s.Stack = []wire.TaskStatus{}, nil, nil, nil, nil, nil, ""
		for _, text := range []*string{&s.Error, &s.FirstCause, &s.LastCause} {
			*text = protocol.Clip(*text, listedText)
		}
		reply.Jobs[i] = s
	}
	return reply, nil
}

// ending is a job's place among those that have ended.
type ending struct {
	at time.Time
	id wire.JobID
}

// cursor sorts as the endings do. A page that starts at one holds the same jobs however many more end.
func (e ending) cursor() string { return fmt.Sprintf("%019d-%s", e.at.UnixNano(), e.id) }

// pageOf returns at most size endings, latest first, from a cursor on or else from the latest.
func pageOf(ended []ending, from string, size int) ([]ending, protocol.Page) {
	slices.SortFunc(ended, func(a, b ending) int { return cmp.Or(b.at.Compare(a.at), cmp.Compare(b.id, a.id)) })
	page := protocol.Page{Total: len(ended)}
	if from != "" {
		page.Skipped, _ = slices.BinarySearchFunc(ended, from, func(e ending, from string) int { return cmp.Compare(from, e.cursor()) })
	}
	size = max(size, 0)
	if page.Skipped > size {
		page.Newer = ended[min(page.Skipped-size, len(ended)-1)].cursor()
	}
	rest := ended[page.Skipped:]
	if len(rest) > size {
		page.Older, rest = rest[size].cursor(), rest[:size]
	}
	return rest, page
}

// search returns the jobs that hold every one of the words, apart by whether they have ended.
func (l *leader) search(text string) (unfinished []*state.Job, ended []ending, err error) {
	var jobs []*state.Job
	var retired []state.Retired
	l.replica.Read(func(s *state.State) { jobs, retired = slices.Collect(s.Jobs()), s.Retired() })
	words := strings.Fields(strings.ToLower(text))
	matches := func(text string) bool {
		return !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(text, word) })
	}
	for _, job := range jobs {
		switch {
		case len(words) > 0 && !matches(searchText(job)):
		case job.State.Ended():
			ended = append(ended, ending{job.EndedAt, job.ID})
		default:
			unfinished = append(unfinished, job)
		}
	}
	var texts map[wire.JobID]string
	if len(words) > 0 {
		texts, err = l.searchTexts.of(retired, l.replica.Find)
	}
	for _, job := range retired {
		if matches(texts[job.ID]) {
			ended = append(ended, ending{job.EndedAt, job.ID})
		}
	}
	return unfinished, ended, err
}

func searchText(job *state.Job) string {
	return strings.ToLower(strings.Join([]string{
		string(job.ID), job.Spec.Name, job.User, job.Spec.Queue, string(job.State), protocol.Clip(job.Error, listedText),
	}, " "))
}

// searchTexts remembers the text of each job in the history, where jobs never change. Without it, a dashboard that
// shows a search would have the whole history decoded every second.
type searchTexts struct {
	mu     sync.Mutex
	latest map[wire.JobID]string
}

func (s *searchTexts) of(retired []state.Retired, find func(wire.JobID) (*state.Job, error)) (map[wire.JobID]string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	texts := make(map[wire.JobID]string, len(retired))
	for _, stub := range retired {
		if texts[stub.ID] = s.latest[stub.ID]; texts[stub.ID] != "" {
			continue
		}
		if job, err := find(stub.ID); err != nil {
			return nil, err
		} else if job != nil {
			texts[stub.ID] = searchText(job)
		}
	}
	s.latest = texts
	return texts, nil
}
