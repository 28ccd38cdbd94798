package vertex_test

import (
	"cmp"
	"fmt"
	"math"
	"runtime"
	"slices"
	"testing"

	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/bsptest"
	"github.com/lockstep-bsp/lockstep/bsp/graph"
	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/sample"
	"github.com/lockstep-bsp/lockstep/bsp/graph/vertex"
)

// A wide message makes a small graph fill several blocks, bins, rounds and shipments.
type wide struct {
	From    vertex.Key
	Serial  int
	Amount  float64
	Ballast [60]int64
}

// scatter has a vertex send in every way there is: along its edges, to neighbours, to strangers, and by id.
func scatter(g sample.Graph, from vertex.Key, in []vertex.Key, sendOut func(wide), send func(vertex.Address, wide)) {
	serial := 0
	next := func() wide {
		serial++
		return wide{From: from, Serial: serial, Amount: math.Sin(float64(int(from)*31 + serial))}
	}
	for _, to := range in {
		send(to, next())
		if to%8 == 0 {
			send(vertex.ID(g.IDs[to]), next())
			send(to, next())
		}
		send(to/3, next())
	}
	sendOut(next())
}

// scattered returns the messages that scatter gives each vertex, by sender and then in the order sent.
func scattered(g sample.Graph) [][]wide {
	out, in := g.Rows(sample.Least)
	got, keys := make([][]wide, len(g.IDs)), map[vertex.Address]int{}
	for key, id := range g.IDs {
		keys[vertex.ID(id)], keys[vertex.Key(key)] = key, key
	}
	for from := range g.IDs {
		var sources []vertex.Key
		for source := range in[from] {
			sources = append(sources, vertex.Key(source))
		}
		slices.Sort(sources)
		scatter(g, vertex.Key(from), sources, func(m wide) {
			for to := range out[from] {
				got[to] = append(got[to], m)
			}
		}, func(to vertex.Address, m wide) { got[keys[to]] = append(got[keys[to]], m) })
	}
	return got
}

// runScatter has each vertex scatter once, and write what check makes of its messages.
func runScatter(t *testing.T, g sample.Graph, job bsptest.Job, options graph.Options, combine func(a, b wide) wide, check func(vertex.Key, []wide) (float64, bool)) string {
	t.Helper()
	result, err := bsptest.Run(t.Context(), func(p *bsp.Peer) error {
		loaded, err := graph.Load(p, options)
		if err != nil {
			return err
		}
		j := vertex.New[float64, wide](loaded)
		if combine != nil {
			vertex.CombineFunc(j, combine)
		}
		j.Master = func(m *vertex.Master) {
			if m.Superstep() == 1 {
				m.WakeAll()
			}
		}
		return cmp.Or(j.Run(func(v *vertex.Vertex[float64, wide], messages []wide) {
			if v.VoteToHalt(); v.Superstep() == 0 {
				var in []vertex.Key
				for source := range v.In() {
					in = append(in, source)
				}
				scatter(g, v.Key(), in, v.SendOut, v.Send)
			} else if value, right := check(v.Key(), messages); right {
				v.Value = value
			} else {
				panic(fmt.Sprintf("vertex %q got the wrong messages", v.ID()))
			}
		}), j.Write("value"))
	}, job)
	if err != nil {
		t.Fatalf("%d tasks, %d cores, budget %d: %v", job.Tasks, job.Cores, job.MemoryBudget, err)
	}
	return result.Output
}

func TestManyMessagesArriveInOrder(t *testing.T) {
	g := sample.Random(5, 5000, 15000)
	want := scattered(g)
	for _, c := range []struct {
		tasks, workers int
		budget         int64
		partition      func(string, int) int
	}{{1, 1, 0, nil}, {3, 2, 1, nil}, {2, 1, 0, byChecksum}} {
		job := g.Job(t)
		job.Tasks, job.Workers, job.Cores, job.MemoryBudget = c.tasks, c.workers, 2, c.budget
		runScatter(t, g, job, graph.Options{Partition: c.partition}, nil, func(key vertex.Key, messages []wide) (float64, bool) {
			return 0, slices.Equal(messages, want[key])
		})
	}
}

// Sums of floats round differently in another order, so equal bytes show an equal order.
func TestNeitherRoundsNorTheBudgetChangeABit(t *testing.T) {
	g := sample.Random(6, 5000, 30000)
	all := scattered(g)
	add := func(a, b wide) wide { return wide{Serial: a.Serial + b.Serial, Amount: a.Amount + b.Amount} }
	check := func(key vertex.Key, messages []wide) (float64, bool) {
		var got, want wide
		for _, m := range all[key] {
			want = add(want, m)
		}
		for _, m := range messages {
			got = add(got, m)
		}
		return got.Amount, len(messages) == min(len(all[key]), 1) && got.Serial == want.Serial && math.Abs(got.Amount-want.Amount) < 1e-9
	}
	for tasks := 1; tasks <= 2; tasks++ {
		job := g.Job(t)
		job.Tasks, job.Cores = tasks, 1
		want := runScatter(t, g, job, graph.Options{}, add, check)
		job.Cores, job.Workers, job.MemoryBudget = 3, tasks, 1
		if runScatter(t, g, job, graph.Options{}, add, check) != want {
			t.Errorf("with %d tasks, the results differ", tasks)
		}
	}
}

func TestCombinedMessagesAreNotKept(t *testing.T) {
	const repeats, edges = 400, 20000
	type v = vertex.Vertex[int, int]
	var before, after runtime.MemStats
	run := program(func(j *vertex.Job[int, int]) func(*v, []int) {
		vertex.Combine(j, graph.Sum)
		runtime.ReadMemStats(&before)
		j.Master = func(*vertex.Master) { runtime.ReadMemStats(&after) }
		return func(v *v, _ []int) {
			for to := range v.Out() {
				for i := 0; i < repeats && v.Superstep() == 0; i++ {
					v.Send(to, 1)
				}
			}
			v.VoteToHalt()
		}
	})
	job := sample.Random(7, edges/2, edges).Job(t)
	job.Tasks, job.Cores = 1, 1
	if _, err := bsptest.Run(t.Context(), run, job); err != nil {
		t.Fatal(err)
	}
	if bytes := after.TotalAlloc - before.TotalAlloc; bytes > 4*repeats*edges {
		t.Errorf("%d messages of 8 bytes took %d", repeats*edges, bytes)
	}
}

// A task remembers the ids that it has looked up, but not across a recovery.
func TestARecoveryChangesNoBitOfWhatIsSentByID(t *testing.T) {
	type v = vertex.Vertex[float64, float64]
	g := sample.Random(8, 40, 200)
	run := program(func(j *vertex.Job[float64, float64]) func(*v, []float64) {
		vertex.Combine(j, graph.Sum)
		return func(v *v, messages []float64) {
			if v.VoteToHalt(); len(messages) > 0 {
				v.Value = messages[0]
			}
			for i := 0; i < 9 && v.Superstep() < 4; i++ {
				to := (int(v.Key()) + i*i) % len(g.IDs)
				v.Send(vertex.ID(g.IDs[to]), math.Sin(v.Value+float64(i)))
				v.Send(vertex.Key(to), math.Cos(float64(v.Key())))
			}
		}
	})
	var outputs []string
	job := g.Job(t)
	job.Tasks = 2
	for _, job.CrashEverySuperstep = range []bool{false, true} {
		result, err := bsptest.Run(t.Context(), run, job)
		if err != nil {
			t.Fatal(err)
		}
		outputs = append(outputs, result.Output)
	}
	if outputs[0] != outputs[1] {
		t.Error("the results differ")
	}
}
