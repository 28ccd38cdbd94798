package dashboard

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/lockstep-bsp/lockstep/bsp/client"
	"github.com/lockstep-bsp/lockstep/bsp/storage"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
	"github.com/lockstep-bsp/lockstep/cmd/bspctl/internal/daemon"
	"github.com/lockstep-bsp/lockstep/cmd/bspctl/internal/display"
	"github.com/lockstep-bsp/lockstep/cmd/bspctl/internal/embedded"
)

// TestTheFifthOfSeventyJobsIsFound has a real master, since it is the master that searches.
func TestTheFifthOfSeventyJobsIsFound(t *testing.T) {
	b := startBrowser(t)
	absent := []storage.Input{{URL: t.TempDir() + "/absent.txt"}}
	name := func(n int) string { return fmt.Sprintf("nightly-components-of-the-payments-graph-%02d", n) }
	err := embedded.Run(t.Context(), daemon.Files(), nil, io.Discard, func(ctx context.Context, c *client.Client) error {
		end := func(n int) wire.JobStatus {
			id, err := c.Submit(ctx, wire.JobSpec{Name: name(n), Program: wire.Program{Builtin: "wcc"}, Inputs: absent})
			if err != nil {
				t.Fatal(err)
			}
			job, err := c.Wait(ctx, id, nil)
			if err != nil {
				t.Fatal(err)
			}
			return job
		}
		var jobs []wire.JobStatus
		for n := 1; n <= 70; n++ {
			jobs = append(jobs, end(n))
		}
		fifth := jobs[4]
		s, _ := serveClient(t, c)

		b.do(t, chromedp.Navigate(s.Link()))
		b.await(t, `says("25 of 70") && says("45 older") && says("graph-70") && !says("graph-45") && !$("#newer")`)
		b.do(t, chromedp.Click(chromedp.CSS("#older")))
		b.await(t, `says("25 newer") && says("20 older") && says("graph-45")`)
		end(71)
		b.await(t, `says("26 newer") && says("20 older") && says("graph-45") && !says("graph-46")`)
		b.do(t, chromedp.Click(chromedp.CSS("#older")))
		row := fmt.Sprintf(`[%q, %q].every(text => $("#%s").innerText.includes(text))`, name(5), display.Moment(*fifth.EndedAt), fifth.ID)
		b.await(t, row+` && says("51 newer") && !$("#older")`)

		b.do(t, chromedp.SendKeys(chromedp.CSS("input"), "FAILED graph-05\r"))
		b.await(t, row+` && says("1 of 1 that match") && $("input").value === "FAILED graph-05"`)
		b.legible(t)

		b.do(t, chromedp.Navigate(s.Link()+"jobs/"+name(5)), chromedp.Click(chromedp.CSS(".problem a")))
		b.await(t, row+` && says("1 of 1 that match")`)
		b.do(t, chromedp.Navigate(s.Link()+"jobs/"))
		b.await(t, `says("25 of 71")`)
		get(t, s.Link()+"jobs?search=nightly", http.StatusOK, "25 of 71 that match", "search=nightly", "46 older")
		get(t, s.Link()+"jobs?search=weekly", http.StatusOK, "No job that has ended matches “weekly”")
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}

func ended(id wire.JobID, state wire.JobState) wire.JobStatus {
	return wire.JobStatus{ID: id, Name: "name of " + string(id), State: state, EndedAt: new(time.Now())}
}

func TestUpdatesLeaveTheReaderAlone(t *testing.T) {
	t.Run("in the lists of jobs", func(t *testing.T) {
		b, l := startBrowser(t), newLeader(newJob(1, 1, even))
		for n := range 20 {
			l.others = append(l.others, ended(wire.JobID(fmt.Sprint("old-", n)), wire.Succeeded))
		}
		s, _ := serve(t, l)
		b.do(t, chromedp.EmulateViewport(1000, 400), chromedp.Navigate(s.Link()))
		end := func(id wire.JobID) {
			l.with(func() { l.others = append(l.others, ended(id, wire.Killed)) })
			b.await(t, fmt.Sprintf(`says(%q)`, id))
		}

		b.await(t, `$("#old-5").scrollIntoView(), getSelection().selectAllChildren($("#old-5 .id")), window.y = $("#old-5").getBoundingClientRect().y, scrollY > 0`)
		end("new-1")
		b.await(t, `getSelection().toString() === "old-5" && Math.abs($("#old-5").getBoundingClientRect().y - y) < 1`)

		b.await(t, `$("#job-1 .id").focus(), getSelection().selectAllChildren($("#job-1 .id")), true`)
		l.with(func() { l.job.Status = ended("job-1", wire.Succeeded) })
		b.await(t, `$("#ended #job-1") && getSelection().toString() === "job-1" && document.activeElement === $("#job-1 .id")`)

		b.await(t, `getSelection().selectAllChildren($("#old-0 .id")), true`)
		l.with(func() { l.others = l.others[1:] }) // as when it goes to the next page
		end("new-2")
		b.await(t, `getSelection().toString() === "old-0"`)

		b.do(t, chromedp.SendKeys(chromedp.CSS("input"), "half a wo"))
		end("new-3")
		b.await(t, `!says("old-0") && $("input") === document.activeElement && $("input").value === "half a wo" && $("input").selectionStart === 9`)
	})

	t.Run("on a job's page", func(t *testing.T) {
		b, l := startBrowser(t), newLeader(newJob(2, 8, even))
		l.job.Status.Counters = map[string]int64{"edges": 77}
		l.log = strings.Repeat("early\n", 300) + "the one\n" + strings.Repeat("late\n", 99)
		s, _ := serve(t, l)
		b.do(t, chromedp.Navigate(s.Link()+"jobs/job-1"))
		b.await(t, `$(".log").scrollTop = -500, getSelection().selectAllChildren($(".log [data-key='300']")), window.counter = $("[data-key=edges]")`)
		l.with(func() { l.log, l.job.Status.Counters["arcs"], l.job.Attempts = l.log+"last\n", 1, nil })
		b.await(t, `says("last") && says("arcs") && !says("Attempts")`)
		b.await(t, `getSelection().toString().trim() === "the one" && $(".log").scrollTop <= -500 && counter.innerText.includes("77")`)

		l.with(func() { l.job.Status.Error, l.job.Status.Stack = "it broke", "main.run" })
		b.do(t, chromedp.Click(chromedp.CSS(".notice summary")))
		l.with(func() { l.job.Status.Superstep = 4321 })
		b.await(t, `says("4,321") && !$(".notice details").open`)
	})
}

func TestOnlyTheFirstWaitingJobsAreListed(t *testing.T) {
	l := newLeader(newJob(1, 1, even))
	for n := range pageJobs + 3 {
		l.others = append(l.others, wire.JobStatus{ID: wire.JobID(fmt.Sprint("waiter-", n)), State: wire.Waiting})
	}
	s, _ := serve(t, l)
	if page := get(t, s.Link(), http.StatusOK, "28 waiting", "And 3 more"); strings.Count(page, `id="waiter-`) != pageJobs {
		t.Error(page)
	}
}
