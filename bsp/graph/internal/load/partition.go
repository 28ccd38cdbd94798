package load

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"math"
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
	var places func(task int, into []uint32)
	own.IDs, degrees, places = unite(p.Cores(), ids, counts)
	if err := l.countVertices(len(own.IDs)); err != nil {
		return nil, err
	}
	l.ByKey = orderByDegree(degrees)

	// Each reader learns the global numbers of the ids it sent, in the same order.
	parallel.For(p.Cores(), p.Size(), func(_, task int) {
		places(task, counts[task])
		for i, at := range counts[task] {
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

// chooseCuts returns the least id of each task but the first. Task 0 chooses them from a sample of every task's ids.
func chooseCuts[ID identifier](p *bsp.Peer, read listing[ID]) []ID {
	const samples = 512
	if p.Size() == 1 {
		return nil
	}
	var total int64
	for _, count := range read.counts {
		total += int64(count)
	}
	ids, weights := make([][]ID, p.Size()), make([][]int64, p.Size())
	var weight int64
	for i, count := range read.counts {
		if weight += int64(count); weight > total/samples || i == len(read.ids)-1 {
			ids[0], weights[0], weight = append(ids[0], read.ids[i]), append(weights[0], weight), 0
		}
	}

	type sample struct {
		id     ID
		weight int64
	}
	var all []sample
	weights, total = bsp.HandOver(p, weights), 0
	for task, ids := range HandOverIDs(p, ids) {
		for i, id := range ids {
			all = append(all, sample{id, weights[task][i]})
			total += weights[task][i]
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
	return bsp.Broadcast(p, 0, cuts)
}

// unite merges ascending lists of ids, and adds up the counts of each id. Places writes where each id of a list went.
func unite[ID identifier](cores int, ids [][]ID, counts [][]uint32) (united []ID, totals []uint32, places func(list int, into []uint32)) {
	places = func(list int, into []uint32) {
		at := 0
		for i, id := range ids[list] {
			for united[at] != id {
				at++
			}
			into[i] = uint32(at)
		}
	}
	if len(ids) == 1 {
		return ids[0], counts[0], places
	}
	if ints, ok := any(ids).([][]int64); ok {
		if united, totals, places := uniteDense(ints, counts); places != nil {
			return any(united).([]ID), totals, places
		}
	}
	runs := make([][]entry[ID], len(ids))
	for task := range runs {
		runs[task] = make([]entry[ID], len(ids[task]))
		for i, id := range ids[task] {
			runs[task][i] = entry[ID]{id, counts[task][i]}
		}
	}
	merged := mergeRuns(cores, runs)
	united, totals = make([]ID, len(merged)), make([]uint32, len(merged))
	for i, e := range merged {
		united[i], totals[i] = e.id, e.number
	}
	return united, totals, places
}

// uniteDense is unite with a table in place of a merge, which with many tasks is ten times faster. It returns nothing
// if the table would be larger than the lists.
func uniteDense(ids [][]int64, counts [][]uint32) (united []int64, totals []uint32, places func(list int, into []uint32)) {
	least, greatest, listed := int64(math.MaxInt64), int64(math.MinInt64), uint64(0)
	for _, list := range ids {
		if len(list) > 0 {
			least, greatest, listed = min(least, list[0]), max(greatest, list[len(list)-1]), listed+uint64(len(list))
		}
	}
	if uint64(greatest-least) >= 3*listed {
		return nil, nil, nil
	}
	table, distinct := make([]uint32, greatest-least+1), 0 // each id's count, and then its place
	for i, list := range ids {
		for j, id := range list {
			distinct += raw.OneIf(table[id-least] == 0)
			table[id-least] = addCounts(table[id-least], counts[i][j])
		}
	}
	united, totals = make([]int64, 0, distinct), make([]uint32, 0, distinct)
	for i, count := range table {
		table[i] = uint32(len(united))
		if count > 0 {
			united, totals = append(united, least+int64(i)), append(totals, count)
		}
	}
	return united, totals, func(list int, into []uint32) {
		for i, id := range ids[list] {
			into[i] = table[id-least]
		}
	}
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

// countVertices learns how many vertices each task owns.
func (l *loader) countVertices(owned int) error {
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
