package bsp_test

import (
	"fmt"
	"testing"

	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/internal/worker"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
)

func TestStagesAndThePreviewOutlastARecovery(t *testing.T) {
	program := bsp.Program{Run: func(p *bsp.Peer) error {
		p.Stages(wire.Stage{Name: "first"}, wire.Stage{Name: "second"}, wire.Stage{Name: "never"})
		for step := range p.Supersteps() {
			p.BeginStage(step / 4)
			p.Progress(step%4+1, 4, "turns")
			if fmt.Fprint(p.Output(), step); step == 6 {
				break
			}
		}
		return p.Err()
	}}
	r := newRig(t, 1)
	r.crash(program, 6)
	r.Released = nil
	reports, err := r.Attempt(t.Context(), worker.Program{Random: true, Run: func(t *worker.Task) error { return program.Run((*bsp.Peer)(t)) }}, "/out")
	if err != nil {
		t.Fatal(err)
	}
	got := fmt.Sprint(reports[1].Preview.Text, " ", len(reports[1].Stages))
	for _, s := range reports[0].Stages {
		got += fmt.Sprintf(", %s %d/%d %v %v", s.Name, s.Done, s.Total, s.Ended, s.Seconds > 0)
	}
	if want := "0123456 0, first 4/4 true true, second 3/4 true true, never 0/0 false false"; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}
