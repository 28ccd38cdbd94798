package dashboard

import (
	"net/url"
	"os"
	"path/filepath"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/lockstep-bsp/lockstep/bsp/client"
	"github.com/lockstep-bsp/lockstep/bsp/private/remote"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
)

func TestInChromium(t *testing.T) {
	b := startBrowser(t)

	t.Run("a page follows its job through an outage to its end", func(t *testing.T) {
		l := newLeader(newJob(4, 8, even))
		s, _ := serve(t, l)
		b.do(t, chromedp.Navigate(s.Ticket()), chromedp.Click(chromedp.CSS("a.id")))
		b.await(t, `says("Timeline") && says("Live") && !says("Straggler") && (window.heading = $("h1"))`)

		l.with(func() { l.outage = &wire.NoLeaderError{} })
		b.await(t, `says("The cluster is unreachable") && says("Timeline") && !says("Live")`)

		l.with(func() {
			l.outage, l.job, l.log = nil, newJob(4, 16, slow(2)), markup+"\n"
			l.job.Status.State = wire.Succeeded
		})
		b.await(t, `says("succeeded") && !says("unreachable") && !says("Live") && says("<img id=made") && !$("#made") && heading === $("h1")`)
		b.await(t, `$(".straggler").innerText.includes("task 2") &&
			getComputedStyle($(".straggler .use0")).stroke !== getComputedStyle($(".lane:not(.straggler) .use0")).stroke`)
	})

	t.Run("a page opened in an outage recovers, and notices that its server has gone", func(t *testing.T) {
		l := newLeader(newJob(1, 1, even))
		l.outage = &wire.NoLeaderError{Answered: true}
		s, stop := serve(t, l)
		b.do(t, chromedp.Navigate(s.Link()))
		b.await(t, `says("has no leader")`)
		l.with(func() { l.outage = nil })
		b.await(t, `says("2 of 3 masters up") && !says("has no leader")`)
		stop()
		b.await(t, `says("bspctl ui has stopped")`)
	})

	t.Run("text stays text, and pages fit a phone", func(t *testing.T) {
		l := markupLeader()
		s, _ := serve(t, l)
		html, err := Report(t.Context(), (*client.Client)(remote.New(l)), "job-1", new(Log))
		if err != nil {
			t.Fatal(err)
		}
		saved := filepath.Join(t.TempDir(), "report.html")
		if err := os.WriteFile(saved, html, 0o644); err != nil {
			t.Fatal(err)
		}
		b.do(t, chromedp.EmulateViewport(360, 700))
		for _, link := range []string{s.Link(), s.Link() + "jobs?search=" + url.QueryEscape(markup), s.Link() + "jobs/job-1", "file://" + saved} {
			b.do(t, chromedp.Navigate(link))
			b.await(t, `says("<img id=made src=x>\\x1b\\u202e") && !$("#made") && !/[\x1b\u202e]/.test(document.documentElement.outerHTML)`)
			// A style that the policy refused would leave the default margin.
			b.await(t, `getComputedStyle(document.body).margin === "0px" && document.documentElement.scrollWidth <= innerWidth`)
		}
		b.await(t, `$(".timeline") && !$("script, a, [src]") && performance.getEntriesByType("resource").length === 0`)
	})
}
