package dashboard

import (
	"regexp"
	"slices"
	"strings"

	"github.com/lockstep-bsp/lockstep/bsp/wire"
)

// Pictures lays out those of the job's preview that are of something.
func (v *jobView) Pictures() (pictures []picture) {
	for _, p := range v.Preview.Pictures {
		if p.Of > 0 {
			pictures = append(pictures, newPicture(p))
		}
	}
	return pictures
}

// Table returns the rows of the job's preview, headings first, unless a ranking shows all that they hold.
func (v *jobView) Table() [][]string {
	p := v.Preview
	if len(p.Rows) > 1 && len(p.Rows[0]) == 2 && p.By != "" && len(p.Pictures) > 0 && p.Pictures[0].Kind == wire.Ranking {
		return nil
	}
	return p.Rows
}

// head is how an output begins.
type head struct {
	Text string
	// Cut is true if there is more.
	Cut bool
}

// Head returns the first lines of the job's output.
func (v *jobView) Head() head {
	const mostLines = 20
	lines := slices.Collect(strings.Lines(v.Preview.Text))
	if int64(len(v.Preview.Text)) < v.Preview.Size && len(lines) > 1 {
		lines = lines[:len(lines)-1] // It may be half a line.
	}
	text := strings.Join(lines[:min(len(lines), mostLines)], "")
	return head{text, int64(len(text)) < v.Preview.Size}
}

var ofStep = regexp.MustCompile(`^step\.\d+\.`)

// Settings returns the job's parameters. The options of a single stage come first, and those of several are left to
// the list of stages.
func (v *jobView) Settings() (settings []wire.Fact) {
	stages := v.Status.Stages
	if len(stages) == 1 {
		settings = slices.Clone(stages[0].Options)
	}
	for _, given := range v.Parameters {
		name := ofStep.ReplaceAllString(given.Name, "")
		if !slices.ContainsFunc(stages, func(s wire.Stage) bool {
			return name == "run" && s.Name != "" || slices.ContainsFunc(s.Options, func(o wire.Fact) bool { return o.Name == name })
		}) {
			settings = append(settings, given)
		}
	}
	return settings
}

type stageView struct {
	wire.Stage
	// State is "done", "running", "waiting", "stopped" or "not run".
	State string
	// Start and Width are its place in the time of all stages, and Share the part of its work that is done, in percent.
	Start, Width, Share float64
}

// Stages says what has become of each of the job's stages.
func (v *jobView) Stages() (stages []stageView) {
	var total, before float64
	for _, s := range v.Status.Stages {
		total += s.Seconds
	}
	for _, s := range v.Status.Stages {
		view := stageView{Stage: s, State: "waiting", Start: share(before, total), Width: share(s.Seconds, total)}
		view.Share, before = share(float64(s.Done), float64(s.Total)), before+s.Seconds
		switch job := v.Status.State; {
		case s.Ended:
			view.State = "done"
		case s.Begun && job == wire.Running:
			view.State = "running"
		case s.Begun:
			view.State = "stopped"
		case job.Ended():
			view.State = "not run"
		}
		stages = append(stages, view)
	}
	return stages
}

// share returns a percentage from 0 to 100.
func share(part, whole float64) float64 {
	if !(whole > 0 && part > 0) {
		return 0
	}
	return 100 * min(part/whole, 1)
}
