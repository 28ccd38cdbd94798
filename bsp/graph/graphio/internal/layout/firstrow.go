package layout

import (
	"slices"
	"strconv"

	"github.com/lockstep-bsp/lockstep/bsp/graph/graphio/internal/number"
	"github.com/lockstep-bsp/lockstep/bsp/internal/record"
)

// FirstRow is what else a first row that is read as an edge may be. Only the whole file's length can tell.
type FirstRow struct {
	// Text is the row, quoted for a message.
	Text string
	// Counts holds the numbers of further rows that would make it a count of vertices and edges.
	Counts []int64
	// Likely is set if a clean list would hardly fit such a count by chance.
	Likely bool
	// Numbers is set if it may be the numbers that pandas gives to columns without names.
	Numbers bool
}

// doubtFirstRow stops at numbers on top that are likely no edge, and records a lesser doubt in l.
func (d *detector) doubtFirstRow(l *Layout, data rows) error {
	first, rest := data[0], data[1:]
	if len(rest) == 0 || !first.isIntPair() {
		return nil
	}
	l.First.Text = first.quote()
	// Countless lists start with the edge from 0 to 1, but then go on with one of the two.
	l.First.Numbers = d.table && first.isColumnNumbers()
	if l.First.Numbers && (len(first.fields) > 2 || !(heading{names: first.names(), data: rest}).recurs()) {
		return record.Errorf(int64(first.start), "the first row, %s, could be an edge or the numbers that pandas gives to columns "+
			"without names; pass --header or --no-header", first.quote())
	}
	if len(rest) < 2 || slices.ContainsFunc(first.names(), isFraction) {
		return nil
	}
	vertices, _ := number.Int(first.cell(0))
	edges, _ := number.Int(first.cell(1))
	if len(first.fields) == 2 && rest.all(func(r row) bool { return len(r.fields) == 3 }) && (len(data) == SampleRows || edges == int64(len(rest))) {
		return record.Errorf(int64(first.start), "the first row, %s, is shorter than the others and may count vertices and edges; "+
			"remove it, or pass --no-header to read it as an edge", first.quote())
	}
	inRange := func(cell []byte) bool { id, ok := number.Int(cell); return ok && 0 <= id && id <= vertices }
	if !rest.all(func(r row) bool { return inRange(r.cell(0)) && inRange(r.cell(1)) }) {
		return nil
	}
	l.First.Counts = []int64{edges}
	if entries, ok := number.Int(first.cell(2)); ok && edges == vertices {
		l.First.Counts = append(l.First.Counts, entries) // rows, columns and entries, as in a matrix
	}
	// A list of N vertices in random order fits once in N² times, and one that counts down from its last vertex
	// always does. Under a count, the edges tend to start again from the first vertex.
	next, _ := number.Int(rest[0].cell(0))
	l.First.Likely = edges > vertices || next <= 1 && len(rest) > 2 || len(rest) >= fewestRows && next < vertices-1
	return nil
}

func (r row) isColumnNumbers() bool {
	for column, cell := range r.fields {
		if string(cell) != strconv.Itoa(column) {
			return false
		}
	}
	return true
}
