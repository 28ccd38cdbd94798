package worker

import (
	"runtime/debug"
	"runtime/metrics"
)

// collector tells Go's collector the budget of a worker that has its process to itself. Left alone, it would let
// garbage grow to the size of the graph.
type collector struct {
	// ceiling is the limit that the user or the program has set, and last the one that was set here.
	ceiling, last int64
}

// heap is what the runtime holds and cannot free, and the part of that which has pointers.
type heap struct{ needed, scanned int64 }

// steer sets the limit anew. Mapping says that the worker has mapped files.
func (c *collector) steer(budget, most int64, mapping bool) {
	if now := debug.SetMemoryLimit(-1); now != c.last {
		c.ceiling = now
	}
	c.last = min(c.ceiling, heapLimit(readHeap(), budget, most, mapping))
	debug.SetMemoryLimit(c.last)
}

// heapLimit aims below the budget, by a quarter once there are mapped pages to leave room for. A program that needs
// more would collect without pause, so there is always room for some garbage: as much as a collection has to scan,
// while that is well within the most that the worker may use.
func heapLimit(h heap, budget, most int64, mapping bool) int64 {
	aim := budget - budget/8
	if mapping {
		aim = budget - budget/4
	}
	return max(aim, h.needed+max(h.needed/32, min(h.scanned, (most-h.needed)/2)))
}

func readHeap() heap {
	const classes = "/memory/classes/"
	s := []metrics.Sample{
		{Name: classes + "total:bytes"}, {Name: classes + "heap/released:bytes"}, {Name: classes + "heap/free:bytes"},
		{Name: classes + "heap/objects:bytes"}, {Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/total:bytes"},
	}
	metrics.Read(s)
	at := func(i int) int64 { return int64(s[i].Value.Uint64()) }
	overhead := at(0) - at(1) - at(2) - at(3)
	return heap{overhead + at(4), at(5)}
}
