package scan

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/lockstep-bsp/lockstep/bsp/graph/graphio/internal/layout"
	"github.com/lockstep-bsp/lockstep/bsp/graph/graphio/internal/number"
	"github.com/lockstep-bsp/lockstep/bsp/graph/graphio/internal/table"
	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/filter"
	"github.com/lockstep-bsp/lockstep/bsp/internal/record"
)

// property is a column that goes into the batch. Its Type is never Stored.
type property struct {
	table.Property
	column int
}

func (r *Rules) bindProperties(names []string, types []table.Type) error {
	add := func(p table.Property, column int) {
		if p.Type == table.Stored {
			if p.Type = table.Text; column < min(len(types), r.Width) && (types[column] == table.Int || types[column] == table.Float) {
				p.Type = types[column]
			}
		}
		r.properties, r.extras = append(r.properties, property{p, column}), append(r.extras, column)
	}
	for _, p := range r.req.Properties {
		column, err := r.find(names, p.Name)
		if err != nil {
			return err
		}
		add(p, column)
	}
	if second := r.Source + 1; r.req.SecondColumn && (second < r.Width || types == nil) {
		add(table.Property{Name: strconv.Itoa(second + 1), Type: table.Text}, second)
	}
	if !r.req.AllProperties {
		return nil
	}
	if r.Header == nil && r.Width > 1 {
		return errNoHeader
	}
	for column, name := range names {
		// What comes before the ids is a data frame's index, and a column without a name is a spreadsheet's margin.
		isIndex := column < r.Source && r.Source < r.Width
		if column == r.Source || isIndex || name == "" || slices.ContainsFunc(r.properties, func(p property) bool { return p.column == column }) {
			continue
		}
		if _, err := r.find(names, name); err != nil {
			return err
		}
		add(table.Property{Name: name}, column)
	}
	return nil
}

var errNoHeader = errors.New("the table of vertices has several columns, but no header to name them; add one, or pass --header if the first row is one")

// find gives the one column that has a name.
func (r *Rules) find(names []string, want string) (int, error) {
	switch found := layout.Find(names, want); {
	case len(found) == 1:
		return found[0], nil
	case len(found) > 1:
		return 0, fmt.Errorf("two columns are named %s; rename one", record.Quote(want))
	case r.Header == nil:
		return 0, fmt.Errorf("there is no column %s: the file has no header, so its columns go by number, from 1 to %d", record.Quote(want), r.Width)
	}
	return 0, fmt.Errorf("there is no column %s, only %s", record.Quote(want), filter.NearestFirst(names, want))
}

// addProperties adds the cells of the row in hand to the batch's columns: all of them, or none if one is at fault.
func (r *Rules) addProperties(b *Builder) error {
	if r.properties == nil {
		return nil
	}
	r.startProperties(b)
	rows := len(b.Properties[0].Nulls)
	for i, p := range r.properties {
		text := r.cells[p.column]
		if r.isMissing(text) {
			text = nil
		}
		if err := r.parse(&b.Properties[i], p.Type, text); err != nil || text == nil && p.Required {
			for k := range b.Properties[:i+1] {
				truncate(&b.Properties[k], rows)
			}
			if err == nil {
				return fmt.Errorf("the column %s has no value, and the program needs one; fill it in, or drop such rows", record.Quote(p.Name))
			} else if layout.LooksNull(string(text)) {
				err = fmt.Errorf("looks like a missing value; pass --missing %s if it is one", shellWord(text))
			}
			return fmt.Errorf("%s in the column %s %w", record.Quote(text), record.Quote(p.Name), err)
		}
	}
	return nil
}

// parse appends a cell, which is nil if it has no value. The error completes a sentence that starts with the cell.
func (r *Rules) parse(c *table.Column, as table.Type, text []byte) (err error) {
	c.Nulls = append(c.Nulls, text == nil)
	var whole int64
	switch {
	case as == table.Text:
		start := r.texts.Len()
		r.texts.Write(text)
		if c.Texts = append(c.Texts, r.texts.String()[start:]); !r.clean && !record.IsText(text) {
			return errors.New("is not UTF-8 text; save the file in that encoding")
		}
		return nil
	case as == table.Float:
		var value float64
		if text != nil {
			value, err = r.Notation.Float(text)
		}
		c.Floats = append(c.Floats, value)
		return err
	case text == nil:
	case as == table.Bool:
		whole, err = filter.Bool(text)
	case as == table.Time:
		whole, err = filter.Time(text)
	default:
		whole, err = r.integer(text)
	}
	c.Ints = append(c.Ints, whole)
	return err
}

// integer also takes the likes of 2.0 and 1e3, below the size at which a float may have been rounded.
func (r *Rules) integer(text []byte) (int64, error) {
	if value, ok := number.Int(text); ok {
		return value, nil
	}
	if value, err := strconv.ParseInt(string(text), 10, 64); err == nil {
		return value, nil
	}
	value, err := r.Notation.Float(text)
	if err == nil && (value != math.Trunc(value) || math.Abs(value) >= 1<<53) {
		err = errors.New("is not a whole number that fits 64 bits exactly")
	}
	return int64(value), err
}

func truncate(c *table.Column, rows int) {
	c.Ints, c.Floats = c.Ints[:min(len(c.Ints), rows)], c.Floats[:min(len(c.Floats), rows)]
	c.Texts, c.Nulls = c.Texts[:min(len(c.Texts), rows)], c.Nulls[:min(len(c.Nulls), rows)]
}

// startProperties gives a batch its columns, empty and with the memory of the last, unless it has them.
func (r *Rules) startProperties(b *Builder) {
	if len(b.Properties) > 0 {
		return
	}
	size := r.texts.Len()
	r.texts.Reset()
	r.texts.Grow(size)
	b.Properties = extend(b.Properties, len(r.properties))
	for i, p := range r.properties {
		old, c := b.Properties[i], table.Column{Name: p.Name}
		switch c.Nulls = emptied(old.Nulls); p.Type {
		case table.Text:
			c.Texts = emptied(old.Texts)
		case table.Float:
			c.Floats = emptied(old.Floats)
		default:
			c.Ints = emptied(old.Ints)
		}
		b.Properties[i] = c
	}
}

// emptied never gives nil, so that a column without rows still shows its type.
func emptied[T any](values []T) []T { return slices.Grow(values[:0], 1) }

func (r *Rules) finishProperties(b *Builder) {
	r.startProperties(b)
	for i, c := range b.Properties {
		if !slices.Contains(c.Nulls, true) {
			b.Properties[i].Nulls = nil
		}
	}
}
