// Package result writes a table that is spread over the tasks of a job: whole as its output, or in brief for a
// person. It knows nothing of graphs.
package result

import (
	"io"

	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/graph/graphio"
)

// CheckFormat refuses an output that this program could not write, before any work is done for it.
func CheckFormat(p *bsp.Peer) error {
	if p.OutputFormat() == "" {
		return nil
	}
	_, err := graphio.NewTableWriter(io.Discard, p.OutputFormat(), false, 1)
	return err
}

// Write makes a table the task's part of the output. If the job has no output, only the first task may have rows.
// It is collective.
func Write(p *bsp.Peer, table []graphio.Column) error {
	if p.OutputFormat() == "" {
		return Print(p, Text(table))
	}
	w, err := graphio.NewTableWriter(p.Output(), p.OutputFormat(), p.BeginsFile(), p.Cores())
	if err != nil {
		return err
	}
	if err := w.Write(table); err != nil {
		return err
	}
	if err := w.Close(); err != nil {
		return err
	}
	if guarded := bsp.AllReduce(p, w.Guarded(), bsp.Sum); guarded > 0 {
		p.Summarize("formulas", graphio.GuardNote(guarded))
	}
	return nil
}

// Gather moves all rows to the first task, which takes the next row of each of sources in turn. It is collective.
func Gather(p *bsp.Peer, own []graphio.Column, sources []int) []graphio.Column {
	out := make([][]graphio.Column, p.Size())
	out[0] = own
	parts, table := bsp.HandOver(p, out), make([]graphio.Column, len(own))
	for i, c := range own {
		table[i] = c.Empty()
	}
	if p.Rank() != 0 {
		return table
	}
	next := make([]int, p.Size())
	for _, task := range sources {
		for i := range table {
			table[i].Append(&parts[task][i], next[task])
		}
		next[task]++
	}
	return table
}
