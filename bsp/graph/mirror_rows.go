package graph

import (
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/data"
	"github.com/lockstep-bsp/lockstep/bsp/internal/raw"
)

// MirrorRows returns the rows of the owned vertices together with those of the mirrors, without weights.
// A mirror's row has only the vertices that this task knows, in their owner's order. It is collective.
func MirrorRows(g *Graph, rows *Rows) *Rows {
	p := g.peer
	if p.Size() == 1 {
		return &Rows{data.Rows{Offsets: rows.data.Offsets, Targets: rows.data.Targets}}
	}
	// Each task's rows get as much space as they have at their owner, and the gaps are closed at the end.
	degree := Fill(g, uint32(0))
	g.Each(func(v Vertex) { degree[v] = uint32(rows.Degree(v)) })
	Mirror(g, degree)
	all := data.Rows{Offsets: raw.Large[int64](int(g.Known()) + 1)}
	for v, n := range degree {
		all.Offsets[v+1] = all.Offsets[v] + int64(n)
	}
	all.Targets = Large[Vertex](g, int(all.Offsets[g.Known()]))
	g.Chunks(func(_ int, from, to Vertex) {
		copy(all.Targets[all.Offsets[from]:], rows.data.Targets[all.Offsets[from]:all.Offsets[to]])
	})

	a, coder := audienceOf[byte](g), newRowCoder(g)
	unsent := slices.Clone(a.groups)
	for more := true; more; {
		lists := outbox[byte](g)
		g.Parallel(len(unsent), func(_, i int) {
			list, rest := lists[i], unsent[i].list
			for ; len(rest) > 0 && len(list) <= 2*roundSize/len(unsent); rest = rest[1:] {
				list = coder.append(list, rest[0], rows.Of(rest[0]))
			}
			lists[i], unsent[i].list = list, rest
		})
		in := tell(a, lists)
		g.Parallel(len(in), func(_, task int) {
			for list := in[task]; len(list) > 0; {
				end := rowHead + int(binary.LittleEndian.Uint32(list[4:]))
				if v, ok := g.known(binary.LittleEndian.Uint32(list)); ok {
					degree[v] = uint32(coder.read(all.Of(v), list[rowHead:end]))
				}
				list = list[end:]
			}
		})
		more = onAnyTask(p, slices.ContainsFunc(unsent, func(r group) bool { return len(r.list) > 0 }))
	}
	raw.Discard(coder.codes)
	size := all.Offsets[g.Owned()]
	for v := g.Owned(); v < g.Known(); v++ {
		row := all.Of(v)[:degree[v]]
		all.Offsets[v] = size
		size += int64(copy(all.Targets[size:], row))
	}
	all.Offsets[g.Known()], all.Targets = size, all.Targets[:size]
	return &Rows{all}
}

// A rowCoder writes a row as the global number of its vertex, its length in bytes, and the step from each vertex's code to
// the next as a varint. A code is the vertex's number at its owner above the owner's rank, so it rises as degrees fall.
// Rows hold mostly hubs, and mostly by falling degree, so that halves their bytes.
type rowCoder struct {
	g        *Graph
	codes    []int64
	rankBits int
}

const rowHead = 4 + 4

func newRowCoder(g *Graph) rowCoder {
	c := rowCoder{g, raw.Large[int64](int(g.Known())), bits.Len(uint(g.peer.Size() - 1))}
	for task, held := range g.data.Mirrors.Held {
		if task == g.peer.Rank() {
			held = data.Span{To: g.Owned()}
		}
		for v := held.From; v < held.To; v++ {
			c.codes[v] = int64(g.data.Global(v)-g.data.First[task])<<c.rankBits | int64(task)
		}
	}
	return c
}

func (c rowCoder) append(b []byte, v Vertex, row []Vertex) []byte {
	start, last := len(b), int64(0)
	b = binary.LittleEndian.AppendUint64(b, uint64(c.g.data.Global(v)))
	for _, u := range row {
		b, last = binary.AppendVarint(b, c.codes[u]-last), c.codes[u]
	}
	binary.LittleEndian.PutUint32(b[start+4:], uint32(len(b)-start-rowHead))
	return b
}

// read fills a row with those vertices of an encoded one that this task knows, and returns their number.
func (c rowCoder) read(row []Vertex, steps []byte) (n int) {
	m, first, known, shift := &c.g.data.Mirrors, c.g.data.First, uint32(c.g.Known()), uint(c.rankBits)%64
	for code := int64(0); len(steps) > 0; {
		step, size := binary.Varint(steps)
		code, steps = code+step, steps[size:]
		if global := first[code&(1<<shift-1)] + uint32(code>>shift); m.Present.Has(global) {
			row[n] = m.Local(global, known)
			n++
		}
	}
	return n
}
