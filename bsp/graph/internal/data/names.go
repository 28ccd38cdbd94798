package data

import (
	"math"
	"sort"
	"strconv"

	"github.com/lockstep-bsp/lockstep/bsp/internal/raw"
)

// A vertex has three names, which are all that a program sees: its id, its Key and, on each task that knows it,
// a Vertex. Edges travel between tasks under a fourth; see [Mirrors].

// ID is a vertex's id as the input wrote it.
type ID string

// Key is the position of a vertex's id among all ids. It means the same on every task.
type Key uint32

// NoKey is the key of no vertex. It is greater than every other.
const NoKey Key = math.MaxUint32

// Vertex is an index into one task's arrays.
type Vertex uint32

// An Address says which vertex is meant, on any task. It is a Key or an ID.
type Address interface{ isAddress() }

func (Key) isAddress() {}
func (ID) isAddress()  {}

// Int returns the integer that id is, if it is one. "007" is not: it and "7" are different vertices.
func (id ID) Int() (n int64, ok bool) {
	if n, err := strconv.ParseInt(string(id), 10, 64); err == nil && strconv.FormatInt(n, 10) == string(id) {
		return n, true
	}
	return 0, false
}

// Identifier is the type in which a graph holds its ids.
type Identifier interface{ int64 | string }

// Text writes an id.
func Text[T Identifier](id T) string {
	if number, ok := any(id).(int64); ok {
		return strconv.FormatInt(number, 10)
	}
	return any(id).(string)
}

// A Directory relates ids, keys and tasks.
type Directory struct {
	// First has each task's first key, and then the number of vertices. Base is this task's.
	First []uint32
	Base  Key
	// Kinds are those that the job names, in order. If there are several, each id is KIND:ID.
	Kinds []string
	// Textual says which of the two shares is in use.
	Textual bool
	Ints    Share[int64]
	Texts   Share[string]
}

// A Share is the ids that one task owns, with the rule that says who owns any other.
type Share[T Identifier] struct {
	// IDs ascend, so they are in the order of their keys.
	IDs []T
	// Cuts has the least id that each task but the first may own; later tasks own nothing.
	Cuts []T
	// Partition, if set, is the rule in place of Cuts.
	Partition func(id string, tasks int) int
}

// Home returns the task that would own a vertex with the given id.
func (s *Share[T]) Home(id T, tasks int) int {
	if s.Partition != nil {
		return s.Partition(Text(id), tasks)
	}
	return sort.Search(len(s.Cuts), func(task int) bool { return id < s.Cuts[task] })
}

// Owner returns the task that a key or a global number belongs to.
func (d *Directory) Owner(number uint32) int {
	task := 0
	for n := len(d.First) - 1; n > 1; n -= n >> 1 {
		task += n >> 1 & -raw.OneIf(d.First[task+n>>1] <= number)
	}
	return task
}

// Vertices returns the number of vertices in the whole graph.
func (d *Directory) Vertices() int { return int(d.First[len(d.First)-1]) }
