package main

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/lockstep-bsp/lockstep/cmd/internal/bspctltest"
)

func wantInPage(t *testing.T, path string, texts ...string) {
	t.Helper()
	page, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	for _, text := range texts {
		if !strings.Contains(string(page), text) {
			t.Errorf("%s lacks %q", filepath.Base(path), text)
		}
	}
}

func TestReportsOfEmbeddedJobs(t *testing.T) {
	t.Parallel()
	s := bspctltest.NewShell(t)
	edges := s.Write("edges.txt", "1 2\n2 3\n3 1\n")
	report := filepath.Join(s.Dir, "report.html")

	s.Run("submit", "bfs", "--source", "1", "--input", edges, "--tasks", "2", "--report", report)
	wantInPage(t, report, "<h1>bfs</h1>", "<b>task 1</b>", "Active vertices per superstep, with a peak")

	s.Run("submit", bspctltest.Probe(t), "--report", report, "--", "--say", "<i>hello")
	wantInPage(t, report, "[task 0] &lt;i&gt;hello")

	if got := s.Try("submit", bspctltest.Probe(t), "--max-attempts", "1", "--report", report, "--", "--panic", "on purpose"); got.Status != 1 {
		t.Errorf("a job that panics: %+v", got)
	}
	wantInPage(t, report, "Failed.", "on purpose", "main.run")

	for path, why := range map[string]string{edges: "ends in .html", "absent/report.html": "no folder absent"} {
		if got := s.Try("submit", "wcc", "--input", edges, "--report", path); got.Status != 2 || !strings.Contains(got.Stderr, why) {
			t.Errorf("--report %s: %+v", path, got)
		}
	}
}

func TestUIFollowsTheLeader(t *testing.T) {
	t.Parallel()
	c := bspctltest.StartCluster(t, 3, 1, 2)
	id := string(c.Submit(bspctltest.Probe(t), "--tasks", "2", "--", "--say", "hello"))
	c.Run("job", "wait", id, "--report", "waited.html")
	c.Run("job", "report", id, "--output", "named.html")
	for _, args := range [][]string{{"job", "report", id, "--output", "mine.html"}, {"job", "wait", id, "--report", "mine.html"}} {
		mine := c.Write("mine.html", "my own page")
		if got := c.Try(args...); got.Status != 2 || !strings.Contains(got.Stderr, "--overwrite") {
			t.Errorf("%v: %+v", args, got)
		}
		wantInPage(t, mine, "my own page")
		c.Run(append(args, "--overwrite")...)
		wantInPage(t, mine, id)
	}
	c.Write("piped.html", c.Run("job", "report", id))
	for _, name := range []string{"waited.html", "named.html", "piped.html"} {
		wantInPage(t, filepath.Join(c.Dir, name), id, "<b>task 1</b>", "[task 1] hello")
	}
	if got := c.Try("submit", bspctltest.Probe(t), "--detach", "--report", "never.html"); got.Status != 2 {
		t.Errorf("--detach with --report: %+v", got)
	}

	// The profile names only the master that is about to die.
	first := c.Leader()
	profile := c.Write("one.toml", fmt.Sprintf("masters = [%q]\ncredential = %q\n", first.Address, filepath.Join(c.Folder, "admin.pem")))
	ui := c.Start("ui", "--no-open", "--cluster", profile)
	var link string
	bspctltest.Await(t, "the link", func() bool { link = strings.TrimSpace(ui.Stdout()); return link != "" })
	shows := func(pattern string) func() bool {
		return func() bool {
			response, err := http.Get(link)
			if err != nil {
				t.Fatal(err)
			}
			defer response.Body.Close()
			page, _ := io.ReadAll(response.Body)
			return regexp.MustCompile(pattern).Match(page)
		}
	}
	bspctltest.Await(t, "the cluster's page", shows(`(?s)3 of 3 masters up.*groom-1.*`+id))
	c.Signal(first.PID, syscall.SIGKILL)
	bspctltest.Await(t, "the page from the next leader", shows(`(?s)2 of 3 masters up.*`+id))

	ui.Signal(syscall.SIGINT)
	if got := ui.Wait(); got.Status != 0 || !regexp.MustCompile(`^http://127\.0\.0\.1:\d+/\w{26}/\n$`).MatchString(got.Stdout) {
		t.Errorf("ui: %+v", got)
	}
}
