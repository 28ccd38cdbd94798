package load

import (
	"math"
	"slices"
	"sync"

	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/graph/graphio"
	"github.com/lockstep-bsp/lockstep/bsp/internal/memory"
	"github.com/lockstep-bsp/lockstep/bsp/internal/raw"
)

// Readers replace each id by a 32-bit code. A coding says how codes stand for ids.
// Where there are kinds, each id has its kind in it; see [kinds].
type coding uint8

const (
	plain       coding = iota // the code is the id
	internedInt               // the code comes from Intake.ints
	internedText
	codings
)

// Intake collects the edges that one task reads.
type Intake struct {
	// KeepRepeats keeps each row of edges for [Intake.EdgeColumns].
	KeepRepeats bool
	// ValueBytes is what the program will keep for each vertex, for the estimate of the memory that the job needs.
	ValueBytes int

	budget    *memory.Budget
	weighted  bool
	kinds     kinds
	parts     []*Part
	scratch   []scratch // by reader
	ints      *interner[int64]
	texts     *interner[string]
	values    *interner[string]   // the texts among properties
	counts    []uint32            // of each plain code, if those are dense; see [Intake.survey]
	sparse    *listing[int64]     // or their listing, if they are less so
	sheetFile func() *memory.File // for sheets of edges that do not fit
}

// A Part is what one table adds to an intake.
type Part struct {
	// Overlap, if every task sets it, is what [Assemble] returns if an id is both a source and a target in this part
	// and the earlier ones that have it set.
	Overlap error

	in       *Intake
	name     string
	vertices bool
	kinds    [2]int64 // of sources and of targets
	readers  []reader
}

// reader holds what one goroutine has added to a part.
type reader struct {
	edges, lone [codings]blockList // lone lists the ids outside the edges
	sheets      []*sheet
}

// scratch is the space that one goroutine needs for a batch.
type scratch struct {
	ids      []int64
	letters  []byte
	spelled  [][]byte
	codes    []uint32
	greatest uint64 // of the plain codes so far
	internScratch
}

// NewIntake returns an intake for some goroutines to add to.
func NewIntake(p *bsp.Peer, readers int, weighted bool) *Intake {
	in := &Intake{
		ValueBytes: defaultValueBytes,
		budget:     Budget(p), weighted: weighted, kinds: kinds{prefixes: []string{""}}, scratch: make([]scratch, readers),
		ints: newInterner[int64](outgrown(p, hashedBytes)), texts: newInterner[string](outgrown(p, textBytes)),
		values: newInterner[string](nil), sheetFile: sync.OnceValue(Budget(p).NewFile),
	}
	in.NewPart("", false, [2]string{})
	return in
}

// NewPart starts a table of edges or of vertices, whose name is for messages. Its ids get the kinds of sources
// and of targets in front, if those are among the ones given to [Intake.SetKinds].
func (in *Intake) NewPart(name string, vertices bool, kinds [2]string) *Part {
	t := &Part{in: in, name: name, vertices: vertices, readers: make([]reader, len(in.scratch))}
	t.kinds = [2]int64{in.kinds.number(kinds[0]), in.kinds.number(kinds[1])}
	for i := range t.readers {
		for c := range codings {
			t.readers[i].edges[c], t.readers[i].lone[c] = blockList{budget: in.budget, weighted: in.weighted}, blockList{budget: in.budget}
		}
	}
	in.parts = append(in.parts, t)
	return t
}

// Add is [Part.Add] for an intake of one table.
func (in *Intake) Add(reader int, b *graphio.Batch) error { return in.parts[0].Add(reader, b) }

// Add copies a batch. Calls with different reader numbers may overlap.
func (t *Part) Add(reader int, b *graphio.Batch) (err error) {
	defer t.in.budget.Catch(&err)
	r, s := &t.readers[reader], &t.in.scratch[reader]
	coding, ids := t.encode(s, b)
	if t.in.overflowed() {
		return nil
	}
	for src, dst, weights := ids[0], ids[1], b.Weights; len(src) > 0; {
		to := r.edges[coding].extend(2 * len(src))
		n := len(to.ends) / 2
		pair(to.ends, src, dst[:n])
		src, dst, weights = src[n:], dst[n:], weights[copy(to.weights, weights):]
	}
	if rows := t.newSheet(s, b, ids); rows != nil {
		rows.coding, r.sheets = coding, append(r.sheets, rows)
		if !t.vertices && t.in.budget.Crowded() {
			rows.spillTo(t.in.sheetFile())
		}
	}
	for _, codes := range ids[2:] {
		for len(codes) > 0 {
			to := r.lone[coding].extend(len(codes)).ends
			for i := range to {
				to[i] = uint32(codes[i])
			}
			codes = codes[len(to):]
		}
	}
	return nil
}

func pair(ends []uint32, src, dst []int64) {
	both, src := raw.Slice[uint64](raw.Bytes(ends))[:len(dst)], src[:len(dst)]
	for i, d := range dst {
		both[i] = uint64(src[i]) | uint64(d)<<32
	}
}

// idLists are a batch's sources, targets, lone vertices and lone targets. So the kinds of the two ends take turns.
type idLists [4][]int64

// encode returns the codes of a batch's ids.
func (t *Part) encode(s *scratch, b *graphio.Batch) (coding, idLists) {
	in, ids, names := t.in, idLists{b.Src, b.Dst, b.Vertices, b.Targets}, b.Names
	kinded, small := t.kinds[0] != noKind, false
	if names == nil {
		greatest := ids.greatest()
		if small = greatest <= math.MaxUint32>>in.kinds.bits; small {
			s.greatest = max(s.greatest, (greatest+1)<<in.kinds.bits-1)
		}
	}
	if small && !kinded {
		return plain, ids
	}
	if kinded && !small && (names != nil || !in.kinds.fit(ids)) {
		names = in.kinds.spell(s, ids, names, t.kinds)
	} else if s.ids = s.ids[:0]; kinded {
		s.ids = in.kinds.pack(s.ids, ids, t.kinds)
	} else {
		for _, list := range ids {
			s.ids = append(s.ids, list...)
		}
	}
	for i, rest := 0, s.ids; i < len(ids); i++ {
		ids[i], rest = rest[:len(ids[i])], rest[len(ids[i]):]
	}
	switch {
	case names != nil:
		s.codes = internTexts(in.texts, s.codes[:0], names, &s.internScratch)
		for i, name := range s.ids {
			s.ids[i] = int64(s.codes[name])
		}
		return internedText, ids
	case small:
		return plain, ids
	}
	s.codes = internInts(in.ints, s.codes[:0], s.ids, &s.internScratch)
	for i, code := range s.codes {
		s.ids[i] = int64(code)
	}
	return internedInt, ids
}

// greatest takes the ids as unsigned. It has four maxima, so that none waits for the one before.
func (lists idLists) greatest() uint64 {
	var a, b, c, d uint64
	for _, ids := range lists {
		for ; len(ids) >= 4; ids = ids[4:] {
			a, b, c, d = max(a, uint64(ids[0])), max(b, uint64(ids[1])), max(c, uint64(ids[2])), max(d, uint64(ids[3]))
		}
		for _, id := range ids {
			a = max(a, uint64(id))
		}
	}
	return max(a, b, c, d)
}

// spillIfCrowded moves all edges to files if memory is short, to make room for the vertices. A list looks at the budget
// only as it grows, so the edges of an early table may still be in memory.
func (in *Intake) spillIfCrowded() {
	if !in.budget.Crowded() && !slices.ContainsFunc(in.blocks(plain, internedInt, internedText), (*block).spilled) {
		return
	}
	for _, t := range in.parts {
		for i := range t.readers {
			for c := range codings {
				t.readers[i].edges[c].spill()
			}
		}
	}
}

// blocks returns the blocks of edges, of lone vertices and of sheets that have one of the given codings.
func (in *Intake) blocks(codings ...coding) (all []*block) {
	for _, t := range in.parts {
		for i := range t.readers {
			for _, c := range codings {
				all = append(append(all, t.readers[i].edges[c].blocks...), t.readers[i].lone[c].blocks...)
			}
			for _, s := range t.readers[i].sheets {
				if s.rows > 0 && slices.Contains(codings, s.coding) {
					all = append(all, &s.block)
				}
			}
		}
	}
	return all
}

// takeEdges returns the blocks of edges, and leaves the part only its sheets.
func (t *Part) takeEdges() (all []*block) {
	for i, r := range t.readers {
		for c, list := range r.edges {
			all = append(all, list.blocks...)
			discard(r.lone[c].blocks)
		}
		t.readers[i] = reader{sheets: r.sheets}
	}
	return all
}

// internPlain gives the integers that were their own codes the codes of Intake.ints.
func (in *Intake) internPlain(cores int) {
	spaces := make([]scratch, cores)
	changePieces(cores, in.blocks(plain), func(core int, b block) {
		s := &spaces[core]
		s.ids = s.ids[:0]
		for _, code := range b.ends {
			s.ids = append(s.ids, int64(code))
		}
		internInts(in.ints, b.ends[:0], s.ids, &s.internScratch)
	})
}

// listInts returns the distinct ids that are not text, whose blocks [Intake.survey] has left in one coding.
func (in *Intake) listInts(cores int) listing[int64] {
	if sparse := in.sparse; sparse != nil {
		in.sparse = nil
		return *sparse
	}
	if counts := in.counts; counts != nil {
		in.counts = nil
		return listPlain(counts)
	}
	return in.ints.list(cores, in.blocks(plain, internedInt))
}

// listTexts is listInts for a graph with text ids, in which integers are text too. Only the distinct ones are written out.
func (in *Intake) listTexts(cores int) listing[string] {
	spelled := in.kinds.spellAll(cores, in.listInts(cores))
	if len(in.blocks(internedText)) == 0 {
		return spelled
	}
	in.texts.outgrown = nil // The survey has allowed for these.
	codes := make([]uint32, spelled.limit)
	for i, code := range internStrings(in.texts, nil, spelled.ids, new(internScratch)) {
		codes[spelled.codes[i]] = code
	}
	renumber(cores, in.blocks(plain, internedInt), codes)
	return in.texts.list(cores, in.blocks(plain, internedInt, internedText))
}
