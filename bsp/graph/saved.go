package graph

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/graph/graphio"
	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/data"
	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/load"
	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/saved"
	"github.com/lockstep-bsp/lockstep/bsp/internal/worker"
	"github.com/lockstep-bsp/lockstep/bsp/private/savedfile"
	"github.com/lockstep-bsp/lockstep/bsp/storage"
)

// A saved graph stands for a job's one table of edges. If it has a part for each task, and nothing else has a say in
// the layout, its arrays are used in place. Otherwise it is read as a table, and built anew.

// NamesWeights reports whether the options of some tables say what an edge weighs, by naming a column of weights or by
// counting repeats. A program that can do with or without weights should then use them. See also [SavedWithWeights].
func NamesWeights(tables []Table) bool {
	return slices.ContainsFunc(tables, func(t Table) bool { return !t.Vertices && (len(t.Options.Columns) == 3 || t.Options.CountRepeats) })
}

// SavedWithWeights is [NamesWeights] for the tables that the job's input was saved from. It is false if the input is
// not a saved graph. It is collective.
func SavedWithWeights(p *bsp.Peer, tables []Table) (bool, error) {
	p.Phase(bsp.Load)
	defer p.Phase(bsp.Compute)
	g, _, err := openSaved(p, tables)
	return g != nil && g.NamedWeights, err
}

// openSaved returns the saved graph among some tables, if there is one, and whether it is all their input. It is collective.
func openSaved(p *bsp.Peer, tables []Table) (g *saved.Graph, alone bool, err error) {
	var found struct {
		// Part is the URL of a part, and Table the number of its table. Edges and Vertices are URLs of other inputs.
		Part, Edges, Vertices string
		Table                 int
	}
	var parts []storage.Range
	for _, r := range p.Split().Ranges {
		switch i := slices.IndexFunc(tables, func(t Table) bool { return t.Role == r.Role }); {
		case i < 0:
		case savedfile.Named(r.File.URL) && (found.Part == "" || found.Table == i):
			found.Part, found.Table, parts = r.File.URL, i, append(parts, r)
		case tables[i].Vertices && !savedfile.Named(r.File.URL):
			found.Vertices = r.File.URL
		default:
			found.Edges = r.File.URL
		}
	}
	all := bsp.AllGather(p, found)
	found.Part, found.Edges, found.Vertices = "", "", ""
	for _, other := range all {
		if found.Part == "" {
			found.Part, found.Table = other.Part, other.Table
		} else if other.Table != found.Table {
			other.Edges = cmp.Or(other.Edges, other.Part)
		}
		found.Edges, found.Vertices = cmp.Or(found.Edges, other.Edges), cmp.Or(found.Vertices, other.Vertices)
	}
	if found.Part == "" {
		return nil, false, nil
	}
	folder := storage.Dir(found.Part)
	switch flag := readingFlag(tables[found.Table].Options, found.Vertices != ""); {
	case tables[found.Table].Vertices:
		return nil, false, fmt.Errorf("%s is a saved graph, and not a table of vertices; give it as the edges", folder)
	case found.Edges != "":
		return nil, false, fmt.Errorf("%s is a saved graph, which takes no more edges such as those of %s; save all the tables again as one graph", folder, found.Edges)
	case flag != "":
		return nil, false, fmt.Errorf("%s is a saved graph, whose tables have been read already, so --%s cannot apply; leave it out, or save the tables again with it", folder, flag)
	}
	var pieces []saved.Piece
	for _, r := range parts {
		content, err := (*worker.Task)(p).Map(r.File)
		if err != nil {
			return nil, false, err
		}
		size := float64(r.File.Size)
		pieces = append(pieces, saved.Piece{URL: r.File.URL, Bytes: content, From: float64(r.Offset) / size, To: float64(r.Offset+r.Length) / size})
	}
	g, err = saved.Open(p, pieces)
	return g, found.Vertices == "", err
}

// readingFlag names an option that only a table could heed. Some are also meant for the tables of vertices.
func readingFlag(o graphio.Options, vertices bool) string {
	if vertices {
		o.Header, o.Missing, o.Decimal, o.LiteralQuotes, o.BackslashQuotes = nil, nil, 0, false, false
		if o.Format == "edges" { // It takes their ids as written.
			o.Format = ""
		}
	}
	return o.TableFlag()
}

// adoptSaved takes over what the saved graph knows of its tables, and refuses what they cannot give any more.
func (in *input) adoptSaved() error {
	g, folder := in.saved, storage.Dir(in.saved.URL)
	in.Source = g.Source
	if !in.Undirected && slices.ContainsFunc(in.given, func(t Table) bool { return !t.Vertices && t.Options.Undirected }) {
		in.Undirected, in.Facts = true, slices.Clone(in.Facts)
		for i, fact := range in.Facts {
			if fact.Name == "direction" {
				in.Facts[i].Value = "undirected"
			}
		}
	}
	for _, form := range in.forms() {
		switch {
		case in.KeepRepeats:
			return fmt.Errorf("the program reads the properties of each row of edges, which the saved graph %s does not hold; give it the tables", folder)
		case form.Weighted && g.WeightFault != "":
			return fmt.Errorf("the program reads weights, but %s was saved without them; save it again, once this is mended: %s", folder, g.WeightFault)
		case in.weights == graphio.RequireWeights && g.Unweighted:
			return fmt.Errorf("the program needs a weight on each edge, but %s was saved without; "+
				"save it again with --columns SOURCE,TARGET,WEIGHT or --count-repeats", folder)
		case !g.Yields(0, form):
			return fmt.Errorf("the saved graph %s cannot serve this program: %s", folder, cmp.Or(g.LeastFault, "it was made for one job"))
		}
	}
	return nil
}

// useInPlace makes the bases of a graph whose parts are the tasks' shares. Set says which rows give each. It is collective.
func (in *input) useInPlace(g *saved.Graph, v *data.Vertices, set func(base int) int) (err error) {
	in.bases, in.columns = nil, nil
	for i, form := range load.Bases(in.forms()) {
		base, err := g.View(v, set(i), form)
		if err != nil {
			return err
		}
		in.bases = append(in.bases, base)
	}
	if in.withColumns {
		in.columns, err = g.OwnColumns()
	}
	return err
}

func (in *input) mapSaved() error {
	v, err := in.saved.Vertices(in.ValueBytes)
	if err != nil {
		return err
	}
	in.p.DependOn([]byte(in.saved.Identity))
	return in.useInPlace(in.saved, v, func(int) int { return 0 })
}

// withSaved returns the saved graph as a table, and the tables of vertices. Any other table of edges is empty.
func (in *input) withSaved() []*source {
	edges := &source{}
	if kinds := in.saved.Kinds; len(kinds) == 1 { // Its ids are bare, until a table has another kind.
		edges.Options.Kinds = [2]string{kinds[0], kinds[0]}
	}
	return append([]*source{edges}, slices.DeleteFunc(in.tables, func(t *source) bool { return !t.Vertices })...)
}

// feedSaved is readTable for the table of the saved graph.
func (in *input) feedSaved(t *source) error {
	var least, sum bool
	for _, form := range in.forms() {
		least, sum = least || form.Weighted && !form.SumRepeats, sum || form.SumRepeats
	}
	part := in.NewPart(t.Name, false, t.Options.Kinds)
	t.found = true
	if len(in.saved.Kinds) > 1 {
		t.summary.Sides = in.saved.Kinds
	}
	t.reports = []graphio.Report{graphio.ReportOfIDs(storage.Dir(in.saved.URL), !in.saved.Textual)}
	return in.saved.Feed(least, sum, part.Add)
}

// savedColumns puts those of a saved graph that was built anew before the columns of the tables. It is collective.
func (in *input) savedColumns() error {
	var prefix string
	if len(in.saved.Kinds) == 1 && len(in.Kinds) > 1 {
		prefix = in.saved.Kinds[0] + ":"
	}
	for _, c := range in.columns {
		if slices.Contains(in.saved.ColumnNames(), c.Name) {
			return fmt.Errorf("the saved graph %s has a column %q already, and so has a table of vertices; rename that one or leave it out",
				storage.Dir(in.saved.URL), c.Name)
		}
	}
	columns, err := in.saved.MoveColumns(in.bases[0].Vertices, prefix)
	in.columns = append(columns, in.columns...)
	return err
}

// savedFact is the summary's line about how the saved graph was opened.
func (in *input) savedFact(mapped bool) string {
	switch parts := in.saved.Parts(); {
	case mapped:
		return "mapped"
	case parts != in.p.Size():
		return fmt.Sprintf("built anew, since it was saved with --tasks %d; that count opens it fastest", parts)
	}
	return "built anew, since tables of vertices or a partitioner have a say in its layout"
}

func describeSaved(g *Graph, columns []graphio.Column) string {
	text := fmt.Sprintf("%d vertices and %d edges, for --tasks %d", g.Vertices(), g.Edges(), g.peer.Size())
	var names []string
	for _, c := range columns {
		names = append(names, c.Name)
	}
	if len(names) > 0 {
		text += ", with " + strings.Join(names, ", ")
	}
	return text
}
