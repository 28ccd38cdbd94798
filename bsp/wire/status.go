package wire

import (
	"slices"
	"time"
)

// JobState is where a job is in its life.
type JobState string

// The states of a job. One that is between attempts is Waiting again.
const (
	Waiting   JobState = "waiting"
	Running   JobState = "running"
	Suspended JobState = "suspended"
	Succeeded JobState = "succeeded"
	JobFailed JobState = "failed"
	Killed    JobState = "killed"
)

// Ended reports whether the job is over. Only one that has a [JobStatus.ResumableUntil] can still be resumed.
func (s JobState) Ended() bool { return s == Succeeded || s == JobFailed || s == Killed }

// JobStatus is what a client is told of a job. Scripts rely on its JSON.
type JobStatus struct {
	ID       JobID    `json:"id"`
	Name     string   `json:"name"`
	User     string   `json:"user"`
	Queue    string   `json:"queue"`
	Priority Priority `json:"priority"`
	State    JobState `json:"state"`
	// Reason says what a job waits for: slots, a backoff, or the tasks that a barrier awaits.
	Reason string `json:"reason,omitempty"`
	// Phase is "load", "compute" or "write" while the job runs.
	Phase     string `json:"phase,omitempty"`
	Superstep int64  `json:"superstep"`
	Epoch     uint64 `json:"epoch"`
	// ResumedFrom is the superstep of the checkpoint that the latest attempt began at, or 0.
	ResumedFrom int64 `json:"resumed_from"`
	// Checkpoint is the superstep from which a recovery would resume now, or 0.
	Checkpoint int64 `json:"checkpoint"`
	// Suspending is true while a running job is to be suspended at its next checkpoint.
	Suspending bool `json:"suspending,omitempty"`
	// ResumableUntil is set while a job that has failed keeps its checkpoint.
	ResumableUntil *time.Time `json:"resumable_until,omitempty"`
	// Slots is what the latest attempt holds or held. It is fewer than the tasks if the job has lost capacity.
	Slots int `json:"slots"`

	SubmittedAt time.Time `json:"submitted_at"`
	// StartedAt is the time of the first placement.
	StartedAt *time.Time `json:"started_at"`
	EndedAt   *time.Time `json:"ended_at"`
	Seconds   Seconds    `json:"seconds"`
	// PeakMemory is the most bytes that any one worker of the latest attempt had resident, with its children and
	// the pages of mapped files. Spilled is the bytes that they all wrote to scratch files.
	PeakMemory int64 `json:"peak_memory"`
	Spilled    int64 `json:"spilled"`
	// Sent is the bytes that the tasks of the latest attempt sent.
	Sent Traffic `json:"sent"`

	Tasks    []TaskStatus     `json:"tasks"`
	Counters map[string]int64 `json:"counters,omitempty"`
	Summary  []Fact           `json:"summary,omitempty"`
	// Numbers has the figures of the summary, by the names of their lines. A line of several, such as
	// "degree: min 0, max 7", gives "degree min" and "degree max".
	Numbers map[string]float64 `json:"numbers,omitempty"`
	// Stages are those of the latest attempt.
	Stages []Stage `json:"stages,omitempty"`
	// Withheld is true if the caller may not read the job's result. What tells of that or of its parameters is then left
	// out: Counters, Summary, Numbers, Stack and the options of Stages.
	Withheld bool `json:"withheld,omitempty"`
	// Output is empty if the result is kept in the cluster's store.
	Output string `json:"output,omitempty"`
	// OutputFormat is the spec's.
	OutputFormat string `json:"output_format,omitempty"`
	// EdgesOutput is the spec's.
	EdgesOutput string `json:"edges_output,omitempty"`

	// Error says why the job failed, and Stack where.
	Error string `json:"error,omitempty"`
	Stack string `json:"stack,omitempty"`
	// FirstCause and LastCause are what ended the first and the latest attempt that failed, even if the job then recovered.
	FirstCause string `json:"first_cause,omitempty"`
	LastCause  string `json:"last_cause,omitempty"`
	// KilledBy is the user who killed the job.
	KilledBy string `json:"killed_by,omitempty"`
	// Stalls has the longest of all attempts, longest first. A worker reports its own once it runs again.
	Stalls []Stall `json:"stalls,omitempty"`
}

// Silent reports whether the job is waiting for a worker or a groom that does not answer.
func (s JobStatus) Silent() bool {
	return slices.ContainsFunc(s.Tasks, func(t TaskStatus) bool { return t.Silent })
}

// Seconds splits a duration by phase.
type Seconds struct {
	Load    float64 `json:"load"`
	Compute float64 `json:"compute"`
	Write   float64 `json:"write"`
}

// Fact is one line of a job's summary.
type Fact struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// TaskStatus is where a task runs and how far it is.
type TaskStatus struct {
	Groom string `json:"groom"`
	// Local is true if the groom holds the task's split.
	Local     bool  `json:"local"`
	Superstep int64 `json:"superstep"`
	// Awaited is true if the job is waiting for this task, and Silent if that is because its worker or groom does not answer.
	Awaited bool `json:"awaited,omitempty"`
	Silent  bool `json:"silent,omitempty"`
	// PID is the worker's process on that groom, while it runs.
	PID int `json:"pid,omitempty"`
}

// ClusterStatus is the leader's view of the cluster. Scripts rely on its JSON.
type ClusterStatus struct {
	Masters []MasterStatus `json:"masters"`
	Grooms  []GroomStatus  `json:"grooms"`
	Queues  []QueueStatus  `json:"queues"`
	// Absent names the grooms that are down and have been neither removed nor forgotten.
	Absent []string `json:"absent,omitempty"`
	// Scheduler is "fifo" or "fair".
	Scheduler string `json:"scheduler"`
	// Revoked holds the serials of the revoked certificates.
	Revoked []string `json:"revoked,omitempty"`
}

// QueueStatus describes one named queue.
type QueueStatus struct {
	Name string `json:"name"`
	// Slots is the most that its jobs may use at once, or 0 for no limit.
	Slots     int `json:"slots"`
	UsedSlots int `json:"used_slots"`
	// Waiting counts its jobs in the WAIT_QUEUE.
	Waiting int `json:"waiting"`
}

// MasterStatus describes one master.
type MasterStatus struct {
	ID      string `json:"id"`
	Address string `json:"address"`
	Leader  bool   `json:"leader"`
	// Joining is true while a new master catches up, and has no vote.
	Joining bool `json:"joining,omitempty"`
	// Up is false, and PID 0, if the leader cannot reach it.
	Up  bool `json:"up"`
	PID int  `json:"pid"`
	// Version is that of its bspctl. It is empty if the master is down, or too old to say.
	Version string `json:"version"`
	// Incompatible is true if that version may not mix with the leader's, so that it takes no part.
	Incompatible bool `json:"incompatible,omitempty"`
}

// GroomStatus describes one live groom.
type GroomStatus struct {
	ID        string `json:"id"`
	Address   string `json:"address"`
	PID       int    `json:"pid"`
	Slots     int    `json:"slots"`
	UsedSlots int    `json:"used_slots"`
	Memory    int64  `json:"memory"`
	// UsedMemory is what the tasks placed on it asked for.
	UsedMemory int64  `json:"used_memory"`
	Platform   string `json:"platform"`
	DataDir    string `json:"data_dir"`
	Draining   bool   `json:"draining"`
	// Version is that of its bspctl.
	Version string `json:"version"`
}
