package algo

// The depth-first search for cycles, along the edges that lead back to the root in time.
//
// A path that steps to another task's vertex is sent there, and waits. So does a path whose core has done a round's work.
// A path makes only longer ones. So while too many of some length wait in any task, no task goes on with shorter ones,
// and that bounds the paths in flight however many cycles there are.

import (
	"cmp"
	"slices"
	"sync/atomic"

	"github.com/lockstep-bsp/lockstep/bsp/graph"
)

// followPaths is collective.
func (b *cycleBatch) followPaths() {
	b.runRound(b.round, (*cycleSearch).layOutEdges, nil)
	for {
		var words [longestCycle + 1]int
		more, crowded := false, 0
		for _, s := range b.searches {
			for list := s.waiting; len(list) > 0; list = list[2+list[0]:] {
				n := int(list[0])
				if more, words[n] = true, words[n]+2+n; words[n] > b.round {
					crowded = max(crowded, n)
				}
			}
		}
		if more, crowded = b.agree(more, crowded); !more {
			return
		}
		resume, receive := func(s *cycleSearch) { s.resume(crowded) }, func(s *cycleSearch, path []graph.Key) { s.wait(path, 0) }
		if b.list == nil || !b.shared {
			b.runRound(b.round, resume, receive)
			continue
		}
		// A path may need a round for each edge to become a cycle, and a short list has no use for most of what is done
		// meanwhile. So rounds start small, and grow only about threefold in that time.
		b.runRound(b.pace, resume, receive)
		if slices.ContainsFunc(b.couriers, func(c *courier) bool { return c.room <= 0 }) {
			b.pace = min(b.round, b.pace+b.pace/b.length)
		}
		b.list.shareBar()
	}
}

// layOutEdges puts the edges found backwards in rows, and lets the path of just the root wait. A row is in order of
// the distance back. For a list it is in order of key, so that the cycles to keep are found first.
func (s *cycleSearch) layOutEdges() {
	if s.waiting, s.sorted = s.waiting[:0], 0; s.nodes[0].to > 0 {
		s.wait(s.table.keys[:1], 0)
	}
	edges, size := s.edges[s.firstBack:], uint32(0)
	if cap(s.targets) < len(edges) {
		graph.Release(s.g, s.targets)
		s.targets = graph.Large[uint32](s.g, 2*len(edges))
	}
	for i := range s.nodes {
		n := &s.nodes[i]
		n.from, n.to, size = size, size, size+n.to
	}
	for _, e := range edges {
		n := &s.nodes[e[0]]
		s.targets[n.to] = e[1]
		n.to++
	}
	for i := range s.nodes {
		if n := &s.nodes[i]; s.list != nil {
			slices.SortFunc(s.targets[n.from:n.to], func(x, y uint32) int { return cmp.Compare(s.table.keys[x], s.table.keys[y]) })
		} else if n.near > 1 {
			slices.Sort(s.nearTargets(n))
		}
	}
}

// nearTargets returns the targets of a node that have an edge to the root. In its row, only the root comes before them.
func (s *cycleSearch) nearTargets(n *cycleNode) []uint32 {
	from := n.from
	if n.near > 0 && s.targets[from] == 0 {
		from++
	}
	return s.targets[from : from+n.near]
}

func (s *cycleSearch) wait(path []graph.Key, done uint32) {
	s.waiting = append(append(s.waiting, graph.Key(len(path)), graph.Key(done)), path...)
}

// sortWaiting merges the paths that have arrived with the others, in the order in which one task would take them.
func (s *cycleSearch) sortWaiting() {
	var arrived [][]graph.Key
	for list := s.waiting[s.sorted:]; len(list) > 0; list = list[2+list[0]:] {
		arrived = append(arrived, list[:2+list[0]])
	}
	order := func(a, b []graph.Key) int { // What is left to do at a path comes after the paths that it has made.
		n := 2 + min(a[0], b[0])
		return cmp.Or(slices.Compare(a[2:n], b[2:n]), cmp.Compare(b[0], a[0]))
	}
	slices.SortFunc(arrived, order)
	merged, list := s.spare[:0], s.waiting[:s.sorted]
	for _, path := range arrived {
		for ; len(list) > 0 && order(list, path) < 0; list = list[2+list[0]:] {
			merged = append(merged, list[:2+list[0]]...)
		}
		merged = append(merged, path...)
	}
	merged = append(merged, list...)
	s.waiting, s.spare = merged, s.waiting
}

// resume goes on with the waiting paths of at least some length, while there is room.
func (s *cycleSearch) resume(shortest int) {
	if s.courier.room <= 0 {
		return
	}
	if s.list != nil && s.sorted < len(s.waiting) {
		s.sortWaiting()
	}
	list := s.waiting
	s.waiting, s.spare = s.spare[:0], list
	for ; len(list) > 0 && s.courier.room > 0; list = list[2+list[0]:] {
		path, done := list[2:2+list[0]], uint32(list[1])
		if s.list != nil && s.list.excludes(path...) {
			continue
		}
		if len(path) < shortest {
			s.wait(path, done)
			continue
		}
		for _, key := range path {
			s.push(s.node(key))
		}
		for found := s.extend(done); len(s.trail) > 0; {
			s.pop(found)
		}
	}
	s.waiting = append(s.waiting, list...)
	s.sorted = len(s.waiting)
}

func (s *cycleSearch) push(x uint32) {
	s.nodes[x].onPath, s.trail, s.path = true, append(s.trail, x), append(s.path, s.table.keys[x])
}

// pop takes the last vertex off the path, and credits it with the cycles that were found beyond it.
func (s *cycleSearch) pop(found int64) {
	last := len(s.trail) - 1
	n := &s.nodes[s.trail[last]]
	n.onPath, n.count, s.trail, s.path = false, n.count+found, s.trail[:last], s.path[:last]
}

// extend returns the number of cycles that it finds beyond the path, past some edges of its end.
func (s *cycleSearch) extend(done uint32) (found int64) {
	n, left := &s.nodes[s.trail[len(s.trail)-1]], s.length+1-len(s.trail)
	if left == 2 && len(s.trail) > 1 && s.list == nil {
		return s.closeInTwo(n)
	}
	for at := n.from + done; at < n.to; at++ {
		y := s.targets[at]
		next := &s.nodes[y]
		if int(next.back) >= left && s.list == nil {
			break
		} else if s.courier.room <= 0 {
			s.wait(s.path, at-n.from)
			break
		}
		if s.courier.room--; y == 0 {
			found += s.closeInOne()
		} else if !next.onPath && int(next.back) < left {
			var beyond int64
			switch s.push(y); {
			case s.list != nil && s.list.excludes(s.path...):
			case next.remote:
				s.send(s.table.keys[y], s.path...)
			default:
				beyond = s.extend(0)
			}
			s.pop(beyond)
			found += beyond
		}
	}
	return found
}

// closeInOne takes the edge from the path's end to the root. Without directions a cycle is met in both, but
// a self loop in one, and an edge there and back is none.
func (s *cycleSearch) closeInOne() int64 {
	last := len(s.path) - 1
	if s.list != nil && (s.g.Directed() || last == 0 || s.path[1] < s.path[last]) {
		s.list.add(s.path)
	}
	if s.g.Directed() || last > 1 {
		return 1
	}
	return int64(2 - 2*last)
}

// closeInTwo counts the cycles that are at most two edges longer than the path, without visiting each. So two hubs
// with n common neighbours cost n steps for their n² squares. Those between are credited in sendCounts.
func (s *cycleSearch) closeInTwo(n *cycleNode) (found int64) {
	near := s.nearTargets(n)
	if n.back == 1 {
		found = s.closeInOne()
	}
	n.closed++
	for _, y := range s.trail {
		if s.nodes[y].back != 1 {
			continue
		}
		if _, ok := slices.BinarySearch(near, y); ok {
			s.nodes[y].count--
			found--
		}
	}
	return found + int64(len(near))
}

// sendCounts gives each vertex the cycles that this task has found through it.
func (s *cycleSearch) sendCounts() {
	for i := range s.nodes {
		if n := &s.nodes[i]; n.closed > 0 {
			for _, y := range s.nearTargets(n) {
				s.nodes[y].count += n.closed
			}
		}
	}
	if s.nodes[0].count == 0 {
		return
	}
	atomic.AddInt64(&s.total, s.nodes[0].count)
	for i, key := range s.table.keys {
		if n := &s.nodes[i]; n.count > 0 {
			if words := []graph.Key{key, graph.Key(n.count >> 32), graph.Key(n.count)}; n.remote {
				s.send(key, words...)
			} else {
				s.receiveCount(words)
			}
		}
	}
}

func (s *cycleSearch) receiveCount(words []graph.Key) {
	v, _ := s.g.Vertex(words[0])
	atomic.AddInt64(&s.count[v], int64(words[1])<<32|int64(words[2]))
}
