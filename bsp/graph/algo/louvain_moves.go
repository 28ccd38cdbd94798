package algo

// The moves of the Louvain method. If all vertices moved at once, neighbours would swap places for ever,
// and if they moved one by one, nothing could be shared out. So a sweep deals them into batches by lot.
// Those of a batch choose at once, from what all tasks knew before it, and then the tasks exchange the
// moves. Lots and ties go by keys, so neither the cores nor the tasks have a say in any choice.
//
// A community is named by the key of a vertex, whose owner keeps its volume: the sum of its degrees.

import (
	"math/bits"
	"slices"

	"github.com/lockstep-bsp/lockstep/bsp/graph"
)

// A level is a graph whose vertices move.
type level struct {
	*graph.Graph
	resolution float64
	degree     []float64 // of each owned vertex, by weight
	volume     float64   // of the whole graph
	ties       []*ties   // by core
}

func newLevel(g *graph.Graph, resolution float64) *level {
	l := &level{Graph: g, resolution: resolution, degree: graph.Fill(g, 0.0)}
	l.volume = g.Sum(func(v graph.Vertex) float64 {
		l.degree[v] = g.Out.Strength(v) + l.loop(v)
		return l.degree[v]
	})
	for range g.Cores() {
		l.ties = append(l.ties, new(ties))
	}
	return l
}

// loop returns the weight of v's self loop.
func (l *level) loop(v graph.Vertex) float64 {
	if i, ok := slices.BinarySearch(l.Out.Of(v), v); ok {
		return weightAt(l.Out.Weights(v), i)
	}
	return 0
}

func weightAt(weights []float64, i int) float64 {
	if weights == nil {
		return 1
	}
	return weights[i]
}

// volumes returns the volume of the community that each owned vertex names. It is collective.
func (l *level) volumes(label []graph.Key) []float64 {
	volumes := make([]float64, l.Owned())
	var remote []graph.Message[float64]
	for v := range l.Owned() {
		if namesake, ok := l.Vertex(label[v]); ok {
			volumes[namesake] += l.degree[v]
		} else {
			remote = append(remote, graph.Message[float64]{To: label[v], Value: l.degree[v]})
		}
	}
	for v, degree := range graph.Deliver(l.Graph, remote) {
		volumes[v] += degree
	}
	return volumes
}

// modularity returns the share of the weight that is inside communities, less the share that chance would
// put there. It is collective.
func (l *level) modularity(label []graph.Key) float64 {
	graph.Mirror(l.Graph, label)
	volumes := l.volumes(label)
	return l.Sum(func(v graph.Vertex) float64 {
		inside, own, weights := l.loop(v), label[v], l.Out.Weights(v)
		if weights == nil {
			inside += float64(occurrences(own, label, l.Out.Of(v)))
		}
		for i, u := range l.Out.Of(v)[:len(weights)] {
			if label[u] == own {
				inside += weights[i]
			}
		}
		share := volumes[v] / l.volume
		return inside/l.volume - float64(l.resolution*share*share)
	})
}

// large reports whether time matters more on this level than a single clash of two moves does.
func (l *level) large() bool { return l.Vertices() > 1<<14 }

// sweep lets every vertex move once, and reports whether any did. It is collective.
func (l *level) sweep(label []graph.Key, salt uint64) (moved bool) {
	const pieceSize = 64
	g := l.Graph
	batches := make([][]graph.Vertex, 32)
	if l.large() { // each batch costs an exchange about every vertex
		batches = batches[:8]
	}
	for v := range g.Owned() {
		lot := scramble(g.Key(v), salt) % uint64(len(batches))
		batches[lot] = append(batches[lot], v)
	}
	volumes, volumeAround := l.volumes(label), graph.Fill(g, 0.0)
	var choice []graph.Key
	var changes []graph.Message[float64]
	stale := true
	for _, batch := range batches {
		if stale {
			copy(volumeAround, graph.Lookup(g, volumes, label[:g.Owned()]))
			graph.Mirror(g, volumeAround)
			graph.Mirror(g, label)
		}
		choice = slices.Grow(choice[:0], len(batch))[:len(batch)]
		g.Parallel((len(batch)+pieceSize-1)/pieceSize, func(core, piece int) {
			for i := piece * pieceSize; i < min(len(batch), (piece+1)*pieceSize); i++ {
				choice[i] = l.choose(batch[i], label, volumeAround, l.ties[core], salt)
			}
		})
		changes = changes[:0]
		for i, v := range batch {
			if choice[i] != label[v] {
				changes = append(changes,
					graph.Message[float64]{To: label[v], Value: -l.degree[v]},
					graph.Message[float64]{To: choice[i], Value: l.degree[v]})
				label[v] = choice[i]
			}
		}
		g.Peer().Activity(int64(len(batch)), int64(len(changes)))
		if stale = anyTask(g.Peer(), len(changes) > 0); stale {
			for v, change := range graph.Deliver(g, changes) {
				volumes[v] += change
			}
			moved = true
		}
	}
	return moved
}

// choose returns the community in which v adds most to modularity. It stays unless another is better.
// VolumeAround has the volume of each known vertex's community.
func (l *level) choose(v graph.Vertex, label []graph.Key, volumeAround []float64, t *ties, salt uint64) graph.Key {
	t.reset(l.Out.Degree(v))
	t.add(l.Out, v, label)
	// The conversions forbid a fused multiply-add, which would round differently on arm64.
	own, pull := label[v], l.resolution*(l.degree[v]/l.volume)
	stay := -float64(pull * (volumeAround[v] - l.degree[v]))
	best, most := own, 0.0
	for _, tie := range t.found {
		if tie.community == own {
			stay += tie.weight
		} else if tie.weight >= most { // otherwise its volume need not be fetched
			gain := tie.weight - float64(pull*volumeAround[tie.neighbour])
			if gain > most || gain == most && best != own && scramble(tie.community, salt) < scramble(best, salt) {
				best, most = tie.community, gain
			}
		}
	}
	switch {
	case most <= stay+float64(roundingGain*l.degree[v]):
		return own
	case best == own: // it is best off alone, and the community of its own name is most likely empty
		return l.Key(v)
	}
	return best
}

// A tie is the weight of the edges to a community, with one neighbour in it.
type tie struct {
	community graph.Key
	neighbour graph.Vertex
	weight    float64
}

// ties is a hash table that adds up edges by the community they lead to. Only as much of it is used as a
// vertex needs, so that for most it stays in the fastest cache.
type ties struct {
	found []tie
	table []uint32 // places in found, from 1
	_     [64]byte // keeps the cores' tables off each other's cache lines
}

// reset empties the table, and makes room for n communities.
func (t *ties) reset(n int) {
	size := 2 << bits.Len(uint(n))
	t.found, t.table = t.found[:0], slices.Grow(t.table[:0], size)[:size]
	clear(t.table)
}

// add counts the edges of v, other than a self loop.
func (t *ties) add(rows *graph.Rows, v graph.Vertex, label []graph.Key) {
	found, table, weights := t.found, t.table, rows.Weights(v)
	mask := uint64(len(table) - 1)
	for i, u := range rows.Of(v) {
		if u == v {
			continue
		}
		community := label[u]
		at := uint64(community) * 0x9e3779b97f4a7c15 >> 32 & mask
		for table[at] != 0 && found[table[at]-1].community != community {
			at = (at + 1) & mask
		}
		if table[at] == 0 {
			found = append(found, tie{community, u, weightAt(weights, i)})
			table[at] = uint32(len(found))
		} else {
			found[table[at]-1].weight += weightAt(weights, i)
		}
	}
	t.found = found
}
