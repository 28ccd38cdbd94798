package dashboard

import (
	"cmp"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/lockstep-bsp/lockstep/bsp/private/rpc"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
)

func TestOnlyTheLinkIsAdmitted(t *testing.T) {
	s, _ := serve(t, newLeader(newJob(1, 1, even)))
	other, _ := serve(t, newLeader(newJob(1, 1, even)))
	address, home := s.listener.Addr().String(), "/"+s.token+"/"
	port, loopback := strings.CutPrefix(address, "127.0.0.1")
	if !loopback {
		t.Errorf("it listens at %s", address)
	}
	for _, c := range []struct {
		method, host, path string
		status             int
	}{
		{path: home, status: http.StatusOK},
		{path: home + "jobs/job-1", status: http.StatusOK},
		{path: home + "jobs/job-2", status: http.StatusNotFound},
		{path: home, method: http.MethodPost, status: http.StatusMethodNotAllowed},
		{path: "/", status: http.StatusForbidden},
		{path: "/jobs/job-1", status: http.StatusForbidden},
		{path: "/" + other.token + "/", status: http.StatusForbidden},
		{path: "/" + s.token[1:] + "/", status: http.StatusForbidden},
		{path: home, host: "dashboard.test" + port, status: http.StatusForbidden},
		{path: home, host: "localhost.dashboard.test" + port, status: http.StatusForbidden},
		{path: home, host: "localhost:8000", status: http.StatusOK},
		{path: home, host: "[::1]:8000", status: http.StatusOK},
		{path: home, host: "127.0.0.1", status: http.StatusOK},
	} {
		request, response := httptest.NewRequest(c.method, c.path, nil), httptest.NewRecorder()
		request.Host = cmp.Or(c.host, address)
		s.admit(response, request)
		if response.Code != c.status || c.status == http.StatusForbidden && strings.Contains(response.Body.String(), s.token) {
			t.Errorf("%+v: status %d\n%.200s", c, response.Code, response.Body)
		}
		if policy := response.Header().Get("Content-Security-Policy"); !strings.HasPrefix(policy, "default-src 'none'") || strings.Contains(policy, "unsafe") {
			t.Errorf("%+v: the policy is %q", c, policy)
		}
	}
}

func TestTheTicketWorksOnce(t *testing.T) {
	s, _ := serve(t, newLeader(newJob(1, 1, even)))
	get(t, s.Ticket(), http.StatusOK, "job-1")
	get(t, s.Ticket(), http.StatusForbidden)
}

func TestTheClusterPageIsWhole(t *testing.T) {
	l := newLeader(newJob(1, 1, even))
	l.others = []wire.JobStatus{
		{ID: "job-normal", State: wire.Waiting, Reason: "others are ahead"},
		{ID: "job-urgent", State: wire.Waiting, Reason: "it needs 9 slots", Priority: wire.High},
		{ID: "job-failed", State: wire.JobFailed, Error: "no such file", EndedAt: new(time.Unix(1, 0))},
		{ID: "job-killed", State: wire.Killed, KilledBy: "analyst", LastCause: "g8 was lost", EndedAt: new(time.Unix(2, 0))},
		{ID: "job-lucky", State: wire.Succeeded, FirstCause: "g8 was lost", LastCause: "g9 was lost"},
	}
	s, _ := serve(t, l)
	get(t, s.Link(), http.StatusOK, "m1", "2 of 3 masters up", "4 of 5",
		"Running", `href="jobs/job-1"`,
		"Waiting", "job-urgent", "it needs 9 slots", "job-normal", "others are ahead",
		"Grooms", "g3", "down", "g1", "ready", "3 of 4", "g2", "draining",
		"Masters", "m1", "leader", "m2", "follower", "m3", "down", "Queues", "night",
		"Ended", "job-lucky", "recovered after: g9", "job-killed", "killed by analyst", "job-failed", "no such file")
}

func TestJobPages(t *testing.T) {
	recovered := newJob(4, 8, slow(2))
	recovered.Status.FirstCause, recovered.Status.ResumedFrom, recovered.Status.Counters = "g9 was lost", 4, map[string]int64{"edges": 1234}
	recovered.Status.Tasks[2].Groom = "g2"
	for name, c := range map[string]struct {
		job   wire.JobDetail
		texts []string
	}{
		"recovered": {recovered, []string{"data-live", "from superstep 4", "g9 was lost", "edges", "1,234",
			"task 2 on g2 computed for 6.00 s", "median task for 2.00 s",
			"Active vertices", "peak 40", "Messages", "peak 400", "0–1, 3", "2 of 3", "groom://edges", "still running"}},
		"waiting": {wire.JobDetail{Status: wire.JobStatus{ID: "job-1", State: wire.Waiting, Reason: "it needs 9 slots"}},
			[]string{"it needs 9 slots", "not placed yet", "printed nothing"}},
		"suspended": {wire.JobDetail{Status: wire.JobStatus{ID: "job-1", State: wire.Suspended, Reason: "analyst suspended it"}},
			[]string{"data-live", "analyst suspended it", "bspctl job resume job-1"}},
		"resumable": {wire.JobDetail{Status: wire.JobStatus{ID: "job-1", State: wire.JobFailed, Error: "no grooms", ResumableUntil: new(time.Now())}},
			[]string{"no grooms", "checkpoint is kept until", "bspctl job resume job-1"}},
		"loading": {newJob(2, 0, even), []string{"No superstep has ended yet"}},
		"spilling": {wire.JobDetail{Status: wire.JobStatus{ID: "job-1", StartedAt: new(time.Now()), PeakMemory: 283 << 20, Spilled: 3 << 29}},
			[]string{"Peak memory", "283 MiB", "1.5 GiB spilled"}},
	} {
		t.Run(name, func(t *testing.T) {
			s, _ := serve(t, newLeader(c.job))
			get(t, s.Link()+"jobs/job-1", http.StatusOK, c.texts...)
		})
	}
}

func TestProblemsAreNamed(t *testing.T) {
	l := newLeader(newJob(1, 1, even))
	s, _ := serve(t, l)
	l.with(func() { l.logsErr = rpc.Errorf(rpc.Denied, "the job is another's") })
	get(t, s.Link()+"jobs/job-1", http.StatusOK, "Timeline", "Not shown: the job is another")
	l.with(func() { l.outage = &wire.NoLeaderError{Answered: true} })
	get(t, s.Link(), http.StatusServiceUnavailable, "data-live", "The cluster has no leader")
	l.with(func() { l.outage = rpc.Errorf(rpc.Denied, "revoked") })
	get(t, s.Link(), http.StatusBadGateway, "The cluster refused", "revoked")
}

func TestEveryAddressLeadsSomewhere(t *testing.T) {
	s, _ := serve(t, newLeader(newJob(1, 1, even)))
	get(t, strings.TrimSuffix(s.Link(), "/"), http.StatusOK, "<h1>Cluster")
	get(t, s.Link()+"jobs/", http.StatusOK, "<h1>Jobs", "job-1")
	get(t, s.Link()+"jobs/job-1/", http.StatusOK, "<h1>ranks")
	get(t, s.Link()+"jobs/job-2", http.StatusNotFound, "No such job", s.home()+"jobs?search=job-2")
	for _, path := range []string{"grooms", "jobs/job-1/logs"} {
		get(t, s.Link()+path, http.StatusNotFound, "No such page", s.home()+"jobs")
	}
}

func TestAnOutputIsShownAsWrittenOnlyAfterSuccess(t *testing.T) {
	for state, want := range map[wire.JobState]string{
		wire.Succeeded: ">%s\n", wire.Running: ">%s, once the job succeeds",
		wire.JobFailed: ">Not written (it was to be %s)", wire.Killed: ">Not written (it was to be %s)",
	} {
		s, _ := serve(t, newLeader(wire.JobDetail{Status: wire.JobStatus{ID: "job-1", State: state, Output: "/ranks", EdgesOutput: "/edges"}}))
		get(t, s.Link()+"jobs/job-1", http.StatusOK, fmt.Sprintf(want, "/ranks"), fmt.Sprintf(want, "/edges"))
	}
}

func TestAnUpdateFetchesOnlyNewLogLines(t *testing.T) {
	var lines strings.Builder
	for i := range 1000 {
		fmt.Fprintf(&lines, "line %d.\n", i)
	}
	l := newLeader(newJob(1, 1, even))
	l.log = lines.String()
	s, _ := serve(t, l)
	get(t, s.Link()+"jobs/job-1", http.StatusOK, "600 earlier", ">line 600.", "line 999.\n<")
	l.with(func() { l.log += strings.Repeat("é", 5000) + "\n" })
	get(t, s.Link()+"jobs/job-1", http.StatusOK, "601 earlier", ">line 601.", "line 999.", ">"+strings.Repeat("é", lineRunes)+"…\n<")
	l.with(func() {
		if l.logServed != len(l.log) {
			t.Errorf("%d bytes were fetched of a log of %d", l.logServed, len(l.log))
		}
	})
}

func TestLargeJobsStayLight(t *testing.T) {
	for _, c := range []struct {
		tasks      int
		supersteps int64
	}{{32, 100_000}, {maxLanes, 4096}, {wire.MaxTasks, 1000}} {
		s, _ := serve(t, newLeader(newJob(c.tasks, c.supersteps, slow(c.tasks-1))))
		page := get(t, s.Link()+"jobs/job-1", http.StatusOK, "lane straggler", fmt.Sprint("task ", c.tasks-1))
		size, elements := len(page), strings.Count(page, "<")-strings.Count(page, "</")
		if t.Logf("%+v: %d bytes, %d elements", c, size, elements); size > 256<<10 || elements > 2500 {
			t.Error("that is too much")
		}
	}
}
