package wire

// MaxSpans bounds a [Timeline], however many supersteps it covers.
const MaxSpans = 128

// Timeline is where one task's time went. It is part of a checkpoint, so it spans attempts.
type Timeline struct {
	// Stride is the number of supersteps in each span: a power of two that doubles as the job grows.
	Stride int64 `json:"stride"`
	// Spans[i] begins at superstep i*Stride.
	Spans []Span `json:"spans"`
	// Supersteps is how many the spans cover, which the master fills in. Until a job has succeeded, the tasks differ in it.
	Supersteps int64 `json:"supersteps" codec:",omitempty"`
}

// Span sums a run of supersteps. Times are in seconds.
type Span struct {
	_struct struct{} `codec:",toarray"` //nolint:unused // It tells msgpack to leave out the field names, so new ones go last.

	Compute float32 `json:"compute"`
	// Communicate is time spent sending. Wait is time spent until the other tasks and the log were ready.
	Communicate float32 `json:"communicate"`
	Wait        float32 `json:"wait"`
	Checkpoint  float32 `json:"checkpoint"`
	Active      int64   `json:"active"`
	Messages    int64   `json:"messages"`
	// Stalled is time in which the task's process did not run; see [Stall]. It is in none of the other times.
	Stalled float32 `json:"stalled"`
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
	s.Stalled += o.Stalled
	s.Active += o.Active
	s.Messages += o.Messages
}
