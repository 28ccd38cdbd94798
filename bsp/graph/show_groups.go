package graph

import (
	"math"
	"slices"

	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/result"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
)

// groups are those whose labels this task owns in the graph home, with their sizes.
type groups struct {
	home   *Graph
	labels []Key
	sizes  []int64
	// members is the sum of the sizes.
	members int64
}

// groupsIn counts g's vertices by a column of labels. It is collective.
func (g *Graph) groupsIn(c Column) groups {
	all, counted := groups{home: g}, c.labels
	if c.home != nil {
		all.home, counted = c.home, Fill(c.home, NoKey)
		for _, v := range c.origin {
			counted[v] = c.labels[v]
		}
	}
	sizes := all.home.GroupSizes(counted)
	all.sizes = sizes[:0]
	for v, size := range sizes {
		if size > 0 {
			all.labels, all.sizes, all.members = append(all.labels, all.home.Key(Vertex(v))), append(all.sizes, size), all.members+size
		}
	}
	return all
}

// largest draws the n largest groups for the first task, and returns them to every task.
func (all groups) largest(name string, n int) (wire.Picture, []rival) {
	top := best(all.home, all.labels, func(i Vertex) float64 { return float64(all.sizes[i]) }, n)
	picture := wire.Picture{Kind: wire.Groups, Column: name}
	for i, row := range result.Text(gather(all.home, keysOf(top), nil))[1:] {
		picture.Bars = append(picture.Bars, wire.Bar{Label: row[0], Value: top[i].Merit})
	}
	return picture, top
}

// drawGroups draws the largest groups of a column of labels, and either their links or the sizes of all groups.
func (g *Graph) drawGroups(c Column) []wire.Picture {
	all := g.groupsIn(c)
	largest, top := all.largest(c.name, result.PageRows)
	sizes := result.Spread(g.peer, all.sizes, math.Inf(1), true)
	sizes.Kind, sizes.Column, largest.Of = wire.Sizes, c.name, sizes.Of
	drawn := 0.0
	for _, r := range top {
		drawn += r.Merit
	}
	if rest := float64(bsp.AllReduce(g.peer, all.members, bsp.Sum)) - drawn; rest > 0 {
		largest.Rest = []wire.Bar{{Label: "others", Value: rest}}
	}
	if c.look == linked && len(top) > 1 {
		largest.Links = g.linksAmong(g.placesAmong(keysOf(top), c), len(top), 2*top[0].Merit > drawn)
	} else if largest.Rest != nil {
		return []wire.Picture{largest, sizes}
	}
	return []wire.Picture{largest}
}

// unplaced is the place of every group that is not among the largest.
const unplaced = result.PageRows

// placesAmong returns the place of each known vertex's label among some. It is collective.
func (g *Graph) placesAmong(labels []Key, c Column) []uint8 {
	// A search among the labels would mispredict its end for each vertex. So they get a table with a slot each.
	var slots [256]uint8
	factor := uint32(1)
	slotOf := func(label Key) uint8 { return uint8(uint32(label) * factor >> 24) }
	for clash := true; clash; {
		factor, slots, clash = factor*0x9e3779b1+2, [256]uint8{}, false
		for place, label := range labels {
			clash = clash || slots[slotOf(label)] != 0
			slots[slotOf(label)] = uint8(place) + 1
		}
	}
	places, labels := make([]uint8, g.Known()), slices.Concat([]Key{NoKey}, labels)
	g.Chunks(func(_ int, from, to Vertex) {
		for v := from; v < to; v++ {
			at := v
			if c.home != nil {
				at = c.origin[v]
			}
			slot := slots[slotOf(c.labels[at])]
			if places[v] = min(slot-1, unplaced); labels[slot] != c.labels[at] {
				places[v] = unplaced
			}
		}
	})
	Mirror(g, places)
	return places
}

// halves[i][j] counts half edges from the group in place i to that in place j.
type halves [unplaced + 1][unplaced + 1]int64

func (a halves) plus(b halves) halves {
	for i := range a {
		for j := range a[i] {
			a[i][j] += b[i][j]
		}
	}
	return a
}

// linksAmong counts the edges between the groups in the first n places; see [wire.Picture.Links]. It reads each edge
// from only one end where it can, which halves its time. If the first group is a giant, none of its rows are read,
// and the other groups' are read whole. It is collective.
func (g *Graph) linksAmong(places []uint8, n int, giant bool) [][]int64 {
	perCore, owned, ways := make([]halves, g.Cores()), g.Owned(), slices.Compact([]*Rows{g.Out, g.In})
	g.Chunks(func(core int, from, to Vertex) {
		for v := from; v < to; v++ {
			switch counts := &perCore[core][places[v]]; {
			case places[v] == unplaced || giant && places[v] == 0:
			case giant:
				for _, rows := range ways {
					countBelow(counts, places, rows.Of(v), math.MaxUint32, 1)
				}
			case g.Directed():
				countBelow(counts, places, g.Out.Of(v), math.MaxUint32, 2)
			default: // The owner of a mirror has the other half of the edge.
				row := g.Out.Of(v)
				countBelow(counts, places, row, v, 2)
				for i := len(row) - 1; owned < g.Known() && i >= 0 && row[i] >= owned; i-- {
					counts[places[row[i]]]++
				}
			}
		}
	})
	var own halves
	for _, counts := range perCore {
		own = own.plus(counts)
	}
	all, links := bsp.AllReduce(g.peer, own, halves.plus), make([][]int64, n)
	for i := range links {
		for j := range i {
			if links[i] = append(links[i], (all[i][j]+all[j][i])/2); giant {
				links[i][j] = all[i][j]
			}
		}
	}
	return links
}

// countBelow adds weight to the count of each vertex's place, as far as an ascending row stays below limit.
func countBelow(counts *[unplaced + 1]int64, places []uint8, row []Vertex, limit Vertex, weight int64) {
	for _, u := range row {
		if u >= limit {
			return
		}
		counts[places[u]] += weight
	}
}
