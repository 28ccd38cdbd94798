package vertex

import (
	"strconv"

	"github.com/lockstep-bsp/lockstep/bsp/graph"
)

// An Address says which vertex is meant. It is a [Key] or an [ID].
type Address interface{ isAddress() }

// Key names a vertex in four bytes, so it is what values and messages should hold. The keys of the loaded
// vertices count from 0 in the order of their ids. Added vertices follow, by superstep and then by id.
// No key depends on the number of tasks or on the partitioner, and a removed vertex keeps its key.
type Key uint32

// NoKey is the key of no vertex. It is greater than every other.
const NoKey = Key(graph.NoKey)

// ID is a vertex's id as the input wrote it. As an address it is slower than a [Key], since it must be
// looked up, but it can name any vertex, even one that is yet to be added.
type ID string

func (Key) isAddress() {}
func (ID) isAddress()  {}

// Int returns the id that is the integer n.
func Int(n int64) ID { return ID(strconv.FormatInt(n, 10)) }

// Int returns the integer that id is, if it is one. "007" is not: it and "7" are different vertices.
func (id ID) Int() (n int64, ok bool) {
	if n, err := strconv.ParseInt(string(id), 10, 64); err == nil && Int(n) == id {
		return n, true
	}
	return 0, false
}
