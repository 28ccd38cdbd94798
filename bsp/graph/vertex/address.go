package vertex

import (
	"strconv"

	"github.com/lockstep-bsp/lockstep/bsp/graph"
	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/data"
)

// An Address says which vertex is meant. It is a [Key] or an [ID].
type Address = data.Address

// Key names a vertex in four bytes, so it is what values and messages should hold. The keys of the loaded
// vertices count from 0 in the order of their ids. Added vertices follow, by superstep and then by id.
// No key depends on the number of tasks or on the partitioner, and a removed vertex keeps its key.
// Without a partitioner, a loaded vertex has the same key here as in its graph.
type Key = graph.Key

// NoKey is the key of no vertex. It is greater than every other.
const NoKey = graph.NoKey

// ID is a vertex's id as the input wrote it, a string. As an address it is slower than a [Key], since it must be
// looked up, but it can name any vertex, even one that is yet to be added. Its method Int returns the integer
// that it is, and whether it is one: "007" is not, since it and "7" are different vertices.
type ID = data.ID

// Int returns the id that is the integer n.
func Int(n int64) ID { return ID(strconv.FormatInt(n, 10)) }
