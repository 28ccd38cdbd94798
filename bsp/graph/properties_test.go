package graph_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"iter"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/bsptest"
	"github.com/lockstep-bsp/lockstep/bsp/graph"
	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/sample"
)

func TestPropertiesKeepEveryRowInOneOrder(t *testing.T) {
	type row struct {
		Label  string
		Amount float64
	}
	type own struct{ Place int }
	type listed struct {
		other int
		row
	}
	sample.Each(t, 24, func(t *testing.T, s sample.Graph, job bsptest.Job) {
		options := graph.Options{DropLoops: len(s.Edges)%3 == 0}
		var edges, vertices strings.Builder
		want := [2][][]listed{make([][]listed, len(s.IDs)), make([][]listed, len(s.IDs))}
		for i, e := range s.Edges {
			r := row{[]string{"", "call", "mail"}[i%3], 1 - e.Weight}
			fmt.Fprintf(&edges, " %s,%s,%v,%s", s.IDs[e.From], s.IDs[e.To], r.Amount, r.Label)
			if e.From == e.To && options.DropLoops {
				continue
			}
			want[0][e.From], want[1][e.To] = append(want[0][e.From], listed{e.To, r}), append(want[1][e.To], listed{e.From, r})
			if s.Undirected && e.From != e.To {
				want[1][e.From], want[0][e.To] = append(want[1][e.From], listed{e.To, r}), append(want[0][e.To], listed{e.From, r})
			}
		}
		for place, id := range s.IDs {
			fmt.Fprintf(&vertices, " %s,%d", id, -place)
		}
		job.Inputs, job.Vertices = []string{csvFile(t, "src,dst,amount,label"+edges.String())}, csvFile(t, "id,place"+vertices.String())
		job.Settings["header"], job.Settings["format"] = "true", "edges"
		_, err := bsptest.Run(t.Context(), func(p *bsp.Peer) error {
			g, properties, err := graph.LoadProperties[row, own](p, options)
			if err != nil {
				return err
			}
			for v := range g.Owned() {
				if got := properties.Vertex(v); got.Place != -int(g.Key(v)) {
					return fmt.Errorf("the vertex with key %d has %v", g.Key(v), got)
				}
				for side, edges := range []iter.Seq2[graph.Vertex, row]{properties.Out(v), properties.In(v)} {
					var got []listed
					for u, r := range edges {
						got = append(got, listed{int(g.Key(u)), r})
					}
					want := slices.SortedFunc(slices.Values(want[side][g.Key(v)]), func(a, b listed) int {
						return cmp.Or(a.other-b.other, cmp.Compare(a.Label, b.Label), cmp.Compare(a.Amount, b.Amount))
					})
					if !slices.Equal(got, want) {
						return fmt.Errorf("%s has on side %d the edges %v, want %v", g.ID(v), side, got, want)
					}
				}
			}
			return nil
		}, job)
		if err != nil {
			t.Fatal(err)
		}
	})
}

// printed writes each vertex's properties, and those of its out-edges, as JSON.
func printed[E, V any](p *bsp.Peer) error {
	g, properties, err := graph.LoadProperties[E, V](p, graph.Options{})
	if err != nil {
		return err
	}
	for _, key := range g.Keys([]string{"a", "b"}) {
		v, owned := g.Vertex(key)
		if !owned {
			continue
		}
		all := []any{properties.Vertex(v)}
		for _, e := range properties.Out(v) {
			all = append(all, e)
		}
		if err := json.NewEncoder(p.Output()).Encode(all); err != nil {
			return err
		}
	}
	return nil
}

func TestFieldsTakeTheirColumns(t *testing.T) {
	type none = struct{}
	type day time.Weekday
	type every struct {
		Small   int8
		Wide    *uint16
		Day     day `column:"#"`
		Share   float32
		IsFraud bool
		SentAt  *time.Time
		Note    *string
		Left    []int `column:"-"`
	}
	type number struct{ N int32 }
	for name, c := range map[string]struct {
		run                   func(*bsp.Peer) error
		edges, vertices, want string
	}{
		"every type": {
			printed[every, none], "src,dst,small,WIDE,#,share,is.fraud,sent_at,note a,b,-3,65535,2,-0.1,true,1969-12-31T23:00:00-02:00,hi b,a,1,,0,2,0,,", "",
			`[{},{"Small":-3,"Wide":65535,"Day":2,"Share":-0.1,"IsFraud":true,"SentAt":"1970-01-01T01:00:00Z","Note":"hi","Left":null}] ` +
				`[{},{"Small":1,"Wide":null,"Day":0,"Share":2,"IsFraud":false,"SentAt":null,"Note":null,"Left":null}]`,
		},
		"repeats without properties": {printed[none, none], "src,dst a,b a,b", "", "[{},{},{}] [{}]"},
		"a vertex without a row": {
			printed[none, struct {
				N    *int
				Name string
			}], "src,dst a,b", "id,name,n b,Bo,-1", `[{"N":null,"Name":""},{}] [{"N":-1,"Name":"Bo"}]`,
		},
		"that needs one":   {printed[none, number], "src,dst a,b", "id,n b,1", `error: the vertex "a" has no value in the column "N"`},
		"no table":         {printed[none, number], "src,dst a,b", "", "error: pass their table with --vertices"},
		"an empty cell":    {printed[number, none], "src,dst,n a,b,1 b,a,", "", `error: table.csv:3: the column "N" has no value`},
		"a wrong cell":     {printed[number, none], "src,dst,n a,b,1 b,a,1.5", "", `error: table.csv:3: "1.5" in the column "N"`},
		"no such column":   {printed[number, none], "src,dst,m a,b,1", "", `error: there is no column "N"`},
		"too large":        {printed[number, none], "src,dst,n a,b,3000000000", "", `error: an edge of the vertex "a" has 3000000000 in the column "N"`},
		"negative":         {printed[struct{ N uint64 }, none], "src,dst,n a,b,-1", "", "error: does not fit the field N"},
		"too large a real": {printed[struct{ N float32 }, none], "src,dst,n a,b,1e300", "", "error: does not fit the field N"},
		"no struct":        {printed[time.Time, none], "src,dst a,b", "", "error: but not into time.Time"},
		"a field of lists": {printed[struct{ N []int }, none], "src,dst a,b", "", "error: the field N of"},
	} {
		t.Run(name, func(t *testing.T) {
			job := bsptest.Job{Inputs: []string{csvFile(t, c.edges)}}
			if c.vertices != "" {
				job.Vertices = csvFile(t, c.vertices)
			}
			expect(t, job, c.want, c.run)
		})
	}
}
