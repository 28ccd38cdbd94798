package wire

import (
	"time"

	"github.com/lockstep-bsp/lockstep/bsp/storage"
)

// JobDetail is the story of one job, live or ended. Its size is bounded however long the job runs.
type JobDetail struct {
	Status JobStatus `json:"status"`
	// Program is the name of a built-in, an executable or a script.
	Program string          `json:"program"`
	Inputs  []storage.Input `json:"inputs"`
	// Parameters are what else the job was given, without secrets. Preview is set once it has succeeded, if it kept one.
	// Both are left out if [JobStatus.Withheld] is set.
	Parameters []Fact   `json:"parameters,omitempty"`
	Preview    *Preview `json:"preview,omitempty"`
	// Events are in order. In a long job, older checkpoints are thinned out.
	Events []Event `json:"events"`
	// Attempts holds the first attempt and the latest ones, in order.
	Attempts []AttemptStatus `json:"attempts"`
	// Timelines has one entry per task, by rank, all of one stride. It is empty until tasks have reported.
	Timelines []Timeline `json:"timelines"`
}

// EventKind says what happened to a job.
type EventKind string

// The kinds of event.
const (
	EventSubmitted   EventKind = "submitted"
	EventInitialised EventKind = "initialised"
	EventPriority    EventKind = "priority"
	// EventStarted is the first placement. EventRecovered is any later one, at the superstep it resumes from.
	EventStarted    EventKind = "started"
	EventRecovered  EventKind = "recovered"
	EventCheckpoint EventKind = "checkpoint"
	// EventInterrupted is the end of an attempt that did not finish, at the superstep it had reached.
	EventInterrupted EventKind = "interrupted"
	EventSuspended   EventKind = "suspended"
	EventResumed     EventKind = "resumed"
	// EventFinished says that all tasks are done, and the output is about to be published.
	EventFinished  EventKind = "finished"
	EventSucceeded EventKind = "succeeded"
	EventFailed    EventKind = "failed"
	EventKilled    EventKind = "killed"
)

// Event is one thing that happened to a job.
type Event struct {
	At        time.Time `json:"at"`
	Kind      EventKind `json:"kind"`
	Epoch     uint64    `json:"epoch"`
	Superstep int64     `json:"superstep"`
	Message   string    `json:"message,omitempty"`
}

// AttemptStatus describes one attempt of a job.
type AttemptStatus struct {
	Epoch     uint64     `json:"epoch"`
	StartedAt time.Time  `json:"started_at"`
	EndedAt   *time.Time `json:"ended_at"`
	// Grooms names the groom of each worker.
	Grooms []string `json:"grooms"`
	// ResumedFrom is the superstep that it began at, and Superstep the last that it completed.
	ResumedFrom int64 `json:"resumed_from"`
	Superstep   int64 `json:"superstep"`
	// Cause says what ended it, unless it finished or still runs.
	Cause string `json:"cause,omitempty"`
	// Charged is true if it counted towards [JobSpec.MaxAttempts].
	Charged bool `json:"charged"`
	// Planned is true if no fault ended it: it was suspended, or moved to other grooms.
	Planned bool `json:"planned,omitempty" codec:",omitempty"`
}

// LogPiece holds whole lines from one worker.
type LogPiece struct {
	Groom string
	Epoch uint64
	Text  string
}
