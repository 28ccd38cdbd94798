package streaming_test

import (
	"testing"

	"github.com/lockstep-bsp/lockstep/bsp/bsptest"
	"github.com/lockstep-bsp/lockstep/bsp/python/pythontest"
	"github.com/lockstep-bsp/lockstep/bsp/streaming"
)

func TestArrays(t *testing.T) {
	pythontest.RequireTool(t, "python3", "-c", "import numpy")
	for _, c := range []struct {
		job  bsptest.Job
		want string
	}{
		{bsptest.Job{Args: []string{"travel"}, Tasks: 2, CrashEverySuperstep: true}, "[6.]\n[6.]\n"},
		{bsptest.Job{Args: []string{"copies"}}, "saved 0\nrestored 1\nsent 0\nreceived 1048576 1\n"},
		{bsptest.Job{Args: []string{"plain"}}, "199990000\n"},
	} {
		if result, err := bsptest.Run(t.Context(), streaming.Script("testdata/arrays.py"), c.job); err != nil || result.Output != c.want {
			t.Errorf("%s gave %q and %v, want %q", c.job.Args[0], result.Output, err, c.want)
		}
	}
}
