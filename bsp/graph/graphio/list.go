package graphio

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/lockstep-bsp/lockstep/bsp/graph/graphio/internal/number"
	"github.com/lockstep-bsp/lockstep/bsp/storage"
)

// List is the first column of a table, as ids.
type List struct {
	IDs []string
	// Header is that column's name in quotes, if the file has a header.
	Header string
	// second has the next cell of each row.
	second []string
}

// ReadList reads a file as it would one of vertices, but keeps the rows in order. No flag is about this file, so a first
// row that could be either is an id.
func ReadList(ctx context.Context, fs storage.FS, file storage.File) (List, error) {
	return readList(ctx, fs, file, Options{})
}

// ReadLines is [ReadList] for a file in which an id runs to a tab or the end of its line, whatever spaces or commas it holds.
func ReadLines(ctx context.Context, fs storage.FS, file storage.File) (List, error) {
	return readList(ctx, fs, file, Options{Separator: '\t', Properties: []Property{}})
}

func readList(ctx context.Context, fs storage.FS, file storage.File, opts Options) (list List, err error) {
	split := storage.Split{Ranges: []storage.Range{{File: file, Role: storage.RoleVertices, Length: file.Size}}}
	opts.Header, opts.Missing, opts.secondColumn = new(false), []string{}, true
	report, err := Read(ctx, fs, split, opts, 1, func(_ int, b *Batch) error {
		for i, v := range b.Vertices {
			id, second := strconv.FormatInt(v, 10), ""
			if b.Names != nil {
				id = string(b.Names[v])
			}
			if len(b.Properties) > 0 {
				second = b.Properties[0].Texts[i]
			}
			list.IDs, list.second = append(list.IDs, id), append(list.second, second)
		}
		return nil
	})
	switch {
	case err != nil:
		return list, err
	case len(list.IDs) == 0:
		return list, fmt.Errorf("%s has no ids", file.URL)
	case len(list.IDs) == 1 && list.second[0] != "" && !report.Files[0].Named:
		return list, fmt.Errorf(`%s has one row of several cells; give each id a line of its own, or put a header "id" above the row`, file.URL)
	}
	list.Header = report.Files[0].Header
	return list, nil
}

// Weights returns the numbers in the second column, or nil if it has none, as a column of names would not.
func (l List) Weights() ([]float64, error) {
	if !slices.ContainsFunc(l.second, func(cell string) bool { return number.Is([]byte(cell)) }) {
		return nil, nil
	}
	weights := make([]float64, len(l.second))
	for i, cell := range l.second {
		var err error
		if weights[i], err = (number.Notation{}).Weight([]byte(cell)); err != nil {
			return nil, fmt.Errorf("the weight of %q is %q; write a number such as 1500 or 0.5, and none below 0", l.IDs[i], cell)
		}
	}
	return weights, nil
}
