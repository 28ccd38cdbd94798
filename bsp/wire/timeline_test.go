package wire

import (
	"slices"
	"testing"

	"github.com/lockstep-bsp/lockstep/bsp/private/pack"
)

func TestATimelineStaysBoundedAndLosesNothing(t *testing.T) {
	var timeline Timeline
	const supersteps = 100_000
	for step := range int64(supersteps) {
		timeline.Add(step, Span{Messages: 1})
	}
	var total int64
	for _, s := range timeline.Spans {
		total += s.Messages
	}
	if len(timeline.Spans) > MaxSpans || total != supersteps || timeline.Stride != 1024 || timeline.Spans[1].Messages != 1024 {
		t.Errorf("%d spans of %d supersteps hold %d messages", len(timeline.Spans), timeline.Stride, total)
	}
}

// Checkpoints, the history and workers that were built earlier have spans of six numbers.
func TestSpansWithoutStallsAreReadAndReadable(t *testing.T) {
	type earlier struct {
		_struct                                struct{} `codec:",toarray"` //nolint:unused // It is for msgpack.
		Compute, Communicate, Wait, Checkpoint float32
		Active, Messages                       int64
	}
	convert := func(from, to any) {
		if data, err := pack.Marshal(from); err != nil || pack.Unmarshal(data, to) != nil {
			t.Fatalf("%+v cannot be read as %T", from, to)
		}
	}
	var old []earlier
	var spans []Span
	convert([]Span{{Wait: 1, Messages: 2, Stalled: 3}, {Compute: 4}}, &old)
	convert(old, &spans)
	if !slices.Equal(spans, []Span{{Wait: 1, Messages: 2}, {Compute: 4}}) {
		t.Errorf("got %+v", spans)
	}
}
