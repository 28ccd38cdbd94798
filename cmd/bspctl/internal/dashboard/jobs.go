package dashboard

import (
	"cmp"
	"context"
	"net/url"
	"slices"
	"strings"

	"github.com/lockstep-bsp/lockstep/bsp/client"
	"github.com/lockstep-bsp/lockstep/bsp/private/protocol"
	"github.com/lockstep-bsp/lockstep/bsp/private/remote"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
)

// pageJobs is how many of the ended jobs a page lists, and how many of the waiting ones.
const pageJobs = 25

// jobLists holds the jobs that match a search, or all jobs if it is empty.
type jobLists struct {
	Search string
	// Running is newest first, Waiting by priority and then by age, and Ended by when they ended, latest first.
	Running, Waiting, Ended []wire.JobStatus
	AllWaiting              int
	Page                    protocol.Page
}

// jobsPage shows the search and the page that the query asks for.
func jobsPage(ctx context.Context, c *client.Client, query url.Values) (page, error) {
	lists, err := findJobs(ctx, c, strings.TrimSpace(query.Get("search")), query.Get("from"))
	return page{Title: "Jobs", Live: true, Jobs: lists}, err
}

func findJobs(ctx context.Context, c *client.Client, search, from string) (*jobLists, error) {
	found, err := protocol.FindJobs.Call(ctx, (*remote.Cluster)(c), protocol.FindRequest{Words: search, Ended: pageJobs, From: from})
	if err != nil {
		return nil, err
	}
	l := &jobLists{Search: search, Page: found.Page}
	for _, job := range found.Jobs {
		switch {
		case job.State.Ended():
			l.Ended = append(l.Ended, job)
		case job.State == wire.Running:
			l.Running = append(l.Running, job)
		default:
			l.Waiting = append(l.Waiting, job)
		}
	}
	slices.SortStableFunc(l.Ended, func(a, b wire.JobStatus) int { return b.EndedAt.Compare(*a.EndedAt) })
	slices.SortFunc(l.Waiting, func(a, b wire.JobStatus) int {
		return cmp.Or(cmp.Compare(b.Priority, a.Priority), a.SubmittedAt.Compare(b.SubmittedAt))
	})
	l.Waiting, l.AllWaiting = l.Waiting[:min(len(l.Waiting), pageJobs)], len(l.Waiting)
	return l, nil
}

// MoreWaiting counts the waiting jobs that are not listed.
func (l *jobLists) MoreWaiting() int { return l.AllWaiting - len(l.Waiting) }

// Older counts the ended jobs on later pages.
func (l *jobLists) Older() int { return l.Page.Total - l.Page.Skipped - len(l.Ended) }

// LinkTo returns the address of the page of this search that starts at a cursor.
func (l *jobLists) LinkTo(from string) string {
	return "jobs?" + url.Values{"search": {l.Search}, "from": {from}}.Encode()
}
