// Samplesort sorts the lines of its input by their bytes. The tasks sort their own lines, agree on
// splitters from regular samples of them, and send each line to the task whose range it falls in.
// The parts of the output, in order, are then the whole of it in order.
//
//	bspctl submit ./samplesort --input words.txt --output sorted --tasks 4
package main

import (
	"fmt"
	"slices"

	"github.com/lockstep-bsp/lockstep/bsp"
)

func main() { bsp.Main(run) }

// samples is how many lines stand for a task's. More give parts of more even size.
const samples = 256

func run(p *bsp.Peer) error {
	var lines []string
	for line := range p.Lines() {
		lines = append(lines, line.Text)
	}
	slices.Sort(lines)

	var own []string
	for i := 0; i < len(lines); i += len(lines)/samples + 1 {
		own = append(own, lines[i])
	}
	all := slices.Concat(bsp.AllGather(p, own)...)
	slices.Sort(all)

	ranges := bsp.NewQueue[string](p, "ranges")
	for to := 0; len(lines) > 0; to++ {
		end := len(lines)
		if to < p.Size()-1 {
			end, _ = slices.BinarySearch(lines, all[(to+1)*len(all)/p.Size()])
		}
		ranges.SendBatch(to, lines[:end])
		lines = lines[end:]
	}
	if err := p.Sync(); err != nil {
		return err
	}

	var received []string
	for _, batch := range ranges.Batches() {
		received = append(received, batch...)
	}
	slices.Sort(received)
	for _, line := range received {
		fmt.Fprintln(p.Output(), line)
	}
	return nil
}
