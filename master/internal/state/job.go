package state

import (
	"slices"
	"strings"
	"time"

	"github.com/lockstep-bsp/lockstep/bsp/private/output"
	"github.com/lockstep-bsp/lockstep/bsp/private/outputspec"
	"github.com/lockstep-bsp/lockstep/bsp/private/protocol"
	"github.com/lockstep-bsp/lockstep/bsp/storage"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
	"github.com/lockstep-bsp/lockstep/sync/group"
)

// These bound a job's story, however long it runs.
const (
	maxEvents   = 256
	maxAttempts = 32
	maxSuspects = 16
)

// Job is one job. A command replaces it and never changes it, so whoever holds one needs no lock.
type Job struct {
	ID   wire.JobID
	User string
	// Sequence orders jobs by age.
	Sequence uint64
	// Spec has its Queue and MaxAttempts filled in. Priority overrides its own.
	Spec     *wire.JobSpec
	SpecSize int
	// Resolved has the outputs' names without symbolic links, where those are others.
	Resolved, EdgesResolved string `codec:",omitempty"`
	// Rewound is true once entries may have been lost, in which the job may have ended and its files been removed.
	Rewound  bool `codec:",omitempty"`
	Priority wire.Priority
	State    wire.JobState

	SubmittedAt, StartedAt, EndedAt time.Time

	// Input is nil until initTasks has run.
	Input *Input
	// Placement is that of the latest attempt, whether or not it has ended.
	Placement *Placement
	Group     group.Group
	// Stops are the reasons for the open attempt to end at its next checkpoint.
	Stops []Stop `codec:",omitempty"`
	// SuspendedBy is set while the job is suspended, and Resumed from then until it is placed.
	SuspendedBy string `codec:",omitempty"`
	Resumed     bool   `codec:",omitempty"`
	// Passing is true if the job failed for a cause that may pass, and had a checkpoint to keep.
	Passing bool `codec:",omitempty"`
	// Unstaged is true if it was resumed after that, and the staging folders of its outputs are yet to be made again.
	Unstaged bool `codec:",omitempty"`
	// LeastSlots is the fewest that it may be packed into, once it has run out of memory in fewer.
	LeastSlots int `codec:",omitempty"`
	// Winner is set once an attempt has finished. From then on the job is only published, never run or killed.
	Winner *Winner
	// Progress is what the tasks last reported when an attempt ended.
	Progress *Progress

	// Strikes counts the charged attempts since Furthest, the highest superstep ever saved, last rose.
	// So a long job outlives any number of rare faults, and one that always fails at some point stops there.
	Strikes  int
	Furthest int64
	// FirstStrike is the cause of the first of those attempts, and FirstCause that of the first fault of all.
	FirstStrike, FirstCause string
	// Outages counts the attempts in a row that storage has failed since then. The first ended at OutageSince.
	Outages     int       `codec:",omitempty"`
	OutageSince time.Time `codec:",omitempty"`
	// Divergence says why the job started again from the beginning, if it did not repeat itself.
	Divergence string `codec:",omitempty"`
	// Suspects are the grooms to avoid, the most suspect first.
	Suspects []Suspect

	Error, Stack string
	Attempts     []wire.AttemptStatus
	Events       []wire.Event
}

// Input is what initTasks found.
type Input struct {
	Tasks int
	// Hosts gives some of the hosts that hold each task's split. It is empty if there are none.
	Hosts [][]string `codec:",omitempty"`
	// Holders has the distinct sets of grooms that hold a file of the input. The job needs one of each to be live.
	Holders [][]string `codec:",omitempty"`
	// Splits is empty for a job without input, and for one whose splits are too many for the log.
	// Those are in the store, in a manifest with this digest and size.
	Splits       []storage.Split `codec:",omitempty"`
	Manifest     string          `codec:",omitempty"`
	ManifestSize int             `codec:",omitempty"`
	// Fitted is true if the grooms that were live then could have held the job.
	Fitted bool
	// Begun is true if initTasks made the folders of the output. In the first release, attempts did.
	Begun bool `codec:",omitempty"`
}

// Placement says where the tasks of an attempt run.
type Placement struct {
	// Workers names the groom of each member of the sync group, in the order of their lowest ranks.
	Workers []string
	// Tasks gives the member that runs each task, and Local whether its groom holds the split.
	Tasks []int
	Local []bool
	// Slots gives those of each member, if some tasks share one.
	Slots []int `codec:",omitempty"`
}

// Winner is the attempt whose output is to be published.
type Winner struct {
	Epoch     uint64
	Parts     []output.Part
	EdgeParts []output.Part `codec:",omitempty"`
}

// Progress sums up the reports of a job's tasks.
type Progress struct {
	Seconds   wire.Seconds
	Counters  map[string]int64
	Summary   []wire.Fact
	Timelines []wire.Timeline
	// The rest is only shown, so a master that drops it misreads nothing.
	Epoch               uint64        `codec:",omitempty"`
	Stalls              []wire.Stall  `codec:",omitempty"`
	PeakMemory, Spilled int64         `codec:",omitempty"`
	Sent                wire.Traffic  `codec:",omitempty"`
	Stages              []wire.Stage  `codec:",omitempty"`
	Preview             *wire.Preview `codec:",omitempty"`
}

// Suspect is a groom that had a part in a job's faults.
type Suspect struct {
	Groom  string
	Faults int
}

// Placed reports whether an attempt is open, and so holds slots.
func (j *Job) Placed() bool { return j.Group.Members > 0 }

// Attempt names the latest attempt.
func (j *Job) Attempt() protocol.AttemptID {
	return protocol.AttemptID{Job: j.ID, Epoch: j.Group.Epoch}
}

// Runs reports whether the open attempt has the given epoch, and has that member on that groom.
func (j *Job) Runs(epoch uint64, member int, groom string) bool {
	return j.Group.Open(epoch) && member >= 0 && member < j.Group.Members && j.Placement.Workers[member] == groom
}

// Launched reports whether every worker of the latest attempt has reached its start barrier.
func (j *Job) Launched() bool { return j.Group.Released != group.Barrier{} }

// Recovering reports whether the job waits for another attempt. One that was resumed gave up its place, and does not.
func (j *Job) Recovering() bool { return j.State == wire.Waiting && j.Placement != nil && !j.Resumed }

// HasFitted reports whether the grooms once had room for the job. If they no longer do, it has lost capacity.
func (j *Job) HasFitted() bool { return j.Placement != nil || j.Input != nil && j.Input.Fitted }

// Tasks returns the number of the job's tasks, as far as that is known.
func (j *Job) Tasks() int {
	if j.Input != nil {
		return j.Input.Tasks
	}
	return max(j.Spec.Tasks, 1)
}

// ResumedFrom returns the superstep at which the latest attempt began.
func (j *Job) ResumedFrom() int64 {
	if len(j.Attempts) == 0 {
		return 0
	}
	return j.Attempts[len(j.Attempts)-1].ResumedFrom
}

// Superstep returns the number of supersteps that are complete in the latest attempt.
func (j *Job) Superstep() int64 { return max(j.Group.Released.Superstep, j.ResumedFrom()) }

// Checkpoint returns the superstep from which a recovery would resume, or 0.
func (j *Job) Checkpoint() int64 {
	if from, _ := j.Group.Resume(); from != nil {
		return from.Superstep
	}
	return 0
}

// LastCause returns what ended the latest attempt that failed, or "" if none has.
func (j *Job) LastCause() string {
	for _, a := range slices.Backward(j.Attempts) {
		killed := j.State == wire.Killed && strings.HasPrefix(a.Cause, KilledBy)
		if j.FirstCause != "" && a.Cause != "" && !a.Planned && !killed {
			return a.Cause
		}
	}
	return j.FirstCause
}

// KilledBy and the name of a user make the message of a kill.
const KilledBy = "killed by "

// Killer returns the user who killed the job, or "".
func (j *Job) Killer() string {
	if j.State != wire.Killed {
		return ""
	}
	return strings.TrimPrefix(j.Events[len(j.Events)-1].Message, KilledBy)
}

// HasProgressOf reports whether the job's Progress is that of an epoch or a later one.
func (j *Job) HasProgressOf(epoch uint64) bool { return j.Progress != nil && j.Progress.Epoch >= epoch }

// holdsOutput reports whether another job must keep off this one's output. A publication that failed
// half way is undone only after the job has ended, so that job holds on until it retires.
func (j *Job) holdsOutput() bool {
	return !j.State.Ended() || j.State == wire.JobFailed && j.Winner != nil
}

// outputs returns every name of the job's outputs.
func (j *Job) outputs() []string {
	return slices.DeleteFunc(append(outputspec.Named(j.Spec), j.Resolved, j.EdgesResolved), func(url string) bool { return url == "" })
}

// note adds an event. When there are too many it drops every other checkpoint, or else the oldest but one.
func (j *Job) note(at time.Time, kind wire.EventKind, message string) {
	events := slices.Clone(j.Events)
	if len(events) >= maxEvents {
		checkpoints := 0
		events = slices.DeleteFunc(events, func(e wire.Event) bool {
			if e.Kind == wire.EventCheckpoint {
				checkpoints++
			}
			return e.Kind == wire.EventCheckpoint && checkpoints%2 == 1
		})
		if checkpoints == 0 {
			events = slices.Delete(events, 1, 2)
		}
	}
	events = append(events, wire.Event{At: at, Kind: kind, Epoch: j.Group.Epoch, Superstep: j.Superstep(), Message: message})
	j.Events = events
}

// beginAttempt opens the next epoch.
func (j *Job) beginAttempt(at time.Time, p *Placement) {
	j.State, j.Placement, j.Resumed = wire.Running, p, false
	j.Group.Begin(len(p.Workers))
	attempts := slices.Clone(j.Attempts)
	if len(attempts) >= maxAttempts {
		attempts = slices.Delete(attempts, 1, 2)
	}
	attempts = append(attempts, wire.AttemptStatus{Epoch: j.Group.Epoch, StartedAt: at, Grooms: p.Workers, ResumedFrom: j.Checkpoint()})
	j.Attempts = attempts
}

// endAttempt fences the open epoch, if there is one.
func (j *Job) endAttempt(at time.Time, cause string, charged bool) {
	if !j.Placed() {
		return
	}
	j.Group.End()
	j.Stops, j.Unstaged = nil, j.Unstaged && !j.Launched()
	j.Attempts = slices.Clone(j.Attempts)
	last := &j.Attempts[len(j.Attempts)-1]
	last.EndedAt, last.Superstep, last.Cause, last.Charged = &at, j.Superstep(), cause, charged
}

// suspect counts a fault against grooms. Among equals the latest comes first, and of those the first given.
func (j *Job) suspect(grooms []string) {
	suspects := slices.Clone(j.Suspects)
	for _, groom := range slices.Backward(grooms) {
		faults := 1
		if i := slices.IndexFunc(suspects, func(s Suspect) bool { return s.Groom == groom }); i >= 0 {
			faults += suspects[i].Faults
			suspects = slices.Delete(suspects, i, i+1)
		}
		suspects = slices.Insert(suspects, 0, Suspect{groom, faults})
	}
	slices.SortStableFunc(suspects, func(a, b Suspect) int { return b.Faults - a.Faults })
	j.Suspects = suspects[:min(len(suspects), maxSuspects)]
}
