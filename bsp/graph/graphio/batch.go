package graphio

import "github.com/lockstep-bsp/lockstep/bsp/graph/graphio/internal/table"

// Batch is a run of edges and vertices from one file. Its slices are reused once the callback returns.
type Batch struct {
	// Order sorts the batches of a split into file order. It depends on the files alone, never on the
	// number of cores, so sums of weights can be made in a repeatable order.
	Order int64
	// Src and Dst are the ends of each edge.
	Src, Dst []int64
	// Weights holds the weight of each edge, and is empty unless [Options.Weights] asks for them.
	Weights []float64
	// Vertices are declared by the file whether or not an edge touches them. They may repeat.
	Vertices []int64
	// Names is nil when every id in the batch is a plain 64-bit integer, which is one that
	// strconv.FormatInt would write back unchanged. Otherwise the numbers in Src, Dst and Vertices
	// index Names, in which a name may repeat.
	Names [][]byte
	// Targets are like Vertices, but of the kind of the edges' targets. Only [Options.BareIDs] sets them apart.
	Targets []int64
	// Properties has the columns that the options ask for, with a row for each edge or, from a table of
	// vertices, for each of Vertices.
	Properties []Column
}

// Property asks for a column by its Name, and for its cells as a Type. If it is Required, each must have a value.
type Property = table.Property

// Type says what the cells of a column are read as. A cell that is not of the type is an error.
type Type = table.Type

// The types, and the slice of a [Column] that each fills.
const (
	// Stored is the type that the file gives a column: Int, Float, or else Text.
	Stored = table.Stored
	// Int fills Ints.
	Int = table.Int
	// Float fills Floats.
	Float = table.Float
	// Text fills Texts.
	Text = table.Text
	// Bool fills Ints with 0 and 1.
	Bool = table.Bool
	// Time fills Ints with microseconds since 1970, in UTC.
	Time = table.Time
)

// Weights says what a program wants of the weight column.
type Weights uint8

// The ways to treat weights. A weight that is read must be a finite number and not negative.
const (
	// IgnoreWeights never looks at the column.
	IgnoreWeights Weights = iota
	// OptionalWeights gives weight 1 to the edges of a file that has no such column.
	OptionalWeights
	// RequireWeights makes an edge without a weight an error.
	RequireWeights
)
