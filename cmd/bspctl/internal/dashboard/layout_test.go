package dashboard

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/lockstep-bsp/lockstep/bsp/storage"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
)

// wordyLeader has the long names, addresses, paths and errors of a large site.
func wordyLeader() *leader {
	const (
		host  = "ip-10-120-33-207.eu-central-1.compute.internal"
		name  = "nightly_communities_of_the_payments_graph_with_merchants_and_devices_2027_01_01"
		path  = "s3://analytics-production-eu-central-1/warehouse/payments/transfers_between_accounts/date=2027-01-01/part-00017.parquet"
		fault = "task 3 on groom " + host + ": " + path + ":1048576: the weight \"n/a\" is not a number"
	)
	job := newJob(4, 300, slow(3))
	s := &job.Status
	s.Name, s.User, s.Queue, s.Output, s.EdgesOutput = name, "continuous-integration-service-account", "overnight_batch_analytics", path, path
	s.State, s.EndedAt, s.Superstep = wire.JobFailed, new(s.StartedAt.Add(11*time.Hour+59*time.Minute+59*time.Second)), 12_345_678
	s.Error, s.LastCause, s.Stack = fault, "groom "+host+" was lost", strings.Repeat("main.run(0xc000123456)\n\t/"+name+"/main.go:42 +0x1f\n", 3)
	s.Counters, s.Summary = map[string]int64{name: 1 << 60}, []wire.Fact{{Name: "columns", Value: path}}
	for rank := range s.Tasks {
		s.Tasks[rank].Groom = fmt.Sprint(host, rank/2)
	}
	job.Inputs = []storage.Input{{URL: path, Role: "vertices"}}
	job.Attempts[0].Cause, job.Attempts[0].Grooms = fault, []string{host, host}
	job.Events = []wire.Event{{Kind: wire.EventInterrupted, At: *s.EndedAt, Superstep: s.Superstep, Message: fault}}

	l := newLeader(job)
	l.log, l.others = fault+"\n", []wire.JobStatus{*s, *s, ended("job-0123456789abcd", wire.Succeeded)}
	l.others[0].ID, l.others[0].State, l.others[0].Error, l.others[0].Priority = "job-2", wire.Waiting, "", wire.VeryHigh
	l.others[1].ID, l.others[1].State, l.others[1].Error, l.others[1].Phase = "job-3", wire.Running, "", "compute"
	l.others[0].Reason = "it waits for its files: " + path
	c := &l.cluster
	c.Masters[0].ID, c.Masters[0].Address, c.Masters[1].Address, c.Masters[2].Address = host, host+":7400", "127.0.0.1:43211", "[2001:db8:85a3:1:2:8a2e:370:7334]:7400"
	c.Grooms[0] = wire.GroomStatus{ID: host, Address: host + ":7401", Slots: 1024, UsedSlots: 1000, Memory: 999 << 30, UsedMemory: 888 << 30}
	c.Grooms[1].Address, c.Absent[0], c.Queues[1].Name = "127.0.0.1:43212", name, name
	return l
}

func TestEveryPageIsLegible(t *testing.T) {
	l := wordyLeader()
	s, _ := serve(t, l)
	html, err := Report(t.Context(), s.cluster, "job-1", new(Log))
	if err != nil {
		t.Fatal(err)
	}
	report := filepath.Join(t.TempDir(), "report.html")
	if err := os.WriteFile(report, html, 0o644); err != nil {
		t.Fatal(err)
	}
	for _, page := range []struct{ name, link, shows string }{
		{"cluster", s.Link(), "127.0.0.1:43211"},
		{"jobs", s.Link() + "jobs", "is not a number"},
		{"job", s.Link() + "jobs/job-1", "Not written"},
		{"report", "file://" + report, "Not written"},
		{"no job", s.Link() + "jobs/" + l.job.Status.Name, "No such job"},
		{"no page", s.Link() + "grooms", "No such page"},
	} {
		t.Run(page.name, func(t *testing.T) {
			b := startBrowser(t)
			b.do(t, chromedp.Navigate(page.link))
			b.await(t, fmt.Sprintf("says(%q)", page.shows))
			b.legible(t)
		})
	}
}

func TestALostMasterLooksLikeAWarning(t *testing.T) {
	b, l := startBrowser(t), newLeader(newJob(1, 1, even))
	s, _ := serve(t, l)
	b.do(t, chromedp.Navigate(s.Link()))
	const plain = `getComputedStyle($(".figures dd + dd")).color === getComputedStyle($(".figures dt")).color`
	b.await(t, `says("2 of 3 masters up") && says("Warning: m3 is down. If one more master is lost") && !(`+plain+`)`)
	l.with(func() { l.cluster.Masters[2].Up = true })
	b.await(t, `says("3 of 3 masters up") && !says("Warning") && `+plain)
}

func TestSpareMasters(t *testing.T) {
	kinds := map[rune]wire.MasterStatus{'u': {Up: true}, 'd': {}, 'j': {Up: true, Joining: true}, 'i': {Up: true, Incompatible: true}}
	for masters, want := range map[string][2]int{"uuu": {3, 1}, "uud": {2, 0}, "uui": {2, 0}, "uudj": {3, 0}, "uuuud": {4, 1}, "uuud": {3, 0}} {
		var status wire.ClusterStatus
		for _, kind := range masters {
			status.Masters = append(status.Masters, kinds[kind])
		}
		if v := newClusterView(status); [2]int{v.MastersUp, v.Spare} != want {
			t.Errorf("%s: %d are up and %d spare, want %v", masters, v.MastersUp, v.Spare, want)
		}
	}
}
