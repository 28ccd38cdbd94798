package display

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lockstep-bsp/lockstep/bsp/wire"
)

// Causes returns what ended a job's latest failed attempt and its first, but for what its error says already.
func Causes(job wire.JobStatus) []wire.Fact {
	causes := []wire.Fact{{Name: "Latest failure", Value: job.LastCause}, {Name: "First failure", Value: job.FirstCause}}
	if job.LastCause == job.FirstCause {
		causes = causes[:1]
	}
	return slices.DeleteFunc(causes, func(c wire.Fact) bool { return strings.Contains(job.Error, c.Value) })
}

// Stalls says which of a job's tasks did not run for a while.
func Stalls(job wire.JobStatus) (lines []string) {
	for _, stall := range job.Stalls {
		line := stall.String()
		if job.Epoch > 1 {
			line += fmt.Sprint(", in epoch ", stall.Epoch)
		}
		lines = append(lines, line)
	}
	return lines
}

func addStalls(t *Table, job wire.JobStatus) {
	for _, line := range Stalls(job) {
		t.Row("stalled", line)
	}
}
