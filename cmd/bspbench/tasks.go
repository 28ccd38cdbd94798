package main

import "fmt"

var (
	cpuTime    = measure{"CPU time", "s", func(o outcome) float64 { return o.cpu }}
	workerPeak = measure{memory.name, memory.unit, func(o outcome) float64 { return float64(o.job.PeakMemory) / (1 << 20) }}
)

// tasksSuite compares a job on many tasks with the same job on few, all in one process.
func (b *bench) tasksSuite() error {
	on := func(tasks int) engine {
		return b.lockstep(venue{name: fmt.Sprint("--tasks ", tasks), tasks: tasks})
	}
	scc := kernel{program: "scc", directed: true}
	for _, c := range []struct {
		vertices, tasks int
		target          float64
	}{{b.scaled(1e6), 4, 5}, {2000, b.mostTasks(256), 0}} {
		in, err := b.hardShape(grid, c.vertices)
		if err != nil {
			return err
		}
		in.known = func(a *answer) error { // No edge is on a cycle.
			components, _ := a.groups()
			return same("components", components, float64(c.vertices), 0)
		}
		all := b.race(task{scc, in}, b.repeats, on(1), on(c.tasks))
		b.compare(fmt.Sprintf("scc: a shuffled grid of %d, --tasks %d", c.vertices, c.tasks), cpuTime, all[1], all[0], c.target)
	}
	in, err := b.kronecker(b.scale, false)
	if err != nil {
		return err
	}
	all := b.race(task{pagerank, in}, b.repeats, on(1), on(b.mostTasks(64)))
	for _, m := range []measure{cpuTime, workerPeak} {
		b.compare(pagerank.name+", "+all[1].engine, m, all[1], all[0], 2)
	}
	return nil
}

// mostTasks keeps a trial of the suites at a small scale quick.
func (b *bench) mostTasks(wanted int) int { return min(wanted, 1<<(b.scale-6)) }
