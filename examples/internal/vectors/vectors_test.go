package vectors_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/bsptest"
	"github.com/lockstep-bsp/lockstep/examples/internal/vectors"
)

func TestRead(t *testing.T) {
	run := func(p *bsp.Peer) error {
		rows, _, err := vectors.Read(p, nil)
		for _, row := range rows {
			fmt.Fprint(p.Output(), row)
		}
		return err
	}
	for input, want := range map[string]string{
		"x,y\n1, 2\n\n3,4e1\n": "[1 2][3 40]",
		" 1\t2\n3 4":           "[1 2][3 4]",
		"1,y\n3,4\n":           `:1: "y" is not a number`,
		"1,2\nx,y\n":           `:2: "x" is not a number`,
		"1 2\n3 NaN\n":         `:2: "NaN" is not a number`,
		"1,5;2,5\n":            `:1: "5;2" is not a number`,
		"1 2 3\n4 5\n":         ":2: the row has 2 numbers, and earlier ones have 3",
		"x y\n":                "name a file of them with --input",
	} {
		for _, tasks := range []int{1, 3} {
			result, err := bsptest.Run(t.Context(), run, bsptest.Job{Tasks: tasks, Inputs: bsptest.Input(t, input)})
			if result.Output != want && (err == nil || !strings.HasSuffix(err.Error(), want)) {
				t.Errorf("%d tasks read %q as %q with error %v, want %q", tasks, input, result.Output, err, want)
			}
		}
	}
}
