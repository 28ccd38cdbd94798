package attempt

import (
	"maps"
	"testing"

	"github.com/lockstep-bsp/lockstep/bsp/wire"
)

func TestTheFiguresOfASummary(t *testing.T) {
	var summary []wire.Fact
	for name, value := range map[string]string{
		"vertices": "646136", "modularity": "-0.25", "last change": "1.2e-07", "passed over": "3 (titles, comments)",
		"degree": "min 0, 90% 29, mean 24.30", "columns": "source 1, target 2", "ids": "integers", "loss": "NaN",
		"said": "step 2", "stopped": "by the cap of 3 iterations, with labels still changing",
	} {
		summary = append(summary, wire.Fact{Name: name, Value: value})
	}
	want := map[string]float64{
		"vertices": 646136, "modularity": -0.25, "last change": 1.2e-07, "passed over": 3,
		"degree min": 0, "degree 90%": 29, "degree mean": 24.3,
	}
	if got := Numbers(summary); !maps.Equal(got, want) {
		t.Errorf("got %v", got)
	}
}
