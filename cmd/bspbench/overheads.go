package main

import (
	"fmt"
	"strconv"

	"github.com/lockstep-bsp/lockstep/cmd/bspbench/internal/bare"
)

// The suites here measure the machinery under every job, with no graph.

// alternate takes a sample of Lockstep and one of a bare baseline in turn, and adds them to a row.
func (b *bench) alternate(r row, baseline string, ours, theirs func() (float64, error)) error {
	var samples [2][]float64
	for range b.repeats {
		for i, sample := range []func() (float64, error){ours, theirs} {
			value, err := sample()
			if err != nil {
				return fmt.Errorf("%s: %w", r.Name, err)
			}
			samples[i] = append(samples[i], value)
		}
		fmt.Fprintf(b.progress, "%s: %.4g %s against %.4g\n", r.Name, samples[0][len(samples[0])-1], r.Unit, samples[1][len(samples[1])-1])
	}
	r.Ours, r.Theirs = newFigure(embedded.name, samples[0]...), newFigure(baseline, samples[1]...)
	b.add(r)
	return nil
}

// rounds is n at scale 20 and above, and fewer for a quick trial.
func (b *bench) rounds(n int) int { return min(n, max(2, b.scaled(float64(n)))) }

// barrierSuite times empty supersteps of examples/messages. With no window they are held to Apply on the leader of three
// hashicorp/raft processes, with a master's log store, syncs and TLS. With one, to 8 bytes there and back between two processes.
func (b *bench) barrierSuite() error {
	return b.onCluster(2, func(c cluster) error {
		for _, k := range []struct {
			window, supersteps int
			baseline           string
			seconds            func(bare.Lab, int) (float64, error)
			target             float64
		}{
			{0, b.rounds(1000), "a bare Raft commit", bare.Lab.Commit, 1.5},
			{256, b.rounds(30_000), "a bare TLS round trip", bare.Lab.RoundTrip, 3},
		} {
			ours := func() (float64, error) {
				run, err := b.example(c, "messages", "--barrier-window", strconv.Itoa(k.window), "--", "--supersteps", "0", "--empty", strconv.Itoa(k.supersteps))
				if err != nil {
					return 0, err
				}
				rate, err := number(`supersteps_per_second\t(\S+)`, run.output)
				return 1e6 / max(rate, 1), err
			}
			theirs := func() (float64, error) {
				seconds, err := k.seconds(b.lab(), k.supersteps)
				return 1e6 * seconds, err
			}
			r := row{Name: fmt.Sprint("An empty superstep, window ", k.window), Measure: "mean time", Unit: "µs", Target: k.target}
			if err := b.alternate(r, k.baseline, ours, theirs); err != nil {
				return err
			}
		}
		return nil
	})
}

// messagesSuite has two tasks send each other messages, one call each, and read them. Both directions count. In the
// bare stream, one process writes blocks of 256 KiB and another reads them.
func (b *bench) messagesSuite() error {
	const messageSize, perSuperstep = 8, 1_000_000
	supersteps := b.rounds(100)
	messages := 2 * perSuperstep * supersteps // Each of two tasks sends only to the other.
	return b.onCluster(2, func(c cluster) error {
		ours := func() (float64, error) {
			run, err := b.example(c, "messages", "--", "--messages", strconv.Itoa(perSuperstep), "--supersteps", strconv.Itoa(supersteps), "--empty", "0")
			if err != nil {
				return 0, err
			}
			if err := same("the messages received", float64(run.counters["received"]), float64(messages), 0); err != nil {
				return 0, err
			}
			rate, err := number(`messages_per_second\t(\S+)`, run.output)
			return rate * messageSize / 1e6, err
		}
		theirs := func() (float64, error) {
			rate, err := b.lab().Stream(messages * messageSize)
			return rate / 1e6, err
		}
		r := row{Name: "8 bytes each", Measure: "throughput", Unit: "MB/s", Target: 0.5, AtLeast: true}
		return b.alternate(r, "a bare TLS stream", ours, theirs)
	})
}

// trivialSuite times bspctl submit of examples/hello, from its start to its exit.
func (b *bench) trivialSuite() error {
	return b.onCluster(2, func(c cluster) error {
		var samples []float64
		for range 5 * b.repeats {
			run, err := b.example(c, "hello")
			if err != nil {
				return err
			}
			samples = append(samples, run.seconds)
		}
		b.add(row{Name: "examples/hello", Measure: "submit to finish", Unit: "s", Ours: newFigure(c.name, samples...), Target: 0.15})
		return nil
	})
}

// lab keeps its logs on the disk that has the masters'.
func (b *bench) lab() bare.Lab { return bare.Lab{Context: b.ctx, Dir: b.scratch} }
