package main

import (
	"bytes"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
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

func awaitLink(t *testing.T, ui *bspctltest.Process) string {
	t.Helper()
	bspctltest.Await(t, "the link", func() bool { return strings.HasSuffix(ui.Stdout(), "\n") })
	return strings.TrimSpace(ui.Stdout())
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

	wantFailure(t, s.Try("submit", bspctltest.Probe(t), "--max-attempts", "1", "--report", report, "--", "--panic", "on purpose"), 1)
	wantInPage(t, report, "Failed.", "on purpose", "main.run")

	for path, why := range map[string]string{edges: "ends in .html", "absent/report.html": "no folder absent"} {
		wantFailure(t, s.Try("submit", "wcc", "--input", edges, "--report", path), 2, why)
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
		wantFailure(t, c.Try(args...), 2, "--overwrite")
		wantInPage(t, mine, "my own page")
		c.Run(append(args, "--overwrite")...)
		wantInPage(t, mine, id)
	}
	c.Write("piped.html", c.Run("job", "report", id))
	for _, name := range []string{"waited.html", "named.html", "piped.html"} {
		wantInPage(t, filepath.Join(c.Dir, name), id, "<b>task 1</b>", "[task 1] hello")
	}
	wantFailure(t, c.Try("submit", bspctltest.Probe(t), "--detach", "--report", "never.html"), 2)

	// The profile names only the master that is about to die.
	first := c.Leader()
	profile := c.Write("one.toml", fmt.Sprintf("masters = [%q]\ncredential = %q\n", first.Address, filepath.Join(c.Folder, "admin.pem")))
	ui := c.Start("ui", "--no-open", "--cluster", profile)
	link := awaitLink(t, ui)
	shows := func(pattern string) func() bool {
		return func() bool { return regexp.MustCompile(pattern).MatchString(fetch(t, link).body) }
	}
	bspctltest.Await(t, "the cluster's page", shows(`(?s)3 of 3 masters up.*groom-1.*`+id))
	c.Signal(first.PID, syscall.SIGKILL)
	bspctltest.Await(t, "the page from the next leader", shows(`(?s)2 of 3 masters up.*`+id))

	ui.Signal(syscall.SIGINT)
	if got := ui.Wait(); got.Status != 0 || !regexp.MustCompile(`^http://127\.0\.0\.1:\d+/\w{26}/\n$`).MatchString(got.Stdout) {
		t.Errorf("ui: %+v", got)
	}
}

// withOpener returns a shell in which a script stands in for the program that opens a browser.
func withOpener(t *testing.T, c *bspctltest.Cluster, script string) *bspctltest.Shell {
	s := c.With(t)
	for _, name := range []string{"xdg-open", "open"} {
		if err := os.Chmod(s.Write(name, "#!/bin/sh\n"+script+"\n"), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	s.Env = append(slices.Clip(s.Env), "PATH="+s.Dir+":"+os.Getenv("PATH"))
	return s
}

// forward relays a new loopback port to an address, as ssh -L does, and returns that port.
func forward(t *testing.T, address string) int {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	relay := func(to, from net.Conn) {
		_, _ = io.Copy(to, from) // It ends when either side hangs up.
		to.Close()
	}
	go func() {
		for {
			near, err := listener.Accept()
			if err != nil {
				return
			}
			if far, err := net.Dial("tcp", address); err != nil {
				near.Close()
			} else {
				go relay(near, far)
				go relay(far, near)
			}
		}
	}()
	return listener.Addr().(*net.TCPAddr).Port
}

func TestUIReachesABrowser(t *testing.T) {
	t.Parallel()
	c := bspctltest.StartCluster(t, 1, 1, 1)
	id := string(c.Submit(bspctltest.Probe(t), "--name", "sought"))
	const record = `echo "$@" >> opened`
	awaitOpened := func(t *testing.T, s *bspctltest.Shell) string {
		var opened []byte
		bspctltest.Await(t, "a browser", func() bool {
			opened, _ = os.ReadFile(filepath.Join(s.Dir, "opened"))
			return bytes.HasSuffix(opened, []byte("\n"))
		})
		return strings.TrimSpace(string(opened))
	}

	t.Run("by an address that works once", func(t *testing.T) {
		s := withOpener(t, c, record)
		awaitLink(t, s.Start("ui", "--no-open"))
		link, opened := awaitLink(t, s.Start("ui")), awaitOpened(t, s)
		if got := fetch(t, opened); got.url.String() != link || !strings.Contains(got.body, id) {
			t.Errorf("%s led to %s, and not to the jobs at %s", opened, got.url, link)
		}
		if got := fetch(t, opened); got.status != http.StatusForbidden {
			t.Errorf("the address on the browser's command line works again, with status %d", got.status)
		}
	})

	t.Run("by hand, if none starts", func(t *testing.T) {
		ui := withOpener(t, c, "exit 3").Start("ui")
		ui.AwaitStderr("open the link yourself")
		if page := fetch(t, awaitLink(t, ui)).body; !strings.Contains(page, id) {
			t.Error(page)
		}
	})

	t.Run("through a forwarded port", func(t *testing.T) {
		s := withOpener(t, c, record)
		link := awaitLink(t, s.Start("ui"))
		address := strings.Split(link, "/")[2]
		port := forward(t, address)
		for _, visit := range [][2]string{
			{"127.0.0.1", awaitOpened(t, s)}, {"127.0.0.1", link + "jobs/"},
			{"localhost", link + "jobs?search=sought"}, {"localhost", link + "jobs/" + id},
		} {
			near := fmt.Sprint(visit[0], ":", port)
			got := fetch(t, strings.Replace(visit[1], address, near, 1))
			// The browser's machine has no server at the far address, so nothing may lead there.
			if got.url.Host != near || strings.Contains(got.body, address) || !strings.Contains(got.body, id) {
				t.Errorf("%v led to %s, with status %d", visit, got.url, got.status)
			}
		}
	})
}
