package display

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"golang.org/x/term"

	"github.com/lockstep-bsp/lockstep/bsp/client"
	"github.com/lockstep-bsp/lockstep/bsp/private/protocol"
	"github.com/lockstep-bsp/lockstep/bsp/private/terminal"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
)

// IsTerminal reports whether w is a terminal.
func IsTerminal(w io.Writer) bool {
	f, ok := w.(*os.File)
	return ok && term.IsTerminal(int(f.Fd()))
}

const (
	eraseLine = "\r\x1b[K"
	// With wrapping off, a long line stays on one row and can be erased.
	wrapOff, wrapOn = "\x1b[?7l", "\x1b[?7h"
	// A wait is worth a lasting line only once it has gone on this long.
	notable = time.Second
)

// Progress shows how a job is doing. On a terminal it keeps one live line; anywhere, it prints a lasting
// line for a recovery, and for a wait that goes on. It is safe for concurrent use.
type Progress struct {
	to    io.Writer
	live  bool
	start time.Time

	mu sync.Mutex
	// shown is true while the live line is on the screen.
	shown bool
	// epoch and cause are the job's as it last ran.
	epoch uint64
	cause string
	// The job has been held up for this kind of cause since heldSince. It is empty while the job runs.
	held      string
	heldSince time.Time
	told      bool
}

// NewProgress returns a display on to, which must be cleared before anything else is printed there.
func NewProgress(to io.Writer) *Progress {
	return &Progress{to: to, live: IsTerminal(to) && os.Getenv("TERM") != "dumb", start: time.Now()}
}

// Update shows the latest news.
func (p *Progress) Update(news client.Progress) {
	p.mu.Lock()
	defer p.mu.Unlock()
	job := news.Status
	var held, line string
	switch {
	case news.Paused != nil:
		held, line = "paused", "paused: "+news.Paused.Error()
	case job.State == wire.Suspended:
		held, line = "suspended", "waiting to be resumed: "+job.Reason
	case job.State == wire.Waiting || strings.HasPrefix(job.Reason, protocol.AwaitsFiles):
		held, line = "waiting", "waiting: "+cmp.Or(job.Reason, "in the queue")
	case job.Silent():
		held, line = "stalled", "stalled: "+job.Reason
	default:
		line = activity(job)
		if p.epoch != 0 && job.Epoch != p.epoch {
			again := fmt.Sprintf("running again %s, in epoch %d", From(job.ResumedFrom), job.Epoch)
			if job.LastCause != p.cause { // Otherwise it may have been moved or resumed, long after that failure.
				again += ", after: " + job.LastCause
			}
			p.note(again)
			p.told = false
		}
		p.epoch, p.cause = job.Epoch, job.LastCause
	}
	p.hold(held, line)
	if p.live {
		fmt.Fprintf(p.to, "%s%s%5.1f s  %s%s", eraseLine, wrapOff, time.Since(p.start).Seconds(), terminal.Line(line), wrapOn)
		p.shown = true
	}
}

func (p *Progress) hold(held, line string) {
	if held != p.held {
		if p.told && held == "" {
			p.note("running")
		}
		p.held, p.heldSince, p.told = held, time.Now(), false
	}
	if held != "" && !p.told && time.Since(p.heldSince) >= notable {
		p.note(line)
		p.told = true
	}
}

func activity(job wire.JobStatus) string {
	text := fmt.Sprintf("%s: superstep %d", job.Name, job.Superstep)
	switch job.Phase {
	case "":
		text = job.Name + ": running"
	case "load":
		text = job.Name + ": loading"
	case "write":
		text = job.Name + ": writing"
	}
	for i, s := range job.Stages {
		if s.Begun && !s.Ended && len(job.Stages) > 1 {
			text += fmt.Sprintf(", %s (stage %d of %d)", s.Name, i+1, len(job.Stages))
		}
		if s.Begun && !s.Ended && s.Total > 0 {
			text += fmt.Sprintf(", %d of %d %s", s.Done, s.Total, s.Unit)
		}
	}
	if job.Reason != "" {
		text += " (" + job.Reason + ")"
	}
	return text
}

func (p *Progress) note(line string) {
	p.erase()
	fmt.Fprintln(p.to, terminal.Line(line))
}

// Write prints whole lines that a worker printed, above the live line.
func (p *Progress) Write(lines []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.erase()
	_, err := io.WriteString(p.to, terminal.Text(string(lines)))
	return len(lines), err
}

// Clear takes the live line away.
func (p *Progress) Clear() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.erase()
}

func (p *Progress) erase() {
	if p.shown {
		fmt.Fprint(p.to, eraseLine)
		p.shown = false
	}
}
