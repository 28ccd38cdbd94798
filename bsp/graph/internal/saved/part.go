package saved

import (
	"bytes"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/graph/graphio"
	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/data"
	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/load"
	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/parallel"
	"github.com/lockstep-bsp/lockstep/bsp/internal/raw"
	"github.com/lockstep-bsp/lockstep/bsp/private/savedfile"
)

// A part is one file in memory. Its methods check each array that they return, against its checksums and against all
// that the loops over it rely on. After a fault they return nothing of use, and err says where it is.
type part struct {
	*savedfile.File
	p     *bsp.Peer
	bytes []byte
	err   error
	// sides has the rows that have been checked, by name.
	sides map[string]*data.Rows
}

func newPart(p *bsp.Peer, content []byte, url string) (*part, error) {
	file, err := savedfile.Read(bytes.NewReader(content), int64(len(content)), url)
	return &part{File: file, p: p, bytes: content, sides: map[string]*data.Rows{}}, err
}

func (f *part) owned() int { return int(f.Graph.First[f.Part+1] - f.Graph.First[f.Part]) }

func (f *part) known() int64 { return int64(f.owned()) + f.Arrays["mirrors"].Size/4 }

func (f *part) has(name string) bool {
	_, ok := f.Arrays[name]
	return ok
}

func (f *part) need(name string, holds bool) bool {
	if !holds && f.err == nil {
		f.err = f.Damaged(fmt.Sprintf("its array %q", name))
	}
	return f.err == nil
}

// anyLength is for an array whose length nothing else tells.
const anyLength = -1

// array returns an array of n values, in place. On all cores, it takes the checksum of each block, and then calls
// valid for the values in it, while those are in the cache. Valid may look at the others, but not yet trust them.
func array[T any](f *part, name string, n int, valid func(all []T, from, to int) bool) []T {
	span, size := f.Arrays[name], int64(raw.Size[T]())
	if !f.need(name, f.has(name) && span.Size%size == 0 && (n == anyLength || span.Size/size == int64(n))) || span.Size == 0 {
		return []T{}
	}
	all, end := raw.Slice[T](f.bytes[span.Offset:][:span.Size]), span.Offset+span.Size
	first, last := int(span.Offset/savedfile.BlockSize), int((end-1)/savedfile.BlockSize)
	var faulty atomic.Bool
	parallel.Paced(load.Budget(f.p), f.p.Cores(), last-first+1, func(_, i int) {
		from, to := f.Block(first + i)
		if !f.Intact(first+i, f.bytes[from:to]) || valid != nil && !valid(all, int(max(from-span.Offset, 0)/size), int((min(to, end)-span.Offset)/size)) {
			faulty.Store(true)
		}
	})
	if !f.need(name, !faulty.Load()) {
		return []T{}
	}
	return all
}

// offsets returns the bounds of n runs that fill an array of values of the given size.
func (f *part) offsets(name string, n int, values string, size int64) []int64 {
	if n != anyLength {
		n++
	}
	offsets := array(f, name, n, func(all []int64, from, to int) bool { return slices.IsSorted(all[max(from-1, 0):to]) })
	f.need(name, len(offsets) > 0 && offsets[0] == 0 && offsets[len(offsets)-1] == f.Arrays[values].Size/size)
	return offsets
}

// texts copies the letters of n texts in one piece. A program may keep a string for longer than the mapping lasts.
func (f *part) texts(name string, n int) []string {
	offsets := f.offsets(name+".offsets", n, name, 1)
	letters := string(array[byte](f, name, anyLength, nil))
	if f.err != nil {
		return []string{}
	}
	texts := make([]string, len(offsets)-1)
	for i := range texts {
		texts[i] = letters[offsets[i]:offsets[i+1]]
	}
	return texts
}

// vertices returns those that the part owns, without their keys, and the global numbers of its mirrors.
func (f *part) vertices() (v *data.Vertices, mirrors []uint32) {
	g, owned := &f.Graph, f.owned()
	v = &data.Vertices{Directory: data.Directory{First: g.First, Base: data.Key(g.First[f.Part]), Kinds: g.Kinds, Textual: g.Textual}}
	if g.Textual {
		v.Texts = share(f, f.texts("ids", owned), f.texts("cuts", anyLength))
	} else {
		v.Ints = share(f, array[int64](f, "ids", owned, nil), array[int64](f, "cuts", anyLength, nil))
	}
	v.ByKey = array[data.Vertex](f, "order", owned, nil)
	seen := data.NewBitmap[data.Vertex](len(v.ByKey))
	for _, u := range v.ByKey {
		if int(u) >= owned || seen.Has(u) {
			f.need("order", false)
			break
		}
		seen.Add(u)
	}
	// Mirrors ascend from the end of the part's own numbers, and wrap around.
	total, end := uint32(g.Vertices()), g.First[f.Part+1]
	place := func(global uint32) uint32 { return global - end + total*uint32(raw.OneIf(global < end)) }
	return v, array(f, "mirrors", anyLength, func(all []uint32, from, to int) bool {
		for i := from; i < to; i++ {
			if all[i] >= total || place(all[i]) >= total-uint32(owned) || i > 0 && place(all[i-1]) >= place(all[i]) {
				return false
			}
		}
		return true
	})
}

func share[ID data.Identifier](f *part, ids, cuts []ID) data.Share[ID] {
	s, parts := data.Share[ID]{IDs: ids, Cuts: cuts}, f.Graph.Parts()
	ascend := true
	for i := 1; i < len(ids) && ascend; i++ {
		ascend = ids[i-1] < ids[i]
	}
	f.need("cuts", len(cuts) < parts && slices.IsSorted(cuts))
	f.need("ids", ascend && (len(ids) == 0 || f.Graph.Partitioned || s.Home(ids[0], parts) == f.Part && s.Home(ids[len(ids)-1], parts) == f.Part))
	return s
}

// columns returns the columns of the owned vertices.
func (f *part) columns() (columns []graphio.Column) {
	for i, described := range f.Graph.Columns {
		c, name, n := graphio.Column{Name: described.Name, Unsigned: described.Unsigned, Infinite: described.Infinite}, columnName(i), f.owned()
		switch described.Type {
		case "int":
			c.Ints = array[int64](f, name, n, nil)
		case "float":
			c.Floats = array[float64](f, name, n, nil)
		case "text":
			c.Texts = f.texts(name, n)
		default:
			c.Vectors, c.Width = array[float32](f, name, n*described.Width, nil), described.Width
		}
		if name += ".nulls"; f.has(name) {
			c.Nulls = raw.Slice[bool](array(f, name, n, func(all []byte, from, to int) bool { return slices.Max(all[from:to]) <= 1 }))
		}
		columns = append(columns, c)
	}
	return columns
}
