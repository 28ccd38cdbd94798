package display

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/lockstep-bsp/lockstep/bsp/private/terminal"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
)

// History tells a job's story: its status, its attempts and its events.
func History(job wire.JobDetail) string {
	about := NewTable()
	about.Row("program", job.Program)
	for _, input := range job.Inputs {
		about.Row(cmp.Or(input.Role, "input"), input.URL)
	}
	sections := []string{Status(job.Status), about.String()}
	if len(job.Attempts) > 0 {
		t := NewTable("EPOCH", "STARTED", "RAN FOR", "SUPERSTEPS", "GROOMS", "ENDED BY")
		for _, a := range job.Attempts {
			cause := a.Cause
			if last := job.Status.State.Ended() && a.Epoch == job.Status.Epoch; cause != "" && !a.Charged && !last {
				cause += " (not counted as an attempt)"
			}
			t.Row(a.Epoch, Moment(a.StartedAt), Duration(Elapsed(&a.StartedAt, a.EndedAt)),
				fmt.Sprintf("%d to %d", a.ResumedFrom, a.Superstep), strings.Join(a.Grooms, ","), cause)
		}
		sections = append(sections, t.String())
	}
	events := NewTable("AFTER", "EVENT", "EPOCH", "SUPERSTEP", "")
	for i, e := range job.Events {
		if i+1 < len(job.Events) && e.Kind == wire.EventCheckpoint && job.Events[i+1].Kind == e.Kind {
			continue // Of checkpoints in a row, only the last matters.
		}
		events.Row(Duration(e.At.Sub(job.Status.SubmittedAt)), e.Kind, e.Epoch, e.Superstep, e.Message)
	}
	return strings.Join(append(sections, events.String()), "\n")
}

// Log marks each line of a piece with where it came from, as text or as a JSON object.
func Log(piece wire.LogPiece, asJSON bool) string {
	var b strings.Builder
	for line := range strings.Lines(piece.Text) {
		line = strings.TrimSuffix(line, "\n")
		if asJSON {
			// Strings and numbers always encode, and a builder takes anything.
			_ = writeJSON(&b, map[string]any{"groom": piece.Groom, "epoch": piece.Epoch, "text": line}, "")
		} else {
			fmt.Fprintf(&b, "%s/%d  %s\n", terminal.Line(piece.Groom), piece.Epoch, terminal.Text(line))
		}
	}
	return b.String()
}
