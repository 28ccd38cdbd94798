package graphio

import "github.com/lockstep-bsp/lockstep/bsp/graph/graphio/internal/layout"

// Options say how to read a graph. The zero value detects the layout of each file, and ignores weights.
type Options struct {
	Weights Weights
	// Undirected reads every edge as going both ways, whatever the files say.
	Undirected bool
	// Format overrides what a file's name or banner says.
	Format string
	// Columns picks the source, the target and perhaps the weight, each by name or by number from 1.
	Columns []string
	// Header says whether the first row names the columns. If it is nil, the rows decide.
	Header *bool
	// Separator is ',', ';', '|', '\t', or ' ' for any run of blanks. If it is 0, the rows decide.
	Separator byte
	// Decimal is the decimal mark of weights, '.' or ','. If it is 0, the rows decide.
	Decimal byte
	// LiteralQuotes makes a quote a letter like any other.
	LiteralQuotes bool
	// BackslashQuotes reads \" and \\ between quotes as a quote and a backslash.
	BackslashQuotes bool
	// Skip is the number of lines to pass over at the top of each file.
	Skip int
	// Kinds says what the sources and the targets are. If the two differ, an id is KIND:ID. They replace the names
	// that a file gives its two sides. A table of vertices holds the first kind.
	Kinds [2]string
	// BareIDs leaves Kinds off the ids, for a caller that adds them. Without Kinds, a file's own sides stay on.
	BareIDs bool
	// Missing has the words that, like an empty cell, stand for no value. If it is nil, an empty end or a usual
	// word for null is an error.
	Missing []string
	// Where is a condition on the columns, and keeps the rows for which it holds.
	Where string
	// CountRepeats gives each row the weight 1, for a caller that adds up the weights of repeated edges.
	CountRepeats bool
	// Properties asks for further columns. AllProperties asks for all of a table of vertices but its ids, as stored.
	//
	// A file of vertices is a table if AllProperties is set or Properties is not nil, and all the options are then
	// about it. Otherwise it is a list beside the edges, and only Header, Missing and the options for quotes apply.
	Properties    []Property
	AllProperties bool

	// secondColumn asks a list of vertices for the cell after each id, as text.
	secondColumn bool
}

// request says what the options mean for one file.
func (o Options) request(name string, vertices bool) layout.Request {
	req := layout.Request{
		Name: name, Vertices: vertices, Header: o.Header, AsWritten: o.Format == "edges", Missing: o.Missing,
		LiteralQuotes: o.LiteralQuotes, BackslashQuotes: o.BackslashQuotes, SecondColumn: o.secondColumn,
	}
	if vertices && !o.AllProperties && o.Properties == nil {
		return req
	}
	req.Format, req.Separator, req.Decimal, req.Skip = o.Format, o.Separator, o.Decimal, o.Skip
	req.Kinds, req.BareIDs, req.Where, req.Properties = o.Kinds, o.BareIDs, o.Where, o.Properties
	if vertices {
		req.AllProperties = o.AllProperties
		return req
	}
	req.Columns, req.Undirected = o.Columns, o.Undirected
	if o.CountRepeats {
		req.UnitWeights = o.Weights != IgnoreWeights
	} else {
		req.WantWeights, req.NeedWeights = o.Weights != IgnoreWeights, o.Weights == RequireWeights
	}
	return req
}
