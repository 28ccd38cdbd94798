package scan

import (
	"strconv"

	"github.com/lockstep-bsp/lockstep/bsp/graph/graphio/internal/number"
	"github.com/lockstep-bsp/lockstep/bsp/graph/graphio/internal/table"
)

// Batch has the fields of graphio.Batch, which documents them.
type Batch struct {
	Order    int64
	Src, Dst []int64
	Weights  []float64
	Vertices []int64
	Names    [][]byte

	Targets    []int64
	Properties []table.Column
}

// Builder fills a batch, keeping ids as numbers until it meets one that is not.
type Builder struct {
	Batch
	names  [][]byte // the room that Names had last time
	digits []byte   // holds the names that are not slices of the input
}

// Reset empties the batch and keeps its memory.
func (b *Builder) Reset() {
	if b.Names != nil {
		b.names = b.Names
	}
	b.Batch = Batch{Src: b.Src[:0], Dst: b.Dst[:0], Weights: b.Weights[:0], Vertices: b.Vertices[:0]}
	b.digits = b.digits[:0]
}

// Edge adds an edge. The ids must stay unchanged until the next Reset.
func (b *Builder) Edge(source, target []byte) {
	if b.Names == nil {
		src, ok := number.Int(source)
		dst, ok2 := number.Int(target)
		if ok && ok2 {
			b.Src, b.Dst = append(b.Src, src), append(b.Dst, dst)
			return
		}
		b.UseNames()
	}
	n := int64(len(b.Names))
	b.Names = append(b.Names, source, target)
	b.Src, b.Dst = append(b.Src, n), append(b.Dst, n+1)
}

// Vertex adds a vertex. The id must stay unchanged until the next Reset.
func (b *Builder) Vertex(id []byte) {
	if b.Names == nil {
		if v, ok := number.Int(id); ok {
			b.Vertices = append(b.Vertices, v)
			return
		}
		b.UseNames()
	}
	b.Vertices = append(b.Vertices, int64(len(b.Names)))
	b.Names = append(b.Names, id)
}

// UseNames turns the numbers gathered so far into names.
func (b *Builder) UseNames() { b.prefix("", "", "") }

func (b *Builder) prefix(sources, targets, vertices string) {
	if b.Names = b.names[:0]; b.Names == nil {
		b.Names = [][]byte{}
	}
	b.name(b.Src, sources)
	b.name(b.Dst, targets)
	b.name(b.Vertices, vertices)
}

func (b *Builder) name(ids []int64, prefix string) {
	for i, id := range ids {
		start := len(b.digits)
		b.digits = strconv.AppendInt(append(b.digits, prefix...), id, 10)
		ids[i] = int64(len(b.Names))
		b.Names = append(b.Names, b.digits[start:])
	}
}

// Numbered adds the vertices from first up to but not including end, with a prefix unless it is empty.
func (b *Builder) Numbered(prefix string, first, end int64) {
	for id := first; id < end; id++ {
		b.Vertices = append(b.Vertices, id)
	}
	if prefix != "" {
		b.prefix("", "", prefix)
	}
}

// Keep copies an id to memory that lasts until the next Reset.
func (b *Builder) Keep(id []byte) []byte {
	start := len(b.digits)
	b.digits = append(b.digits, id...)
	return b.digits[start:]
}

// WeighOne gives every edge the weight 1.
func (b *Builder) WeighOne() {
	for range b.Src {
		b.Weights = append(b.Weights, 1)
	}
}
