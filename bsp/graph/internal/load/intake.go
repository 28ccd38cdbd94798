package load

import (
	"math"

	"github.com/lockstep-bsp/lockstep/bsp/graph/graphio"
	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/data"
)

// A coding says how codes stand for ids.
type coding uint8

const (
	plain       coding = iota // the code is the id
	internedInt               // the code comes from Intake.ints
	internedText
	codings
)

// Intake collects the edges that one task reads.
type Intake struct {
	weighted bool
	readers  []reader
	ints     *interner[int64]
	texts    *interner[string]
}

// reader is the part of an intake that belongs to one goroutine.
type reader struct {
	edges, lone [codings]blockList // lone lists vertices
	ids         []int64
	names       []string
	codes       []uint32
	scratch     internScratch
}

// NewIntake returns an intake for some goroutines to add to.
func NewIntake(readers int, weighted bool) *Intake {
	in := &Intake{
		weighted: weighted,
		readers:  make([]reader, readers),
		ints:     newInterner[int64](),
		texts:    newInterner[string](),
	}
	for i := range in.readers {
		for c := range codings {
			in.readers[i].edges[c].weighted = in.weighted
		}
	}
	return in
}

// Add copies a batch. Calls with different reader numbers may overlap.
func (in *Intake) Add(reader int, b *graphio.Batch) error {
	r := &in.readers[reader]
	coding, columns := in.encode(r, b)
	for src, dst, weights := columns[0], columns[1], b.Weights; len(src) > 0; {
		to := r.edges[coding].extend(2 * len(src))
		n := len(to.ends) / 2
		for i, d := range dst[:n] {
			to.ends[2*i], to.ends[2*i+1] = uint32(src[i]), uint32(d)
		}
		src, dst, weights = src[n:], dst[n:], weights[copy(to.weights, weights):]
	}
	for _, code := range columns[2] {
		r.lone[coding].extend(1).ends[0] = uint32(code)
	}
	return nil
}

// encode returns the codes of a batch's sources, targets and lone vertices.
func (in *Intake) encode(r *reader, b *graphio.Batch) (coding, [3][]int64) {
	columns := [3][]int64{b.Src, b.Dst, b.Vertices}
	if b.Names == nil && fit32(b.Src) && fit32(b.Dst) && fit32(b.Vertices) {
		return plain, columns
	}
	r.ids = append(append(append(r.ids[:0], b.Src...), b.Dst...), b.Vertices...)
	coding := internedInt
	if b.Names == nil {
		r.codes = in.ints.intern(r.codes[:0], r.ids, &r.scratch)
		for i, code := range r.codes {
			r.ids[i] = int64(code)
		}
	} else {
		coding = internedText
		r.names = appendStrings(r.names[:0], b.Names)
		r.codes = in.texts.intern(r.codes[:0], r.names, &r.scratch)
		for i, name := range r.ids {
			r.ids[i] = int64(r.codes[name])
		}
	}
	n := len(b.Src)
	return coding, [3][]int64{r.ids[:n], r.ids[n : 2*n], r.ids[2*n:]}
}

func fit32(ids []int64) bool {
	var all int64
	for _, id := range ids {
		all |= id
	}
	return uint64(all) <= math.MaxUint32
}

// blocks returns the blocks of edges and of lone vertices that have one of the given codings.
func (in *Intake) blocks(codings ...coding) (all []*block) {
	for i := range in.readers {
		for _, c := range codings {
			all = append(append(all, in.readers[i].edges[c].blocks...), in.readers[i].lone[c].blocks...)
		}
	}
	return all
}

// takeEdges returns the blocks of edges, and empties the intake.
func (in *Intake) takeEdges() (all []*block) {
	for i := range in.readers {
		for _, list := range in.readers[i].edges {
			all = append(all, list.blocks...)
		}
	}
	in.readers = nil
	return all
}

// listInts returns the distinct ids of an intake without text, leaving all its blocks in one coding.
func (in *Intake) listInts(cores int) listing[int64] {
	blocks := in.blocks(plain)
	if len(in.blocks(internedInt)) == 0 {
		// Ids that are dense enough index a table themselves, and are never hashed.
		if size := greatestCode(cores, blocks) + 1; size <= 2*countEnds(blocks)+leastBlock {
			return listPlain(countCodes(cores, blocks, size))
		}
	}
	recode(cores, blocks, in.ints, func(code uint32) int64 { return int64(code) })
	return in.ints.list(cores, in.blocks(plain, internedInt))
}

// listTexts is listInts for a graph with text ids, in which integers are text too.
func (in *Intake) listTexts(cores int) listing[string] {
	recode(cores, in.blocks(plain), in.texts, func(code uint32) string { return data.Text(int64(code)) })
	recode(cores, in.blocks(internedInt), in.texts, func(code uint32) string { return data.Text(in.ints.id(code)) })
	return in.texts.list(cores, in.blocks(plain, internedInt, internedText))
}

// recode gives blocks the codes of another interner.
func recode[ID identifier](cores int, blocks []*block, to *interner[ID], id func(uint32) ID) {
	ids, scratch := make([][]ID, cores), make([]internScratch, cores)
	inPieces(cores, blocks, func(core int, b block) {
		batch := ids[core][:0]
		for _, code := range b.ends {
			batch = append(batch, id(code))
		}
		to.intern(b.ends[:0], batch, &scratch[core])
		ids[core] = batch
	})
}
