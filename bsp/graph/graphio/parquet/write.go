package parquet

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/parquet-go/parquet-go"
	"golang.org/x/sync/errgroup"

	"github.com/lockstep-bsp/lockstep/bsp/graph/graphio/internal/table"
)

// groupRows is the most rows in a row group. It is fixed, so that the bytes do not depend on the cores.
const groupRows = 128 << 10

// Snappy and first-version pages are what every reader knows.
func newFileWriter(w io.Writer, schema *parquet.Schema) *parquet.GenericWriter[any] {
	return parquet.NewGenericWriter[any](w, schema, parquet.Compression(&parquet.Snappy), parquet.DataPageVersion(1))
}

type writer struct {
	to      io.Writer
	workers int
	file    *parquet.GenericWriter[any] // nil until the first Write shows the columns
}

func newWriter(w io.Writer, workers int) table.Writer { return &writer{to: w, workers: workers} }

// ordered is a group that keeps its fields in the given order. A plain one sorts them by name.
type ordered struct {
	parquet.Group
	fields []parquet.Field
}

func (o ordered) Fields() []parquet.Field { return o.fields }

func schemaOf(columns []table.Column) (*parquet.Schema, error) {
	root := ordered{Group: parquet.Group{}}
	for _, c := range columns {
		node := parquet.Leaf(parquet.Int64Type)
		switch {
		case c.Width > 0:
			node = parquet.List(parquet.Leaf(parquet.FloatType))
		case c.Unsigned:
			node = parquet.Uint(64)
		case len(c.Ints) > 0:
		case len(c.Floats) > 0 || c.Len() == 0 && c.Floats != nil:
			node = parquet.Leaf(parquet.DoubleType)
		case c.Texts != nil:
			node = parquet.Encoded(parquet.String(), &parquet.Plain)
		}
		if c.Nulls != nil {
			node = parquet.Optional(node)
		}
		if root.Group[c.Name] != nil {
			return nil, fmt.Errorf("two result columns are named %q", c.Name)
		}
		root.Group[c.Name] = node
		root.fields = append(root.fields, parquet.Group{c.Name: node}.Fields()...)
	}
	return parquet.NewSchema("results", root), nil
}

func (w *writer) Write(columns []table.Column) error {
	schema, err := schemaOf(columns)
	if err != nil {
		return err
	}
	rows := columns[0].Len()
	if w.file == nil {
		w.file = newFileWriter(w.to, schema)
	} else if rows > 0 && !parquet.EqualNodes(schema, w.file.Schema()) {
		return errors.New("the result columns differ from those written before")
	}
	for from := 0; from < rows; {
		var groups []*parquet.ConcurrentRowGroupWriter
		var encoding errgroup.Group
		for ; from < rows && len(groups) < w.workers; from += groupRows {
			group, first := w.file.BeginRowGroup(), from
			groups = append(groups, group)
			encoding.Go(func() error { return encode(group, columns, first, min(first+groupRows, rows)) })
		}
		if err := encoding.Wait(); err != nil {
			return err
		}
		for _, group := range groups {
			if _, err := group.Commit(); err != nil {
				return err
			}
		}
	}
	return nil
}

const valuesAtOnce = 1024

func encode(group *parquet.ConcurrentRowGroupWriter, columns []table.Column, from, to int) error {
	values := make([]parquet.Value, 0, valuesAtOnce)
	for i, column := range group.ColumnWriters() {
		c := &columns[i]
		for row := from; row < to; row++ {
			if values = appendCell(values, c, row, i); len(values) >= valuesAtOnce || row == to-1 {
				if _, err := column.WriteRowValues(values); err != nil {
					return err
				}
				values = values[:0]
			}
		}
	}
	return group.Flush()
}

func appendCell(values []parquet.Value, c *table.Column, row, column int) []parquet.Value {
	var v parquet.Value
	defined := 0
	if c.Nulls != nil && !c.Nulls[row] {
		defined = 1
	}
	switch {
	case c.Null(row):
	case len(c.Ints) > 0:
		v = parquet.Int64Value(c.Ints[row])
	case len(c.Floats) > 0:
		v = parquet.DoubleValue(c.Floats[row])
	case c.Width > 0:
		for i, x := range c.Vector(row) { // A repetition level of 0 starts a list.
			values = append(values, parquet.FloatValue(x).Level(min(i, 1), defined+1, column))
		}
		return values
	default:
		v = parquet.ValueOf(strings.ToValidUTF8(c.Texts[row], "\ufffd"))
	}
	return append(values, v.Level(0, defined, column))
}

func (w *writer) Close() error {
	if w.file == nil {
		return errors.New("a Parquet part needs its columns: call Write, even without rows")
	}
	return w.file.Close()
}
