package parquet

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"github.com/lockstep-bsp/lockstep/bsp/graph/graphio/internal/layout"
	"github.com/lockstep-bsp/lockstep/bsp/graph/graphio/internal/number"
	"github.com/lockstep-bsp/lockstep/bsp/graph/graphio/internal/scan"
	"github.com/lockstep-bsp/lockstep/bsp/graph/graphio/internal/table"
)

// file is a Parquet file whose columns have been chosen.
type file struct {
	*parquet.File
	req layout.Request
	// columns follow the layout's header.
	columns []*column
	// readable is the layout without the names of the columns that a request for all properties leaves out.
	layout, readable *layout.Layout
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
	f := &file{req: req}
	if f.File, err = openFile(data, size); err != nil {
		return nil, fmt.Errorf("cannot read the Parquet footer; is the file cut short? %w", err)
	}
	stored := f.storedColumns()
	t := layout.Table{Names: frameOrder(f.File, req.Vertices), Values: func(i int) []string { return f.firstValues(f.columns[i]) }}
	for _, name := range t.Names {
		c, kind := cmp.Or(stored[name], &column{}), layout.Words
		if c.form.isNumber() || c.Column == nil {
			kind = layout.Numbers
		}
		f.columns, t.Kinds = append(f.columns, c), append(t.Kinds, kind)
	}
	if n := len(f.columns) + len(req.Folders); n == 0 || n == 1 && !req.Vertices {
		return nil, errors.New("an edge needs a source and a target, but the Parquet file has no two columns")
	}
	f.layout = &layout.Layout{
		Format: "parquet", Table: true, Empty: f.NumRows() == 0, AsWritten: req.AsWritten, Notation: req.Notation(),
	}
	if f.layout.Columns, err = layout.Pick(t, req); err != nil {
		return nil, err
	}
	f.layout.Numeric = !f.layout.Empty && f.hasIntegers(f.layout.Source) && (req.Vertices || f.hasIntegers(f.layout.Target))
	return f, f.checkColumns()
}

// hasIntegers reports whether the ids in a column, which may be a folder's, can only be integers.
func (f *file) hasIntegers(i int) bool {
	if i < len(f.columns) {
		return f.columns[i].form.isNumber()
	}
	_, ok := number.Int(number.WithoutZeroFraction([]byte(f.layout.Folders[i-len(f.columns)].Value)))
	return ok
}

// storedColumns gives the top-level columns by name.
func (f *file) storedColumns() map[string]*column {
	var leaves []*format.SchemaElement
	for i, element := range f.Metadata().Schema {
		if element.Type.Valid && element.NumChildren.V == 0 {
			leaves = append(leaves, &f.Metadata().Schema[i])
		}
	}
	stored := map[string]*column{}
	for _, node := range f.Root().Columns() {
		c := &column{Column: node}
		if node.Leaf() && !node.Repeated() {
			c = newColumn(node, leaves[node.Index()])
		}
		if c.form == raw && c.Type().Length() == 16 {
			c.negatives, c.littleEndian = wideIntegers(f.File)[c.Name()]
			if c.littleEndian || slices.ContainsFunc(f.firstValues(c), isBinary) {
				c.form = wide
			}
		}
		stored[node.Name()] = c
	}
	return stored
}

func isBinary(value string) bool {
	return !utf8.ValidString(value) || strings.ContainsFunc(value, unicode.IsControl)
}

// checkColumns refuses a column that cannot be read only if the request names it, or gives it a role.
func (f *file) checkColumns() error {
	named := f.req
	named.AllProperties = false
	rules, err := scan.NewRules(f.layout, named, f.types())
	if err != nil {
		return err
	}
	f.readable = new(*f.layout)
	f.readable.Header = slices.Clone(f.layout.Header)
	for i, c := range f.columns {
		name, hasRole := f.layout.Header[i], i == rules.Source || i == rules.Target || i == rules.Weight
		switch {
		case !slices.Contains(rules.Needs(), i):
			if c.form == unusable || unnamedLevel.MatchString(name) {
				f.readable.Header[i] = ""
			}
		case c.Column == nil:
			return fmt.Errorf("pandas kept the index %q as a range, not as a column; call reset_index() before to_parquet(), "+
				"or choose other columns", name)
		case f.layout.Empty:
		case hasRole && !c.form.isNumber() && !c.form.isText():
			return fmt.Errorf("the column %q holds neither numbers nor text; choose others with --columns", name)
		case c.form == unusable:
			return fmt.Errorf("the column %q is nested, or of a type that cannot be read; store it as numbers, text or times", name)
		}
	}
	return nil
}

func (f *file) types() []table.Type {
	types := make([]table.Type, len(f.columns))
	for i, c := range f.columns {
		types[i] = c.stored
	}
	return types
}

// firstValues gives the start of a column as text.
func (f *file) firstValues(c *column) []string {
	if c.form == unusable || len(f.RowGroups()) == 0 {
		return nil
	}
	group, from := f.RowGroups()[0], newCursor(c)
	from.open(group)
	defer from.close()
	values := make([]string, max(min(group.NumRows(), layout.SampleRows), 0))
	if from.load(len(values)) != nil {
		return nil // The fault is reported if the column is then read.
	}
	for i := range values {
		values[i] = string(from.cell(i))
	}
	return values
}

func (f *file) Layout() *layout.Layout { return f.layout }
