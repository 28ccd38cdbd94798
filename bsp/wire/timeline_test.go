package wire

import "testing"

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
