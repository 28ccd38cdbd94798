package attempt

import (
	"fmt"
	"time"

	"github.com/lockstep-bsp/lockstep/bsp/private/protocol"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
	"github.com/lockstep-bsp/lockstep/master/internal/state"
)

const (
	// workerSilence is several of a worker's intervals between reports.
	workerSilence = time.Second
	// leastWait is how long a task must be known to have kept another waiting. It is far more than a report takes to arrive.
	leastWait = 250 * time.Millisecond
)

// Holdup names tasks of one worker that the job is waiting for.
type Holdup struct {
	Groom string
	Tasks wire.Ranks
	// Silent is how long the worker, or if OfGroom its groom, has not been heard from. It is 0 for tasks that are only busy.
	Silent  time.Duration
	OfGroom bool
}

func (h Holdup) String() string {
	text := fmt.Sprintf("%v on groom %s", h.Tasks, h.Groom)
	switch seconds := int(h.Silent.Seconds()); {
	case h.OfGroom:
		return fmt.Sprintf("%s, which has been silent for %d s", text, seconds)
	case h.Silent > 0:
		return fmt.Sprintf("%s, whose worker has been silent for %d s", text, seconds)
	}
	return text
}

// Awaited returns the tasks that hold up an attempt. Missing gives the silence of a groom that is overdue, or 0.
//
// It names none rather than a wrong one. Reports are taken at different moments, and the last one of a worker that has
// stopped says whatever was true just before. So silence comes first, and the rest goes by what was true of all at once.
func Awaited(job *state.Job, workers []Worker, missing func(groom string) time.Duration) []Holdup {
	if !job.Launched() {
		return nil
	}
	holdups := make([]Holdup, len(job.Placement.Workers))
	for rank, member := range job.Placement.Tasks {
		holdups[member].Groom, holdups[member].Tasks = job.Placement.Workers[member], append(holdups[member].Tasks, rank)
	}
	var silent []Holdup
	for member, w := range workers {
		h := holdups[member]
		switch groom := missing(h.Groom); {
		case w.Heard.IsZero(): // Its groom may still be looking for this leader.
			continue
		case groom > 0:
			h.Silent, h.OfGroom = groom, true
		case w.silence() > 0:
			h.Silent = w.silence()
		default:
			continue
		}
		silent = append(silent, h)
	}
	if silent != nil {
		return silent
	}
	return busy(job, workers)
}

// busy returns the tasks that were on their way to a barrier or a collective, during a time in which another was
// waiting there and every worker was running.
func busy(job *state.Job, workers []Worker) (holdups []Holdup) {
	var until, waitingSince time.Time
	for member, w := range workers {
		if member == 0 || w.taken().Before(until) {
			until = w.taken()
		}
		for _, task := range w.Tasks {
			if since := w.since(task); task.Waiting && (waitingSince.IsZero() || since.Before(waitingSince)) {
				waitingSince = since
			}
		}
	}
	if waitingSince.IsZero() || until.Sub(waitingSince) < leastWait {
		return nil
	}
	for member, w := range workers {
		h := Holdup{Groom: job.Placement.Workers[member]}
		for _, task := range w.Tasks {
			if !task.Waiting && until.Sub(w.since(task)) >= leastWait && runs(job, member, task.Rank) {
				h.Tasks = append(h.Tasks, task.Rank)
			}
		}
		if h.Tasks != nil {
			holdups = append(holdups, h)
		}
	}
	return holdups
}

// silence returns how long its groom has not heard from a worker that should be reporting, or 0 if that is not long.
func (w *Worker) silence() time.Duration {
	if w.State == protocol.Working && w.Age >= workerSilence {
		return w.Age
	}
	return 0
}

// taken returns when the worker made its report, by the leader's clock.
func (w *Worker) taken() time.Time { return w.Heard.Add(-w.Age) }

// since returns when one of its tasks began or ceased to wait.
func (w *Worker) since(task protocol.TaskReport) time.Time { return w.taken().Add(-task.Since) }
