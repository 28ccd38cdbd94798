package vertex

import (
	"fmt"
	"slices"

	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/internal/raw"
)

// An Aggregator reduces what vertices add in one superstep to a value that all see in the next.
type Aggregator[T any] struct {
	name    string
	tasks   *bsp.Aggregator[T] // set when the job runs
	combine func(T, T) T
	flat    bool
	total   T
	cores   []terms[T] // what each has added in its current piece
	pieces  [][]T
}

type terms[T any] struct {
	list []T
	_    [cacheLine]byte
}

// aggregator is what a job does with an [Aggregator]: join once, and the rest in each superstep, in this order.
type aggregator interface {
	join(p *bsp.Peer, index int)
	read()
	open(pieces int)
	file(core, piece int)
	close()
}

// AnyVertex is a *[Vertex] of any types.
type AnyVertex interface{ onCore() int }

// NewAggregator adds an aggregator to a job. T can be any type that a [bsp.Queue] carries. Combine must be
// associative and commutative, with identity as its neutral value. It may change and return its first argument.
func NewAggregator[T, V, M any](j *Job[V, M], name string, identity T, combine func(T, T) T) *Aggregator[T] {
	j.beforeRun("NewAggregator")
	a := &Aggregator[T]{
		name: name, combine: combine, flat: raw.Flat[T](), total: identity, cores: make([]terms[T], j.directory.g.Cores()),
	}
	j.aggregators = append(j.aggregators, a)
	return a
}

// Add combines a term into this superstep's total. V is the vertex that is being computed.
// As with a message, do not change what the term points to afterwards.
func (a *Aggregator[T]) Add(v AnyVertex, term T) {
	terms := &a.cores[v.onCore()]
	if a.flat && len(terms.list) > 0 {
		terms.list[0] = a.combine(terms.list[0], term)
	} else {
		// A term with pointers is the vertex's own, so it must never be combine's first argument.
		terms.list = append(terms.list, term)
	}
}

// Value returns the total of the previous superstep, or the identity if nothing was added in it. After
// [Job.Run] it is the total of the last. Vertices share it, and must not change what it points to.
func (a *Aggregator[T]) Value() T { return a.total }

// join picks a name of its own. The peer has one aggregator for each name, so a second use of the program's
// would get the first one's combine function and its last total.
func (a *Aggregator[T]) join(p *bsp.Peer, index int) {
	name := fmt.Sprintf("%s, number %d of the job begun in superstep %d", a.name, index, p.Superstep())
	a.tasks = bsp.NewAggregator(p, name, a.total, a.combine)
}

func (a *Aggregator[T]) read() { a.total = a.tasks.Value() }

func (a *Aggregator[T]) open(pieces int) { a.pieces = slices.Grow(a.pieces[:0], pieces)[:pieces] }

func (a *Aggregator[T]) file(core, piece int) {
	terms := &a.cores[core]
	a.pieces[piece], terms.list = append(a.pieces[piece][:0], terms.list...), slices.Grow(terms.list[:0], cacheLine)
}

func (a *Aggregator[T]) close() {
	for _, terms := range a.pieces {
		for _, term := range terms {
			a.tasks.Add(term)
		}
	}
}
