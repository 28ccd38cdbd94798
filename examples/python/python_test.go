// Package python tests the examples in Python.
package python

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/lockstep-bsp/lockstep/bsp/bsptest"
	"github.com/lockstep-bsp/lockstep/bsp/python/pythontest"
	"github.com/lockstep-bsp/lockstep/bsp/streaming"
)

func TestPi(t *testing.T) {
	pythontest.Require(t)
	job := bsptest.Job{Tasks: 2, Args: []string{"--darts", "100000"}}
	bsptest.Check(t, streaming.Script("pi.py"), job, func(t *testing.T, result bsptest.Result) {
		// The standard error of so many darts is 0.005.
		var got float64
		if _, err := fmt.Sscanln(result.Output, &got); err != nil || math.Abs(got-math.Pi) > 0.02 {
			t.Errorf("got %q, want about %.2f", result.Output, math.Pi)
		}
	})
}

func TestKMeans(t *testing.T) {
	pythontest.Require(t)
	job := bsptest.Job{Tasks: 3, Inputs: bsptest.Input(t, "x,y\n0,1\n1,-1\n2,0\n9,4\n11,5\n12,6\n20,5\n")}
	bsptest.Check(t, streaming.Script("kmeans.py"), job, func(t *testing.T, result bsptest.Result) {
		if want := "3\t1\t0\n4\t13\t5\n"; result.Output != want {
			t.Errorf("got\n%swant\n%s", result.Output, want)
		}
	})
}

func TestEigenvalue(t *testing.T) {
	pythontest.RequireTool(t, "python3", "-c", "import numpy")
	// Without its declaration the script uses the numpy that is here, so that the test needs no network.
	source, err := os.ReadFile("eigenvalue.py")
	script := filepath.Join(t.TempDir(), "eigenvalue.py")
	if err := errors.Join(err, os.WriteFile(script, bytes.TrimPrefix(source, []byte("# /// script")), 0o600)); err != nil {
		t.Fatal(err)
	}
	job := bsptest.Job{Tasks: 2, Inputs: bsptest.Input(t, "2 1 1\n1 2 1\n1 1 3\n")}
	if result, err := bsptest.Run(t.Context(), streaming.Script(script), job); err != nil || result.Output != fmt.Sprintf("%.9g\n", 3+math.Sqrt2) {
		t.Errorf("got %q and %v, want 3 + √2", result.Output, err)
	}
}

func TestWordCount(t *testing.T) {
	pythontest.Require(t)
	job := bsptest.Job{Tasks: 2, Inputs: bsptest.Input(t, "to be or\nnot to\nbe\n")}
	bsptest.Check(t, streaming.Script("wordcount.py"), job, func(t *testing.T, result bsptest.Result) {
		if got, want := slices.Sorted(strings.Lines(result.Output)), []string{"be\t2\n", "not\t1\n", "or\t1\n", "to\t2\n"}; !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}
