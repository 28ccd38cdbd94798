package parquet

import (
	"encoding/json"
	"regexp"
	"slices"

	"github.com/parquet-go/parquet-go"

	"github.com/lockstep-bsp/lockstep/bsp/graph/graphio/internal/layout"
)

// frameOrder gives the names of a file's columns in the order of the data frame that it was. pandas stores an index
// after the other columns, or only in its metadata if it is a range, so a name may have no column in the file.
func frameOrder(f *parquet.File, vertices bool) []string {
	var names []string
	for _, node := range f.Root().Columns() {
		names = append(names, node.Name())
	}
	index := namedIndex(f)
	rest := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return slices.Contains(index, name) })
	if len(index) == 1 && !vertices && layout.LabelsRows(index[0], rest) {
		return names
	}
	return append(index, rest...)
}

// namedIndex gives the levels of a data frame's index that have names. The others only number the rows.
func namedIndex(f *parquet.File) []string {
	var frame struct {
		Index []any `json:"index_columns"`
	}
	if text, _ := f.Lookup("pandas"); json.Unmarshal([]byte(text), &frame) != nil {
		return nil
	}
	var names []string
	for _, level := range frame.Index {
		if numbers, ok := level.(map[string]any); ok {
			level = numbers["name"]
		}
		if name, ok := level.(string); ok && !unnamedLevel.MatchString(name) {
			names = append(names, name)
		}
	}
	return names
}

var unnamedLevel = regexp.MustCompile(`^__index_level_\d+__$`)
