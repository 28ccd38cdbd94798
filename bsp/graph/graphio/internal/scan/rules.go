package scan

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/lockstep-bsp/lockstep/bsp/graph/graphio/internal/layout"
	"github.com/lockstep-bsp/lockstep/bsp/graph/graphio/internal/table"
	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/filter"
	"github.com/lockstep-bsp/lockstep/bsp/internal/record"
)

// Rules turn the rows of one file into edges or vertices, on one goroutine. Every format's rows pass through them.
type Rules struct {
	*layout.Layout
	req        layout.Request
	filter     *filter.Filter // nil keeps every row
	properties []property
	texts      strings.Builder // holds the text properties of a batch, which spares an allocation for each
	// tabular is set for rows that a database or a data frame may have written.
	tabular bool
	// missing has the words that are no value, and suspects the other usual words for null.
	missing, suspects words

	// cells is the row in hand: its fields, and then what its folders supply. Only the columns in needs are
	// filled, of which those in extras are for the filter and the properties.
	cells         [][]byte
	needs, extras []int

	// lasting is set if the cells outlive the batch, and clean if they are known to be text.
	lasting, clean bool
	// tally is that of the batch in hand, except that Finish has yet to count the batch's edges.
	tally Tally
}

// NewRules binds a request to the columns of a file. Types says what the file stores in each; it is nil for text.
func NewRules(l *layout.Layout, req layout.Request, types []table.Type) (*Rules, error) {
	r := &Rules{Layout: l, req: req, tabular: l.Table || l.Header != nil && types == nil}
	r.learnNulls()
	names := r.nameColumns()
	switch {
	case l.Empty && l.Header == nil:
	case l.Grammar != layout.Adjacency && l.Grammar != layout.Metis:
		if err := r.bindProperties(names, types); err != nil {
			return nil, err
		}
		if err := r.bindFilter(names); err != nil {
			return nil, fmt.Errorf("--where: %w", err)
		}
	case req.Where != "" || len(req.Properties) > 0:
		return nil, errors.New("the file has lists of neighbours, and so no columns to choose rows by or to read properties from")
	}
	r.extras, r.needs = r.own(r.extras), r.own(append([]int{l.Source, l.Target, l.Weight, l.Direction}, r.extras...))
	return r, nil
}

// nameColumns makes room for a row, and gives the names of its columns. Without a header they are numbers from 1.
func (r *Rules) nameColumns() []string {
	names := slices.Clone(r.Header)
	for len(names) < r.Width {
		names = append(names, strconv.Itoa(len(names)+1))
	}
	r.cells = make([][]byte, max(r.Width+len(r.Folders), r.Source+2, r.Target+1, r.Weight+1, r.Direction+1))
	for i, folder := range r.Folders {
		value := []byte(folder.Value)
		if r.isMissing(value) {
			value = []byte{}
		}
		names, r.cells[r.Width+i] = append(names, folder.Key), value
	}
	return names
}

func (r *Rules) bindFilter(names []string) error {
	if r.req.Where == "" {
		return nil
	}
	condition, err := filter.Parse(r.req.Where)
	if err != nil {
		return err
	}
	if r.filter, err = condition.Bind(names, r.Notation.Decimal()); err != nil {
		if r.Header == nil {
			return fmt.Errorf("%w; the file has no header, so give a column's number in backquotes, as in `3` > 10", err)
		}
		return err
	}
	r.extras = append(r.extras, r.filter.Columns...)
	return nil
}

// own gives, once each, those of some columns that come from the rows and not from the folders.
func (r *Rules) own(columns []int) []int {
	slices.Sort(columns)
	return slices.DeleteFunc(slices.Compact(columns), func(c int) bool { return c == layout.None || r.cells[c] != nil })
}

// Needs lists the cells that [Rules.Row] looks at. The columns of folders are not among them, since it supplies those.
func (r *Rules) Needs() []int { return r.needs }

// Plain reports whether a row that is kept adds only its ends and its weight. A reader may then add it to the batch by
// itself, unless one of them is null, is at fault, or [Rules.IsNullWord].
func (r *Rules) Plain() bool {
	return r.properties == nil && !r.missesNumbers() && r.Direction == layout.None && max(r.Source, r.Target, r.Weight) < r.Width
}

// Filters reports whether there is a condition. Tested lists the cells that it looks at, if the rules are plain.
func (r *Rules) Filters() (tested []int, ok bool) { return r.extras, r.filter != nil }

// Keeps applies the condition to a row, for a reader that adds rows by itself.
func (r *Rules) Keeps(cells [][]byte) (bool, error) {
	for _, column := range r.extras {
		r.cells[column] = cells[column]
	}
	keep, err := r.keeps()
	if !keep {
		r.tally.Filtered++
	}
	return keep, err
}

// Row adds what a row stands for to the batch. A cell that is nil, or past the end, is null. No cell is retained.
func (r *Rules) Row(b *Builder, cells [][]byte) error {
	for _, column := range r.needs {
		r.cells[column] = cell(cells, column)
	}
	if keep, err := r.keeps(); !keep {
		r.tally.Filtered++
		return err
	}
	from, err := r.id(b, r.Source, 0)
	if err != nil {
		return err
	}
	if r.Target == layout.None {
		if from == nil {
			r.tally.Missing++
			return nil
		}
		b.Vertex(from)
		return r.addProperties(b)
	}
	to, err := r.id(b, r.Target, 1)
	switch {
	case err != nil:
		return err
	case from != nil && to != nil:
		return r.edge(b, from, to)
	case from != nil:
		b.Vertex(from)
	case to != nil:
		b.Target(to)
	}
	r.tally.Missing++
	return nil
}

func cell(cells [][]byte, column int) []byte {
	if column >= len(cells) {
		return nil
	}
	return cells[column]
}

// keeps empties the further cells that hold a missing word, and applies the filter.
func (r *Rules) keeps() (bool, error) {
	if r.missing.list != nil {
		for _, column := range r.extras {
			if r.missing.has(r.cells[column]) {
				r.cells[column] = nil
			}
		}
	}
	if r.filter == nil {
		return true, nil
	}
	return r.filter.Keeps(r.cells)
}

// edge adds the row in hand, and its reverse if Gephi's Type column calls for it.
func (r *Rules) edge(b *Builder, from, to []byte) error {
	if err := r.arc(b, from, to); err != nil || r.Direction == layout.None || r.req.Undirected {
		return err
	}
	switch undirected, ok := layout.Direction(r.cells[r.Direction]); {
	case undirected && !r.Undirected && !bytes.Equal(from, to):
		r.tally.Edges-- // the file lists it once
		return r.arc(b, to, from)
	case ok && !undirected && r.Undirected:
		return errors.New("a directed edge follows a long run of undirected ones; move it to the top, or pass --undirected")
	}
	return nil
}

func (r *Rules) arc(b *Builder, from, to []byte) error {
	b.Edge(from, to)
	if r.Weight != layout.None {
		text := r.cells[r.Weight]
		if r.Attributes {
			text = layout.AttributeWeight(text)
		}
		weight, err := r.weight(text)
		if err != nil {
			return err
		}
		b.Weights = append(b.Weights, weight)
	}
	return r.addProperties(b)
}

// weight refuses a missing one, since neither 0 nor 1 nor dropping the edge would be right for every program.
func (r *Rules) weight(text []byte) (float64, error) {
	if r.isMissing(text) {
		if r.Weight >= len(r.Header) || r.Attributes {
			return 0, errors.New("the edge has no weight")
		}
		return 0, fmt.Errorf("the edge has no weight; fill it in, or drop such rows with --where '%s is not null'", record.Quote(r.Header[r.Weight]))
	}
	weight, err := r.Notation.Weight(text)
	if err != nil {
		return 0, fmt.Errorf("the weight %s %w", record.Quote(text), err)
	}
	return weight, nil
}

// Finish completes a batch, and gives the tally of its rows.
func (r *Rules) Finish(b *Builder) Tally {
	if r.Weight == layout.None && (r.req.WantWeights || r.req.UnitWeights) {
		b.WeighOne()
	}
	r.finishProperties(b)
	if prefixes := r.prefixes(); prefixes[0] != "" {
		b.spell(prefixes)
	}
	if !r.req.BareIDs || r.req.Kinds[0] == "" {
		b.Vertices, b.Targets = append(b.Vertices, b.Targets...), b.Targets[:0]
	}
	tally := r.tally
	tally.Edges += int64(len(b.Src))
	if r.Target != layout.None {
		tally.Edges += tally.Filtered + tally.Missing
	}
	r.tally = Tally{}
	return tally
}

// prefixes gives what goes before the ids at each end.
func (r *Rules) prefixes() [2]string {
	switch kinds := r.req.Kinds; {
	case kinds[0] == "" && r.Declared != nil:
		return r.Declared.Sides
	case kinds[0] != kinds[1] && !r.req.BareIDs:
		return [2]string{kinds[0] + ":", kinds[1] + ":"}
	}
	return [2]string{}
}
