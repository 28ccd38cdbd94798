package attempt

import (
	"slices"
	"strings"
	"testing"

	"github.com/lockstep-bsp/lockstep/bsp/private/protocol"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
)

func TestPreviewsAreJoinedWithinTheirBounds(t *testing.T) {
	wrote := func(text string, size int64) *protocol.TaskReport {
		return &protocol.TaskReport{Preview: &wire.Preview{Text: text, Size: size}}
	}
	long := strings.Repeat("x", wire.MaxPreviewText)
	p := preview([]*protocol.TaskReport{wrote("", 0), wrote("a\n", 2), wrote(long, 5000), wrote("b\n", 2)})
	if p.Text != "a\n"+long[2:] || p.Size != 5004 {
		t.Errorf("%d bytes that begin with the %d of %.9q", p.Size, len(p.Text), p.Text)
	}
	for why, other := range map[string]*protocol.TaskReport{"silent": nil, "unfinished": {}, "too large": wrote(strings.Repeat(long, 16), 0)} {
		if p := preview([]*protocol.TaskReport{other, wrote("a\n", 2)}); p != nil {
			t.Errorf("there is a preview, though a task is %s", why)
		}
	}
	if kept := stages(slices.Repeat([]wire.Stage{{Name: long}}, 100)); len(kept) == 0 || len(kept)*len(long) > maxStagesSize {
		t.Errorf("%d stages were kept", len(kept))
	}
}
