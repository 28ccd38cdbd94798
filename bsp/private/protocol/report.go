package protocol

import (
	"fmt"
	"strings"
	"time"

	"github.com/lockstep-bsp/lockstep/bsp/wire"
)

// AttemptID names one attempt of a job.
type AttemptID struct {
	Job   wire.JobID
	Epoch uint64
}

func (a AttemptID) String() string { return fmt.Sprintf("%s.%d", a.Job, a.Epoch) }

// AttemptState is how far one worker has come.
type AttemptState uint8

// The states of a worker. Done and Failed are final.
const (
	// Starting lasts until the worker's process has called its groom.
	Starting AttemptState = iota
	Working
	// Done means that the finish barrier was released, so every task's part is durable.
	Done
	Failed
)

// AttemptReport is the state of one worker.
type AttemptReport struct {
	Attempt AttemptID
	Member  int
	State   AttemptState
	// PID is the worker's process, or 0 if it runs inside the groom's.
	PID     int
	Failure *Failure
	Tasks   []TaskReport
	// Age is how long ago the worker last reported, as its groom passes this on.
	Age time.Duration `codec:",omitempty"`
	// PeakMemory is the most that the worker and its children have had resident, mapped pages included.
	// Spilled is the bytes that it has written to scratch files.
	PeakMemory, Spilled int64 `codec:",omitempty"`
	// Held is the worker's memory without the pages of mapped files, once it has mapped any. It is for a groom whose
	// kernel does not count those apart.
	Held int64 `codec:",omitempty"`
}

// FailureKind tells the master what to do about a failure.
type FailureKind uint8

// The kinds of failure.
const (
	// Crash may not happen again: a panic, a dead or frozen worker, a failed read or write.
	Crash FailureKind = iota
	// Fatal would happen again: bad input, an error from the program, a limit exceeded.
	Fatal
	// Link is a broken connection to the worker on groom Peer. It is often the echo of a failure there.
	Link
	// BadCheckpoint means that the checkpoint to resume from is damaged or gone, or does not fit the program.
	BadCheckpoint
	// Outage is a file that the job needs, on storage that may be away or full for a while.
	Outage
	// Diverged means that a resumed program did not do what it had done before.
	Diverged
)

// Failure is why a worker stopped.
type Failure struct {
	Kind    FailureKind
	Message string
	// Stack holds goroutine stacks, for a panic or a superstep timeout.
	Stack string
	Peer  string
	// Shortage marks a Fatal lack of memory, which a worker with fewer tasks may not meet.
	Shortage bool `codec:",omitempty"`
}

func (f *Failure) Error() string { return f.Message }

// These bound the bytes of a [Failure], so that it fits in the Raft log.
const (
	MaxFailureMessage = 4 << 10
	MaxFailureStack   = 32 << 10
)

// Clip shortens a text to at most size bytes, at a whole character, and marks the cut.
func Clip(text string, size int) string {
	const mark = "…"
	if len(text) <= size {
		return text
	}
	return strings.ToValidUTF8(text[:size-len(mark)], "") + mark
}

// TaskReport is the progress of one task.
type TaskReport struct {
	Rank      int
	Superstep int64
	// Phase is "load", "compute" or "write".
	Phase string
	// Waiting is true while the task is in a barrier or a collective, and Since is how long ago that last changed.
	Waiting bool
	Since   time.Duration `codec:",omitempty"`
	// Stalled is the seconds of this attempt in which the worker's process did not run.
	Stalled float64 `codec:",omitempty"`
	// Seconds is the time in each phase. That of a job is the greatest among its tasks.
	Seconds wire.Seconds
	// Setup is the seconds that the task took to come to its first turn, or to the one that it resumed at.
	Setup float64 `codec:",omitempty"`
	// Sent and Counters add up over the tasks.
	Sent     wire.Traffic
	Counters map[string]int64
	// Summary is set by rank 0 only.
	Summary  []wire.Fact
	Timeline wire.Timeline
	// Stages is set by rank 0 only, and Preview by every task once it has finished.
	Stages  []wire.Stage  `codec:",omitempty"`
	Preview *wire.Preview `codec:",omitempty"`
	// Skipping says why the last checkpoint was not taken. Only rank 0 sets it.
	Skipping string `codec:",omitempty"`
	// Part, PartSize and PartChecksum (a CRC-32C) describe the task's file in the staging folder, once the worker is done.
	Part         string
	PartSize     int64
	PartChecksum uint32
	// WroteGraph is true if the task wrote its part of the outputs that only a graph program can. EdgePart and the
	// rest then describe its file of edges, if the job has that output.
	WroteGraph       bool   `codec:",omitempty"`
	EdgePart         string `codec:",omitempty"`
	EdgePartSize     int64  `codec:",omitempty"`
	EdgePartChecksum uint32 `codec:",omitempty"`
}
