// Package layout decides from a file's name and first rows how the file is to be read.
//
// It is pure, and every task gives it the same head, so the tasks agree without talking.
//
// [Detect] takes a text through these steps. Each goes by a flag, else by what the rows show, and else stops with a
// doubt: an error that shows the rows and names the flags that settle them. None picks the likelier of two readings.
//
//  1. format.go names the format. Those of banners.go and adjacency.go have a fixed shape, and are then done.
//  2. separator.go cuts the head into the rows of sample.go.
//  3. header.go finds the titles and the header, and counts.go a first row that counts the vertices and edges.
//  4. [Pick] gives the columns their roles, with ends.go and names.go. Parquet and graph documents start here.
//  5. strays.go stops at rows that are likely no edges.
//  6. edges.go or vertices.go, which call steps 2 to 5, learn how the ids and the weights are written.
//
// The cases of these rules are in package graphio, in layouts_test.go and doubts_test.go.
package layout

import (
	"github.com/lockstep-bsp/lockstep/bsp/graph/graphio/internal/number"
	"github.com/lockstep-bsp/lockstep/bsp/graph/graphio/internal/table"
	"github.com/lockstep-bsp/lockstep/bsp/internal/record"
)

// The limits on a line, in bytes.
const (
	// MaxRow bounds a row that holds one edge or vertex.
	MaxRow = 1 << 20
	// MaxList bounds a line that holds all the neighbours of a vertex.
	MaxList = 256 << 20
)

// MaxColumns bounds the fields of a row that holds one edge or vertex.
const MaxColumns = 2000

// None stands for a column or a count that a file does not have.
const None = -1

// Request is what the user and the program said about a file.
type Request struct {
	// Name is the file's name, without its folder.
	Name string
	// Vertices is set for a file that lists vertices.
	Vertices bool
	Format   string
	Columns  []string
	// Header is nil to let the rows decide.
	Header                         *bool
	Separator                      byte
	Decimal                        byte
	LiteralQuotes, BackslashQuotes bool
	Undirected                     bool
	// AsWritten takes even those ids as they are that look damaged.
	AsWritten bool
	// Skip, Kinds, BareIDs, Missing, Where, Properties and AllProperties are those of graphio.Options.
	Skip          int
	Kinds         [2]string
	BareIDs       bool
	Missing       []string
	Where         string
	Properties    []table.Property
	AllProperties bool
	// SecondColumn asks for the cell after each vertex as a property.
	SecondColumn bool
	// Folders has the columns that the file's folders supply, as in key=value, outermost first.
	Folders []Folder

	WantWeights, NeedWeights bool
	// UnitWeights gives each edge the weight 1 whatever the file holds. The two above are then unset.
	UnitWeights bool
}

// Notation is what the user said of the decimal mark.
func (r Request) Notation() number.Notation {
	return number.Notation{Mark: r.Decimal, Stated: r.Decimal != 0}
}

// Folder is a column with one value for a whole file. Such columns count as if they followed those of the rows.
type Folder struct{ Key, Value string }

// Grammar is the shape of a file's records.
type Grammar uint8

// The grammars.
const (
	// EdgeRows have an edge each.
	EdgeRows Grammar = iota
	// VertexRows have a vertex each.
	VertexRows
	// Adjacency lines have a vertex and then its neighbours.
	Adjacency
	// Metis lines have the neighbours of the vertex whose number is the line's.
	Metis
)

// Layout is how to read the records of one file.
type Layout struct {
	record.Syntax
	Columns
	Format  string
	Grammar Grammar
	// Start is the offset of the first record after the banner, titles and header.
	Start int64
	// Comments holds the bytes that start a comment line.
	Comments string
	// HashIDs lets an id start with #, as hashtags do in a table.
	HashIDs bool
	// Table is set for CSV and TSV, as opposed to a list with blanks between its fields.
	Table bool
	// AsWritten turns off [Layout.Damage].
	AsWritten bool
	// Numeric is set if the ids in the head are integers.
	Numeric bool
	// Fractional is set if they are all numbers, and some are written with a point.
	Fractional bool
	// IntegerEnds and FloatEnds say the same of the source and the target alone, for files whose other end is text.
	IntegerEnds, FloatEnds [2]bool
	// Tag is the first field of every row, or 0.
	Tag      byte
	Notation number.Notation
	// Titles counts the rows that were passed over above the header.
	Titles int
	First  FirstRow
	// Overruled is set if --no-header made data of a first row that would have been a header, or a doubt.
	Overruled bool
	// Empty is set if the file has neither a row nor a banner.
	Empty bool

	Undirected bool
	// Declared is nil unless the file states its size.
	Declared *Declared
	Lists    Lists
}

// Lists describes the lines that hold a vertex's neighbours.
type Lists struct {
	// Skip is the number of fields before the neighbours on a METIS line.
	Skip int
	// Weighted is set if each neighbour comes with a weight.
	Weighted bool
	// Colon is set if a colon follows the vertex.
	Colon bool
}

// Columns says which field of a row is what. A row of vertices has only a Source.
type Columns struct {
	Source, Target, Weight int
	// Direction is the column in which Gephi marks each edge as directed or not.
	Direction int
	// Header is nil if the file has none.
	Header []string
	// Folders has the columns that follow the Width of a row: those of the request that the header lacks.
	Folders []Folder
	// Overlap is the doubt to stop with if an integer is at both ends. It is "" if they are known to be of one kind.
	Overlap string
	// Guessed is set if there is a header, but its names do not say which columns are the ends.
	Guessed bool
	// Width is the number of fields in a row.
	Width int
	// Ragged lets rows have any number of further fields.
	Ragged bool
	// Attributes is set if the weight is in a dictionary after the ids, as NetworkX writes it.
	Attributes bool
}

// Declared is the size that a file states.
type Declared struct {
	// Numbered says that the ids at the two ends of an edge count from 1 to Sources and to Targets, and that
	// each such number is a vertex.
	Numbered         bool
	Sources, Targets int64
	// Sides are prefixes that keep the two ends apart, in a file where each has its own numbering.
	Sides [2]string
	// Edges may be None.
	Edges int64
	// BothWays allows for a file that lists an edge in both directions and counts it once, or the reverse.
	BothWays bool
}
