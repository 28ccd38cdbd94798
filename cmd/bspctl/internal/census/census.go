// Package census reads a graph in this process and counts what it holds, for bspctl inspect.
package census

import (
	"context"
	"slices"
	"strconv"

	"github.com/lockstep-bsp/lockstep/bsp/graph/graphio"
	"github.com/lockstep-bsp/lockstep/bsp/private/splitter"
	"github.com/lockstep-bsp/lockstep/bsp/storage"
)

// Limit is how many edges and declared vertices [Inspect] remembers, to count vertices and repeats.
const Limit = 20_000_000

// Inspection is what a job would make of an input.
type Inspection struct {
	graphio.Summary
	// TextIDs is set unless every id is a plain 64-bit integer that no file stores as text.
	TextIDs bool
	// Listed counts the edges as the files list them, repeats included.
	Listed int64
	// Edges and Loops count a repeated edge once. These four cover the whole input unless Partial is set,
	// and then its first [Limit] entries.
	Vertices, Edges, Repeats, Loops int64
	Partial                         bool
	// First holds the first edges.
	First []Edge
	// Properties names the further columns that were read.
	Properties []string
}

// Edge is an edge with its ids as written.
type Edge struct {
	Source string `json:"source"`
	Target string `json:"target"`
	// Weight is 1 if none was read.
	Weight float64 `json:"weight"`
}

// Inspect reads and checks a whole input in this process, and keeps up to the given number of its first edges.
func Inspect(ctx context.Context, fs storage.FS, inputs []storage.Input, opts graphio.Options, first int) (Inspection, error) {
	files, err := splitter.Expand(ctx, fs, inputs)
	if err != nil {
		return Inspection{}, err
	}
	c := census{numbers: map[int64]uint32{}, names: map[string]uint32{}, room: Limit, first: first}
	c.First = []Edge{}
	// One worker emits in file order.
	report, err := graphio.Read(ctx, fs, splitter.Cut(files, 1)[0], opts, 1, func(_ int, b *graphio.Batch) error {
		c.add(b)
		return nil
	})
	if err != nil {
		return Inspection{}, err
	}
	if c.Summary, err = graphio.Merge([]graphio.Report{report}); err != nil {
		return Inspection{}, err
	}
	if c.Overlap != nil && !c.TextIDs && c.endsOverlap() {
		return Inspection{}, c.Overlap
	}
	return c.result(), nil
}

// endsOverlap reports whether some vertex is both a source and a target.
func (c *census) endsOverlap() bool {
	sources := make([]bool, c.Vertices)
	for _, edge := range c.edges {
		sources[edge>>32] = true
	}
	return slices.ContainsFunc(c.edges, func(edge uint64) bool { return sources[uint32(edge)] })
}

// census numbers the vertices as it meets them, so that an edge fits in one word.
type census struct {
	Inspection
	numbers     map[int64]uint32
	names       map[string]uint32
	edges       []uint64
	room, first int
}

func (c *census) add(b *graphio.Batch) {
	c.TextIDs = c.TextIDs || len(b.Names) > 0
	for _, column := range b.Properties {
		if !slices.Contains(c.Properties, column.Name) {
			c.Properties = append(c.Properties, column.Name)
		}
	}
	c.Listed += int64(len(b.Src))
	for i, src := range b.Src {
		dst := b.Dst[i]
		if len(c.First) < c.first {
			edge := Edge{Source: spelling(b, src), Target: spelling(b, dst), Weight: 1}
			if len(b.Weights) > 0 {
				edge.Weight = b.Weights[i]
			}
			c.First = append(c.First, edge)
		}
		if c.admit() {
			c.edges = append(c.edges, c.vertex(b, src)<<32|c.vertex(b, dst))
		}
	}
	for _, id := range b.Vertices {
		if c.admit() {
			c.vertex(b, id)
		}
	}
}

func spelling(b *graphio.Batch, id int64) string {
	if b.Names == nil {
		return strconv.FormatInt(id, 10)
	}
	return string(b.Names[id])
}

// plainInt parses a name that is a plain integer, as [graphio.Batch.Names] defines it.
func plainInt(name []byte) (int64, bool) {
	if len(name) == 0 || name[0] > '9' { // Most text ends here, and so costs no error.
		return 0, false
	}
	n, err := strconv.ParseInt(string(name), 10, 64)
	return n, err == nil && strconv.FormatInt(n, 10) == string(name)
}

func (c *census) admit() bool {
	c.room--
	c.Partial = c.room < 0
	return !c.Partial
}

func (c *census) vertex(b *graphio.Batch, id int64) uint64 {
	if b.Names == nil {
		return intern(c, c.numbers, id)
	}
	if n, ok := plainInt(b.Names[id]); ok {
		return intern(c, c.numbers, n)
	}
	return intern(c, c.names, string(b.Names[id]))
}

func intern[ID comparable](c *census, known map[ID]uint32, id ID) uint64 {
	n, ok := known[id]
	if !ok {
		n = uint32(c.Vertices)
		known[id] = n
		c.Vertices++
	}
	return uint64(n)
}

func (c *census) result() Inspection {
	if c.Undirected {
		for i, edge := range c.edges {
			c.edges[i] = min(edge, edge<<32|edge>>32)
		}
	}
	slices.Sort(c.edges)
	for _, edge := range slices.Compact(c.edges) {
		if c.Edges++; edge>>32 == edge&(1<<32-1) {
			c.Loops++
		}
	}
	c.Repeats = int64(len(c.edges)) - c.Edges
	return c.Inspection
}
