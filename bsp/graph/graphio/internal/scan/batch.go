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
	names  [][]byte // spare room for Names
	digits []byte   // holds the names that are not slices of the input
}

// Reset empties the batch and keeps its memory.
func (b *Builder) Reset() {
	if cap(b.Names) > cap(b.names) {
		b.names = b.Names
	}
	b.Batch = Batch{
		Src: b.Src[:0], Dst: b.Dst[:0], Weights: b.Weights[:0], Vertices: b.Vertices[:0],
		Targets: b.Targets[:0], Properties: b.Properties[:0],
	}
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
func (b *Builder) Vertex(id []byte) { b.add(&b.Vertices, id) }

// Target is like Vertex, for one of the kind of the edges' targets.
func (b *Builder) Target(id []byte) { b.add(&b.Targets, id) }

func (b *Builder) add(to *[]int64, id []byte) {
	if b.Names == nil {
		if v, ok := number.Int(id); ok {
			*to = append(*to, v)
			return
		}
		b.UseNames()
	}
	*to = append(*to, int64(len(b.Names)))
	b.Names = append(b.Names, id)
}

// UseNames turns the numbers gathered so far into names.
func (b *Builder) UseNames() { b.spell([2]string{}) }

// spell turns every id into a new name, after the prefix of its end.
func (b *Builder) spell(prefixes [2]string) {
	old, names := b.Names, emptied(b.names)
	for i, ids := range [][]int64{b.Src, b.Dst, b.Vertices, b.Targets} {
		for k, id := range ids {
			start := len(b.digits)
			if b.digits = append(b.digits, prefixes[i%2]...); old == nil {
				b.digits = strconv.AppendInt(b.digits, id, 10)
			} else {
				b.digits = append(b.digits, old[id]...)
			}
			ids[k], names = int64(len(names)), append(names, b.digits[start:])
		}
	}
	b.Names, b.names = names, old
}

// Numbered adds the vertices from first up to but not including end, on one side: 0 for sources, 1 for targets.
func (b *Builder) Numbered(side int, first, end int64) {
	to := [2]*[]int64{&b.Vertices, &b.Targets}[side]
	for id := first; id < end; id++ {
		*to = append(*to, id)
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
	for range len(b.Src) - len(b.Weights) {
		b.Weights = append(b.Weights, 1)
	}
}
