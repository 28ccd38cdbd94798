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
	if !r.Plain() || !r.addPlain(batch, n) {
		for i := range n {
			if err := r.add(batch, i); err != nil {
				return scan.Tally{}, fmt.Errorf("row %d: %w", r.done+int64(i)+1, err)
			}
		}
	}
	r.done, r.left = r.done+int64(n), r.left-int64(n)
	return r.Finish(batch), nil
}

// add passes a row through the rules, which define what it means.
func (r *rows) add(batch *scan.Builder, i int) error {
	for _, at := range r.Needs() {
		c := r.cursors[at]
		switch r.cells[at] = c.cell(i); {
		case at == r.Source || at == r.Target:
		case c.form == raw && !record.IsText(r.cells[at]):
			r.cells[at] = hex.AppendEncode([]byte("0x"), r.cells[at])
		case r.Notation.Mark == ',' && c.form.isNumber():
			r.cells[at] = bytes.Replace(r.cells[at], []byte("."), []byte(","), 1)
		}
	}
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

// addPlain adds a run of edges column by column, several times faster. It adds nothing if a row needs the rules.
func (r *rows) addPlain(batch *scan.Builder, n int) bool {
	if len(r.ends) < 2 || !r.arePlainIDs(r.ends[0], n) || !r.arePlainIDs(r.ends[1], n) || r.ends[0].form != r.ends[1].form {
		return false
	}
	if r.weight != nil && !r.addWeights(batch) {
		batch.Weights = batch.Weights[:0]
		return false
	}
	if r.ends[0].form == signed {
		batch.Src, batch.Dst = append(batch.Src, r.ends[0].ints...), append(batch.Dst, r.ends[1].ints...)
		return true
	}
	sources, from := batch.Keep(r.ends[0].letters), r.ends[0].ends
	targets, to := batch.Keep(r.ends[1].letters), r.ends[1].ends
	for i := range n {
		batch.Edge(sources[from[i]:from[i+1]], targets[to[i]:to[i+1]])
	}
	return true
}

func (r *rows) arePlainIDs(c *cursor, n int) bool {
	if c.form == signed || c.form == float || c.form == null {
		return c.form == signed && len(c.nulls) == 0
	}
	for i := range n {
		// In valid text, a cell is valid if it does not start inside a letter.
		id := c.letters[c.ends[i]:c.ends[i+1]]
		if len(id) == 0 || id[0]&0xc0 == 0x80 || id[0] == '#' || r.IsNullWord(id) {
			return false
		}
	}
	return record.IsText(c.letters) && (c.scale == 0 || bytes.IndexByte(c.letters, '.') < 0)
}

func (r *rows) addWeights(batch *scan.Builder) bool {
	if r.weight.form != signed && r.weight.form != float || len(r.weight.nulls) > 0 {
		return false
	}
	batch.Weights = append(batch.Weights, r.weight.floats...)
	for _, whole := range r.weight.ints {
		batch.Weights = append(batch.Weights, float64(whole))
	}
	return !slices.ContainsFunc(batch.Weights, func(w float64) bool { return math.Signbit(w) || !(w <= math.MaxFloat64) })
}

func (r *rows) Close() {
	for _, i := range r.Needs() {
		r.cursors[i].close()
	}
}
