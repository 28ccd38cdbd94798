package graphio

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
}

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
