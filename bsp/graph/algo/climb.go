package algo

import (
	"cmp"
	"slices"

	"github.com/lockstep-bsp/lockstep/bsp/graph"
)

// A climb is a pass: it improves the communities of the input level by level.
type climb struct {
	method
	input *level
	seed  uint64
	// slack is that of its first sweep over the input.
	slack float64

	next nextLevel
	// member is the vertex of the level that holds each owned vertex of the input.
	member []graph.Key
	// top is set once there is no next level.
	top *outcome
}

// run makes a superstep of each level that is built. It is collective.
func (c *climb) run(start []graph.Key) (_ outcome, err error) {
	keys := ownKeys(c.input.Graph)
	c.member = slices.Clone(keys[:c.input.Owned()])
	for turn := range c.input.Peer().Supersteps(&c.next, &c.member) {
		l, label := c.input, []graph.Key(nil)
		if turn == 0 {
			label = slices.Concat(start, keys[len(start):])
		} else {
			l, label, err = c.next.build(c.input)
		}
		for l != nil {
			l, label, err = c.step(l, label)
		}
		if err != nil || c.top != nil {
			break
		}
	}
	if err = cmp.Or(err, c.input.Peer().Err()); err != nil {
		return outcome{}, err
	}
	c.top.Label = leastOfGroups(c.input.Graph, c.member, keys)
	return *c.top, nil
}

// step does the work of a level. It returns the next and its communities, if that needs no building. It is collective.
func (c *climb) step(l *level, label []graph.Key) (*level, []graph.Key, error) {
	if l != c.input {
		defer l.Release()
	}
	salt := scramble(graph.Key(l.Height), c.seed)
	if !l.small && int64(l.Vertices()) == l.Gauge.Vertices && l.size() <= c.smallSize {
		found, err := c.onOneTask(l, label, 1, salt)
		if err == nil {
			c.top, c.member = &outcome{Modularity: found.Modularity, Climbed: l.Climbed}, graph.Lookup(l.Graph, found.Label, c.member)
		}
		return nil, nil, err
	}
	d := l.improve(label, c.slack*float64(oneIf(l.Height == 0)), salt)
	above := ascent{Height: l.Height + 1}
	if l.Height > 0 {
		above.Climbed = l.Climbed + d.gained
	}
	part, parts, start := c.findParts(d, ^salt)
	if parts == l.Vertices() {
		c.top = &outcome{Modularity: l.modularity(), Climbed: above.Climbed}
		return nil, nil, nil
	}
	c.next, c.member = nextLevel{Start: start, Ascent: above}, graph.Lookup(l.Graph, part, c.member)
	if !c.manyMerge(l, parts) {
		if c.next.Ascent.Gauge = l.Gauge; l.Peer().Size() == 1 {
			return c.next.collapse(l, part, parts)
		}
	}
	c.next.Edges = l.contract(part, parts)
	return nil, nil, nil
}

// manyMerge reports whether a level of so many parts is likely to have far fewer edges than the gauge.
func (m method) manyMerge(l *level, parts int) bool {
	n, shrinks := float64(parts), 8.0
	if m.refines { // Its parts are of about one size, while a few communities often hold most edges.
		shrinks = 32
	}
	return shrinks*n <= float64(l.Gauge.Vertices) || n*n <= float64(l.Gauge.Edges)
}

// findParts numbers the parts that are to be the vertices of the next level. It also returns the communities
// that those start in, unless they start alone. It is collective.
func (m method) findParts(d *division, salt uint64) (part []graph.Key, parts int, start []graph.Message[graph.Key]) {
	if m.refines {
		name := d.refine(salt)
		if part, parts = d.numberParts(name); parts < d.Vertices() {
			for v, first := range leastOfGroups(d.Graph, d.label, part) {
				if name[v] == d.Key(graph.Vertex(v)) {
					start = append(start, graph.Message[graph.Key]{To: part[v], Value: first})
				}
			}
			return part, parts, start
		}
	}
	part, parts = d.numberParts(d.connectedParts())
	return part, parts, nil
}

// connectedParts labels each owned vertex with the least key that it reaches within its community. As in wcc.go, the
// first few edges mostly join a community, and then the rows of its main set need not be read. It is collective.
func (d *division) connectedParts() []graph.Key {
	f, owned := newForest(d.Graph), d.Owned()
	join := func(v graph.Vertex, row []graph.Vertex, most int) {
		for i := 0; i < len(row) && most > 0; i++ {
			if d.slot[row[i]] == d.slot[v] {
				f.join(v, row[i:i+1])
				most--
			}
		}
	}
	d.each(func(v graph.Vertex) {
		row, _ := d.row(v)
		join(v, row, 2)
	})
	f.flatten()
	// The main set is that of the community's first vertex, which has the highest degree.
	sampled, main := slices.Clone(f), make([]uint32, len(d.name))
	for v := range slices.Backward(f[:owned]) {
		main[d.slot[v]] = f[v]
	}
	d.each(func(v graph.Vertex) {
		row, _ := d.row(v)
		if sampled[v] == main[d.slot[v]] { // Only an edge to a mirror may be left by its other end too.
			if owned == d.Known() {
				return
			}
			mirrors, _ := slices.BinarySearch(row, owned)
			row = row[mirrors:]
		}
		join(v, row, len(row))
	})
	return leastKeys(d.Graph, f)
}

// numberParts numbers the parts, each of which is named by one of its vertices, in the order of their names. So in the
// next level each one's id is also its key. It returns the number of each known vertex's part, and their count. It is collective.
func (l *level) numberParts(name []graph.Key) (part []graph.Key, parts int) {
	number, count := graph.Fill(l.Graph, graph.NoKey), 0
	for _, v := range inKeyOrder(l.Graph) {
		if name[v] == l.Key(v) {
			number[v], count = graph.Key(count), count+1
		}
	}
	before, parts := placeAmongTasks(l.Peer(), count)
	for v := range l.Owned() {
		number[v] += graph.Key(before)
	}
	copy(number, graph.Lookup(l.Graph, number, name[:l.Owned()]))
	graph.Mirror(l.Graph, number)
	return number, parts
}
