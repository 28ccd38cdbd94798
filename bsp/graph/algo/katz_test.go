package algo

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/lockstep-bsp/lockstep/bsp/bsptest"
	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/sample"
)

func TestKatzAgreesWithSerial(t *testing.T) {
	sample.Each(t, 14, func(t *testing.T, g sample.Graph, job bsptest.Job) {
		weighted := len(g.Edges)%2 == 0
		times, x := serialProduct(g, weighted), slices.Repeat([]float64{1}, len(g.IDs))
		alpha := 0.25 / max(1, slices.Max(times(x)))
		for range 25 {
			x = times(x)
			floats.Scale(alpha, x)
			floats.AddConst(1, x)
		}
		got := columns(t, "katz", g, job, "alpha", fmt.Sprint(alpha), "weighted", strconv.FormatBool(weighted))
		wantNumbers(t, got[0], unitLength(x), 2e-9)
	})
}

func TestKatzNamesAnAlphaThatWorks(t *testing.T) {
	for _, test := range []struct{ edges, flags, alpha, cause string }{
		{"1 2\n2 3\n3 1\n", "undirected true", "0.5", "below about 0.5,"},
		{"1 2\n2 3\n3 1\n", "undirected true", "1e300", "below about 0.5,"},
		{"1 2\n1 3\n1 4\n1 5\n8 9\n", "undirected true", "0.501", "below about 0.5,"},
		{"1 2 8\n2 3 1\n3 1 1\n", "weighted true", "0.6", "below about 0.5,"},
		{"1 2\n2 1\n2 3\n3 4\n4 3\n", "", "1.1", "below about 1,"},
		{"1 2 1\n2 1 1\n3 4 1e10\n", "weighted true", "1.5", "below about 1,"},
		{"1 2\n2 3\n3 4\n", "", "1e200", "overflow"},
	} {
		message := wantRefusal(t, test.edges, "katz alpha "+test.alpha+" "+test.flags, test.cause)
		_, advised, _ := strings.Cut(message, "Try --alpha ")
		if note := run(t, "katz", onText(t, test.edges), strings.Fields(test.flags+" alpha "+advised)...).Summary["stopped"]; note != "" {
			t.Errorf("after %q it was stopped %s", message, note)
		}
	}
}

func TestKatzTakesAnAlphaJustBelowTheBound(t *testing.T) {
	result := run(t, "katz", onText(t, "1 2\n2 1\n2 3\n3 4\n4 3\n"), "alpha", "0.9999", "iterations", "300")
	if result.Summary["not converged"] == "" {
		t.Errorf("the summary is %v", result.Summary)
	}
}

func TestKatzTakesAnyAlphaWithoutACycle(t *testing.T) {
	const n = 50
	want := make([]float64, n)
	for v := range want {
		want[v] = float64(int(2)<<v - 1)
	}
	g := numbered(pathOf(n), ascending(n))
	job := g.Job(t)
	job.Tasks, job.CrashEverySuperstep = 2, true
	wantNumbers(t, split(run(t, "katz", job, "alpha", "2").Output)[1], unitLength(want), 1e-12)
	if note := run(t, "katz", job, "alpha", "2", "iterations", "5").Summary["stopped"]; !strings.Contains(note, "cap of 5") {
		t.Errorf("a run that was cut short says %q", note)
	}
}
