package vertex

import (
	"iter"

	"github.com/lockstep-bsp/lockstep/bsp/graph"
	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/data"
)

// partitioned relates keys to a graph with a partitioner, whose own keys count task by task and not by id.
// No task holds more than its share of that relation: a graph of the same ids in ranges says who owns each key,
// and a task asks it about those that it does not know.
type partitioned struct {
	// keys is by vertex. Known has the same keys, and homes is by their ranks there.
	keys  []Key
	known data.RankedSet
	homes []home
	// owners is by vertex of the graph in ranges. Located has what that last answered.
	owners  []int32
	located map[Key]int32
}

// newPartitioned also returns the graph in ranges. It is collective.
func newPartitioned(g *graph.Graph) (*graph.Graph, *partitioned) {
	ids := make([]ID, g.Owned())
	for at := range g.Owned() {
		ids[at] = ID(g.ID(at))
	}
	sorted, keys, err := sortIDs(g, ids, nil, nil)
	if err != nil {
		panic(err) // These ids have made a graph before.
	}
	p := &partitioned{
		keys: extend(keys, int(g.Known())), homes: make([]home, g.Known()),
		owners: make([]int32, sorted.Owned()), located: map[Key]int32{},
	}
	graph.Mirror(g, p.keys)
	p.known = knownKeys(g, func(at graph.Vertex) Key { return p.keys[at] })
	for at := range g.Known() {
		p.homes[p.known.Rank(uint32(p.keys[at]))] = home{int32(g.Owner(g.Key(at))), at}
	}
	claims := make([]graph.Message[int32], len(keys))
	for at, key := range keys {
		claims[at] = graph.Message[int32]{To: key, Value: int32(g.Peer().Rank())}
	}
	for at, task := range graph.Deliver(sorted, claims) {
		p.owners[at] = task
	}
	return sorted, p
}

func (p *partitioned) locate(sorted *graph.Graph, keys iter.Seq[Key]) {
	clear(p.located)
	var unknown []Key
	for key := range keys {
		if !p.known.Has(uint32(key)) && int(key) < sorted.Vertices() {
			unknown = append(unknown, key)
		}
	}
	for i, task := range graph.Lookup(sorted, p.owners, unknown) {
		p.located[unknown[i]] = task
	}
}

// home returns that of a known key.
func (p *partitioned) home(k Key) home { return p.homes[p.known.Rank(uint32(k))] }

// owner returns -1 for a key that is neither known nor located, and so another task's.
func (p *partitioned) owner(k Key) int {
	if i, known := p.known.Find(uint32(k)); known {
		return int(p.homes[i].task)
	} else if task, located := p.located[k]; located {
		return int(task)
	}
	return -1
}
