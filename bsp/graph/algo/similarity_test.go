package algo

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/lockstep-bsp/lockstep/bsp/bsptest"
	"github.com/lockstep-bsp/lockstep/bsp/graph"
	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/sample"
)

var metricNames = []string{"jaccard", "cosine", "adamic-adar", "common"}

// serialSimilarity scores every pair that shares a neighbour.
func serialSimilarity(g sample.Graph, o SimilarityOptions) (ids, others []int, scores []float64) {
	out, in := g.Rows(sample.Least)
	for v := range out {
		delete(out[v], v)
		delete(in[v], v)
	}
	for v := range out {
		common, rare, score := map[int]float64{}, map[int]float64{}, map[int]float64{}
		for w := range out[v] {
			for u := range in[w] {
				common[u]++
				rare[u] += 1 / math.Log(float64(len(in[w])))
			}
		}
		for u, c := range common {
			_, to := out[v][u]
			_, from := in[v][u]
			if a, b := float64(len(out[v])), float64(len(out[u])); u != v && (!o.New || !to && !from) {
				score[u] = []float64{c / (a + b - c), c / math.Sqrt(a*b), rare[u], c}[slices.Index(metricNames, o.Metric)]
			}
		}
		best := slices.SortedFunc(maps.Keys(score), func(a, b int) int {
			if math.Abs(score[a]-score[b]) < 1e-11 {
				return cmp.Compare(a, b)
			}
			return cmp.Compare(score[b], score[a])
		})
		for _, u := range best[:min(len(best), o.Top)] {
			ids, others, scores = append(ids, v), append(others, u), append(scores, score[u])
		}
	}
	return ids, others, scores
}

func wantSimilarity(t *testing.T, g sample.Graph, o SimilarityOptions, table [][]string) {
	t.Helper()
	ids, others, scores := serialSimilarity(g, o)
	table = append(table, nil, nil, nil)
	wantLabels(t, g, table[0], ids)
	wantLabels(t, g, table[1], others)
	wantNumbers(t, table[2], scores, 1e-12)
}

// runKernel runs a program with another function, such as one with tiny rounds, and returns its columns.
func runKernel[O, R any](t *testing.T, program Program, job bsptest.Job, compute func(*graph.Graph, O) (R, error)) [][]string {
	t.Helper()
	k := program.kernel.(kernel[O, R])
	k.compute = compute
	program.kernel = k
	result, err := bsptest.Run(t.Context(), Job{program}.Program().Run, job)
	if err != nil {
		t.Fatal(err)
	}
	return split(result.Output)
}

func TestSimilarityAgreesWithSerial(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	sample.Each(t, 14, func(t *testing.T, g sample.Graph, job bsptest.Job) {
		o := SimilarityOptions{Metric: metricNames[r.IntN(4)], Top: 1 + r.IntN(6), New: r.IntN(2) == 0}
		wantSimilarity(t, g, o, rowsOf(t, "similarity", job, "metric", o.Metric, "top", strconv.Itoa(o.Top), "new", strconv.FormatBool(o.New)))
	})
}

// withHubs returns a graph in which most edges end at a few vertices, so that there are long lists and many ties.
func withHubs(r *rand.Rand, n, m int) sample.Graph {
	var edges [][2]int
	for range m {
		edges = append(edges, [2]int{r.IntN(n), int(math.Pow(float64(n), r.Float64()*r.Float64())) - 1})
	}
	g := numbered(edges, r.Perm(n))
	g.Undirected = r.IntN(2) == 0
	return g
}

func TestSimilarityPrunesNothingThatCounts(t *testing.T) {
	for seed := range 12 {
		r := rand.New(rand.NewPCG(uint64(seed), 1))
		g, o := withHubs(r, 200, 300+r.IntN(1000)), SimilarityOptions{Metric: metricNames[seed%4], Top: 1 + r.IntN(4), New: r.IntN(2) == 0}
		job := g.Job(t)
		job.Tasks, job.CrashEverySuperstep = 1+seed%3, seed == 1
		wantSimilarity(t, g, o, runKernel(t, similarityProgram, job, func(g *graph.Graph, _ SimilarityOptions) (Pairs, error) {
			return mostAlike(g, o, 500)
		}))
	}
}

// A hub must not make each of its neighbours score all the others.
func TestSimilarityScoresFewPairsAroundHubs(t *testing.T) {
	const n = 3000
	wheel, twoHubs := append(starOf(n), pathOf(n)...), starOf(2*n/3)
	for v := n / 3; v < n; v++ {
		twoHubs = append(twoHubs, [2]int{1, v})
	}
	for shape, edges := range map[string][][2]int{"star": starOf(n), "wheel": wheel, "two hubs": twoHubs} {
		g := numbered(edges, shuffled(n))
		g.Undirected = true
		job := g.Job(t)
		job.Tasks, job.Cores = 1, 1
		runKernel(t, similarityProgram, job, func(g *graph.Graph, _ SimilarityOptions) (Pairs, error) {
			queries, audiences := make([][]graph.Key, 1), audiencesOf(g)
			for v := range g.Owned() {
				addQuery(g, queries, v, audiences, 3)
			}
			for _, name := range metricNames {
				index := newNeighbourIndex(g, SimilarityOptions{Metric: name, Top: 3})
				index.answer(queries)
				if read := index.matchers[0].read; read > 100*n {
					t.Errorf("%s on a %s reads %d places for %d vertices", name, shape, read, n)
				}
			}
			return Pairs{}, nil
		})
	}
}

func TestAdamicAdarSeesTiesAmongPowers(t *testing.T) {
	for _, most := range []int{1000, 100_000} {
		weigh := adamicAdar(most, most)
		for base := 2; base <= most; base++ {
			if got := float64(weigh(base)) / float64(weigh(2)); math.Abs(got*math.Log2(float64(base))-1) > 1e-9 {
				t.Fatalf("degree %d weighs %v of degree 2", base, got)
			}
			for k, power := uint64(2), base*base; power <= most; k, power = k+1, power*base {
				if k*weigh(power) != weigh(base) {
					t.Fatalf("%d neighbours of degree %d do not tie with one of degree %d", k, power, base)
				}
			}
		}
	}
}

func TestSimilarityOfSomeSourcesWithKinds(t *testing.T) {
	job := onText(t, "userId,movieId\n1,1\n1,2\n2,1\n2,2\n2,3\n3,3\n")
	for _, test := range []struct{ flags, want string }{
		{"source user:3,user:1", "user:1 user:2 2,user:3 user:2 1,"},
		{"source movie:1", ""},
		{"source movie:1 undirected true", "movie:1 movie:2 2,movie:1 movie:3 1,"},
		{fmt.Sprint("source user:2 top ", math.MaxInt), "user:2 user:1 2,user:2 user:3 1,"},
	} {
		flags := append(strings.Fields(test.flags), "kinds", "user,movie", "metric", "common")
		if got := strings.NewReplacer("\t", " ", "\n", ",").Replace(run(t, "similarity", job, flags...).Output); got != test.want {
			t.Errorf("%s: got %s want %s", test.flags, got, test.want)
		}
	}
}
