// Package result writes tables that are spread over the tasks of a job: whole as its outputs, or in brief for a
// person.
package result

import (
	"cmp"
	"io"
	"iter"
	"slices"

	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/graph/graphio"
	"github.com/lockstep-bsp/lockstep/bsp/internal/worker"
	"github.com/lockstep-bsp/lockstep/bsp/private/output"
	"github.com/lockstep-bsp/lockstep/bsp/private/outputspec"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
)

func specOf(p *bsp.Peer) *wire.JobSpec { return &(*worker.Task)(p).Config().Assignment.Spec }

// HasEdges reports whether any of the job's outputs holds edges.
func HasEdges(p *bsp.Peer) bool { return outputspec.NeedsGraph(specOf(p)) }

// CheckFormat refuses an output that this program could not write, before any work is done for it.
func CheckFormat(p *bsp.Peer) error {
	for _, format := range []string{p.OutputFormat(), specOf(p).EdgesFormat} {
		if format == "" || output.HoldsGraph(format) {
			continue
		}
		if _, err := graphio.NewTableWriter(io.Discard, format, false, 1); err != nil {
			return err
		}
	}
	return nil
}

// Table is a task's share of a table, whose cells are made only when they are written.
type Table struct {
	Rows int
	// Cells returns some of the rows. It is collective.
	Cells func(from, to int) []graphio.Column
	// Width is about how many numbers a row has, if they may be many.
	Width int
}

// BatchRows is how many rows are made at a time. It is a whole number of Parquet's row groups.
const BatchRows = 512 << 10

// within shortens a batch of wide rows, so that it takes about the memory of any other.
func (t Table) within(batch int) int { return max(1, batch/max(1, t.Width/4)) }

// Write makes a table the task's part of the output. If the job has no output, only the first task may have rows.
// It is collective.
func Write(p *bsp.Peer, t Table) error {
	if p.OutputFormat() == "" {
		return Print(p, Text(t.Cells(0, t.Rows)))
	}
	most, batch := bsp.AllReduce(p, t.Rows, bsp.Max), t.within(BatchRows)
	return write(p, p.Output(), p.OutputFormat(), p.BeginsFile(), "formulas", func(yield func([]graphio.Column) bool) {
		for from := 0; from < max(most, 1) && p.Err() == nil; from += batch {
			if !yield(t.Cells(min(from, t.Rows), min(from+batch, t.Rows))) {
				return
			}
		}
	})
}

// WriteEdges makes tables, one after another, the task's part of the edges output. It is collective.
func WriteEdges(p *bsp.Peer, w io.Writer, tables iter.Seq[[]graphio.Column]) error {
	_, single := output.Format(specOf(p).EdgesOutput)
	return write(p, w, cmp.Or(specOf(p).EdgesFormat, "tsv"), single && p.Rank() == 0, "formulas in edges", tables)
}

// write reports the cells that it guarded in the summary, under the name note.
func write(p *bsp.Peer, to io.Writer, format string, header bool, note string, tables iter.Seq[[]graphio.Column]) error {
	w, err := graphio.NewTableWriter(to, format, header, p.Cores())
	if err != nil {
		return err
	}
	for table := range tables {
		if err := w.Write(table); err != nil {
			return err
		}
	}
	if err := cmp.Or(p.Err(), w.Close()); err != nil {
		return err
	}
	if guarded := bsp.AllReduce(p, w.Guarded(), bsp.Sum); guarded > 0 {
		p.Summarize(note, graphio.GuardNote(guarded))
	}
	return nil
}

// Head gives the first task the text of a table's first n rows, headings first. It is collective.
func Head(p *bsp.Peer, t Table, n int) [][]string {
	var owners []int
	for task, rows := range bsp.AllGather(p, t.Rows) {
		owners = append(owners, slices.Repeat([]int{task}, min(rows, n-len(owners)))...)
	}
	return Text(Gather(p, t.Cells(0, min(t.Rows, n)), owners))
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
