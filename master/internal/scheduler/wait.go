package scheduler

import (
	"fmt"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/lockstep-bsp/lockstep/bsp/private/protocol"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
	"github.com/lockstep-bsp/lockstep/master/internal/state"
)

// Why is a reason to wait.
type Why uint8

// The reasons, with what [Wait.Slots] counts for each. [Wait.Need] is the slots that the job would start in.
const (
	// Unseen is a job too far back to have been considered.
	Unseen Why = iota
	// Initialising is a job that initTasks has not finished with.
	Initialising
	// InputDown is a job with a file that only Grooms hold, which are all down.
	InputDown
	// Shortfall is a job that needs more than the Slots of all live grooms.
	Shortfall
	// QueueTooSmall is a job that needs more than the Slots that its queue is limited to.
	QueueTooSmall
	// QueueFull is a job that needs more than the Slots left under its queue's limit.
	QueueFull
	// Busy is a job that needs more than the Slots that are free, away from any Grooms that it shuns.
	Busy
	// Behind is a job that would fit, but for the slots kept for another.
	Behind
	// InBackoff is a job in the backoff before another attempt.
	InBackoff
)

// Wait says why a job does not start. It is put into words only when someone asks.
type Wait struct {
	Job    *state.Job
	Why    Why
	Need   int
	Slots  int
	Ahead  wire.JobID
	Grooms []string
	// Drained counts the grooms that a Shortfall leaves out for that reason.
	Drained int
}

// Unplaceable reports whether the job would not start even if all others ended. Such a job reserves nothing.
func (w Wait) Unplaceable() bool {
	return w.Why == InputDown || w.Why == Shortfall || w.Why == QueueTooSmall
}

func (w Wait) String() string {
	switch w.Why {
	case Initialising:
		return "its input is being listed and split"
	case InputDown:
		return fmt.Sprintf("some of its input is only on groom %s, which is down", strings.Join(w.Grooms, ", "))
	case Shortfall:
		text := fmt.Sprintf("it needs %s, but the live grooms have %d in all", w.need(), w.Slots)
		if w.Drained > 0 {
			text += ", without " + english.Plural(w.Drained, "drained groom", "")
		}
		return text
	case QueueTooSmall:
		return fmt.Sprintf("it needs %s, but queue %s is limited to %d", w.need(), w.Job.Spec.Queue, w.Slots)
	case QueueFull:
		return fmt.Sprintf("it needs %s, but queue %s has %d left under its limit", w.need(), w.Job.Spec.Queue, w.Slots)
	case Busy:
		return fmt.Sprintf("it needs %s, but other jobs leave %d free", w.need(), w.Slots)
	case Behind:
		return fmt.Sprintf("the free slots are kept for job %s, which is ahead of it", w.Ahead)
	case InBackoff:
		if w.Job.Outages > 0 {
			return protocol.AwaitsFiles + w.Job.Attempts[len(w.Job.Attempts)-1].Cause
		}
		return "it pauses before another attempt: " + w.Job.Attempts[len(w.Job.Attempts)-1].Cause
	default:
		return "other jobs are ahead of it in the WAIT_QUEUE"
	}
}

func (w Wait) need() string {
	need := english.Plural(w.Need, "slot", "")
	if w.Need < w.Job.Tasks() {
		need += fmt.Sprintf(" for its %d tasks", w.Job.Tasks())
	}
	if w.Job.LeastSlots > 0 {
		need += ", having run out of memory in fewer"
	}
	if memory := w.Job.Spec.Memory; memory > 0 {
		need += fmt.Sprintf(" with %s of memory per task", humanize.IBytes(uint64(memory)))
	}
	if platform := w.Job.Spec.Program.Platform; platform != "" {
		need += " on " + platform
	}
	if len(w.Grooms) > 0 {
		need += fmt.Sprintf(" away from groom %s, where it has failed", strings.Join(w.Grooms, ", "))
	}
	return need
}
