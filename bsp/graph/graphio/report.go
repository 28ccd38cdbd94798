package graphio

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/lockstep-bsp/lockstep/bsp/graph/graphio/internal/layout"
	"github.com/lockstep-bsp/lockstep/bsp/graph/graphio/internal/scan"
	"github.com/lockstep-bsp/lockstep/bsp/internal/record"
)

// Report is what one task learned from its split. It is only for [Merge], and can travel by msgpack.
type Report struct {
	// Undirected repeats [Options.Undirected].
	Undirected bool
	// Found is set if the split held an edge or a vertex.
	Found bool
	Files []fileReport
}

// fileReport is what was learned from one range of a file.
type fileReport struct {
	URL string
	// Vertices is set for a list of vertices, and Empty for a file that has nothing to say about the graph.
	Vertices, Empty bool
	// Format and Columns are in words for the summary.
	Format, Columns string
	// Ends are the positions of the source and the target, and Named is set if a header gave them. Guessed is
	// set if neither their names nor the user said that they are the ends.
	Ends           [2]int
	Named, Guessed bool
	// Overlap is that of [layout.Columns].
	Overlap    string
	Titles     int
	Undirected bool
	Weighted   bool
	Metis      bool
	// Integers and Fractional say what the first ids are, and are both unset if ids are taken as written.
	Integers, Fractional   bool
	IntegerEnds, FloatEnds [2]bool
	// Header is the first name in the header of a list of vertices.
	Header    string
	Overruled bool
	First     layout.FirstRow
	Declared  *layout.Declared
	Tally     scan.Tally
}

var formatNames = map[string]string{
	"edges": "edge list", "csv": "CSV", "tsv": "TSV", "mtx": "Matrix Market", "metis": "METIS", "dimacs": "DIMACS",
	"konect": "KONECT", "adjacency": "adjacency lists", "parquet": "Parquet",
}

func describe(l *layout.Layout, wrappings []string) fileReport {
	notes := slices.Clone(wrappings)
	if l.Separator == ';' || l.Separator == '|' {
		notes = append(notes, layout.SeparatorName(l.Separator)+"s")
	}
	if l.Weight != layout.None && l.Notation.Mark == ',' {
		notes = append(notes, "decimal commas")
	}
	format := formatNames[l.Format]
	if len(notes) > 0 {
		format += " (" + strings.Join(notes, ", ") + ")"
	}
	return fileReport{
		Format: format, Columns: describeColumns(l), Empty: l.Empty, Titles: l.Titles, First: l.First, Overruled: l.Overruled,
		Integers: l.Numeric && !l.AsWritten, Fractional: l.Fractional, IntegerEnds: l.IntegerEnds, FloatEnds: l.FloatEnds,
		Header: vertexHeader(l),
		Ends:   [2]int{l.Source, l.Target}, Named: l.Header != nil, Guessed: l.Guessed, Overlap: l.Overlap,
		Undirected: l.Undirected, Weighted: l.Weight != layout.None, Metis: l.Grammar == layout.Metis, Declared: l.Declared,
	}
}

func describeColumns(l *layout.Layout) string {
	if l.Grammar != layout.EdgeRows || l.Tag != 0 {
		return ""
	}
	var parts []string
	for i, column := range []int{l.Source, l.Target, l.Weight} {
		if column == layout.None {
			continue
		}
		name := strconv.Itoa(column + 1)
		if column < len(l.Header) && l.Header[column] != "" {
			name = strconv.Quote(l.Header[column]) // which also disarms terminal escapes
		} else if folder := column - l.Width; folder >= 0 && folder < len(l.Folders) {
			name = strconv.Quote(l.Folders[folder].Key) + " of the folders"
		}
		parts = append(parts, []string{"source", "target", "weight"}[i]+" "+name)
	}
	return strings.Join(parts, ", ")
}

func vertexHeader(l *layout.Layout) string {
	if l.Grammar != layout.VertexRows || l.Source >= len(l.Header) {
		return ""
	}
	return record.Quote(l.Header[l.Source])
}

func (f fileReport) fitsCounts() bool { return slices.Contains(f.First.Counts, f.Tally.Edges-1) }

// firstRow says how a first row was read that could have been read otherwise, or gives "".
func (f fileReport) firstRow() string {
	switch {
	case f.Header != "":
		return f.Header + " is read as the header of the vertices"
	case f.First.Numbers:
		return f.First.Text + " is read as an edge; if these are pandas' numbers for the columns, pass --header"
	case f.fitsCounts():
		return f.First.Text + " is read as an edge; if it counts vertices and edges, pass " + f.First.Skip
	}
	return ""
}

// check compares a whole file with the counts that it declares.
func (f fileReport) check() error {
	d, t := f.Declared, f.Tally
	switch {
	case f.First.Doubt != "" && f.fitsCounts():
		return fmt.Errorf("%s: %s", f.URL, f.First.Doubt)
	case d == nil || d.Edges == layout.None:
	case f.Metis:
		// If the last vertex is isolated, its empty line may have lost its line end.
		if t.Lists < d.Sources-1 {
			return fmt.Errorf("%s: the file declares %d vertices, but has lines for %d; is it cut short?", f.URL, d.Sources, t.Lists)
		}
		if t.Edges != 2*d.Edges && t.Edges+t.Loops != 2*d.Edges {
			return fmt.Errorf("%s: the file declares %d edges, which makes %d neighbours, but lists %d", f.URL, d.Edges, 2*d.Edges, t.Edges)
		}
		if t.Balance != 0 {
			return fmt.Errorf("%s: METIS lists each edge alike at both its ends, and this file does not", f.URL)
		}
	case d.BothWays && f.Undirected && 2*t.Edges == d.Edges: // counted both ways, and listed once
	case t.Edges < d.Edges || t.Edges > d.Edges && (!d.BothWays || t.Edges > 2*d.Edges):
		advice := "correct the count at its top"
		if !d.Numbered && f.Undirected {
			advice += ", or pass --format edges --undirected to ignore it"
		} else if !d.Numbered {
			advice += ", or pass --format edges to ignore it"
		}
		if t.Edges < d.Edges {
			advice = "is it cut short? If not, " + advice
		}
		return fmt.Errorf("%s: the file declares %d edges, but has %d; %s", f.URL, d.Edges, t.Edges, advice)
	}
	return nil
}
