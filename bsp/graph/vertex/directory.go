package vertex

import (
	"cmp"
	"fmt"
	"iter"
	"math/bits"
	"slices"
	"sort"

	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/graph"
	"github.com/lockstep-bsp/lockstep/bsp/graph/graphio"
	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/data"
	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/radix"
)

// A directory knows which vertices there are, and relates their ids, keys and tasks. It extends the graph's
// numbering: the [graph.Vertex] of an added vertex follows those of the mirrors.
type directory struct {
	g *graph.Graph
	// sorted is a graph whose keys are this package's. It is g, unless that has a partitioner. Then
	// partitioned relates the two.
	sorted      *graph.Graph
	partitioned *partitioned
	base        Key // g's least key in this task
	sorter      radix.Sorter[graph.Vertex]

	changes
	// byID has every added vertex, and the loaded ones that this task has looked up. A recovery forgets the latter.
	byID map[ID]Key
	// The rest follows from changes.Added.
	homes []home // of each added vertex
	own   []Key  // the added vertices of this task
}

// changes is the same in every task, so each can tell alone whether a vertex exists.
type changes struct {
	Added  []ID     // in key order
	Absent []uint64 // a bit for each key; those past the end are present
	Gone   int      // the number of bits set
}

type home struct {
	task int32
	at   graph.Vertex // set only in that task
}

func newDirectory(g *graph.Graph) *directory {
	r := &directory{g: g, sorted: g, byID: map[ID]Key{}}
	r.base = Key(sort.Search(g.Vertices(), func(k int) bool { return g.Owner(Key(k)) >= g.Peer().Rank() }))
	if g.Options().Partition != nil {
		r.sorted, r.partitioned = newPartitioned(g)
	}
	return r
}

// sortIDs makes a graph to put the ids of all tasks in order. Its edges are one from each even member of ends to the
// next, with the given weights. It returns the graph, and the key in it of each id. It is collective.
func sortIDs(like *graph.Graph, ids, ends []ID, weights []float64) (*graph.Graph, []graph.Key, error) {
	all := slices.Concat(ids, ends)
	batch, numbers, text := graphio.Batch{Weights: weights}, make([]int64, len(all)), like.TextIDs()
	for i := 0; i < len(all) && !text; i++ {
		n, ok := all[i].Int()
		numbers[i], text = n, !ok
	}
	for i := 0; i < len(all) && text; i++ {
		numbers[i], batch.Names = int64(i), append(batch.Names, []byte(all[i]))
	}
	batch.Vertices = numbers[:len(ids)]
	for edge := range slices.Chunk(numbers[len(ids):], 2) {
		batch.Src, batch.Dst = append(batch.Src, edge[0]), append(batch.Dst, edge[1])
	}
	options := graph.Options{Undirected: !like.Directed()}
	if like.Out.Weighted() {
		options.Weights = graphio.RequireWeights
	}
	g, err := graph.Build(like.Peer(), options, func(add func(*graphio.Batch) error) error { return add(&batch) })
	if err != nil {
		return nil, nil, err
	}
	return g, g.Keys(convert[string](ids)), nil
}

func convert[To, From ~string](from []From) []To {
	to := make([]To, len(from))
	for i, s := range from {
		to[i] = To(s)
	}
	return to
}

// gather joins the lists of all tasks. It is collective.
func gather[T any](p *bsp.Peer, own []T) []T { return slices.Concat(bsp.AllGather(p, own)...) }

// issued returns the number of keys, those of absent vertices included.
func (r *directory) issued() Key { return Key(r.g.Vertices() + len(r.Added)) }

func (r *directory) vertices() int { return int(r.issued()) - r.Gone }

// size returns the length of a slice that is indexed by vertex.
func (r *directory) size() int { return int(r.g.Known()) + len(r.own) }

// added returns a key's index in r.Added, which is negative for a loaded vertex.
func (r *directory) added(k Key) int { return int(k) - r.g.Vertices() }

// key returns the key of a vertex or a mirror.
func (r *directory) key(at graph.Vertex) Key {
	switch known := r.g.Known(); {
	case at >= known:
		return r.own[at-known]
	case r.partitioned != nil:
		return r.partitioned.keys[at]
	}
	return r.g.Key(at)
}

// knownKeys returns the keys of the loaded vertices that this task owns or mirrors.
func knownKeys(g *graph.Graph, key func(graph.Vertex) Key) data.RankedSet {
	set := data.NewRankedSet(g.Vertices())
	for at := range g.Known() {
		set.Add(uint32(key(at)))
	}
	set.Finish()
	return set
}

func (r *directory) id(at graph.Vertex) ID {
	if at < r.g.Owned() {
		return ID(r.g.ID(at))
	}
	return r.Added[r.added(r.key(at))]
}

// locate makes owner answer for some keys, beside those of this task's vertices and their loaded neighbours.
// It is collective.
func (r *directory) locate(keys iter.Seq[Key]) {
	if r.partitioned != nil {
		r.partitioned.locate(r.sorted, keys)
	}
}

func (r *directory) owner(k Key) int {
	if i := r.added(k); i >= 0 {
		return int(r.homes[i].task)
	} else if r.partitioned != nil {
		return r.partitioned.owner(k)
	}
	return r.g.Owner(k)
}

// vertex returns a vertex that this task owns.
func (r *directory) vertex(k Key) graph.Vertex {
	if i := r.added(k); i >= 0 {
		return r.homes[i].at
	} else if r.partitioned != nil {
		return r.partitioned.home(k).at
	}
	at, _ := r.g.Vertex(k)
	return at
}

// place returns the position of a vertex among this task's, in key order.
func (r *directory) place(at graph.Vertex) uint32 {
	if at < r.g.Owned() {
		return uint32(r.g.Key(at) - r.base)
	}
	return uint32(at - r.g.Known() + r.g.Owned())
}

// vertexAt is the reverse of place.
func (r *directory) vertexAt(place uint32) graph.Vertex {
	if at, loaded := r.g.Vertex(r.base + Key(place)); loaded {
		return at
	}
	return graph.Vertex(place) - r.g.Owned() + r.g.Known()
}

func (r *directory) sortByKey(vertices []graph.Vertex) {
	for i, at := range vertices {
		vertices[i] = graph.Vertex(r.place(at))
	}
	if !slices.IsSorted(vertices) {
		r.sorter.Sort(vertices, 0, bits.Len(uint(r.size())))
	}
	for i, place := range vertices {
		vertices[i] = r.vertexAt(uint32(place))
	}
}

func (r *directory) present(k Key) bool {
	return int(k/64) >= len(r.Absent) || r.Absent[k/64]&(1<<(k%64)) == 0
}

// setPresent reports whether it changed anything.
func (r *directory) setPresent(k Key, present bool) bool {
	if r.present(k) == present {
		return false
	}
	r.Absent = extend(r.Absent, int(k/64)+1)
	r.Absent[k/64] ^= 1 << (k % 64)
	if present {
		r.Gone--
	} else {
		r.Gone++
	}
	return true
}

// extend pads s with zero values to a length of at least n.
func extend[T any](s []T, n int) []T { return append(s, make([]T, max(0, n-len(s)))...) }

// everyone returns this task's vertices, ascending.
func (r *directory) everyone() []graph.Vertex {
	all := make([]graph.Vertex, int(r.g.Owned())+len(r.own))
	for i := range all {
		if all[i] = graph.Vertex(i); all[i] >= r.g.Owned() {
			all[i] += r.g.Known() - r.g.Owned()
		}
	}
	if r.Gone == 0 {
		return all
	}
	return slices.DeleteFunc(all, func(at graph.Vertex) bool { return !r.present(r.key(at)) })
}

// find returns the key of each id, or NoKey. It is collective.
func (r *directory) find(ids []ID) []Key {
	keys := r.sorted.Keys(convert[string](ids))
	for i := range keys {
		if added, ok := r.byID[ids[i]]; ok {
			keys[i] = added
		}
	}
	return keys
}

// ids returns the id of each key, or "" if there is no such key. It is collective.
func (r *directory) ids(keys []Key) []ID {
	loaded := make([]graph.Key, len(keys))
	for i, key := range keys {
		loaded[i] = key
		if r.added(key) >= 0 {
			loaded[i] = graph.NoKey
		}
	}
	ids := convert[ID](r.sorted.IDs(loaded))
	for i, key := range keys {
		if r.added(key) >= 0 && key < r.issued() {
			ids[i] = r.Added[r.added(key)]
		}
	}
	return ids
}

// issue gives keys to the new ids of all tasks. Their vertices are absent as yet. It is collective.
func (r *directory) issue(own []ID) {
	slices.Sort(own)
	ids := gather(r.g.Peer(), slices.Compact(own))
	slices.SortFunc(ids, r.compare)
	for _, id := range slices.Compact(ids) {
		r.setPresent(r.issued(), false)
		r.Added = append(r.Added, id)
	}
	r.catchUp()
}

// compare orders ids as the loaded ones are. Text that is added among integers comes after them.
func (r *directory) compare(a, b ID) int {
	if !r.g.TextIDs() {
		m, aIsInt := a.Int()
		n, bIsInt := b.Int()
		switch {
		case aIsInt && bIsInt:
			return cmp.Compare(m, n)
		case aIsInt:
			return -1
		case bIsInt:
			return 1
		}
	}
	return cmp.Compare(a, b)
}

// catchUp finds homes for the vertices that have been added, or restored from a checkpoint.
func (r *directory) catchUp() {
	p, partition := r.g.Peer(), r.g.Options().Partition
	for i := len(r.homes); i < len(r.Added); i++ {
		key, task := Key(r.g.Vertices()+i), i%p.Size()
		if partition != nil {
			if task = partition(string(r.Added[i]), p.Size()); task < 0 || task >= p.Size() {
				panic(fmt.Sprintf("the partitioner gave vertex %q to task %d of %d", r.Added[i], task, p.Size()))
			}
		}
		r.byID[r.Added[i]], r.homes = key, append(r.homes, home{int32(task), graph.Vertex(r.size())})
		if task == p.Rank() {
			r.own = append(r.own, key)
		}
	}
}
