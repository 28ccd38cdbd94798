package layout

import (
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/lockstep-bsp/lockstep/bsp/internal/record"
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

func kindOf(cells []string) Kind {
	if share(filled(cells), isNumber) >= 0.5 {
		return Numbers
	}
	return Words
}

// Table is what is known of a file's columns before any has a role.
type Table struct {
	// Names is nil if there is no header.
	Names []string
	Kinds []Kind
	// Values gives a column's cells in the first [SampleRows] rows, with "" for no value.
	Values func(column int) []string
}

// picker gives roles to the columns of a table and of its folders.
type picker struct {
	Columns
	Table
	req Request
	// names has one for each column, which is "" unless the table is named or the column is a folder's.
	names []string
	named bool
}

// Pick decides which columns hold the edges, or the vertices. A column gets its role from --columns, from a known
// name, or because nothing else could have it.
func Pick(t Table, req Request) (Columns, error) {
	p := &picker{Table: t, req: req, named: t.Names != nil, names: make([]string, len(t.Kinds))}
	p.Columns = Columns{Source: None, Target: None, Weight: None, Direction: None, Header: t.Names, Width: len(t.Kinds)}
	copy(p.names, t.Names)
	for _, folder := range req.Folders {
		if !slices.Contains(p.names, folder.Key) {
			p.Folders, p.names = append(p.Folders, folder), append(p.names, folder.Key)
			p.Kinds = append(slices.Clip(p.Kinds), kindOf([]string{folder.Value}))
		}
	}
	var err error
	switch {
	case req.Vertices:
		if p.Source, p.Ragged = 0, true; len(t.Names) > 1 && isNameless(t.Names[0]) {
			p.Source = 1
		}
		return p.Columns, nil
	case req.Columns != nil:
		err = p.asChosen()
	default:
		if err = p.findEnds(); p.Folders != nil && p.Width >= 2 && (err != nil || max(p.Source, p.Target) >= p.Width) {
			err = p.preferOwnEnds(t, err)
		}
	}
	if !req.WantWeights {
		p.Weight = None
	} else if err == nil && p.Weight == None {
		err = p.findWeight()
	}
	if err == nil && req.Kinds == [2]string{} {
		err = p.doubtKinds()
	}
	return p.Columns, err
}

// doubtKinds sets Overlap if the names of the ends do not say that they are of one kind, as userId and movieId do not.
func (p *picker) doubtKinds() error {
	source, target := at(p.names, p.Source), at(p.names, p.Target)
	if plain(source) == "" || plain(target) == "" || oneKind(source, target) {
		return nil
	}
	stop := p.doubt(fmt.Sprintf("some ids are both in %s and in %s, and could stand for one vertex or for two", record.Quote(source), record.Quote(target)),
		answer{"If the columns number two kinds of thing, such as users and items", "--kinds user,item"},
		answer{"If they number one kind, such as people", "--kinds person,person"})
	p.Overlap = stop.Error()
	// Names such as ID(User) and ID(Film) say that the ends differ, so that even words may mean two things.
	if note(source) != note(target) && p.Kinds[p.Source] == Words && overlap(p.values(p.Source), p.values(p.Target)) > 0 {
		return stop
	}
	return nil
}

// preferOwnEnds keeps a folder such as from=2024 from taking a role that the file fills by itself.
func (p *picker) preferOwnEnds(t Table, withFolders error) error {
	switch own, err := Pick(t, Request{}); {
	case err == nil && own.Overlap == "":
		p.Source, p.Target, p.Guessed = own.Source, own.Target, own.Guessed
		return nil
	case err == nil && withFolders == nil:
		return p.choose("an end could be in the file, or in the name of its folder")
	}
	return withFolders
}

func (p *picker) asChosen() error {
	roles := []*int{&p.Source, &p.Target, &p.Weight}
	if len(p.req.Columns) < 2 || len(p.req.Columns) > len(roles) {
		return errors.New("--columns takes a source, a target and perhaps a weight")
	}
	for i, choice := range p.req.Columns {
		found := Find(p.names, choice)
		if n, _ := strconv.Atoi(choice); isPosition(choice) {
			// A data frame's columns may be called 0, 1 and 2.
			if len(found) == 1 && found[0] != n-1 && n > 0 {
				return p.doubt("--columns "+choice+" could be a name or a position", answer{meaning: "Rename the columns"})
			}
			if found = []int{n - 1}; n < 1 || n > len(p.Kinds) && p.Kinds[0] != Unknown {
				found = nil
			}
		}
		switch {
		case len(found) == 0:
			return p.choose(fmt.Sprintf("no column is %q, as --columns asks", choice))
		case len(found) > 1:
			return p.choose(fmt.Sprintf("more than one column is %q, as --columns asks", choice))
		case p.taken(found[0]):
			return fmt.Errorf("--columns chooses column %d twice", found[0]+1)
		}
		*roles[i] = found[0]
	}
	return nil
}

func (p *picker) taken(c int) bool { return c == p.Source || c == p.Target || c == p.Weight }

func (p *picker) name(c int) string { return plain(at(p.names, c)) }

func (p *picker) values(c int) []string {
	if c >= p.Width {
		return slices.Repeat([]string{p.Folders[c-p.Width].Value}, len(p.Values(0)))
	}
	return p.Values(c)
}

// choose stops at a doubt that --columns settles.
func (p *picker) choose(question string, others ...answer) error {
	return p.doubt(question, append([]answer{chooseColumns(p.req, p.named)}, others...)...)
}

func chooseColumns(req Request, named bool) answer {
	a := answer{"To choose the columns by number", "--columns SOURCE,TARGET"}
	if named {
		a.meaning += " or name"
	}
	if req.NeedWeights {
		a.flags += ",WEIGHT"
	} else if req.WantWeights {
		a.flags += "[,WEIGHT]"
	}
	return a
}

func (p *picker) doubt(question string, answers ...answer) error {
	var shown [][]string
	for c := range min(len(p.Kinds), shownColumns) {
		cells := p.values(c)
		for i, cell := range cells[:min(len(cells), shownRows)] {
			if i == len(shown) {
				shown = append(shown, make([]string, len(p.Kinds)))
			}
			shown[i][c] = cell
		}
	}
	if len(filled(p.names)) > 0 {
		shown = slices.Insert(shown, 0, p.names)
	}
	return doubt(question, shown, answers...)
}
