package display

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/lockstep-bsp/lockstep/bsp/private/machine"
	"github.com/lockstep-bsp/lockstep/bsp/private/output"
	"github.com/lockstep-bsp/lockstep/bsp/private/terminal"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
)

// Summary says what a job that succeeded found, and what that took.
func Summary(job wire.JobStatus) string {
	t := NewTable()
	addFindings(t, job)
	t.Fact("tasks", placement(job))
	if job.FirstCause != "" {
		t.Row("recovered", fmt.Sprintf("%s, after: %s", From(job.ResumedFrom), cmp.Or(job.LastCause, job.FirstCause)))
	}
	addStalls(t, job)
	addOutput := func(name, url string) {
		if _, oneFile := output.Format(url); url != "" && !oneFile {
			// The name may suggest otherwise, as ranks.txt does.
			url = fmt.Sprintf("%s (a folder of %s)", url, Count(len(job.Tasks), "part"))
		}
		t.Fact(name, url)
	}
	addOutput("output", job.Output)
	addOutput("edges output", job.EdgesOutput)
	return fmt.Sprintf("%s succeeded in %s\n%s", terminal.Line(job.Name), Duration(runTime(job)), indent(t.String()))
}

// Status says all that is known of a job.
func Status(job wire.JobStatus) string {
	t := NewTable()
	t.Row("job", job.ID)
	t.Fact("name", job.Name)
	t.Row("state", job.State)
	t.Fact("why", job.Reason)
	t.Fact("phase", job.Phase)
	t.Fact("error", job.Error)
	t.Fact("killed by", job.KilledBy)
	for _, cause := range Causes(job) {
		t.Row(strings.ToLower(cause.Name), cause.Value)
	}
	addStalls(t, job)
	t.Row("user", job.User)
	t.Row("queue", fmt.Sprintf("%s, %s priority", job.Queue, job.Priority))
	t.Row("submitted", Moment(job.SubmittedAt))
	if job.StartedAt != nil {
		t.Row("ran for", Duration(runTime(job)))
		t.Row("epoch", fmt.Sprintf("%d, %s", job.Epoch, From(job.ResumedFrom)))
		addFindings(t, job)
	}
	if job.ResumableUntil != nil {
		t.Row("checkpoint", fmt.Sprintf("superstep %d, kept for job resume until %s", job.Checkpoint, Moment(*job.ResumableUntil)))
	} else if job.Checkpoint > 0 && !job.State.Ended() {
		t.Row("checkpoint", fmt.Sprint("superstep ", job.Checkpoint))
	}
	t.Fact("output", Output(job.State, job.Output))
	t.Fact("edges output", Output(job.State, job.EdgesOutput))
	text := t.String()
	if len(job.Tasks) > 0 {
		text += "\n" + tasks(job.Tasks)
	}
	if job.Stack != "" {
		text += "\n" + terminal.Text(job.Stack) + "\n"
	}
	return text
}

// Output says what has become of an output, if there is one. It is written only when its job succeeds.
func Output(state wire.JobState, url string) string {
	switch {
	case url == "" || state == wire.Succeeded:
		return url
	case state.Ended():
		return fmt.Sprintf("Not written (it was to be %s)", url)
	}
	return url + ", once the job succeeds"
}

// Jobs lists jobs, one a line.
func Jobs(jobs []wire.JobStatus) string {
	t := NewTable("ID", "NAME", "USER", "QUEUE", "PRIORITY", "STATE", "SUPERSTEP", "SUBMITTED", "RAN FOR", "WHY")
	for _, job := range jobs {
		ran := "-"
		if job.StartedAt != nil {
			ran = Duration(runTime(job))
		}
		t.Row(job.ID, job.Name, job.User, job.Queue, job.Priority, job.State, job.Superstep,
			Moment(job.SubmittedAt), ran, job.Reason+job.Error)
	}
	return t.String()
}

func addFindings(t *Table, job wire.JobStatus) {
	if job.Withheld {
		t.Row("summary", "only for the job's owner and its administrators")
	}
	for _, fact := range job.Summary {
		t.Row(fact.Name, fact.Value)
	}
	for _, name := range slices.Sorted(maps.Keys(job.Counters)) {
		t.Row(name, humanize.Comma(job.Counters[name]))
	}
	t.Row("supersteps", humanize.Comma(job.Superstep))
	seconds := func(s float64) string { return Duration(time.Duration(s * float64(time.Second))) }
	t.Row("time", fmt.Sprintf("load %s, compute %s, write %s",
		seconds(job.Seconds.Load), seconds(job.Seconds.Compute), seconds(job.Seconds.Write)))
	if job.PeakMemory > 0 { // A job of the first release has none.
		t.Row("memory", machine.DescribeUse(job.PeakMemory, job.Spilled))
	}
	if sent := job.Sent.Network; sent != (wire.Bytes{}) {
		size := func(n int64) string { return humanize.IBytes(uint64(n)) }
		t.Row("network", fmt.Sprintf("load %s, compute %s, write %s", size(sent.Load), size(sent.Compute), size(sent.Write)))
	}
}

func tasks(tasks []wire.TaskStatus) string {
	t := NewTable("TASK", "GROOM", "LOCAL", "SUPERSTEP", "PID", "")
	for rank, task := range tasks {
		local, pid, note := "no", "-", ""
		if task.Local {
			local = "yes"
		}
		if task.PID != 0 {
			pid = strconv.Itoa(task.PID)
		}
		if task.Silent {
			note = "silent"
		} else if task.Awaited {
			note = "awaited"
		}
		t.Row(rank, task.Groom, local, task.Superstep, pid, note)
	}
	return t.String()
}

// placement sums up where tasks ran, such as "6 on 2 grooms, 4 beside their data".
func placement(job wire.JobStatus) string {
	grooms, local := map[string]bool{}, 0
	for _, task := range job.Tasks {
		grooms[task.Groom] = true
		if task.Local {
			local++
		}
	}
	text := strconv.Itoa(len(job.Tasks))
	if job.Slots > 0 && job.Slots < len(job.Tasks) {
		text += " in " + Count(job.Slots, "slot")
	}
	if len(grooms) > 1 {
		text += " on " + Count(len(grooms), "groom")
	}
	if local > 0 {
		text += fmt.Sprintf(", %d beside their data", local)
	}
	return text
}

// From says where an attempt begins.
func From(superstep int64) string {
	if superstep == 0 {
		return "from the start"
	}
	return fmt.Sprint("from superstep ", superstep)
}

// runTime is the time from a job's first placement to its end, or to now.
func runTime(job wire.JobStatus) time.Duration { return Elapsed(job.StartedAt, job.EndedAt) }

// Elapsed is the time from start to end, or to now if there is no end. Without a start it is 0.
func Elapsed(start, end *time.Time) time.Duration {
	switch {
	case start == nil:
		return 0
	case end == nil:
		return time.Since(*start)
	}
	return end.Sub(*start)
}
