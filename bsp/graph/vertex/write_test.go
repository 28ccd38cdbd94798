package vertex_test

import (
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
