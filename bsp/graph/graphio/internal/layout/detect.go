package layout

import (
	"errors"
	"slices"

	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/filter"
	"github.com/lockstep-bsp/lockstep/bsp/internal/record"
)

// Head is the start of a file's text, in whole lines. Data is empty or ends with a line end.
type Head struct {
	Data []byte
	// Whole is set if the file has no more.
	Whole bool
	// Last is set if the head will not be made longer.
	Last bool
}

// ErrShortHead asks for a longer head.
var ErrShortHead = errors.New("the head of the file holds too few rows")

// Detect works out the layout of a text file. An error about one line is a [*record.Error].
func Detect(head Head, req Request) (*Layout, error) {
	d := &detector{Head: head, req: req, at: record.PastMark(head.Data, 0)}
	for range req.Skip {
		if d.at = record.NextLine(d.Data, d.at); d.at == len(d.Data) {
			break
		}
	}
	if d.at == len(d.Data) && !d.Whole {
		return nil, ErrShortHead
	}
	d.wanted = d.headerNames(req.Columns)
	d.byName = len(d.wanted) > 0
	if condition, err := filter.Parse(req.Where); err == nil && !d.byName { // its faults are the scanner's to report
		d.wanted = d.headerNames(condition.Columns())
	}
	format, err := d.format()
	if err != nil {
		return nil, err
	}
	switch format {
	case "mtx":
		return d.matrixMarket()
	case "metis":
		return d.metis()
	case "dimacs":
		return d.dimacs()
	case "konect":
		return d.konect()
	case "adjacency":
		return d.adjacency()
	case "parquet":
		return nil, errors.New("the file is not Parquet, or is compressed as a whole, which Parquet does not allow")
	}
	d.table = format == "csv" || format == "tsv"
	if req.Vertices {
		return d.vertices()
	}
	l, err := d.edges()
	if err == nil && req.Format == "" {
		d.snap(l)
	}
	return l, err
}

// detector is a head being read from at on.
type detector struct {
	Head
	req Request
	at  int
	// table is set if the name or the user says that the file is CSV or TSV.
	table bool
	// wanted has the names that a header must supply: those in --columns if byName is set, else those in --where.
	wanted []string
	byName bool
}

// headerNames keeps those of the user's columns that only a header can supply.
func (d *detector) headerNames(columns []string) []string {
	return slices.DeleteFunc(slices.Clone(columns), func(name string) bool { return isPosition(name) || Find(d.folderKeys(), name) != nil })
}

func (d *detector) folderKeys() (keys []string) {
	for _, folder := range d.req.Folders {
		keys = append(keys, folder.Key)
	}
	return keys
}
