package graph

import (
	"math"
	"slices"
	"strconv"

	"github.com/lockstep-bsp/lockstep/bsp/graph/graphio"
	"github.com/lockstep-bsp/lockstep/bsp/internal/raw"
)

// A block holds edges as pairs of 32-bit numbers, which keeps loading to 8 bytes an edge whatever the
// ids are. At first the numbers are codes, which mean something only to the task that read them.
type block struct {
	ends    []uint32
	weights []float64
	blockKind
}

type blockKind struct {
	coding coding
	lone   bool // ends lists vertices, not edges
}

// A coding says how codes stand for ids.
type coding uint8

const (
	plain       coding = iota // the code is the id
	internedInt               // the code comes from intake.ints
	internedText
)

// Blocks double in size between these numbers of ends, so that a small graph stays small.
const (
	leastBlock = 1 << 10
	mostBlock  = 1 << 22
)

func (b *block) discard() {
	raw.Discard(b.ends[:cap(b.ends)])
	raw.Discard(b.weights[:cap(b.weights)])
	b.ends, b.weights = nil, nil
}

// intake collects the edges that one task reads.
type intake struct {
	weighted bool
	readers  []reader
	ints     *interner[int64]
	texts    *interner[string]
}

// reader is the part of an intake that belongs to one goroutine.
type reader struct {
	blocks  []*block
	open    map[blockKind]*block
	ids     []int64
	names   []string
	codes   []uint32
	scratch internScratch
}

func newIntake(readers int, options Options) *intake {
	in := &intake{
		weighted: options.Weights != graphio.IgnoreWeights,
		readers:  make([]reader, readers),
		ints:     newInterner[int64](),
		texts:    newInterner[string](),
	}
	for i := range in.readers {
		in.readers[i].open = map[blockKind]*block{}
	}
	return in
}

// add copies a batch. Calls with different reader numbers may overlap.
func (in *intake) add(reader int, b *graphio.Batch) error {
	r := &in.readers[reader]
	coding, columns := in.encode(r, b)
	for src, dst, weights := columns[0], columns[1], b.Weights; len(src) > 0; {
		to := r.room(blockKind{coding, false}, in.weighted)
		at := len(to.ends)
		n := min(len(src), (cap(to.ends)-at)/2)
		to.ends = to.ends[:at+2*n]
		ends := to.ends[at:]
		for i, d := range dst[:n] {
			ends[2*i], ends[2*i+1] = uint32(src[i]), uint32(d)
		}
		if src, dst = src[n:], dst[n:]; in.weighted {
			to.weights, weights = append(to.weights, weights[:n]...), weights[n:]
		}
	}
	for _, code := range columns[2] {
		to := r.room(blockKind{coding, true}, false)
		to.ends = append(to.ends, uint32(code))
	}
	return nil
}

// encode returns the codes of a batch's sources, targets and lone vertices.
func (in *intake) encode(r *reader, b *graphio.Batch) (coding, [3][]int64) {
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

// room returns a block of the given kind that is not full.
func (r *reader) room(kind blockKind, weighted bool) *block {
	last := r.open[kind]
	if last != nil && len(last.ends) < cap(last.ends) {
		return last
	}
	size := leastBlock
	if last != nil {
		size = min(2*cap(last.ends), mostBlock)
	}
	b := &block{ends: make([]uint32, 0, size), blockKind: kind}
	if weighted {
		b.weights = make([]float64, 0, size/2)
	}
	r.blocks, r.open[kind] = append(r.blocks, b), b
	return b
}

func (in *intake) blocks() []*block {
	var all []*block
	for _, r := range in.readers {
		all = append(all, r.blocks...)
	}
	return all
}

func (in *intake) edgeBlocks() []*block {
	return slices.DeleteFunc(in.blocks(), func(b *block) bool { return b.lone })
}

func (in *intake) uses(c coding) bool {
	return slices.ContainsFunc(in.blocks(), func(b *block) bool { return b.coding == c })
}

// listInts returns the distinct ids of an intake without text, leaving all its blocks in one coding.
func (in *intake) listInts(cores int) listing[int64] {
	blocks := in.blocks()
	if !in.uses(internedInt) {
		// Ids that are dense enough index a table themselves, and are never hashed.
		if size := greatestCode(cores, blocks) + 1; size <= 2*countEnds(blocks)+leastBlock {
			return listPlain(countCodes(cores, blocks, size))
		}
	}
	recode(cores, blocks, plain, in.ints, func(code uint32) int64 { return int64(code) })
	return in.ints.list(cores, blocks)
}

// listTexts is listInts for a graph with text ids, in which integers are text too.
func (in *intake) listTexts(cores int) listing[string] {
	blocks := in.blocks()
	recode(cores, blocks, plain, in.texts, func(code uint32) string { return strconv.FormatInt(int64(code), 10) })
	recode(cores, blocks, internedInt, in.texts, func(code uint32) string { return strconv.FormatInt(in.ints.id(code), 10) })
	return in.texts.list(cores, blocks)
}

// recode gives the blocks of one coding the codes of another interner.
func recode[ID identifier](cores int, blocks []*block, from coding, to *interner[ID], id func(uint32) ID) {
	ids, scratch := make([][]ID, cores), make([]internScratch, cores)
	inPieces(cores, blocks, func(core int, b block) {
		if b.coding != from {
			return
		}
		batch := ids[core][:0]
		for _, code := range b.ends {
			batch = append(batch, id(code))
		}
		to.intern(b.ends[:0], batch, &scratch[core])
		ids[core] = batch
	})
}

// pieces cuts blocks into views of at most chunkWork edges.
func pieces(blocks []*block) []block {
	var all []block
	for _, b := range blocks {
		for from := 0; from < len(b.ends); from += 2 * chunkWork {
			piece, to := *b, min(len(b.ends), from+2*chunkWork)
			if piece.ends = b.ends[from:to]; len(b.weights) > 0 {
				piece.weights = b.weights[from/2 : to/2]
			}
			all = append(all, piece)
		}
	}
	return all
}

func inPieces(cores int, blocks []*block, work func(core int, piece block)) {
	all := pieces(blocks)
	parallel(cores, len(all), func(core, i int) { work(core, all[i]) })
}

func countEnds(blocks []*block) (n int) {
	for _, b := range blocks {
		n += len(b.ends)
	}
	return n
}

// lanes says how many goroutines should each fill a table of the given size from blocks: as many as
// there are cores, unless the tables would be large beside the blocks themselves.
func lanes(cores int, blocks []*block, size int) int {
	return max(1, min(cores, countEnds(blocks)/(2*size+1)))
}

func greatestCode(cores int, blocks []*block) int {
	greatest := make([]uint32, cores)
	inPieces(cores, blocks, func(core int, b block) { greatest[core] = max(greatest[core], slices.Max(b.ends)) })
	return int(slices.Max(greatest))
}

// countCodes counts how often each code occurs, up to the limit of a uint32.
func countCodes(cores int, blocks []*block, size int) []uint32 {
	tables := make([][]uint32, lanes(cores, blocks, size))
	for i := range tables {
		tables[i] = raw.Large[uint32](size)
	}
	inPieces(len(tables), blocks, func(lane int, b block) {
		counts := tables[lane]
		for _, code := range b.ends {
			if counts[code] < math.MaxUint32 {
				counts[code]++
			}
		}
	})
	for _, table := range tables[1:] {
		for code, count := range table {
			tables[0][code] = addCounts(tables[0][code], count)
		}
		raw.Discard(table)
	}
	return tables[0]
}

func addCounts(a, b uint32) uint32 { return uint32(min(uint64(a)+uint64(b), math.MaxUint32)) }

// renumber replaces each end by its entry in table.
func renumber(cores int, blocks []*block, table []uint32) {
	inPieces(cores, blocks, func(_ int, b block) {
		for i, end := range b.ends {
			b.ends[i] = table[end]
		}
	})
	raw.Discard(table)
}
