package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// A usersProgram is one of those in internal/users, by its arguments.
type usersProgram struct {
	name, args string
	// compute is the most that it may take as a multiple of the built-in's time, or 0.
	compute float64
}

var (
	sendEach       = usersProgram{"Send for each edge, Combine", "--send edges --combine sum", 12}
	sendEachListed = usersProgram{"Send for each edge, no combiner", "--send edges", 25}
	sendOutListed  = usersProgram{"SendOut, no combiner", "--send out", 25}
	sendOut        = usersProgram{"SendOut, Combine", "--send out --combine sum", 0}
	sendOutFunc    = usersProgram{"SendOut, CombineFunc", "--send out --combine func", 3}
)

const usersIterations = 20

// usersSuite holds vertex programs against the built-in program that gives the same answer: PageRank in each way of
// sending, and shortest paths on a grid.
func (b *bench) usersSuite() error {
	scale := max(b.scale-2, 8)
	large, err1 := b.kronecker(b.scale, false)
	small, err2 := b.kronecker(scale, false)
	weighted, err3 := b.kronecker(scale, true)
	square, err4 := b.generated("grid", "--side", max(b.gridSide()/2, 4), true)
	named, err5 := b.stored(small, textIDs)
	if err := cmp.Or(err1, err2, err3, err4, err5); err != nil {
		return err
	}
	structs := usersProgram{"Send of a struct, CombineFunc", "--send structs --combine func", 0}
	strangers := usersProgram{"As many more sends to any vertex, Combine", "--send strangers --combine sum", 0}
	at := func(more string) string { return fmt.Sprint("scale ", scale, more) }
	for _, c := range []usersCase{
		{fmt.Sprint("scale ", b.scale), large, 1, "pagerank", true, []usersProgram{sendEach, sendEachListed, sendOutListed, sendOutFunc, sendOut}},
		{at(""), small, 1, "pagerank", false, []usersProgram{sendEach, sendOutListed, sendOutFunc, structs, {"Send of a struct, no combiner", "--send structs", 0}}},
		{at(", text ids"), named, 1, "pagerank", false, []usersProgram{sendEach, {"Send to an id for each edge, Combine", "--send ids --combine sum", 0}}},
		{at(", 2 tasks"), small, 2, "pagerank", false, []usersProgram{sendEach, sendOutListed, sendOutFunc}},
		{at(", 4 tasks"), small, 4, "pagerank", false, []usersProgram{sendEach, sendOutListed, strangers}},
		{at(""), weighted, 1, "pagerank", false, []usersProgram{{"Send for each edge with properties, Combine", "--send properties --combine sum", 0}}},
		{"grid", square, 1, "sssp", false, []usersProgram{{"Shortest paths by Send, Combine", "--send paths", 0}}},
	} {
		if err := b.raceUsers(c); err != nil {
			return fmt.Errorf("%s: %w", c.name, err)
		}
	}
	return nil
}

// A usersCase is some programs on one input.
type usersCase struct {
	name    string
	in      input
	tasks   int
	builtIn string
	// main is set for the case that has targets, and rows for CPU time.
	main     bool
	programs []usersProgram
}

func (b *bench) raceUsers(c usersCase) error {
	yardstick, all := series{engine: "the built-in " + c.builtIn}, make([]series, len(c.programs))
	repeats, users := 1, filepath.Join(b.bin, "users")
	if c.main {
		repeats = b.fewRepeats()
	}
	for range repeats {
		o, want, err := b.runUsers(c, c.builtIn, "", usersIterations)
		if err != nil {
			return err
		}
		// What a run of no iterations takes is taken off the CPU times. The built-in's would be lost in the noise of
		// that, so it is a tenth of that of a longer run.
		var idle outcome
		if c.main {
			none, _, err1 := b.runUsers(c, c.builtIn, "", 0)
			long, _, err2 := b.runUsers(c, c.builtIn, "", 10*usersIterations)
			idle, _, err = b.runUsers(c, users, sendOutFunc.args, 0)
			if err := cmp.Or(err1, err2, err); err != nil {
				return err
			}
			o.cpu = max(long.cpu-none.cpu, leastCPU) / 10
		}
		yardstick.runs = append(yardstick.runs, o)
		for i, p := range c.programs {
			o, got, err := b.runUsers(c, users, p.args, usersIterations)
			if err == nil {
				err = sameValues(got, want)
			}
			if err != nil {
				return fmt.Errorf("%s: %w", p.name, err)
			}
			fmt.Fprintf(b.progress, "%s, %s: compute %.3f s\n", p.name, c.name, o.compute)
			o.cpu = max(o.cpu-idle.cpu, leastCPU)
			all[i] = series{"a vertex program", append(all[i].runs, o)}
		}
	}
	for i, p := range c.programs {
		name := p.name + ", " + c.name
		if !c.main {
			p.compute = 0
		}
		if b.compare(name, compute, all[i], yardstick, p.compute); c.main {
			b.compare(name, measure{"CPU in compute", "s", cpuTime.of}, all[i], yardstick, p.compute)
		}
		b.compare(name, memory, all[i], yardstick, 0)
	}
	return nil
}

// runUsers runs a program, and returns its result.
func (b *bench) runUsers(c usersCase, program, args string, iterations int) (outcome, string, error) {
	output, flags := filepath.Join(b.scratch, "users-result"), []string{"--iterations", strconv.Itoa(iterations)}
	defer os.RemoveAll(output)
	if c.builtIn == "sssp" {
		flags = []string{"--source", c.in.source}
	}
	if flags = append(flags, "--undirected", "--input", c.in.path); args != "" {
		flags = append(append(flags, "--"), strings.Fields(args)...)
	}
	e, job, err := b.submit(venue{tasks: c.tasks}, output, program, flags...)
	var result []byte
	for task := 0; task < c.tasks && err == nil; task++ {
		var part []byte
		part, err = os.ReadFile(filepath.Join(output, fmt.Sprintf("part-%05d", task)))
		result = append(result, part...)
	}
	return outcome{cpu: e.cpu, compute: job.Seconds.Compute, peak: float64(job.PeakMemory)}, string(result), err
}

// sameValues requires the same ids in the same order, with the same values but for the rounding of sums.
func sameValues(got, want string) error {
	ours, theirs := strings.Fields(got), strings.Fields(want)
	if len(ours) != len(theirs) || len(ours) == 0 {
		return fmt.Errorf("disagreement: %d rows, against the built-in's %d", len(ours)/2, len(theirs)/2)
	}
	for i := 1; i < len(ours); i += 2 {
		a, badOurs := strconv.ParseFloat(ours[i], 64)
		b, badTheirs := strconv.ParseFloat(theirs[i], 64)
		if ours[i-1] != theirs[i-1] || badOurs != nil || badTheirs != nil || !near(a, b, 1e-9) {
			return fmt.Errorf("disagreement: the row %v, against the built-in's %v", ours[i-1:i+1], theirs[i-1:i+1])
		}
	}
	return nil
}
