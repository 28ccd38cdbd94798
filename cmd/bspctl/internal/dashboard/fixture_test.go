package dashboard

import (
	"cmp"
	"context"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/lockstep-bsp/lockstep/bsp/client"
	"github.com/lockstep-bsp/lockstep/bsp/private/creds"
	"github.com/lockstep-bsp/lockstep/bsp/private/protocol"
	"github.com/lockstep-bsp/lockstep/bsp/private/remote"
	"github.com/lockstep-bsp/lockstep/bsp/private/rpc"
	"github.com/lockstep-bsp/lockstep/bsp/storage"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
)

// markup would make an element, inside any other element or attribute, if it were not escaped.
const markup = `"'></title></pre></svg><img id=made src=x>` + "\x1b\u202e"

// leader stands in for a cluster with one job.
type leader struct {
	mux *rpc.Mux

	mu      sync.Mutex
	cluster wire.ClusterStatus
	job     wire.JobDetail
	others  []wire.JobStatus
	log     string
	// logServed counts the bytes of log that have been sent.
	logServed       int
	outage, logsErr error
}

func newLeader(job wire.JobDetail) *leader {
	l := &leader{mux: rpc.NewMux(), job: job, cluster: wire.ClusterStatus{
		Masters: []wire.MasterStatus{{ID: "m1", Up: true, Leader: true}, {ID: "m2", Up: true}, {ID: "m3"}},
		Grooms:  []wire.GroomStatus{{ID: "g1", Slots: 4, UsedSlots: 3}, {ID: "g2", Slots: 4, UsedSlots: 1, Draining: true}},
		Absent:  []string{"g3"}, Scheduler: "fifo",
		Queues: []wire.QueueStatus{{Name: "default"}, {Name: "night", Slots: 2}},
	}}
	protocol.Cluster.Handle(l.mux, func(context.Context, rpc.None) (wire.ClusterStatus, error) { return l.cluster, nil })
	protocol.FindJobs.Handle(l.mux, func(context.Context, protocol.FindRequest) (protocol.FindReply, error) {
		reply := protocol.FindReply{Jobs: append([]wire.JobStatus{l.job.Status}, l.others...)}
		for i, job := range reply.Jobs {
			if job.State.Ended() {
				reply.Jobs[i].EndedAt = cmp.Or(job.EndedAt, new(time.Now()))
				reply.Page.Total++
			}
		}
		return reply, nil
	})
	protocol.Detail.Handle(l.mux, func(_ context.Context, id wire.JobID) (wire.JobDetail, error) {
		if id != l.job.Status.ID {
			return wire.JobDetail{}, rpc.Errorf(rpc.NotFound, "there is no job %s", id)
		}
		return l.job, nil
	})
	protocol.Logs.Handle(l.mux, func(_ context.Context, r protocol.LogsRequest) (protocol.LogsReply, error) {
		reply := protocol.LogsReply{Cursor: map[string]int64{"g1": int64(len(l.log))}}
		if text := l.log[r.Cursor["g1"]:]; text != "" {
			reply.Pieces, l.logServed = []wire.LogPiece{{Groom: "g1", Epoch: 1, Text: text}}, l.logServed+len(text)
		}
		return reply, l.logsErr
	})
	return l
}

func (l *leader) Call(ctx context.Context, method string, request rpc.Message) (rpc.Message, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.outage != nil {
		return rpc.Message{}, l.outage
	}
	return l.mux.As(creds.Identity{Role: creds.User, Name: "analyst"}).Call(ctx, method, request)
}

func (l *leader) with(change func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	change()
}

// serve starts a dashboard, which stops when the test ends or stop is called.
func serve(t *testing.T, l *leader) (s *Server, stop func()) {
	t.Helper()
	return serveClient(t, (*client.Client)(remote.New(l)))
}

func serveClient(t *testing.T, c *client.Client) (s *Server, stop func()) {
	t.Helper()
	s, err := Listen(c, 0)
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	var serving sync.WaitGroup
	serving.Go(func() {
		if err := s.Serve(ctx); err != nil {
			t.Error(err)
		}
	})
	stop = func() { cancel(); serving.Wait() }
	t.Cleanup(stop)
	return s, stop
}

// get fetches a page, which must have the given status and hold each of the texts in their order.
func get(t *testing.T, link string, status int, texts ...string) string {
	t.Helper()
	response, err := http.Get(link)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode != status {
		t.Fatalf("%s: status %d, want %d (%v)\n%s", link, response.StatusCode, status, err, body)
	}
	_, content, _ := strings.Cut(string(body), "<main")
	rest := content
	for _, text := range texts {
		var found bool
		if _, rest, found = strings.Cut(rest, text); !found {
			t.Fatalf("%q is missing, or out of order, in:\n%s", text, content)
		}
	}
	return string(body)
}

// newJob returns a running job, in whose every superstep each task computes for as long as compute says.
// The barrier comes after one second.
func newJob(tasks int, supersteps int64, compute func(rank int) float32) wire.JobDetail {
	start := time.Now()
	job := wire.JobDetail{
		Status:  wire.JobStatus{ID: "job-1", Name: "ranks", State: wire.Running, Superstep: supersteps, SubmittedAt: start, StartedAt: &start},
		Program: "pagerank", Inputs: []storage.Input{{URL: "groom://edges"}}, Attempts: []wire.AttemptStatus{{Epoch: 1, StartedAt: start}},
	}
	for rank := range tasks {
		var line wire.Timeline
		span := wire.Span{Compute: compute(rank), Communicate: 0.125, Wait: 0.875 - compute(rank), Active: 10, Messages: 100}
		for superstep := range supersteps {
			line.Add(superstep, span)
		}
		for len(line.Spans)*tasks > 32*wire.MaxSpans { // as a master does
			line.Coarsen()
		}
		line.Supersteps = supersteps
		job.Timelines = append(job.Timelines, line)
		job.Status.Tasks = append(job.Status.Tasks, wire.TaskStatus{Groom: "g1", Local: rank > 0, Superstep: supersteps})
	}
	return job
}

func even(int) float32 { return 0.25 }

func slow(straggler int) func(int) float32 {
	return func(rank int) float32 {
		if rank == straggler {
			return 0.75
		}
		return 0.25
	}
}

// markupLeader has markup wherever a user, a program or an operator chooses the text.
func markupLeader() *leader {
	job := newJob(3, 8, slow(1))
	s := &job.Status
	s.State, s.EndedAt = wire.JobFailed, s.StartedAt
	s.Name, s.User, s.Queue, s.Reason, s.Output, s.Error, s.Stack = markup, markup, markup, markup, markup, markup, markup
	s.FirstCause, s.Counters, s.Summary = "first "+markup, map[string]int64{markup: 1}, []wire.Fact{{Name: markup, Value: markup}}
	s.Tasks[1].Groom, job.Program, job.Inputs[0] = markup, markup, storage.Input{URL: markup, Role: markup}
	job.Attempts[0].Cause, job.Attempts[0].Grooms = markup, []string{markup}
	job.Events = []wire.Event{{Kind: wire.EventInterrupted, Superstep: 4, Message: markup}, {Kind: wire.EventRecovered, Message: markup}}
	l := newLeader(job)
	l.log, l.others = markup+"\n", []wire.JobStatus{*s, *s}
	l.others[0].State, l.others[1].State = wire.Waiting, wire.Running
	l.others[0].ID, l.others[1].ID = "job-2", "job-3"
	l.cluster.Masters[0].ID, l.cluster.Grooms[0].ID, l.cluster.Absent[0], l.cluster.Queues[0].Name = markup, markup, markup, markup
	return l
}
