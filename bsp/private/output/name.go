package output

import (
	"path"
	"slices"
	"strings"

	"github.com/lockstep-bsp/lockstep/bsp/storage"
)

// TableFormats are the formats that a table can have, as one file or as parts.
var TableFormats = []string{"tsv", "csv", "jsonl", "parquet"}

// HoldsGraph reports whether a format is for a whole graph, and not for a table.
func HoldsGraph(format string) bool { return format == "graphml" || format == "gexf" }

// Format says what an output's name asks for. A name that ends in a format is a single file of it; any other,
// and so one that ends in a slash, is a folder of "tsv" parts.
func Format(name string) (format string, single bool) {
	format = strings.ToLower(strings.TrimPrefix(path.Ext(name), "."))
	if slices.Contains(TableFormats, format) || HoldsGraph(format) {
		return format, true
	}
	return "tsv", false
}

// Abs is [storage.Abs] for the name of an output. It keeps a last slash that stops the name from asking for a file.
func Abs(name string) (string, error) {
	url, err := storage.Abs(name)
	_, wasSingle := Format(name)
	if _, single := Format(url); single && !wasSingle {
		url += "/"
	}
	return url, err
}
