package vertex_test

import (
	"fmt"
	"hash/crc32"
	"iter"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/bsptest"
	"github.com/lockstep-bsp/lockstep/bsp/graph"
	"github.com/lockstep-bsp/lockstep/bsp/graph/graphio"
	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/sample"
	"github.com/lockstep-bsp/lockstep/bsp/graph/vertex"
)

// actor is a vertex of the package or of the model.
type actor[M any] interface {
	Superstep() int
	Vertices() int
	ID() vertex.ID
	Key() vertex.Key
	VoteToHalt()
	OutDegree() int
	InDegree() int
	Out() iter.Seq2[vertex.Key, float64]
	In() iter.Seq2[vertex.Key, float64]
	Send(vertex.Address, M)
	SendOut(M)
	SendIn(M)
	AddVertex(vertex.ID, int64)
	RemoveVertex(vertex.Address)
	AddEdge(from, to vertex.Address, weight float64)
	RemoveEdge(from, to vertex.Address)
}

// messaging is a type of message with a way to combine it.
type messaging[M any] struct {
	make    func(r *rand.Rand) M
	digest  func(M) int64
	install func(*vertex.Job[int64, M])
	combine func(a, b M) M
	weigh   func(M, float64) M
}

// A script is a random vertex program. A vertex's value is a hash of all that it has seen, and seeds what
// it does next, so one wrong message, edge or wake-up anywhere changes the result.
type script[M any] struct {
	messaging[M]
	loaded                 []string
	mutates, createMissing bool
	// odds holds, for each superstep, the chance that a vertex sends along its edges.
	odds []float64
}

func mix(h int64, xs ...int64) int64 {
	for _, x := range xs {
		h = (h ^ x ^ h>>29) * 0x5851f42d4c957f2d
	}
	return h
}

func (s *script[M]) compute(v actor[M], value int64, messages []M, total int64) int64 {
	value = mix(value+1, int64(crc32.ChecksumIEEE([]byte(v.ID()))), int64(v.Key()), int64(v.Superstep()), int64(v.Vertices()),
		int64(v.OutDegree()), int64(v.InDegree()), int64(len(messages)), total)
	for _, m := range messages {
		value = mix(value, s.digest(m))
	}
	near := []vertex.Key{v.Key()}
	for _, edges := range []iter.Seq2[vertex.Key, float64]{v.Out(), v.In()} {
		for key, weight := range edges {
			value, near = mix(value, int64(key), int64(weight)), append(near, key)
		}
	}

	r, odds := rand.New(rand.NewPCG(uint64(value), 0)), s.odds[v.Superstep()]
	// Few, so that requests collide, and of both kinds.
	newID := func() vertex.ID { return []vertex.ID{"-1", "-20", "-3", "new", "a b"}[r.IntN(5)] }
	someone := func(orNew bool) vertex.Address {
		switch n := r.IntN(8); {
		case n == 0:
			return vertex.Key(r.IntN(len(s.loaded)))
		case n == 1:
			return vertex.ID(s.loaded[r.IntN(len(s.loaded))])
		case n == 2 && orNew:
			return newID()
		}
		return near[r.IntN(len(near))]
	}
	for _, send := range []func(M){v.SendOut, v.SendIn, v.SendOut} {
		if r.Float64() < odds {
			send(s.make(r))
		}
	}
	if r.Float64() < odds/2 {
		for to := range v.Out() {
			v.Send(to, s.make(r))
		}
	}
	for r.Float64() < odds/3 {
		v.Send(someone(s.createMissing), s.make(r))
	}
	for s.mutates && r.IntN(4) == 0 {
		switch r.IntN(8) {
		case 0:
			v.RemoveVertex(someone(true))
		case 1:
			v.AddVertex(vertex.ID(s.loaded[r.IntN(len(s.loaded))]), r.Int64())
		case 2:
			id := newID()
			v.AddEdge(id, someone(false), float64(r.IntN(5)))
			v.Send(id, s.make(r))
			v.AddVertex(id, r.Int64())
		case 3, 4, 5:
			v.AddEdge(someone(s.createMissing), someone(s.createMissing), float64(r.IntN(5)))
		default:
			v.RemoveEdge(someone(true), someone(true))
		}
	}
	if r.Float64() > odds {
		v.VoteToHalt()
	}
	return value
}

// master says whether to wake all vertices, and whether to halt.
func (s *script[M]) master(step, active int) (wake, halt bool) {
	return active == 0 || step == 5, step == len(s.odds)
}

// expect returns the model's output.
func (s *script[M]) expect(g sample.Graph) string {
	m := &model[M]{createMissing: s.createMissing, combine: s.combine, weigh: s.weigh}
	m.load(g)
	var history int64
	for {
		history = mix(history, int64(len(m.active())), int64(m.Vertices()), m.previousTotal)
		wake, halt := s.master(m.step, len(m.active()))
		for _, v := range m.vertices {
			v.halted = v.halted && !wake
		}
		if halt || len(m.active()) == 0 {
			break
		}
		m.superstep(func(v *modelVertex[M], messages []M) {
			v.value = s.compute(v, v.value, messages, history)
			m.total += v.value
		})
	}
	ids := slices.Collect(maps.Keys(m.vertices))
	text := m.textIDs || slices.ContainsFunc(ids, func(id vertex.ID) bool { _, ok := id.Int(); return !ok })
	slices.SortFunc(ids, func(a, b vertex.ID) int { return compareIDs(a, b, text) })
	var out strings.Builder
	for _, id := range ids {
		fmt.Fprintf(&out, "%s\t%d\n", id, m.vertices[id].value)
	}
	return out.String()
}

func (s *script[M]) program(options graph.Options) func(*bsp.Peer) error {
	return func(p *bsp.Peer) error {
		g, err := graph.Load(p, options)
		if err != nil {
			return err
		}
		job := vertex.New[int64, M](g)
		job.CreateMissing = s.createMissing
		s.install(job)
		total := vertex.NewAggregator(job, "total", int64(0), bsp.Sum)
		var history int64
		p.Keep(&history)
		job.Master = func(m *vertex.Master) {
			history = mix(history, int64(m.Active()), int64(m.Vertices()), total.Value())
			if wake, halt := s.master(m.Superstep(), m.Active()); halt {
				m.Halt()
			} else if wake {
				m.WakeAll()
			}
		}
		err = job.Run(func(v *vertex.Vertex[int64, M], messages []M) {
			v.Value = s.compute(v, v.Value, messages, history)
			total.Add(v, v.Value)
		})
		if err != nil {
			return err
		}
		return job.Write("value")
	}
}

func byChecksum(id string, tasks int) int { return int(crc32.ChecksumIEEE([]byte(id))) % tasks }

func matchesModel[M any](t *testing.T, name string, m messaging[M]) {
	t.Run(name, func(t *testing.T) {
		t.Parallel()
		for i := range uint64(13) {
			if testing.Short() && i != 7 && i != 12 {
				continue
			}
			seed := uint64(crc32.ChecksumIEEE([]byte(name))) + i
			r := rand.New(rand.NewPCG(seed, 3))
			n := 1 + int(i*i)
			if i == 12 {
				n = 800 // enough for the cores to share every stage
			}
			g := sample.Random(seed, n, 1+n*(1+r.IntN(3)))
			for e := range g.Edges {
				g.Edges[e].Weight = float64(r.IntN(4)) // so that no sum is rounded
			}
			s := &script[M]{messaging: m, loaded: g.IDs, mutates: i%3 == 1 || i == 11, createMissing: r.IntN(2) == 0}
			s.odds = []float64{1, 0.5, 0.05, 0.02, 0.3, 1, 0.01, 0.2}
			options := graph.Options{Weights: graphio.RequireWeights}
			if r.IntN(3) == 0 {
				options.Partition = byChecksum
			}
			job := g.Job(t)
			job.Tasks, job.Cores, job.CrashEverySuperstep = []int{1, 2, 3, 7}[r.IntN(4)], 1+r.IntN(3), i%2 == 1
			if i == 10 {
				job.Tasks, job.Workers = 3, 2
			}
			result, err := bsptest.Run(t.Context(), s.program(options), job)
			if err != nil {
				t.Fatalf("graph %d: %v", i, err)
			}
			if want := s.expect(g); result.Output != want {
				t.Errorf("graph %d with %d tasks: got\n%.200s\nwant\n%.200s", i, job.Tasks, result.Output, want)
			}
		}
	})
}

// numbers makes messages from a few values, among them the ones that a channel takes for no message.
func numbers[M graph.Number](combiner graph.Combiner, combine func(a, b M) M, weigh func(M, float64) M, values ...M) messaging[M] {
	return messaging[M]{
		make:    func(r *rand.Rand) M { return values[r.IntN(len(values))] },
		digest:  func(m M) int64 { return int64(math.Float64bits(float64(m) + 0)) }, // +0, since -0 is 0
		install: func(j *vertex.Job[int64, M]) { vertex.Combine(j, combiner) },
		combine: combine, weigh: weigh,
	}
}

func TestRandomProgramsMatchTheModel(t *testing.T) {
	inf := math.Inf(1)
	matchesModel(t, "Sum", numbers[int64](graph.Sum, bsp.Sum, nil, -1, 0, 1, 2))
	matchesModel(t, "WeightedSum", numbers(graph.WeightedSum, bsp.Sum, func(m, w float64) float64 { return m * w }, -1, 0, 1, 2))
	matchesModel(t, "Min", numbers(graph.Min, bsp.Min, nil, 0, 7, 9, vertex.NoKey))
	matchesModel(t, "MinPlus", numbers(graph.MinPlus, bsp.Min, func(m, w float64) float64 { return m + w }, -2, 0, 3, inf))
	matchesModel(t, "Max of integers", numbers[int32](graph.Max, bsp.Max, nil, math.MinInt32, -4, 0, 5))
	matchesModel(t, "Max of unsigned", numbers[uint64](graph.Max, bsp.Max, nil, 0, 0, 1, 5))
	matchesModel(t, "Max of floats", numbers(graph.Max, bsp.Max, nil, -inf, -4, 0, 5))
	matchesModel(t, "Any", numbers[int](graph.Any, bsp.Min, nil, 3))

	type pair struct{ Sum, Bits int64 }
	addPairs := func(a, b pair) pair { return pair{a.Sum + b.Sum, a.Bits ^ b.Bits} }
	matchesModel(t, "a function", messaging[pair]{
		make:    func(r *rand.Rand) pair { return pair{r.Int64(), r.Int64()} },
		digest:  func(m pair) int64 { return mix(m.Sum, m.Bits) },
		install: func(j *vertex.Job[int64, pair]) { vertex.CombineFunc(j, addPairs) },
		combine: addPairs,
	})
	matchesModel(t, "a function that changes its argument", messaging[[]int64]{
		make:   func(r *rand.Rand) []int64 { return []int64{r.Int64()} },
		digest: func(m []int64) int64 { return m[0] },
		install: func(j *vertex.Job[int64, []int64]) {
			vertex.CombineFunc(j, func(a, b []int64) []int64 { a[0] += b[0]; return a })
		},
		combine: func(a, b []int64) []int64 { return []int64{a[0] + b[0]} },
	})
	matchesModel(t, "no combiner", messaging[int64]{
		make:    (*rand.Rand).Int64,
		digest:  func(m int64) int64 { return m },
		install: func(*vertex.Job[int64, int64]) {},
	})
	matchesModel(t, "no combiner for text", messaging[string]{
		make:    func(r *rand.Rand) string { return fmt.Sprint(r.Int64()) },
		digest:  func(m string) int64 { return int64(crc32.ChecksumIEEE([]byte(m))) },
		install: func(*vertex.Job[int64, string]) {},
	})
}
