package vertex_test

import (
	"regexp"
	"testing"
	"time"

	"github.com/lockstep-bsp/lockstep/bsp/bsptest"
	"github.com/lockstep-bsp/lockstep/bsp/graph/vertex"
)

// wantWritten checks what is written for one vertex that holds value.
func wantWritten[V any](t *testing.T, value V, want string) {
	t.Helper()
	job := input(t, "1 1\n")
	job.SingleFile = true
	result, err := bsptest.Run(t.Context(), once(func(v *vertex.Vertex[V, int]) { v.Value = value }), job)
	if err != nil || result.Output != want {
		t.Errorf("%T: got %q, %v, want %q", value, result.Output, err, want)
	}
}

type colour int

func (c colour) String() string { return []string{"red", "green"}[c] }

func TestEmbeddedFieldsHideNothing(t *testing.T) {
	type Trip struct {
		time.Duration
		Hops int
	}
	type painted struct {
		colour
		Coats int
	}
	type place struct{ X, Y int }
	type visit struct {
		place
		Count int
	}
	trip := Trip{time.Second, 3}
	wantWritten(t, trip, "id,Duration,Hops\n1,1s,3\n")
	wantWritten(t, &trip, "id,value\n1,[1s 3]\n")
	wantWritten(t, []Trip{trip}, "id,value\n1,[[1s 3]]\n")
	wantWritten(t, struct{ Best Trip }{trip}, "id,Best\n1,[1s 3]\n")
	wantWritten(t, struct{ Trip }{trip}, "id,Trip\n1,[1s 3]\n")
	wantWritten(t, struct{ time.Duration }{time.Second}, "id,value\n1,1s\n")
	wantWritten(t, painted{1, 2}, "id,colour,Coats\n1,green,2\n")
	wantWritten(t, map[int]painted{7: {1, 2}}, "id,value\n1,map[7:[green 2]]\n")
	wantWritten(t, visit{place{4, 5}, 6}, "id,place,Count\n1,[4 5],6\n")
}

func TestNumbersKeepTheirDigits(t *testing.T) {
	wantWritten(t, float32(0.1), "id,value\n1,0.1\n")
	wantWritten(t, struct{ Share float32 }{0.1}, "id,Share\n1,0.1\n")
	wantWritten(t, uint64(1<<63), "id,value\n1,9223372036854775808\n")
}

func TestAGraphFileHasTheEdgesThatAreLeft(t *testing.T) {
	type v = vertex.Vertex[int, int]
	for want, change := range map[string]func(*v){
		`1>2 2>3 `:       func(*v) {},
		`2>3 `:           func(v *v) { v.RemoveVertex(vertex.ID("1")) },
		`2>3 3>1 `:       func(v *v) { v.RemoveEdge(vertex.ID("1"), vertex.ID("2")); v.AddEdge(vertex.ID("3"), vertex.ID("1"), 1) },
		`1>2 2>3 new>1 `: func(v *v) { v.AddVertex("new", 0); v.AddEdge(vertex.ID("new"), vertex.ID("1"), 1) },
	} {
		job := input(t, "1 2\n2 3\n")
		job.Tasks, job.Format, job.SingleFile = 2, "graphml", true
		result, err := bsptest.Run(t.Context(), once(change), job)
		got := ""
		for _, ends := range regexp.MustCompile(`source="(\w+)" target="(\w+)"`).FindAllStringSubmatch(result.Output, -1) {
			got += ends[1] + ">" + ends[2] + " "
		}
		if err != nil || got != want {
			t.Errorf("got %q, %v, want %q", got, err, want)
		}
	}
}

func TestKeysKeepTheirTypeWhenVerticesGo(t *testing.T) {
	job := input(t, "1 2\n2 3\n")
	job.Tasks, job.Format = 2, "jsonl"
	result, err := bsptest.Run(t.Context(), once(func(v *vertex.Vertex[vertex.Key, int]) {
		v.RemoveVertex(vertex.ID("1"))
		v.Value = vertex.NoKey
		for from := range v.In() {
			if v.ID() == "2" {
				v.Value = from
			}
		}
	}), job)
	if want := `{"id":2,"value":1}` + "\n" + `{"id":3,"value":null}` + "\n"; err != nil || result.Output != want {
		t.Errorf("got %q, %v, want %q", result.Output, err, want)
	}
}
