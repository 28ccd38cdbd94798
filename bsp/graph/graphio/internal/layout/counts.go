package layout

import (
	"errors"
	"slices"
	"strings"

	"github.com/lockstep-bsp/lockstep/bsp/graph/graphio/internal/number"
	"github.com/lockstep-bsp/lockstep/bsp/internal/record"
)

// FirstRow is what else a first row that is read as an edge may be. Only the whole file's length can tell.
type FirstRow struct {
	// Text is the row, quoted for a message, and Skip the flag that passes over it.
	Text, Skip string
	// Counts holds the numbers of further rows that would make it a count of vertices and edges.
	Counts []int64
	// Doubt is what to stop with if one of them fits. It is "" if a clean list could well fit by chance.
	Doubt string
	// Numbers is set if it may be the numbers that pandas gives to columns without names.
	Numbers bool
}

// doubtCounts stops at a first row of integers that may count vertices and edges, or leaves that to the whole file.
func (d *detector) doubtCounts(s sample, data rows) error {
	first, rest := data[0], data[1:]
	if len(rest) == 0 || !first.isIntPair() {
		return nil
	}
	s.First = FirstRow{Text: record.Quote(strings.Join(first.text, ", ")), Numbers: d.table && countsFrom(0, first.text)}
	if len(rest) < 2 || d.req.Skip > 0 || slices.ContainsFunc(first.text, isFraction) {
		return nil
	}
	value := func(r row, column int) int64 {
		if n, ok := number.Int([]byte(r.cell(column))); ok {
			return n
		}
		return None
	}
	vertices, edges := value(first, 0), value(first, 1)
	s.First.Skip = d.skip(rest[0])
	stop := data.doubt("the first row could be an edge, or count the vertices and edges",
		answer{"If it counts them", s.First.Skip}, answer{"If it is an edge", "--no-header"})
	if len(first.text) == 2 && rest.all(func(r row) bool { return len(r.text) == 3 }) && (len(data) == SampleRows || edges == int64(len(rest))) {
		return stop
	}
	if rest.any(func(r row) bool { return min(value(r, 0), value(r, 1)) < 0 || max(value(r, 0), value(r, 1)) > vertices }) {
		return nil
	}
	if s.First.Counts = []int64{edges}; edges == vertices {
		s.First.Counts = append(s.First.Counts, value(first, 2)) // rows, columns and entries, as in a matrix
	}
	// A list of N vertices in random order fits once in N² times, and one that counts down from its last vertex
	// always does. Under a count, the edges tend to start again from the first vertex.
	if next := value(rest[0], 0); edges > vertices || next <= 1 && len(rest) > 2 || len(rest) >= fewestRows && next < vertices-1 {
		s.First.Doubt = errors.Unwrap(stop).Error()
	}
	return nil
}
