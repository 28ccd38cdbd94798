package hdfsfs

import (
	"maps"
	"slices"
	"sync"
	"time"
)

// avoidFor outlasts the ten and a half minutes for which a namenode still offers a dead datanode.
const avoidFor = 11 * time.Minute

// health remembers which nodes have failed, so that one operation pays for finding out, and not each.
type health[Node comparable] struct {
	mu     sync.Mutex
	failed map[Node]time.Time
}

// note records how a node has just done.
func (h *health[Node]) note(node Node, err error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.failed == nil {
		h.failed = map[Node]time.Time{}
	}
	if delete(h.failed, node); err != nil {
		h.failed[node] = time.Now()
	}
}

// bestFirst returns the nodes that have not failed, and then the others from the oldest failure on.
func (h *health[Node]) bestFirst(nodes []Node) []Node {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.SortedStableFunc(slices.Values(nodes), func(a, b Node) int { return h.failed[a].Compare(h.failed[b]) })
}

// down returns the nodes that have failed lately.
func (h *health[Node]) down() []Node {
	h.mu.Lock()
	defer h.mu.Unlock()
	maps.DeleteFunc(h.failed, func(_ Node, at time.Time) bool { return time.Since(at) > avoidFor })
	return slices.Collect(maps.Keys(h.failed))
}
