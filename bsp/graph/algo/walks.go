package algo

import (
	"fmt"
	"math"
	"strconv"

	"github.com/lockstep-bsp/lockstep/bsp/graph"
)

// Random walks, with the bias of Grover and Leskovec's node2vec. Each task makes an equal share of the walks, a batch
// in each superstep, and asks the owners of the vertices on their way. One proposes a step, and if the bias depends on
// it, another says whether that step stays next to the vertex before. A step that loses the draw is proposed again,
// so no table is kept for each pair of edges.
//
// A walk's random numbers follow from the seed, its source and its number there, and neighbours are drawn in order of
// key. So nothing depends on the tasks, or on which other walks are made.
//
// A step may take up to Q or 1/Q tries. The result has 4 bytes a step, and the out-edges are held once more.

// WalkOptions are the options of [Walks].
type WalkOptions struct {
	Length   int      `default:"80" least:"1" most:"10000" help:"the number 'N' of vertices in a walk, the source included"`
	Walks    int      `default:"10" least:"1" most:"1000000000" help:"start 'N' walks at each source"`
	Source   []string `help:"start only at these 'IDS' (repeat the flag, or use commas or @FILE)"`
	P        *float64 `default:"1" least:"0.001" most:"1000" help:"divide the odds of stepping straight back by 'P'"`
	Q        *float64 `default:"1" least:"0.001" most:"1000" help:"divide by 'Q' the odds of a step to a vertex that the one before has no edge to"`
	Seed     *int     `default:"1" help:"the number 'N' that decides the walks"`
	Weighted bool     `help:"follow edges in proportion to their weights"`
}

// Trails is the result of [Walks]: this task's share of the walks. In order of rank, the tasks have the first walk
// of every source, then the second, and so on.
type Trails struct {
	// Steps[i][w] is where walk w is after i steps, or NoKey if it has met a dead end before.
	Steps [][]graph.Key
}

// Walks returns random walks along the edges.
func Walks(g *graph.Graph, o WalkOptions) (Trails, error) { return walksKernel.call(g, o) }

// walksInBatch is few enough for the walkers to stay in the cache, and enough to be worth an exchange.
const walksInBatch = 1 << 15

func randomWalks(g *graph.Graph, o WalkOptions) (Trails, error) {
	listed, err := sortedKeys(g, o.Source)
	if err != nil {
		return Trails{}, fmt.Errorf("--source: %w", err)
	}
	p, sources := g.Peer(), g.Vertices()
	if len(listed) > 0 {
		sources = len(listed)
	}
	total := sources * o.Walks
	each := (total + p.Size() - 1) / p.Size()
	if each > math.MaxUint32 {
		return Trails{}, fmt.Errorf("%d walks are too many for %d tasks, of which each can make %d: lower --walks, or raise --tasks",
			total, p.Size(), math.MaxUint32)
	}
	first := min(p.Rank()*each, total)
	own := min(each, total-first)

	// The columns grow within their array, so that a checkpoint holds only what is done, and is restored in place.
	cells, steps := graph.Large[graph.Key](g, own*o.Length), make([][]graph.Key, o.Length)
	for i := range steps {
		steps[i] = cells[i*own : i*own : (i+1)*own]
	}
	c := newCourse(g, o)
	defer c.release()
	var walkers []walker
	for batch := range p.Supersteps(&steps) {
		if batch*walksInBatch >= each {
			break
		}
		from, to := len(steps[0]), min((batch+1)*walksInBatch, own)
		for i := range steps {
			steps[i] = steps[i][:to]
		}
		walkers = walkers[:0]
		for row := from; row < to; row++ {
			number, source := (first+row)/sources, graph.Key((first+row)%sources)
			if len(listed) > 0 {
				source = listed[source]
			}
			steps[0][row] = source
			luck := scramble(source, scramble(graph.Key(number), uint64(*o.Seed)))
			walkers = append(walkers, walker{stance{luck, source, graph.NoKey}, uint32(row), 1, false})
		}
		c.walk(walkers, steps)
		p.Activity(int64(to-from), int64((to-from)*o.Length))
	}
	return Trails{steps}, nil
}

// A walker is a walk in progress.
type walker struct {
	stance
	row     uint32
	length  uint16
	refused bool // its latest proposal
}

// A stance is all that the next step depends on.
type stance struct {
	Luck       uint64
	At, Before graph.Key
}

// draw returns the n-th of a stance's random numbers, from 0 to below 1.
func (s stance) draw(n graph.Key) float64 { return float64(scramble(n, s.Luck)>>11) * 0x1p-53 }

// walk takes the walkers to their ends. It is collective.
func (c *course) walk(walkers []walker, steps [][]graph.Key) {
	var (
		stances = make([]stance, 0, len(walkers))
		ahead   inquiry[stance, graph.Key]
		beside  inquiry[hop, bool]
		doubts  []hop
		doubted []int
	)
	if len(steps) == 1 {
		return
	}
	for anyTask(c.g.Peer(), len(walkers) > 0) {
		stances = stances[:0]
		for _, w := range walkers {
			stances = append(stances, w.stance)
		}
		next := ahead.ask(c.g, stances, func(s stance) graph.Key { return s.At }, c.propose)
		if c.near != c.far { // A draw below the lesser bias is accepted either way, and one above it only for the greater.
			doubts, doubted = doubts[:0], doubted[:0]
			for i, s := range stances {
				if next[i] != graph.NoKey && s.Before != graph.NoKey && next[i] != s.Before && s.draw(1) >= min(c.near, c.far) {
					doubts, doubted = append(doubts, hop{s.Before, next[i]}), append(doubted, i)
				}
			}
			for i, linked := range beside.ask(c.g, doubts, func(h hop) graph.Key { return h.From }, c.has) {
				walkers[doubted[i]].refused = linked != (c.near > c.far)
			}
		}
		going := walkers[:0]
		for i, w := range walkers {
			w.Luck = scramble(2, w.Luck)
			switch {
			case w.refused:
				w.refused = false
			case next[i] == graph.NoKey:
				for ; int(w.length) < len(steps); w.length++ {
					steps[w.length][w.row] = graph.NoKey
				}
			default:
				steps[w.length][w.row] = next[i]
				w.At, w.Before, w.length = next[i], w.At, w.length+1
			}
			if int(w.length) < len(steps) {
				going = append(going, w)
			}
		}
		walkers = going
	}
}

var walksKernel = kernel[WalkOptions, Trails]{
	view:    func(o WalkOptions) graph.Options { return weightedIf(o.Weighted, graph.Options{}) },
	compute: randomWalks,
	rows: func(_ WalkOptions, r Trails) (int, bool) {
		if r.Steps == nil {
			return 0, true
		}
		return len(r.Steps[0]), true
	},
	columns: func(o WalkOptions, r Trails) []graph.Column {
		steps, columns := make([][]graph.Key, o.Length), make([]graph.Column, o.Length)
		copy(steps, r.Steps)
		for i, step := range steps {
			columns[i] = graph.Labels("step_"+strconv.Itoa(i), step)
		}
		return columns
	},
}

var walksProgram = Program{
	Name:    "walks",
	Summary: "take random walks, as for DeepWalk and node2vec",
	Help: `Each row is a walk, with its source in the column step_0. A walk follows the direction of the edges, and ends
early, with empty cells, at a vertex without out-edges. So a line of TSV is a sentence for word2vec.

--p and --q are node2vec's. A low --p keeps a walk near where it has been, and a low --q sends it away.
The same --seed gives the same walks, whatever the number of tasks.`,
	Example:       "bspctl submit walks --input edges.txt --undirected --length 40 --q 0.5 --output walks",
	barrierWindow: traversalWindow,
	revision:      1,
	kernel:        walksKernel,
}
