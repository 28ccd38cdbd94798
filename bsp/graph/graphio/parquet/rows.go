package parquet

import (
	"bytes"
	"cmp"
	"encoding/hex"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/parquet-go/parquet-go"

	"github.com/lockstep-bsp/lockstep/bsp/graph/graphio/internal/layout"
	"github.com/lockstep-bsp/lockstep/bsp/graph/graphio/internal/scan"
	"github.com/lockstep-bsp/lockstep/bsp/internal/record"
)

const batchRows = 8 << 10

// rows reads some neighbouring row groups.
type rows struct {
	*scan.Rules
	groups     []parquet.RowGroup // those not yet begun
	done, left int64              // rows before the next one in the file, and still to come in its group

	cursors []*cursor // by column; nil where none is needed, or a folder gives the value
	ends    []*cursor
	weight  *cursor
	cells   [][]byte
	// plain is set if a row needs the rules only where doubts says so.
	plain  bool
	doubts []bool
}

// Rows places each row group by its share of the rows, which needs no trust in the file's offsets.
func (f *file) Rows(from, to int64) (scan.Rows, error) {
	rules, err := scan.NewRules(f.readable, f.req, f.types())
	if err != nil {
		return nil, err
	}
	r := &rows{Rules: rules, cursors: make([]*cursor, len(f.columns)+len(f.req.Folders)), cells: make([][]byte, len(f.columns))}
	for _, i := range r.Needs() {
		r.cursors[i] = newCursor(f.columns[i])
	}
	for _, i := range []int{r.Source, r.Target} {
		if i != layout.None && r.cursors[i] != nil {
			r.ends = append(r.ends, r.cursors[i])
		}
	}
	if r.Weight != layout.None {
		r.weight = r.cursors[r.Weight]
	}
	r.plain = r.Plain() && len(r.ends) == 2 && (r.weight == nil || r.weight.form.isInteger() || r.weight.form == float)
	var total, before int64
	for _, group := range f.RowGroups() {
		total += max(group.NumRows(), 0)
	}
	for _, group := range f.RowGroups() {
		if group.NumRows() <= 0 {
			continue
		}
		if place := min(int64(float64(before)/float64(total)*float64(f.Size())), f.Size()-1); from <= place && place < to {
			if r.groups = append(r.groups, group); len(r.groups) == 1 {
				r.done = before
			}
		}
		before += group.NumRows()
	}
	return r, nil
}

func (r *rows) Next(batch *scan.Builder) (_ scan.Tally, err error) {
	defer damaged(&err)
	if r.left == 0 {
		if r.Close(); len(r.groups) == 0 {
			return scan.Tally{}, io.EOF
		}
		for _, i := range r.Needs() {
			r.cursors[i].open(r.groups[0])
		}
		r.groups, r.left = r.groups[1:], r.groups[0].NumRows()
	}
	n := int(min(r.left, batchRows))
	for _, i := range r.Needs() {
		if err := r.cursors[i].load(n); err != nil {
			return scan.Tally{}, err
		}
	}
	if slices.ContainsFunc(r.ends, func(c *cursor) bool { return c.form.isText() && c.form != null }) {
		batch.UseNames() // so that "10" stays text
	}
	if row, err := r.addRun(batch, n); err != nil {
		return scan.Tally{}, fmt.Errorf("row %d: %w", r.done+int64(row)+1, err)
	}
	r.done, r.left = r.done+int64(n), r.left-int64(n)
	return r.Finish(batch), nil
}

// addRun adds the n rows in the cursors, or gives the first that is at fault. Plain rows are added in stretches, column
// by column, which is many times faster than by the rules.
func (r *rows) addRun(batch *scan.Builder, n int) (row int, err error) {
	r.markDoubts(n)
	tested, filters := r.Filters()
	for row < n {
		from, keep := row, true
		for ; row < n && !r.doubts[row]; row++ {
			if !filters {
				continue
			}
			r.spell(tested, row)
			if keep, err = r.Keeps(r.cells); !keep {
				break
			}
		}
		if r.addPlain(batch, from, row); row < n && keep {
			err = r.add(batch, row)
		}
		if err != nil {
			return row, err
		}
		row++
	}
	return n, nil
}

// spell gives some cells of a row their text.
func (r *rows) spell(columns []int, i int) {
	for _, at := range columns {
		c := r.cursors[at]
		switch r.cells[at] = c.cell(i); {
		case at == r.Source || at == r.Target:
		case c.form == raw && !record.IsText(r.cells[at]):
			r.cells[at] = hex.AppendEncode([]byte("0x"), r.cells[at])
		case r.Notation.Mark == ',' && c.form.isNumber():
			r.cells[at] = bytes.Replace(r.cells[at], []byte("."), []byte(","), 1)
		}
	}
}

// add passes a row through the rules, which define what it means.
func (r *rows) add(batch *scan.Builder, i int) error {
	r.spell(r.Needs(), i)
	edges, lone := len(batch.Src), len(batch.Vertices)+len(batch.Targets)
	err := r.Row(batch, r.cells)
	if err == nil && edges == len(batch.Src) && lone == len(batch.Vertices)+len(batch.Targets) {
		return nil // The row was dropped, so its ids may be anything.
	}
	for _, end := range r.ends {
		err = cmp.Or(end.checkID(i), err)
	}
	for k := edges; k < len(batch.Weights) && r.weight != nil && r.weight.form == float; k++ {
		batch.Weights[k] = math.Abs(r.weight.floats[i]) // The text of a narrow float is only near its value.
	}
	return err
}

// markDoubts says which rows of a run need the rules.
func (r *rows) markDoubts(n int) {
	r.doubts = append(r.doubts[:0], make([]bool, n)...)
	plain := r.plain && r.markIDs(r.ends[0]) && r.markIDs(r.ends[1])
	for i := 0; !plain && i < n; i++ {
		r.doubts[i] = true
	}
	if !plain || r.weight == nil {
		return
	}
	r.markIntegers(r.weight, true)
	for i, w := range r.weight.floats {
		r.doubts[i] = r.doubts[i] || math.Signbit(w) || !(w <= math.MaxFloat64)
	}
}

// markIDs marks the rows whose id is doubtful, unless it reports that all are.
func (r *rows) markIDs(c *cursor) bool {
	if c.form.isInteger() {
		r.markIntegers(c, c.form == unsigned)
		return true
	}
	if c.form == float || c.form == null || !record.IsText(c.letters) || c.scale > 0 && bytes.IndexByte(c.letters, '.') >= 0 {
		return false
	}
	for i := range r.doubts {
		// In valid text, every cell is valid if none starts inside a letter.
		if id := c.letters[c.ends[i]:c.ends[i+1]]; len(id) == 0 || id[0] == '#' || r.IsNullWord(id) {
			r.doubts[i] = true
		} else if id[0]&0xc0 == 0x80 {
			return false
		}
	}
	return true
}

// markIntegers marks the nulls, and perhaps the numbers whose highest bit is set.
func (r *rows) markIntegers(c *cursor, highest bool) {
	for i, null := range c.nulls {
		r.doubts[i] = r.doubts[i] || null
	}
	for i := 0; highest && i < len(c.ints); i++ {
		r.doubts[i] = r.doubts[i] || c.ints[i] < 0
	}
}

// addPlain adds a stretch of rows without doubts.
func (r *rows) addPlain(batch *scan.Builder, from, to int) {
	if from == to {
		return
	}
	source, target := r.ends[0], r.ends[1]
	if source.form.isInteger() && target.form.isInteger() && batch.Names == nil {
		batch.Src, batch.Dst = append(batch.Src, source.ints[from:to]...), append(batch.Dst, target.ints[from:to]...)
	} else {
		for i := from; i < to; i++ {
			batch.Edge(batch.Keep(source.cell(i)), batch.Keep(target.cell(i)))
		}
	}
	if r.weight != nil && r.weight.form == float {
		batch.Weights = append(batch.Weights, r.weight.floats[from:to]...)
	} else if r.weight != nil {
		batch.Weights = appendRows(batch.Weights, r.weight.ints, nil, from, to)
	}
}

func (r *rows) Close() {
	for _, i := range r.Needs() {
		r.cursors[i].close()
	}
}
