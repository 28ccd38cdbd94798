package load

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"slices"
	"sort"

	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/data"
	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/parallel"
	"github.com/lockstep-bsp/lockstep/bsp/internal/raw"
)

// partition decides which task owns each vertex, and numbers the vertices. Each task gets a range of the
// ids, cut so that the ranges have about the same number of edges. Ranges keep whatever locality the
// ids have, which on a road network or a web crawl is most of it.
//
// It returns the global number of each code in the intake.
func (l *loader) partition(in *Intake) (globals []uint32, err error) {
	p := l.p
	textual := in.kinds.bits > 0 || len(in.blocks(internedText)) > 0
	if l.Textual = slices.Contains(bsp.AllGather(p, textual), true); l.Textual {
		return assign(l, in.listTexts(p.Cores()), &l.Texts)
	}
	return assign(l, in.listInts(p.Cores()), &l.Ints)
}

func assign[ID identifier](l *loader, read listing[ID], own *data.Share[ID]) ([]uint32, error) {
	p := l.p
	ids, counts, codes := make([][]ID, p.Size()), make([][]uint32, p.Size()), make([][]uint32, p.Size())
	if own.Partition != nil {
		for i, id := range read.ids {
			task := own.Home(id, p.Size())
			if task < 0 || task >= p.Size() {
				return nil, fmt.Errorf("the partitioner gives vertex %q to task %d, but the tasks are 0 to %d", data.Text(id), task, p.Size()-1)
			}
			ids[task] = append(ids[task], id)
			counts[task], codes[task] = append(counts[task], read.counts[i]), append(codes[task], read.codes[i])
		}
	} else {
		own.Cuts = chooseCuts(p, read)
		for from, task := 0, 0; task < p.Size(); task++ {
			to := sort.Search(len(read.ids), func(i int) bool { return own.Home(read.ids[i], p.Size()) > task })
			ids[task], counts[task], codes[task], from = read.ids[from:to], read.counts[from:to], read.codes[from:to], to
		}
	}
	ids, counts = HandOverIDs(p, ids), bsp.HandOver(p, counts)

	var degrees []uint32
	own.IDs, degrees = unite(p.Cores(), ids, counts)
	if err := l.count(len(own.IDs)); err != nil {
		return nil, err
	}
	l.ByKey = orderByDegree(degrees)

	// Each reader learns the global numbers of the ids it sent, in the same order.
	parallel.For(p.Cores(), p.Size(), func(_, task int) {
		at := 0
		for i, id := range ids[task] {
			for own.IDs[at] != id {
				at++
			}
			counts[task][i] = uint32(l.Base) + uint32(l.ByKey[at])
		}
	})
	globals := raw.Large[uint32](read.limit)
	for task, answers := range bsp.HandOver(p, counts) {
		for i, global := range answers {
			globals[codes[task][i]] = global
		}
	}
	raw.Discard(read.codes)
	raw.Discard(read.counts[:cap(read.counts)])
	return globals, nil
}

// chooseCuts returns the least id of each task but the first, from a sample of every task's ids.
func chooseCuts[ID identifier](p *bsp.Peer, read listing[ID]) []ID {
	const samples = 512
	if p.Size() == 1 {
		return nil
	}
	var total int64
	for _, count := range read.counts {
		total += int64(count)
	}
	var ids []ID
	var weights []int64
	var weight int64
	for i, count := range read.counts {
		if weight += int64(count); weight > total/samples || i == len(read.ids)-1 {
			ids, weights, weight = append(ids, read.ids[i]), append(weights, weight), 0
		}
	}

	type sample struct {
		id     ID
		weight int64
	}
	var all []sample
	allWeights := bsp.AllGather(p, weights)
	total = 0
	for task, ids := range HandOverIDs(p, slices.Repeat([][]ID{ids}, p.Size())) {
		for i, id := range ids {
			all = append(all, sample{id, allWeights[task][i]})
			total += allWeights[task][i]
		}
	}
	slices.SortStableFunc(all, func(a, b sample) int { return cmp.Compare(a.id, b.id) })
	var cuts []ID
	var before int64
	for _, s := range all {
		for len(cuts) < p.Size()-1 && before >= total*int64(len(cuts)+1)/int64(p.Size()) {
			cuts = append(cuts, s.id)
		}
		before += s.weight
	}
	return cuts
}

// unite merges ascending lists of ids, and adds up the counts of each id.
func unite[ID identifier](cores int, ids [][]ID, counts [][]uint32) ([]ID, []uint32) {
	if len(ids) == 1 {
		return ids[0], counts[0]
	}
	runs := make([][]entry[ID], len(ids))
	for task := range runs {
		runs[task] = make([]entry[ID], len(ids[task]))
		for i, id := range ids[task] {
			runs[task][i] = entry[ID]{id, counts[task][i]}
		}
	}
	merged := mergeRuns(cores, runs)
	united, totals := make([]ID, len(merged)), make([]uint32, len(merged))
	for i, e := range merged {
		united[i], totals[i] = e.id, e.number
	}
	return united, totals
}

// orderByDegree numbers vertices by falling degree, keeping their order among equals. That packs the
// values that most edges read into few cache lines, and makes the lengths of successive rows predictable.
func orderByDegree(degrees []uint32) []Vertex {
	const most = 1<<16 - 1 // greater degrees are too few for their order to matter
	var greatest uint32
	for _, degree := range degrees {
		greatest = max(greatest, min(degree, most))
	}
	next := make([]Vertex, greatest+1)
	for _, degree := range degrees {
		next[min(degree, most)]++
	}
	var start Vertex
	for degree, count := range slices.Backward(next) {
		next[degree], start = start, start+count
	}
	order := make([]Vertex, len(degrees))
	for i, degree := range degrees {
		order[i] = next[min(degree, most)]
		next[min(degree, most)]++
	}
	return order
}

// count learns how many vertices each task owns.
func (l *loader) count(owned int) error {
	p, total := l.p, 0
	l.First = []uint32{0}
	for _, n := range bsp.AllGather(p, owned) {
		total += n
		l.First = append(l.First, uint32(total))
	}
	if total > int(data.NoKey) {
		return fmt.Errorf("the graph has %d vertices, and the limit is %d", total, data.NoKey)
	}
	l.Base = data.Key(l.First[p.Rank()])
	return nil
}

// HandOverIDs is [bsp.HandOver] for ids. Texts travel as raw bytes, and arrive in one allocation.
func HandOverIDs[ID identifier](p *bsp.Peer, out [][]ID) [][]ID {
	texts, ok := any(out).([][]string)
	if p.Size() == 1 {
		return out
	} else if !ok {
		return bsp.HandOver(p, out)
	}
	packed := make([][]byte, len(texts))
	for task := range texts {
		size := 0
		for _, text := range texts[task] {
			size += 1 + len(text)
		}
		packed[task] = make([]byte, 0, size)
		for _, text := range texts[task] {
			packed[task] = append(binary.AppendUvarint(packed[task], uint64(len(text))), text...)
		}
	}
	in := make([][]string, len(texts))
	for task, bytes := range bsp.HandOver(p, packed) {
		for all, at := string(bytes), 0; at < len(bytes); {
			size, head := binary.Uvarint(bytes[at:])
			in[task] = append(in[task], all[at+head:][:size])
			at += head + int(size)
		}
	}
	return any(in).([][]ID)
}
