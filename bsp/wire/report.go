package wire

import "strings"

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
	// Waiting is true while the task is in a barrier or a collective. The others are the awaited.
	Waiting bool
	// Seconds is the time in each phase. That of a job is the greatest among its tasks.
	Seconds Seconds
	// Counters add up over the tasks.
	Counters map[string]int64
	// Summary is set by rank 0 only.
	Summary  []Fact
	Timeline Timeline
	// Skipping says why the last checkpoint was not taken. Only rank 0 sets it.
	Skipping string `codec:",omitempty"`
	// Part, PartSize and PartChecksum (a CRC-32C) describe the task's file in the staging folder, once the worker is done.
	Part         string
	PartSize     int64
	PartChecksum uint32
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

// MaxSpans bounds a [Timeline], however many supersteps it covers.
const MaxSpans = 128

// Timeline is where one task's time went. It is part of a checkpoint, so it spans attempts.
type Timeline struct {
	// Stride is the number of supersteps in each span: a power of two that doubles as the job grows.
	Stride int64 `json:"stride"`
	// Spans[i] begins at superstep i*Stride.
	Spans []Span `json:"spans"`
}

// Span sums a run of supersteps. Times are in seconds.
type Span struct {
	_struct struct{} `codec:",toarray"` //nolint:unused // It tells msgpack to leave out the field names.

	Compute float32 `json:"compute"`
	// Communicate is time spent sending. Wait is time spent until the other tasks and the log were ready.
	Communicate float32 `json:"communicate"`
	Wait        float32 `json:"wait"`
	Checkpoint  float32 `json:"checkpoint"`
	Active      int64   `json:"active"`
	Messages    int64   `json:"messages"`
}

// Add adds s to the span of a superstep.
func (t *Timeline) Add(superstep int64, s Span) {
	t.Stride = max(t.Stride, 1)
	for superstep/t.Stride >= MaxSpans {
		t.Coarsen()
	}
	i := int(superstep / t.Stride)
	for len(t.Spans) <= i {
		t.Spans = append(t.Spans, Span{})
	}
	t.Spans[i].add(s)
}

// Coarsen doubles the stride.
func (t *Timeline) Coarsen() {
	merged := make([]Span, (len(t.Spans)+1)/2)
	for i, s := range t.Spans {
		merged[i/2].add(s)
	}
	t.Stride, t.Spans = 2*t.Stride, merged
}

func (s *Span) add(o Span) {
	s.Compute += o.Compute
	s.Communicate += o.Communicate
	s.Wait += o.Wait
	s.Checkpoint += o.Checkpoint
	s.Active += o.Active
	s.Messages += o.Messages
}
