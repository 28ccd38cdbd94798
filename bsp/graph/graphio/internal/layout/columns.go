package layout

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Kind is what the values of a column are.
type Kind uint8

// The kinds of column.
const (
	// Unknown is the kind of a column in a file without rows.
	Unknown Kind = iota
	// Blank columns hold nothing, or only an arrow between the ids.
	Blank
	Numbers
	Words
)

const chooseColumns = "pass --columns SOURCE,TARGET[,WEIGHT], by name or by number from 1"

// Table is what is known of a file's columns before any has a role.
type Table struct {
	// Names is nil if there is no header.
	Names []string
	Kinds []Kind
	// Values gives a column's cells in the first [SampleRows] rows. It is called only where the names leave doubt.
	Values func(column int) []string
}

// picker finds the columns of a table.
type picker struct {
	Columns
	Table
	req Request
}

// Pick decides which columns of a table hold the edges, or the vertices.
func Pick(t Table, req Request) (Columns, error) {
	names := t.Names
	p := &picker{Columns{Source: None, Target: None, Weight: None, Direction: None, Header: names, Width: len(t.Kinds)}, t, req}
	if req.Vertices {
		p.Source, p.Ragged = 0, true
		if len(names) > 1 && isNameless(names[0]) {
			p.Source = 1
		}
		return p.Columns, nil
	}
	pick := p.byPosition
	if req.Columns != nil {
		pick = p.asChosen
	} else if names != nil {
		pick = p.byHeader
	}
	if err := pick(); err != nil {
		return Columns{}, err
	}
	var err error
	if !req.WantWeights {
		p.Weight = None
	} else if p.Weight == None {
		err = p.findWeight()
	}
	return p.Columns, err
}

// isNameless reports whether a name is what heads a column of row numbers.
func isNameless(name string) bool {
	return plain(name) == "" || strings.HasPrefix(name, "Unnamed: ") || name == "...1"
}

func (p *picker) asChosen() error {
	roles := []*int{&p.Source, &p.Target, &p.Weight}
	if len(p.req.Columns) < 2 || len(p.req.Columns) > len(roles) {
		return errors.New("--columns takes a source, a target and perhaps a weight")
	}
	for i, choice := range p.req.Columns {
		found := find(p.Header, choice)
		if n, _ := strconv.Atoi(choice); isPosition(choice) {
			// A data frame's columns may be called 0, 1 and 2.
			if len(found) == 1 && found[0] != n-1 && n > 0 {
				return fmt.Errorf("--columns %s could be a name or a position, since the header is %s; rename the columns", choice, list(p.Header))
			}
			if found = []int{n - 1}; n < 1 || n > p.Width && p.Kinds[0] != Unknown {
				return fmt.Errorf("--columns asks for column %d, but the columns count from 1 to %d", n, p.Width)
			}
		}
		switch {
		case len(found) == 0 && p.Header == nil:
			return fmt.Errorf("--columns names %q, but the file has no header; choose by number from 1", choice)
		case len(found) == 0:
			return fmt.Errorf("--columns names %q, but the header is %s", choice, list(p.Header))
		case len(found) > 1:
			return fmt.Errorf("--columns names %q, which is in the header twice; choose by number from 1", choice)
		case p.taken(found[0]):
			return fmt.Errorf("--columns chooses column %d twice", found[0]+1)
		}
		*roles[i] = found[0]
	}
	return nil
}

func (p *picker) taken(column int) bool {
	return column == p.Source || column == p.Target || column == p.Weight
}

// free gives the columns that hold something and have no role yet.
func (p *picker) free() []int {
	var free []int
	for column, kind := range p.Kinds {
		if kind != Blank && !p.taken(column) {
			free = append(free, column)
		}
	}
	return free
}

func (p *picker) byPosition() error {
	p.Source, p.Target = 0, 1
	if free := p.free(); p.Kinds[0] == Blank || p.Kinds[1] == Blank {
		if free = slices.DeleteFunc(append([]int{0, 1}, free...), func(c int) bool { return p.Kinds[c] == Blank }); len(free) >= 2 {
			p.Source, p.Target = free[0], free[1]
		}
	}
	return nil
}

func (p *picker) name(column int) string {
	if column >= len(p.Header) {
		return ""
	}
	return plain(p.Header[column])
}

func (p *picker) findWeight() error {
	free := p.free()
	if p.Header == nil {
		// Without names, the weight is the column after the ids.
		if next := slices.IndexFunc(free, func(c int) bool { return c > p.Target }); next >= 0 && p.req.Columns == nil {
			p.Weight = free[next]
		} else if p.req.NeedWeights && p.req.Columns == nil {
			p.Weight = max(p.Target+1, p.Width) // the first row will be reported for lacking it
		} else if p.req.NeedWeights {
			return errors.New("this algorithm needs weights; name their column third in --columns")
		}
		return nil
	}
	found := slices.DeleteFunc(matching(p.Header, weightName), p.taken)
	if len(found) == 0 && (p.req.Columns == nil || p.req.NeedWeights) {
		if found = slices.DeleteFunc(matching(p.Header, weakWeightName), p.taken); len(found) == 0 {
			found = slices.DeleteFunc(free, func(c int) bool {
				name := p.name(c)
				return p.Kinds[c] == Words || incidentalName.MatchString(name) || name != "" && indexName.MatchString(name) ||
					strings.HasSuffix(name, "id") || c < p.Source && (isNameless(p.Header[c]) || !isMeasure(name) && countsRows(p.Values(c)))
			})
		}
	}
	switch {
	case len(found) == 1:
		p.Weight = found[0]
	case len(found) > 1:
		return fmt.Errorf("the header %s does not show which column is the weight; %s", list(p.Header), chooseColumns)
	case p.req.NeedWeights:
		return fmt.Errorf("this algorithm needs weights, but the header %s names none; %s", list(p.Header), chooseColumns)
	}
	return nil
}
