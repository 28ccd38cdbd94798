package algo

import (
	"cmp"

	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/graph"
	"github.com/lockstep-bsp/lockstep/bsp/graph/graphio"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
)

// Programs returns the table of built-in programs, in the order in which to list them. The command line, its help
// and the check of a submitted job all follow from it. A new algorithm is a file of this package, and a name below.
func Programs() []Program { return append(algorithms(), saveProgram) }

// algorithms are the programs whose result is a table.
func algorithms() []Program {
	return []Program{
		pageRankProgram, hitsProgram, eigenvectorProgram, katzProgram, degreeProgram, walksProgram, embedProgram,
		bfsProgram, ssspProgram, closenessProgram, harmonicProgram, betweennessProgram,
		wccProgram, sccProgram, kcoreProgram, cdlpProgram, louvainProgram, leidenProgram, msfProgram,
		lccProgram, trianglesProgram, similarityProgram, cyclesProgram,
	}
}

// Program describes an algorithm as a job runs it.
type Program struct {
	// Name is the word after "bspctl submit".
	Name string
	// Summary is one line for a list, Help explains the result, and Example is a command.
	Summary, Help, Example string

	// revision rises whenever the state of the program's loops changes its meaning, so that no checkpoint is misread.
	revision      int
	barrierWindow int
	kernel        interface{ newStep() step }
}

// traversalWindow lets many barriers share a commit, for programs whose supersteps may be many and tiny.
const traversalWindow = 256

// A kernel is an algorithm with the options O and the result R, which must be plain data. The fields of O declare
// the program's flags; see [option].
type kernel[O, R any] struct {
	// view is how it needs to see the graph.
	view func(O) graph.Options
	// compute gets that view, and options that have been checked and have their defaults.
	compute func(*graph.Graph, O) (R, error)
	// columns must name the same columns for any result, the zero value too.
	columns func(O, R) []graph.Column
	// rows, if set, may say that the result's rows are not vertices, which must follow from the options alone. This
	// task then has n rows, which index the columns, and those of all tasks in order of rank are the job's result.
	rows func(O, R) (n int, ok bool)
	// summarize, if set, adds lines to the job's summary. It is collective.
	summarize func(g *graph.Graph, o O, r R, say func(name, value string))
	// path, if set, returns the only vertices that get a row, or nil for all.
	path func(R) []graph.Key
	// equals, if set, reports whether the first two columns are of equal interest to a person.
	equals func(R) bool
}

// always returns the view of a kernel whose options have no say in it.
func always[O any](view graph.Options) func(O) graph.Options {
	return func(O) graph.Options { return view }
}

// holdingIf adds to a view the bytes that the kernel keeps for each vertex. The figures are measured on two cores.
func holdingIf(holds bool, bytes int, view graph.Options) graph.Options {
	if holds {
		view.ValueBytes = bytes
	}
	return view
}

// weightedIf adds to a view the sum of each repeated edge's weights.
func weightedIf(weighted bool, view graph.Options) graph.Options {
	if weighted {
		view.Weights, view.SumRepeats = graphio.RequireWeights, true
	}
	return view
}

// call is the algorithm as a function.
func (k kernel[O, R]) call(g *graph.Graph, o O) (result R, err error) {
	if err := settle(&o); err != nil {
		return result, err
	}
	if g, err = graph.View(g, k.view(o)); err != nil {
		return result, err
	}
	result, err = k.compute(g, o)
	return result, cmp.Or(g.Peer().Err(), err)
}

// A step is one run of a kernel, whatever its types.
type step interface {
	// options and result are pointers.
	options() any
	result() any
	view() graph.Options
	run(g *graph.Graph, say func(name, value string)) error
	columns() []graph.Column
	rows() (n int, ok bool)
	path() []graph.Key
	equals() bool
	inEffect() []wire.Fact
}

type stepOf[O, R any] struct {
	k kernel[O, R]
	o O
	r R
}

func (k kernel[O, R]) newStep() step { return &stepOf[O, R]{k: k} }

func (s *stepOf[O, R]) options() any            { return &s.o }
func (s *stepOf[O, R]) result() any             { return &s.r }
func (s *stepOf[O, R]) view() graph.Options     { return s.k.view(s.settled()) }
func (s *stepOf[O, R]) columns() []graph.Column { return s.k.columns(s.settled(), s.r) }
func (s *stepOf[O, R]) equals() bool            { return s.k.equals != nil && s.k.equals(s.r) }

func (s *stepOf[O, R]) rows() (n int, ok bool) {
	if s.k.rows == nil {
		return 0, false
	}
	return s.k.rows(s.settled(), s.r)
}

// settled returns the options with their defaults. If they are wrong, run says so.
func (s *stepOf[O, R]) settled() O {
	o := s.o
	_ = settle(&o)
	return o
}

func (s *stepOf[O, R]) path() []graph.Key {
	if s.k.path == nil {
		return nil
	}
	return s.k.path(s.r)
}

func (s *stepOf[O, R]) run(g *graph.Graph, say func(name, value string)) (err error) {
	if s.r, err = s.k.call(g, s.o); err == nil && s.k.summarize != nil {
		g.Peer().Phase(bsp.Write)
		s.k.summarize(g, s.settled(), s.r, say)
	}
	sayRefusal(g.Peer(), err)
	return err
}
