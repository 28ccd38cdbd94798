package algo

import (
	"cmp"
	"errors"
	"hash/fnv"
	"math"
	"slices"

	"github.com/lockstep-bsp/lockstep/bsp/graph"
)

// FastRP, by Chen, Sultan, Tian, Chen and Skiena. Each vertex starts with a sparse random vector. In each superstep
// it takes the mean of its neighbours' vectors, and adds that, scaled to length 1 and weighted, to its embedding.
// So vertices from which short walks end in the same places get vectors that point the same way.
//
// A pass over the edges carries eight dimensions. Only those are read at random: the whole vectors are read and
// written in order, and may lie on disk.
//
// The random vectors are denser than the paper's, which would leave many vertices with nothing but zeros. The paper
// also adds the means unscaled, which lets the later, shorter ones count for little.

// EmbedOptions are the options of [Embed].
type EmbedOptions struct {
	Dimensions    int       `default:"128" least:"8" most:"4096" help:"the number 'N' of values in a vector"`
	HopWeights    []float64 `default:"0,1,1" most:"1e6" help:"the 'WEIGHTS', with commas, of what lies one hop away, two hops away and so on"`
	Normalization float64   `least:"-1" most:"1" help:"scale the random vector of a vertex by its degree to the power 'B'; below 0, hubs count for less"`
	Seed          *int      `default:"1" help:"the number 'N' that decides the random vectors"`
	Weighted      bool      `help:"count neighbours in proportion to the weights of their edges"`
}

// Embedding is the result of [Embed]. The vector of an owned vertex v is the Dimensions values from v times that.
type Embedding struct {
	Vectors    []float32
	Dimensions int
}

// Embed gives each vertex a vector, such that vertices with like surroundings have like vectors.
func Embed(g *graph.Graph, o EmbedOptions) (Embedding, error) { return embedKernel.call(g, o) }

func fastRP(g *graph.Graph, o EmbedOptions) (Embedding, error) {
	if !slices.ContainsFunc(o.HopWeights, func(w float64) bool { return w > 0 }) {
		return Embedding{}, errors.New("--hop-weights: want at least one above 0")
	}
	n, width := int(g.Owned()), o.Dimensions
	blocks := (width + laneCount - 1) / laneCount
	// means has the first block of every vertex, then the second, and so on.
	means, vectors := graph.Large[block](g, blocks*n), graph.Large[float32](g, width*n)
	defer graph.Release(g, means)
	project(g, o, means)
	all, sent, squares := allOwned(g), graph.Fill(g, graph.Lanes{}), make([]float64, n)
	for hop := range g.Peer().Supersteps(&means, &vectors) {
		if g.Peer().Progress(hop, len(o.HopWeights), "hops"); hop == len(o.HopWeights) {
			break
		}
		clear(squares)
		for b := range blocks {
			average(g, all, means[b*n:][:n], sent, squares)
		}
		if weight := o.HopWeights[hop]; weight > 0 {
			g.Chunks(func(_ int, from, to graph.Vertex) {
				for v := int(from); v < int(to); v++ {
					if squares[v] == 0 {
						continue
					}
					scale, vector := weight/math.Sqrt(squares[v]), vectors[v*width:][:width]
					for b := range blocks {
						for i, x := range means[b*n+v][:min(laneCount, width-b*laneCount)] {
							vector[b*laneCount+i] += float32(scale * float64(x))
						}
					}
				}
			})
		}
		g.Peer().Activity(int64(n), 0)
	}
	return Embedding{vectors, width}, nil
}

// A block is lanes as they are stored.
type block [laneCount]float32

// project gives each vertex Achlioptas's random vector: a sixth of its values are 1, a sixth are -1, and the rest 0.
// They follow from the id, so a change in one part of a graph leaves the vectors of distant parts as they were.
func project(g *graph.Graph, o EmbedOptions, blocks []block) {
	var values [256]float32
	for i := range (len(values) + 3) / 6 {
		values[2*i], values[2*i+1] = 1, -1
	}
	n := int(g.Owned())
	g.Each(func(v graph.Vertex) {
		id := fnv.New64a()
		id.Write([]byte(g.ID(v)))
		salt := id.Sum64() ^ scramble(0, uint64(*o.Seed))
		scale := float32(math.Pow(float64(max(1, g.Out.Degree(v))), o.Normalization))
		for first := 0; first < o.Dimensions; first += laneCount {
			bytes, b := scramble(graph.Key(first), salt), &blocks[first/laneCount*n+int(v)]
			for i := range min(laneCount, o.Dimensions-first) {
				b[i] = scale * values[uint8(bytes>>(8*i))]
			}
		}
	})
}

// average replaces each owned vertex's block with the mean of its neighbours', and adds up its squares. It is collective.
func average(g *graph.Graph, all []graph.Vertex, blocks []block, sent []graph.Lanes, squares []float64) {
	g.Each(func(v graph.Vertex) {
		for i, x := range &blocks[v] {
			sent[v][i] = float64(x)
		}
	})
	gatherLanes(g, g.Out, all, sent, func(_ int, some []graph.Vertex, sums []graph.Lanes) {
		for j, v := range some {
			strength, total := cmp.Or(g.Out.Strength(v), 1), 0.0
			for i, sum := range &sums[j] {
				mean := sum / strength
				blocks[v][i] = float32(mean)
				total += float64(mean * mean)
			}
			squares[v] += total
		}
	})
}

var embedKernel = kernel[EmbedOptions, Embedding]{
	view: func(o EmbedOptions) graph.Options {
		return weightedIf(o.Weighted, graph.Options{Undirected: true, ValueBytes: 80})
	},
	compute: fastRP,
	columns: func(o EmbedOptions, r Embedding) []graph.Column {
		return []graph.Column{graph.Vectors("embedding", r.Vectors, o.Dimensions)}
	},
}

var embedProgram = Program{
	Name:    "embed",
	Summary: "give each vertex a vector, for machine learning (FastRP)",
	Help: `Vertices with like surroundings get vectors that point the same way, so compare them by their cosine. The
direction of edges is ignored, and a vertex without edges gets zeros. In Parquet the column is a list of floats.

The same --seed gives the same vectors, but for rounding, whatever the number of tasks.`,
	Example:  "bspctl submit embed --input edges.txt --dimensions 64 --output vectors.parquet",
	revision: 1,
	kernel:   embedKernel,
}
