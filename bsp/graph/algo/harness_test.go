package algo

import (
	"maps"
	"math"
	"strconv"
	"strings"
	"testing"

	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/bsptest"
	"github.com/lockstep-bsp/lockstep/bsp/graph/graphio"
	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/sample"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
)

// try runs a built-in with flags, given as names and values in turn.
func try(t testing.TB, name string, job bsptest.Job, flags ...string) (bsptest.Result, error) {
	t.Helper()
	builtin, err := Find(name)
	if err != nil {
		t.Fatal(err)
	}
	settings := map[string]string{}
	maps.Copy(settings, job.Settings)
	for i := 0; i < len(flags); i += 2 {
		settings[flags[i]] = flags[i+1]
	}
	maps.DeleteFunc(settings, func(name, _ string) bool { return !heeds(builtin, name) })
	job.Settings = settings
	return bsptest.Run(t.Context(), builtin.Program().Run, job)
}

// heeds lets tests give one set of flags to several programs.
func heeds(job Job, setting string) bool {
	flags, _ := job.Flags()
	graphio.DeclareFlags(flags)
	return flags.Lookup(setting) != nil
}

// run is try for a job that must succeed.
func run(t testing.TB, name string, job bsptest.Job, flags ...string) bsptest.Result {
	t.Helper()
	result, err := try(t, name, job, flags...)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// columns runs a built-in and returns the columns of its result after the ids. It checks that there is a row
// for each vertex, in order, and that one core with its edges on disk gives the same bytes, crashing at every superstep if the
// graph is small.
func columns(t *testing.T, name string, g sample.Graph, job bsptest.Job, flags ...string) [][]string {
	t.Helper()
	table := steadyTable(t, name, job, len(g.IDs) < 40, flags...)
	wantTexts(t, table[0], g.IDs)
	return table[1:]
}

// rowsOf is columns for a result whose rows are not vertices. It crashes at every superstep if there are few.
func rowsOf(t *testing.T, name string, job bsptest.Job, flags ...string) [][]string {
	t.Helper()
	return steadyTable(t, name, job, run(t, name, job, flags...).Supersteps < 60, flags...)
}

func steadyTable(t *testing.T, name string, job bsptest.Job, crashes bool, flags ...string) [][]string {
	t.Helper()
	calm := run(t, name, job, flags...)
	job.Cores, job.MemoryBudget, job.CrashEverySuperstep = 1, 1, crashes
	if again := run(t, name, job, flags...).Output; again != calm.Output {
		t.Fatalf("one core on disk (with crashes: %t) gives other bytes", job.CrashEverySuperstep)
	}
	return split(calm.Output)
}

// split cuts TSV into columns.
func split(output string) (table [][]string) {
	for line := range strings.Lines(output) {
		for i, cell := range strings.Split(strings.TrimSuffix(line, "\n"), "\t") {
			if i == len(table) {
				table = append(table, nil)
			}
			table[i] = append(table[i], strings.Trim(cell, `"`))
		}
	}
	return table
}

func wantTexts(t testing.TB, got, want []string) {
	t.Helper()
	if len(got) != len(want) {
		t.Fatalf("%d rows, want %d", len(got), len(want))
	}
	for i := range want {
		if got[i] != want[i] {
			t.Fatalf("row %d has %q, want %q", i, got[i], want[i])
		}
	}
}

// wantLabels compares a column with the ids of some vertices, of which -1 is none.
func wantLabels(t testing.TB, g sample.Graph, got []string, want []int) {
	t.Helper()
	ids := make([]string, len(want))
	for i, v := range want {
		if v >= 0 {
			ids[i] = g.IDs[v]
		}
	}
	wantTexts(t, got, ids)
}

// wantNumbers compares a column with numbers, to a relative tolerance.
func wantNumbers(t testing.TB, got []string, want []float64, tolerance float64) {
	t.Helper()
	if len(got) != len(want) {
		t.Fatalf("%d rows, want %d", len(got), len(want))
	}
	for i, w := range want {
		x, err := strconv.ParseFloat(got[i], 64)
		if err != nil || x != w && !(math.Abs(x-w) <= tolerance*min(math.Abs(x), math.Abs(w))) {
			t.Fatalf("row %d has %s, want %v", i, got[i], w)
		}
	}
}

// onText returns a job of two tasks that reads the given edge list and writes TSV.
func onText(t testing.TB, edges string) bsptest.Job {
	return bsptest.Job{Tasks: 2, Inputs: []string{sample.File(t, edges)}, Format: "tsv"}
}

// wantRefusal runs a program with its flags on some edges, and returns its error, which must hold a cause.
func wantRefusal(t *testing.T, edges, line, cause string) string {
	t.Helper()
	words := strings.Fields(line)
	_, err := try(t, words[0], onText(t, edges), words[1:]...)
	if err == nil || !strings.Contains(err.Error(), cause) {
		t.Fatalf("%s gives %v, want %q", line, err, cause)
	}
	return err.Error()
}

// floatsIn parses a column.
func floatsIn(t *testing.T, cells []string) []float64 {
	t.Helper()
	values := make([]float64, len(cells))
	for i, cell := range cells {
		var err error
		if values[i], err = strconv.ParseFloat(cell, 64); err != nil {
			t.Fatal(err)
		}
	}
	return values
}

// wantNear compares numbers to an absolute tolerance.
func wantNear(t *testing.T, got, want []float64, tolerance float64) {
	t.Helper()
	if len(got) != len(want) {
		t.Fatalf("%d values, want %d", len(got), len(want))
	}
	for i := range want {
		if !(math.Abs(got[i]-want[i]) <= tolerance) {
			t.Fatalf("value %d is %v, want %v", i, got[i], want[i])
		}
	}
}

// tryJob runs programs that need not be in the table, with settings such as "top=3".
func tryJob(t *testing.T, j Job, job bsptest.Job, words ...string) (bsptest.Result, error) {
	var settings []wire.Setting
	for _, word := range words {
		name, value, _ := strings.Cut(word, "=")
		settings = append(settings, wire.Setting{Name: name, Value: value})
	}
	if _, err := j.Plan(settings); err != nil {
		return bsptest.Result{}, err
	}
	return bsptest.Run(t.Context(), func(p *bsp.Peer) error {
		plan, _ := j.Plan(settings) // Each task needs its own.
		return plan.run(p)
	}, job)
}
