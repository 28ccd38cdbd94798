package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
)

// savedSuite compares a saved graph with its text, and with GAP's own binary file.
func (b *bench) savedSuite() error {
	text, err := b.kronecker(b.scale, false)
	if err != nil {
		return err
	}
	saved, serialized := filepath.Join(b.scratch, "saved"), filepath.Join(b.scratch, "saved.sg")
	defer os.RemoveAll(saved)
	defer os.Remove(serialized)
	if _, _, err := b.submit(embedded, saved, "save", "--input", text.path, "--undirected"); err != nil {
		return err
	}
	if b.gap != "" {
		if _, err := execute(b.ctx, nil, filepath.Join(b.gap, "converter"), "-s", "-f", text.path, "-b", serialized); err != nil {
			return err
		}
	}
	all := b.race(task{pagerank, text}, b.repeats, b.lockstep(venue{name: "its text"}),
		reading(saved, b.lockstep(embedded)), reading(serialized, b.gapEngine(pagerank)))
	b.compare(pagerank.name, loading, all[1], all[0], 0.1)
	b.compare(pagerank.name, measure{"file to result", total.unit, total.of}, all[1], all[2], 1)
	return nil
}

// reading gives an engine the task's graph in another file.
func reading(path string, e engine) engine {
	if run := e.run; run != nil {
		e.run = func(t task, folder string) (outcome, error) {
			t.path = path
			return run(t, folder)
		}
	}
	return e
}

// budgetSuite runs a graph of four times the size in a third of the memory that it would take. GridGraph gets the same
// memory, and its preprocessing is not timed. It reads with O_DIRECT, while Lockstep's scratch files may stay in the page cache.
func (b *bench) budgetSuite() error {
	in, err := b.kronecker(b.scale+2, false)
	if err != nil {
		return err
	}
	mebibytes := max(320, b.scaled(320))
	for _, k := range []kernel{pagerank, bfs, wcc} {
		t, peer := task{k, in}, engine{name: "GridGraph"}
		if k == pagerank && b.gridgraph != "" {
			blocks := filepath.Join(b.scratch, "grid")
			defer os.RemoveAll(blocks)
			if peer, err = b.gridGraphEngine(in, blocks, mebibytes); err != nil {
				return err
			}
		}
		all := b.race(t, b.fewRepeats(), b.lockstep(venue{name: "no limit"}), b.within(mebibytes), peer)
		name := fmt.Sprintf("%s, scale %d in %d MiB", k.name, b.scale+2, mebibytes)
		worst := memory.take(all[1])
		for _, peak := range worst.Samples {
			worst.Median = max(worst.Median, peak) // A limit must hold in every run.
		}
		b.add(row{Name: name, Measure: memory.name, Unit: memory.unit, Ours: worst, Target: float64(mebibytes)})
		if b.compare(name, total, all[1], all[0], 2.5); k == pagerank {
			b.compare(name, compute, all[1], all[2], 0.25)
		}
	}
	return nil
}

// within is Lockstep under --memory, which may not change a byte.
func (b *bench) within(mebibytes int) engine {
	return engine{embedded.name, func(t task, folder string) (outcome, error) {
		// A child's peak shows only if it is above this process's, which Linux can be told to forget.
		debug.FreeOSMemory()
		_ = os.WriteFile("/proc/self/clear_refs", []byte("5"), 0)
		t.flags += fmt.Sprintf(" --memory %dMiB", mebibytes)
		o, err := b.lockstep(embedded).run(t, folder)
		o.agrees = func(unlimited *answer) error {
			a, err := o.answer()
			if err == nil && a.checksum != unlimited.checksum {
				err = cmp.Or(unlimited.matches(a), errors.New("disagreement: the limit changes the result's bytes"))
			}
			return err
		}
		return o, err
	}}
}
