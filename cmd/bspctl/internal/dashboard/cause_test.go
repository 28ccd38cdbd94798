package dashboard

import (
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/lockstep-bsp/lockstep/bsp/wire"
)

// lanesWith is a JavaScript expression for the names of the lanes that match a selector.
func lanesWith(selector string) string {
	return `[...document.querySelectorAll(".lane` + selector + ` b")].map(e => e.innerText).join()`
}

func TestChromiumNamesAStalledWorkerDuringAndAfter(t *testing.T) {
	l := newLeader(newJob(4, 12, even))
	for rank := 2; rank < 4; rank++ {
		l.job.Status.Tasks[rank] = wire.TaskStatus{Groom: "g2", Awaited: true, Silent: true}
	}
	l.job.Status.Reason = "the barrier awaits tasks 2–3 on groom g2, whose worker has been silent for 2 s"
	b := startBrowser(t)
	s, _ := serve(t, l)
	b.do(t, chromedp.Navigate(s.Link()+"jobs/job-1"))
	b.await(t, `says("Stalled: the barrier awaits tasks 2–3 on groom g2") && `+lanesWith(":has(.track i)")+` === "task 2,task 3" &&
		getComputedStyle($(".silent b")).color !== getComputedStyle($(".lane:not(.silent) b")).color`)
	b.legible(t)

	l.with(func() { l.job = stalledJob(20, 11, 12, wire.Span{Wait: 5}) })
	b.await(t, `says("Stalled: tasks 2–3 on groom g2 did not run for 5.0 s") && !says("silent") && !says("Straggler")`)
	b.await(t, lanesWith(":has(.use4[d^=M])")+` === "task 2,task 3" &&
		getComputedStyle($(".stalled .use4")).stroke !== getComputedStyle($(".stalled .use2")).stroke`)
	// The pointer rests on the lane of a healthy task, above the stall.
	b.await(t, `($(".timeline").scrollIntoView(), true) && (stall => document.elementFromPoint(stall.x + stall.width / 2,
		$(".lane:not(.head) .track").getBoundingClientRect().y + 5).textContent)($(".stalled .use4").getBoundingClientRect())
		.endsWith("Stalled: tasks 2–3 did not run for 5.00 s")`)
	b.legible(t)
}

func TestChromiumShowsTheLatestCauseAndAKill(t *testing.T) {
	l := newLeader(newJob(2, 1001, even))
	status := &l.job.Status
	status.FirstCause, status.LastCause, status.ResumedFrom = "groom g9 was lost", "on groom g1: the worker was killed", 40
	b := startBrowser(t)
	s, _ := serve(t, l)
	b.do(t, chromedp.Navigate(s.Link()+"jobs/job-1"))
	const causes = `/Latest failure: on groom g1: the worker was killed\s+First failure: groom g9 was lost/.test($("#causes").innerText)`
	b.await(t, `says("Recovered from superstep 40") && `+causes)

	l.with(func() {
		status.State, status.KilledBy, status.EndedAt, status.Superstep = wire.Killed, "analyst", status.StartedAt, 1007
		status.Tasks[0].Superstep, status.Tasks[1].Superstep = 1007, 1007
	})
	b.await(t, `$(".notice").innerText === "Killed by analyst." && !says("Recovered") && `+causes)
	b.await(t, `(bars => bars.length === 126 && bars.every(bar => bar.getBBox().height === 100))(
		[...$(".chart").querySelectorAll("path + path")])`)
	b.legible(t)

	l.with(func() {
		status.KilledBy, status.LastCause, status.Stalls = markup, markup, []wire.Stall{{Groom: markup, Tasks: wire.Ranks{0}}}
	})
	b.do(t, chromedp.Navigate(s.Link()+"jobs/job-1"))
	b.await(t, `["#killed", "#causes", "#stalls"].every(notice => $(notice).innerText.includes("<img id=made")) && !$("#made")`)
}
