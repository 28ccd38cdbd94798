package wire

import (
	"fmt"
	"strconv"
	"strings"
)

// Stall says that the process of one worker did not run for a while: it was stopped, swapped out or starved of
// processor time, or its machine was paused.
type Stall struct {
	Epoch uint64 `json:"epoch"`
	Groom string `json:"groom"`
	Tasks Ranks  `json:"tasks"`
	// Seconds sums the worker's pauses in that attempt.
	Seconds float64 `json:"seconds"`
}

func (s Stall) String() string {
	return fmt.Sprintf("%v on groom %s did not run for %.1f s", s.Tasks, s.Groom, s.Seconds)
}

// Ranks names some of a job's tasks, in ascending order.
type Ranks []int

// String returns a phrase such as "task 3" or "tasks 0–3, 7".
func (r Ranks) String() string {
	if len(r) == 1 {
		return "task " + r.Runs()
	}
	return "tasks " + r.Runs()
}

// Runs lists the ranks with their runs shortened, as "0–3, 7".
func (r Ranks) Runs() string {
	var runs []string
	for len(r) > 0 {
		n, run := 1, strconv.Itoa(r[0])
		for n < len(r) && r[n] == r[0]+n {
			n++
		}
		if n > 1 {
			run += "–" + strconv.Itoa(r[n-1])
		}
		runs, r = append(runs, run), r[n:]
	}
	return strings.Join(runs, ", ")
}
