// Package savedfile reads and writes the files of a saved graph as named arrays under checksums. What the arrays
// mean is for package saved of the graph engine.
//
// It is not for users, and may change in any release.
package savedfile

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
)

// Format is the ending of a part's name. It is not "graph", which METIS has.
const Format = "lockstep"

// Named reports whether a file is named as a part of a saved graph.
func Named(url string) bool { return strings.HasSuffix(url, "."+Format) }

// NamesTable reports whether a name has an ending that tables usually have. No saved graph is given one, so a job on
// such an input can be checked as one on a table before any file is opened.
func NamesTable(url string) bool {
	return slices.Contains([]string{".txt", ".csv", ".tsv", ".parquet", ".gz", ".zst"}, strings.ToLower(path.Ext(strings.TrimSuffix(url, "/"))))
}

// A Fact is a line of a job's summary. It can be assigned to and from a wire.Fact, whose package lies above this one.
type Fact = struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// A Header describes one part. Its fields are stored by name, so one is never renamed and keeps its meaning.
type Header struct {
	// Identity and Graph are the same in all the parts of one save.
	Identity string          `json:"identity"`
	Graph    Graph           `json:"graph"`
	Part     int             `json:"part"`
	Arrays   map[string]Span `json:"arrays"`
}

// A Span is a run of a file's bytes.
type Span struct {
	Offset int64 `json:"offset"`
	Size   int64 `json:"size"`
}

// Graph describes a whole graph.
type Graph struct {
	// First has the first key of each part, and then the number of vertices.
	First   []uint32 `json:"first"`
	Textual bool     `json:"text_ids"`
	// Partitioned is set if a program's own rule gave the vertices to the parts, and not ranges of ids.
	Partitioned bool     `json:"partitioned,omitempty"`
	Rows        []Rows   `json:"rows"`
	Columns     []Column `json:"columns,omitempty"`
	Source
}

// Source is what was learned from reading a graph's tables.
type Source struct {
	Undirected bool     `json:"undirected"`
	Kinds      []string `json:"kinds,omitempty"`
	// Listed counts the edges that were read, repeats included.
	Listed int64  `json:"listed_edges"`
	Facts  []Fact `json:"facts,omitempty"`
	// Weighted is set if some file had weights, and Unweighted if some had none, and so gave each edge the weight 1.
	Weighted   bool `json:"weighted,omitempty"`
	Unweighted bool `json:"unweighted,omitempty"`
	// NamedWeights is set if the user said what an edge weighs, and Counted if that is its number of rows.
	NamedWeights bool `json:"named_weights,omitempty"`
	Counted      bool `json:"counted,omitempty"`
	// WeightFault says why no weights are stored, and LeastFault why the least ones are not.
	WeightFault string `json:"weight_fault,omitempty"`
	LeastFault  string `json:"least_fault,omitempty"`
}

// Rows describes one set of rows. A saved graph has one, with its self loops and the direction of its source. The
// copy that a job keeps for its recovery has whichever the job built.
type Rows struct {
	Undirected bool `json:"undirected"`
	DropLoops  bool `json:"without_loops,omitempty"`
	// Edges and Loops count the distinct edges and self loops.
	Edges int64 `json:"edges"`
	Loops int64 `json:"self_loops"`
	// Least and Sum say which weights of a repeated edge it has. Merged is set if some sum in the undirected view
	// is not that of the two directions' sums, since it was rounded once.
	Least  bool `json:"least,omitempty"`
	Sum    bool `json:"sum,omitempty"`
	Merged bool `json:"merged,omitempty"`
}

// Column describes a column of the vertices.
type Column struct {
	Name string `json:"name"`
	// Type is "int", "float", "text" or "vector". The others are those of graphio.Column.
	Type     string `json:"type"`
	Width    int    `json:"width,omitempty"`
	Unsigned bool   `json:"unsigned,omitempty"`
	Infinite bool   `json:"infinite,omitempty"`
}

// Parts returns the number of parts.
func (g *Graph) Parts() int { return len(g.First) - 1 }

// Vertices returns the number of vertices.
func (g *Graph) Vertices() int64 { return int64(g.First[g.Parts()]) }

// ColumnNames returns the names of the columns.
func (g *Graph) ColumnNames() (names []string) {
	for _, c := range g.Columns {
		names = append(names, c.Name)
	}
	return names
}

// sound reports whether the counts can be those of a part, and its arrays lie aligned within size bytes.
func (h *Header) sound(size int64) bool {
	g := &h.Graph
	if h.Part < 0 || h.Part >= g.Parts() || g.First[0] != 0 || !slices.IsSorted(g.First) || g.Vertices() == 0 || len(g.Rows) == 0 {
		return false
	}
	for _, c := range g.Columns {
		if !slices.Contains([]string{"int", "float", "text", "vector"}, c.Type) || (c.Type == "vector") != (c.Width > 0) || c.Width > 1<<24 {
			return false
		}
	}
	for _, s := range h.Arrays {
		if s.Offset < alignment || s.Offset%alignment != 0 || s.Size < 0 || s.Size > size-s.Offset {
			return false
		}
	}
	return true
}

// A Label says which part of which graph a file is.
type Label struct {
	URL, Identity string
	Part, Parts   int
	// Description is a checksum of the header's Graph.
	Description uint32
}

// Whole checks that some files are all the parts of one saved graph, each once.
func Whole(labels []Label) error {
	if len(labels) == 0 {
		return errors.New("the saved graph has no parts")
	}
	first, urls := labels[0], make([]string, labels[0].Parts)
	for _, l := range labels {
		switch {
		case l.Identity != first.Identity || l.Description != first.Description || l.Parts != first.Parts:
			return fmt.Errorf("%s and %s are parts of different saved graphs, and a job opens one; give each a folder of its own", first.URL, l.URL)
		case urls[l.Part] != "":
			return fmt.Errorf("%s and %s are the same part of a saved graph; leave one out", urls[l.Part], l.URL)
		}
		urls[l.Part] = l.URL
	}
	if missing := slices.Index(urls, ""); missing >= 0 {
		return fmt.Errorf("the saved graph of %s has %d parts, but the input has only %d and lacks part-%05d.%s; name its whole folder, or save it again",
			first.URL, first.Parts, len(labels), missing, Format)
	}
	return nil
}
