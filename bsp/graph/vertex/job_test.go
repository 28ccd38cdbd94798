package vertex_test

import (
	"bytes"
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/bsptest"
	"github.com/lockstep-bsp/lockstep/bsp/graph"
	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/sample"
	"github.com/lockstep-bsp/lockstep/bsp/graph/vertex"
	"github.com/lockstep-bsp/lockstep/bsp/internal/value"
)

// program loads the input, has setUp make the compute function, runs it and writes the values.
func program[V, M any](setUp func(*vertex.Job[V, M]) func(*vertex.Vertex[V, M], []M)) func(*bsp.Peer) error {
	return func(p *bsp.Peer) error {
		g, err := graph.Load(p, graph.Options{})
		if err != nil {
			return err
		}
		job := vertex.New[V, M](g)
		if err := job.Run(setUp(job)); err != nil {
			return err
		}
		return job.Write("value")
	}
}

// once is a program in which each vertex acts in superstep 0, and halts.
func once[V any](act func(*vertex.Vertex[V, int])) func(*bsp.Peer) error {
	return program(func(*vertex.Job[V, int]) func(*vertex.Vertex[V, int], []int) {
		return func(v *vertex.Vertex[V, int], _ []int) {
			if v.VoteToHalt(); v.Superstep() == 0 {
				act(v)
			}
		}
	})
}

func input(t testing.TB, edges string) bsptest.Job {
	return bsptest.Job{Inputs: []string{sample.File(t, edges)}, Format: "csv"}
}

func wants(want string) func(*testing.T, bsptest.Result) {
	return func(t *testing.T, result bsptest.Result) {
		t.Helper()
		if result.Output != want {
			t.Errorf("got\n%swant\n%s", result.Output, want)
		}
	}
}

func TestMistakesAreNamed(t *testing.T) {
	type v = vertex.Vertex[int, int]
	type secret struct{ text string }
	type hop struct{ via, to vertex.Key }
	idle := func(v *v, _ []int) { v.VoteToHalt() }
	for want, run := range map[string]func(*bsp.Peer) error{
		`vertex "1" has a message or an edge for "01"`: once(func(v *v) { v.Send(vertex.ID("01"), 0) }),
		`an edge for "9", but the graph has no such`:   once(func(v *v) { v.AddEdge(v.Key(), vertex.Int(9), 1) }),
		"NoKey or made up":                             once(func(v *v) { v.Send(vertex.NoKey, 0) }),
		"an empty id":                                  once(func(v *v) { v.AddVertex("", 0) }),
		"text is unexported":                           once(func(v *vertex.Vertex[secret, int]) { v.Value.text = "lost" }),
		"hop has no exported field":                    once(func(v *vertex.Vertex[hop, int]) { v.Value = hop{via: 0, to: 1} }),
		"has no exported field to write":               once(func(*vertex.Vertex[struct{ Hops []hop }, int]) {}),
		`set for vertex "9"`: program(func(j *vertex.Job[int, int]) func(*v, []int) {
			j.Set("9", 1)
			return idle
		}),
		"Combine must be called before": program(func(j *vertex.Job[int, int]) func(*v, []int) {
			j.Master = func(*vertex.Master) { vertex.Combine(j, graph.Sum) }
			return idle
		}),
		"only once": program(func(j *vertex.Job[int, int]) func(*v, []int) {
			_ = j.Run(idle)
			return idle
		}),
	} {
		job := input(t, "1 2\n")
		job.Tasks = 2
		if _, err := bsptest.Run(t.Context(), run, job); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got the error %v, want one with %q", err, want)
		}
	}
}

func TestValuesAreWrittenByType(t *testing.T) {
	type all struct {
		Count  uint8
		Huge   uint64
		Done   bool
		Name   string
		Took   time.Duration
		Maybe  *int
		Peer   vertex.Key
		Shares map[vertex.Key]float64
		Hops   []struct{ Via, To vertex.Key }
	}
	run := once(func(v *vertex.Vertex[all, int]) {
		if v.ID() == "10" {
			v.Value = all{7, math.MaxUint64, true, "x,y", time.Second, new(4), 1, map[vertex.Key]float64{1: 0.5, 0: 2},
				[]struct{ Via, To vertex.Key }{{0, 1}}}
		}
	})
	bsptest.Check(t, run, input(t, "10 20\n"), wants("id,Count,Huge,Done,Name,Took,Maybe,Peer,Shares,Hops\n"+
		"10,7,18446744073709551615,true,\"x,y\",1s,4,20,map[10:2 20:0.5],[[10 20]]\n20,0,0,false,,0s,,10,map[],[]\n"))
}

func TestAKeyIsWrittenAsItsIDAfterItsVertexHasGone(t *testing.T) {
	run := once(func(v *vertex.Vertex[vertex.Key, int]) {
		v.AddVertex("15", 1)
		v.RemoveVertex(vertex.Key(0))
	})
	bsptest.Check(t, run, input(t, "10 20\n"), wants("id,value\n15,20\n20,10\n"))
}

func TestAPreviewOfKeysShowsRows(t *testing.T) {
	job := input(t, "10 20\n")
	job.Format = ""
	run := once(func(v *vertex.Vertex[vertex.Key, int]) { v.Value = 1 - v.Key() })
	bsptest.Check(t, run, job, wants("id  value\n10  20\n20  10\n"))
}

func TestEachReceiverOwnsItsMessage(t *testing.T) {
	type v = vertex.Vertex[[]int, []int]
	run := program(func(*vertex.Job[[]int, []int]) func(*v, [][]int) {
		return func(v *v, messages [][]int) {
			if v.VoteToHalt(); v.Superstep() == 0 {
				v.Value = []int{10}
				v.SendOut(v.Value)
			} else {
				v.Value = messages[0]
				v.Value[0] += int(v.Key())
			}
		}
	})
	bsptest.Check(t, run, input(t, "0 1\n0 2\n"), wants("id,value\n0,[10]\n1,[11]\n2,[12]\n"))
}

func TestAnAggregatorLeavesItsTermsAlone(t *testing.T) {
	type v = vertex.Vertex[[]int, int]
	run := program(func(j *vertex.Job[[]int, int]) func(*v, []int) {
		sum := vertex.NewAggregator(j, "sum", []int{0}, func(a, b []int) []int { a[0] += b[0]; return a })
		return func(v *v, _ []int) {
			if v.Superstep() == 0 {
				v.Value = []int{1 + int(v.Key())}
				sum.Add(v, v.Value)
			} else if v.Value = append(v.Value, sum.Value()[0]); v.Superstep() == 2 {
				v.VoteToHalt()
			}
		}
	})
	bsptest.Check(t, run, input(t, "0 1\n0 2\n"), wants("id,value\n0,[1 6 0]\n1,[2 6 0]\n2,[3 6 0]\n"))
}

func TestAggregatorsOfOneNameStayApart(t *testing.T) {
	run := func(p *bsp.Peer) error {
		g, err := graph.Load(p, graph.Options{})
		if err != nil {
			return err
		}
		for _, combine := range []func(a, b int) int{bsp.Sum[int], bsp.Max[int]} {
			job := vertex.New[int, int](g)
			total, twin := vertex.NewAggregator(job, "total", 0, combine), vertex.NewAggregator(job, "total", 0, combine)
			err := job.Run(func(v *vertex.Vertex[int, int], _ []int) {
				total.Add(v, total.Value()+int(v.Key()))
				twin.Add(v, 10)
				v.VoteToHalt()
			})
			if err != nil {
				return err
			}
			if p.Rank() == 0 {
				fmt.Fprintln(p.Output(), total.Value(), twin.Value())
			}
		}
		return nil
	}
	bsptest.Check(t, run, input(t, "0 1\n0 2\n"), wants("3 30\n2 10\n"))
}

// Sums of floats round differently in another order, so equal bytes show an equal order.
func TestCoresChangeNoBit(t *testing.T) {
	type v = vertex.Vertex[float64, float64]
	job := sample.Random(5, 4000, 30000).Job(t)
	job.Tasks = 2
	for name, combine := range map[string]func(*vertex.Job[float64, float64]){
		"Sum":        func(j *vertex.Job[float64, float64]) { vertex.Combine(j, graph.Sum) },
		"a function": func(j *vertex.Job[float64, float64]) { vertex.CombineFunc(j, bsp.Sum) },
	} {
		run := program(func(j *vertex.Job[float64, float64]) func(*v, []float64) {
			combine(j)
			total := vertex.NewAggregator(j, "total", 0.0, bsp.Sum)
			return func(v *v, messages []float64) {
				v.Value = math.Sin(float64(v.Key()) + total.Value())
				for _, m := range messages {
					v.Value += m
				}
				if total.Add(v, v.Value); v.Superstep() == 3 {
					v.VoteToHalt()
					return
				}
				if v.Key()%[]vertex.Key{1, 2, 50}[v.Superstep()] == 0 {
					v.SendOut(v.Value)
				}
				for to := range v.In() {
					v.Send(to, v.Value)
				}
			}
		})
		outputs := map[string]bool{}
		for _, job.Cores = range []int{1, 2, 5} {
			result, err := bsptest.Run(t.Context(), run, job)
			if err != nil {
				t.Fatal(err)
			}
			outputs[result.Output] = true
		}
		if len(outputs) != 1 {
			t.Errorf("with %s, three numbers of cores gave %d results", name, len(outputs))
		}
	}
}

func TestACheckpointHoldsOnlyTheRowsThatChanged(t *testing.T) {
	const n = 100
	var clique strings.Builder
	for i := range n * n {
		fmt.Fprintln(&clique, i/n, i%n)
	}
	var sizes []int
	type v = vertex.Vertex[int, int]
	run := program(func(j *vertex.Job[int, int]) func(*v, []int) {
		vertex.Combine(j, graph.Sum)
		j.Master = func(*vertex.Master) {
			var saved bytes.Buffer
			state, err := value.NewState(j.State()...)
			if err != nil || state.Encode(&saved) != nil {
				t.Errorf("the state cannot be saved: %v", err)
			}
			sizes = append(sizes, saved.Len())
		}
		return func(v *v, _ []int) {
			if v.Superstep() == 0 {
				v.SendOut(1)
				v.AddEdge(v.Key(), v.Key(), 1) // It is there already.
			} else {
				v.RemoveEdge(vertex.Key(3), vertex.Key(4))
				v.VoteToHalt()
			}
		}
	})
	if _, err := bsptest.Run(t.Context(), run, input(t, clique.String())); err != nil {
		t.Fatal(err)
	}
	// A vertex takes 21 bytes, the variables under 200 in all, and a changed row 16 for each edge.
	if len(sizes) != 3 || sizes[0] > 21*n+200 || sizes[1] != sizes[0] || sizes[2] < 2*16*(n-1) || sizes[2] > sizes[0]+2*16*n {
		t.Errorf("the checkpoints of %d vertices and %d edges take %v bytes", n, n*n, sizes)
	}
}
