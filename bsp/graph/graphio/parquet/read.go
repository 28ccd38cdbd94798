package parquet

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/parquet-go/parquet-go"

	"github.com/lockstep-bsp/lockstep/bsp/graph/graphio/internal/layout"
	"github.com/lockstep-bsp/lockstep/bsp/graph/graphio/internal/scan"
)

const batchRows = 8 << 10

// file is a Parquet file whose columns have been chosen.
type file struct {
	*parquet.File
	layout  *layout.Layout
	weights bool
	// The columns that the layout has no use for are nil.
	source, target, weight *column
}

func openFile(data io.ReaderAt, size int64) (*parquet.File, error) {
	return parquet.OpenFile(data, size, parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true),
		parquet.ReadBufferSize(int(min(size, 2<<20))))
}

// damaged turns a panic into an error: the library indexes by what the file says.
func damaged(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("the Parquet file is damaged: %v", cause)
	}
}

func open(data io.ReaderAt, size int64, req layout.Request) (_ scan.Columnar, err error) {
	defer damaged(&err)
	f := &file{weights: req.WantWeights}
	if f.File, err = openFile(data, size); err != nil {
		return nil, fmt.Errorf("cannot read the Parquet footer; is the file cut short? %w", err)
	}
	stored := map[string]*column{}
	for _, node := range f.Root().Columns() {
		stored[node.Name()] = newColumn(node)
	}
	var columns []*column
	table := layout.Table{Names: frameOrder(f.File, req.Vertices), Values: func(i int) []string { return f.firstValues(columns[i]) }}
	for _, name := range table.Names {
		kind := layout.Numbers
		if stored[name] != nil {
			kind = stored[name].kind()
		}
		columns, table.Kinds = append(columns, stored[name]), append(table.Kinds, kind)
	}
	if len(columns) < 2 && (!req.Vertices || len(columns) == 0) {
		return nil, errors.New("an edge needs a source and a target, but the Parquet file has no two columns")
	}
	f.layout = &layout.Layout{Format: "parquet", Empty: f.NumRows() == 0}
	if f.layout.Columns, err = layout.Pick(table, req); err != nil {
		return nil, err
	}
	for _, use := range []struct {
		number int
		column **column
	}{{f.layout.Source, &f.source}, {f.layout.Target, &f.target}, {f.layout.Weight, &f.weight}} {
		if use.number == layout.None {
			continue
		}
		c := columns[use.number]
		if c == nil {
			return nil, fmt.Errorf("pandas kept the index %q as a range, not as a column; call reset_index() before to_parquet(), "+
				"or choose others with --columns", table.Names[use.number])
		}
		if *use.column = c; c.form == unusable && !f.layout.Empty {
			return nil, fmt.Errorf("the column %q holds neither numbers nor text; choose others with --columns", c.Name())
		}
	}
	f.layout.AsWritten = req.AsWritten
	f.layout.Numeric = !f.layout.Empty && !slices.ContainsFunc([]*column{f.source, f.target}, func(c *column) bool {
		return c != nil && c.kind() != layout.Numbers
	})
	return f, nil
}

// firstValues gives the start of a column as text.
func (f *file) firstValues(c *column) []string {
	if c == nil || c.form == unusable || len(f.RowGroups()) == 0 {
		return nil
	}
	group := f.RowGroups()[0]
	var from cursor
	from.open(c, group)
	defer from.close()
	var values []string
	// A fault ends the sample. It is reported with its row if the column is then read.
	_ = from.each(0, int(min(group.NumRows(), layout.SampleRows)), func(v parquet.Value) error {
		values = append(values, string(c.appendText(nil, v)))
		return nil
	})
	return values
}

func (f *file) Layout() *layout.Layout { return f.layout }

// Rows places each row group by its share of the rows, which needs no trust in the file's offsets.
func (f *file) Rows(from, to int64) scan.Rows {
	r := &rows{file: f}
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
	return r
}

// rows reads some neighbouring row groups.
type rows struct {
	*file
	groups                    []parquet.RowGroup // those not yet begun
	done, left                int64              // rows before the next one in the file, and still to come in its group
	sources, targets, weights cursor
}

func (r *rows) Next(batch *scan.Builder) (err error) {
	defer damaged(&err)
	if r.left == 0 {
		if r.Close(); len(r.groups) == 0 {
			return io.EOF
		}
		group := r.groups[0]
		r.groups, r.left = r.groups[1:], group.NumRows()
		r.sources.open(r.source, group)
		r.targets.open(r.target, group)
		r.weights.open(r.weight, group)
	}
	n := int(min(r.left, batchRows))
	if err := r.fill(batch, n); err != nil {
		return err
	}
	r.done, r.left = r.done+int64(n), r.left-int64(n)
	return nil
}

func (r *rows) fill(batch *scan.Builder, n int) (err error) {
	sources, err := r.sources.ids(batch, r.done, n)
	if err != nil {
		return err
	}
	if r.target == nil {
		batch.Vertices = append(batch.Vertices, sources.numbers...)
		for _, name := range sources.names {
			batch.Vertex(name)
		}
		return nil
	}
	targets, err := r.targets.ids(batch, r.done, n)
	if err != nil {
		return err
	}
	if len(sources.names)+len(targets.names) == 0 {
		batch.Src, batch.Dst = append(batch.Src, sources.numbers...), append(batch.Dst, targets.numbers...)
	} else {
		for i := range n {
			batch.Edge(sources.name(batch, i), targets.name(batch, i))
		}
	}
	if r.weight != nil {
		return r.weights.weights(batch, r.done, n)
	}
	if r.file.weights {
		batch.WeighOne()
	}
	return nil
}

func (r *rows) Close() {
	r.sources.close()
	r.targets.close()
	r.weights.close()
}
