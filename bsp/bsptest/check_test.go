package bsptest

import (
	"fmt"
	"strings"
	"testing"

	"github.com/lockstep-bsp/lockstep/bsp"
)

func TestStateThatWasLeftOutIsExposed(t *testing.T) {
	for want, run := range map[string]func(*bsp.Peer) error{
		`line 1 of task 0's output is "3\n" instead of "6\n"`: func(p *bsp.Peer) error {
			sum := 0
			for step := range p.Supersteps() {
				if sum += step; step == 3 {
					break
				}
			}
			fmt.Fprintln(p.Output(), sum)
			return p.Err()
		},
		"still running after 4 supersteps": func(p *bsp.Peer) error {
			left := 3
			for range p.Supersteps() {
				if left--; left == 0 {
					p.VoteToHalt()
				}
			}
			return p.Err()
		},
	} {
		calm, err := Run(t.Context(), run, Job{})
		if err != nil {
			t.Fatal(err)
		}
		if err := survives(t.Context(), run, Job{}, calm); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
