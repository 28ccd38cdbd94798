package bsptest

import (
	"fmt"
	"os"
	"os/exec"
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
		if err := Survives(t.Context(), run, Job{}, calm); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

// threshold is set in one turn and used in a later one, so a second run in the same process does not miss it.
var threshold int

func TestAPackageVariableIsExposed(t *testing.T) {
	const variable = "LOCKSTEP_FAULTY_TEST"
	if os.Getenv(variable) != "" {
		Check(t, func(p *bsp.Peer) error {
			for step := range p.Supersteps() {
				if step == 1 {
					threshold = 7
				} else if step == 3 {
					fmt.Fprintln(p.Output(), threshold)
					break
				}
			}
			return p.Err()
		}, Job{Tasks: 1}, func(*testing.T, Result) {})
		return
	}
	cmd := exec.Command(os.Args[0], "-test.run="+t.Name())
	cmd.Env = append(os.Environ(), variable+"=1")
	printed, err := cmd.CombinedOutput()
	if want := `in new processes, line 1 of task 0's output is "0\n" instead of "7\n"`; err == nil || !strings.Contains(string(printed), want) {
		t.Errorf("the test ended with %v, and printed\n%s", err, printed)
	}
}
