package graph_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/bsptest"
	"github.com/lockstep-bsp/lockstep/bsp/graph"
	"github.com/lockstep-bsp/lockstep/bsp/graph/graphio"
	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/sample"
	"github.com/lockstep-bsp/lockstep/bsp/storage"
)

// csvFile writes a file whose rows are given between spaces.
func csvFile(t *testing.T, rows string) string {
	path := filepath.Join(t.TempDir(), "table.csv")
	if err := os.WriteFile(path, []byte(strings.ReplaceAll(rows, " ", "\n")), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// expect runs a program on several numbers of tasks. It must write want, with spaces for line ends, or if
// want starts with "error: ", fail with the rest in its message.
func expect(t *testing.T, job bsptest.Job, want string, run func(*bsp.Peer) error) (result bsptest.Result) {
	t.Helper()
	for _, job.Tasks = range []int{1, 2, 7} {
		var err error
		job.Format, job.Cores, job.MemoryBudget = "csv", 3, int64(1-job.Tasks%2)
		result, err = bsptest.Run(t.Context(), run, job)
		if cause, fails := strings.CutPrefix(want, "error: "); fails {
			if err == nil || !strings.Contains(err.Error(), cause) {
				t.Errorf("on %d tasks the error is %v, want %q", job.Tasks, err, cause)
			}
		} else if got := strings.Join(strings.Fields(result.Output), " "); err != nil || got != want {
			t.Errorf("on %d tasks got %q and %v, want %q", job.Tasks, got, err, want)
		}
	}
	return result
}

// strengths writes the weight of each vertex's out-edges, and its columns.
func strengths(view graph.Options, tables ...graph.Table) func(*bsp.Peer) error {
	for i := range tables {
		if tables[i].Name = fmt.Sprint("table ", i+1); tables[i].Vertices {
			tables[i].Options.AllProperties = true
		}
	}
	return func(p *bsp.Peer) error {
		loaded, err := graph.LoadTables(p, tables, view)
		if err != nil {
			return err
		}
		g, err := loaded.View(0)
		if err != nil {
			return err
		}
		out := graph.Fill(g, 0.0)
		g.Each(func(v graph.Vertex) { out[v] = g.Out.Strength(v) })
		return g.Write(graph.Scores("out", out), loaded.Columns...)
	}
}

func TestTables(t *testing.T) {
	type o = graphio.Options
	edges := func(options o) graph.Table { return graph.Table{Options: options} }
	vertices := func(kind, where string) graph.Table {
		return graph.Table{Role: storage.RoleVertices, Vertices: true, Options: o{Kinds: [2]string{kind}, Where: where}}
	}
	link := func(from, to string) graph.Table {
		return edges(o{Columns: []string{from, to}, Kinds: [2]string{from, to}, Missing: []string{""}})
	}
	const (
		customers = "customer,email,phone 1,a@x,555 2,b@x,555 10,b@x,1 4,, ,,7"
		payments  = "src,dst,weight a,b,5 a,b,7 a,c,9"
		sides     = "%%MatrixMarket_matrix_coordinate_pattern_general 1_2_1 1_2"
	)
	least, sum := graph.Options{Weights: graphio.RequireWeights}, graph.Options{Weights: graphio.RequireWeights, SumRepeats: true}
	for name, c := range map[string]struct {
		edges, vertices string
		view            graph.Options
		tables          []graph.Table
		want            string
	}{
		"one file serves two tables": {
			edges: customers, tables: []graph.Table{link("customer", "email"), link("customer", "phone")},
			want: "id,out customer:1,2 customer:10,2 customer:2,2 customer:4,0 email:a@x,0 email:b@x,0 phone:1,0 phone:555,0 phone:7,0",
		},
		"one kind stays bare": {
			edges: "a,b 10,9", vertices: "id 8", tables: []graph.Table{edges(o{Kinds: [2]string{"user", "user"}}), vertices("user", "")},
			want: "id,out 8,0 9,0 10,1",
		},
		"a second kind among the vertices": {
			edges: "a,b 10,9", vertices: "id 9", tables: []graph.Table{edges(o{Kinds: [2]string{"user", "user"}}), vertices("film", "")},
			want: "id,out film:9,0 user:10,1 user:9,0",
		},
		"a table without kinds": {
			edges: customers, tables: []graph.Table{link("customer", "email"), edges(o{Columns: []string{"email", "phone"}, Missing: []string{""}})},
			want: "error: table 2: the other tables have the kinds customer, email",
		},
		"the sides of a file are kinds": {
			edges: sides, vertices: "id,name 2,b", tables: []graph.Table{vertices("column", ""), edges(o{Format: "mtx"})},
			want: "id,out,name column:1,0, column:2,0,b row:1,1,",
		},
		"vertices with their kinds in front": {
			edges: "user,film 1,1", vertices: "id,name film:1,Up film:2,Heat", tables: []graph.Table{link("user", "film"), vertices("", "")},
			want: "id,out,name film:1,0,Up film:2,0,Heat user:1,1,",
		},
		"vertices without them": {
			edges: "user,film 1,1", vertices: "id 2", tables: []graph.Table{link("user", "film"), vertices("", "")},
			want: `error: table 2: the table has the id "2", but the graph has the kinds film, user`,
		},
		"columns of one name join": {
			edges: "user,film 1,1", vertices: "id,name,is 1,ann,u 1,Up,f 1,Up,f 2,,f",
			tables: []graph.Table{link("user", "film"), vertices("user", "`is` == 'u'"), vertices("film", "`is` == 'f'")},
			want:   "id,out,name,is film:1,0,Up,f film:2,0,,f user:1,1,ann,u",
		},
		"two values for one vertex": {
			edges: payments, vertices: "id,branch a,north b,east a,south", tables: []graph.Table{edges(o{}), vertices("", "")},
			want: `error: the vertex "a" is listed twice, with "north" and with "south" in the column "branch"`,
		},
		"vertices that are all filtered out keep their columns": {
			edges: payments, vertices: "id,branch a,north", tables: []graph.Table{edges(o{}), vertices("", "branch == 'west'")},
			want: "id,out,branch a,2, b,0, c,0,",
		},
		"vertices with only a header keep their columns": {
			edges: payments, vertices: "id,branch ", tables: []graph.Table{edges(o{}), vertices("", "")},
			want: "id,out,branch a,2, b,0, c,0,",
		},
		"ids that a data frame made floats": {
			edges: "src,dst 1,2", vertices: "id,name 1.0,ann 2.0,bo", tables: []graph.Table{edges(o{}), vertices("", "")},
			want: "error: have a decimal point",
		},
		"one empty table": {
			edges: payments, tables: []graph.Table{edges(o{Where: "weight > 9"}), edges(o{Where: "weight > 8"})}, want: "id,out a,1 c,0",
		},
		"an empty graph": {
			edges: payments, tables: []graph.Table{edges(o{Where: "weight > 9"})}, want: `error: the graph is empty: no row passes --where "weight > 9"`,
		},
		"an error names its table": {
			edges: payments, tables: []graph.Table{edges(o{}), edges(o{Where: "cost > 9"})}, want: "error: table 2: ",
		},
		"two directions": {
			edges: payments, tables: []graph.Table{edges(o{}), edges(o{Undirected: true})}, want: "error: table 2 is undirected, but table 1 is not",
		},
		"counts add up in any view": {
			edges: payments, view: least, tables: []graph.Table{edges(o{CountRepeats: true})}, want: "id,out a,3 b,0 c,0",
		},
		"counts and weights add up": {
			edges: payments, view: sum, tables: []graph.Table{edges(o{CountRepeats: true}), edges(o{})}, want: "id,out a,24 b,0 c,0",
		},
		"counts and least weights do not": {
			edges: payments, view: least, tables: []graph.Table{edges(o{CountRepeats: true}), edges(o{})}, want: "error: table 1 counts repeats",
		},
		"an integer at both ends": {
			edges: "userId,movieId 1,20 2,21 3,22 4,23 5,24 6,1", tables: []graph.Table{edges(o{})}, want: "error: --kinds",
		},
		"no integer at both ends": {
			edges: "userId,movieId 1,20 2,20", tables: []graph.Table{edges(o{})}, want: "id,out 1,1 2,1 20,0",
		},
		"an integer at the ends of two tables": {
			edges: "userId,movieId 1,2 2,3", tables: []graph.Table{edges(o{Where: "userId == 1"}), edges(o{Where: "userId == 2"})},
			want: "error: --kinds",
		},
	} {
		t.Run(name, func(t *testing.T) {
			job := bsptest.Job{Inputs: []string{csvFile(t, c.edges)}}
			if c.edges == sides {
				job.Inputs[0] = sample.File(t, strings.NewReplacer(" ", "\n", "_", " ").Replace(sides))
			}
			if c.vertices != "" {
				job.Vertices = csvFile(t, c.vertices)
			}
			expect(t, job, c.want, strengths(c.view, c.tables...))
		})
	}
}

func TestManyTablesFitTheSummary(t *testing.T) {
	job := bsptest.Job{Inputs: []string{csvFile(t, "src,dst a,b")}}
	for tables, name := range map[int]string{2: "table 2 columns", 70: "table 2"} {
		result := expect(t, job, "id,out a,1 b,0", strengths(graph.Options{}, make([]graph.Table, tables)...))
		if !strings.Contains(result.Summary[name], `source "src"`) {
			t.Errorf("%d tables have the summary %v", tables, result.Summary)
		}
	}
}

// The sample's ids include negative ones, ones too large to have a kind packed in, and integers among texts.
func TestKindsGiveTheGraphOfTheIDsWrittenOut(t *testing.T) {
	sample.Each(t, 24, func(t *testing.T, s sample.Graph, job bsptest.Job) {
		kinds := []string{"a", "a-b"} // As texts, the ids of the second come first.
		var written strings.Builder
		for _, e := range s.Edges {
			fmt.Fprintln(&written, kinds[0]+":"+s.IDs[e.From], kinds[1]+":"+s.IDs[e.To])
		}
		if len(s.Edges) == 0 {
			return
		}
		describe := func(wantKinds []string) string {
			return onGraph(t, job, graph.Options{}, func(g *graph.Graph) error {
				if !slices.Equal(g.Kinds(), wantKinds) {
					return fmt.Errorf("the kinds are %v", g.Kinds())
				}
				rows := graph.Fill(g, "")
				g.Each(func(v graph.Vertex) {
					var keys []graph.Key
					for _, u := range g.Out.Of(v) {
						keys = append(keys, g.Key(u))
					}
					slices.Sort(keys)
					rows[v] = fmt.Sprint(keys)
				})
				return g.Write(graph.Texts("row", rows))
			}).Output
		}
		job.Vertices, job.Settings["kinds"] = "", strings.Join(kinds, ",")
		got := describe(kinds)
		job.Inputs, job.Settings["kinds"] = []string{sample.File(t, written.String())}, ""
		if want := describe(nil); got != want {
			t.Errorf("got\n%.300s\nwant\n%.300s", got, want)
		}
	})
}

func TestCountedRepeatsAddUpInALaterView(t *testing.T) {
	job := bsptest.Job{Inputs: []string{csvFile(t, "src,dst a,b a,b b,a")}, Settings: map[string]string{"count-repeats": "true"}}
	expect(t, job, "id,weight a,3 b,3", func(p *bsp.Peer) error {
		g, err := graph.Load(p, graph.Options{Weights: graphio.RequireWeights})
		if err != nil {
			return err
		}
		if g, err = graph.View(g, graph.Options{Weights: graphio.RequireWeights, Undirected: true}); err != nil {
			return err
		}
		weight := graph.Fill(g, 0.0)
		g.Each(func(v graph.Vertex) { weight[v] = g.Out.Strength(v) })
		return g.Write(graph.Scores("weight", weight))
	})
}
