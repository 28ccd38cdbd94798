package graphio

import (
	"flag"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/lockstep-bsp/lockstep/bsp/graph/graphio/internal/layout"
	"github.com/lockstep-bsp/lockstep/bsp/internal/record"
)

// Options say how to read a graph. The zero value lets each file speak for itself, and ignores weights.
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
	// Kinds says what the sources and the targets are. If the two differ, an id is KIND:ID.
	Kinds [2]string
	// BareIDs leaves the kinds off the ids, for a caller that adds them.
	BareIDs bool
	// Missing has the words that, like an empty cell, stand for no value. If it is nil, an empty end or a usual
	// word for null is an error.
	Missing []string
	// Where is a condition on the columns, and keeps the rows for which it holds.
	Where string
	// CountRepeats gives each row the weight 1, for a caller that adds up the weights of repeated edges.
	CountRepeats bool
	// Properties asks for further columns. AllProperties asks for all of a table of vertices but its ids, as stored.
	Properties    []Property
	AllProperties bool
}

var (
	formats    = []string{"edges", "csv", "tsv", "mtx", "metis", "dimacs", "konect", "adjacency", "parquet"}
	separators = map[string]byte{
		"comma": ',', ",": ',', "semicolon": ';', ";": ';', "pipe": '|', "|": '|',
		"tab": '\t', "\t": '\t', `\t`: '\t', "space": record.Blanks, " ": record.Blanks,
	}
	decimals = map[string]byte{"point": '.', ".": '.', "comma": ',', ",": ','}
)

// DeclareFlags adds the flags that [OptionsFrom] reads as settings, with their help.
func DeclareFlags(flags *flag.FlagSet) {
	flags.Bool("undirected", false, "read every edge as going both ways")
	flags.String("format", "", "input `FORMAT`, if the name or banner does not show it: "+strings.Join(formats, ", "))
	flags.String("columns", "", "the `SOURCE,TARGET[,WEIGHT]` columns, by name or by number from 1")
	flags.Bool("header", false, "the first row names the columns")
	flags.String("separator", "", "the `MARK` between fields, if the rows do not show it: comma, semicolon, tab, pipe or space")
	flags.String("decimal", "", "the decimal `MARK` of weights, if the rows do not show it: point or comma")
	flags.Bool("literal-quotes", false, "quotes are part of the ids, not CSV quoting")
	flags.Bool("backslash-quotes", false, "a backslash escapes a quote between quotes, as in Spark's CSV")
}

// OptionsFrom reads the settings that [DeclareFlags] names. It leaves Weights to the caller.
func OptionsFrom(setting func(name string) (string, bool)) (Options, error) {
	var o Options
	var header bool
	for _, s := range []struct {
		name, want string
		set        func(value string) bool
	}{
		{"undirected", "true or false", setBool(&o.Undirected)},
		{"literal-quotes", "true or false", setBool(&o.LiteralQuotes)},
		{"backslash-quotes", "true or false", setBool(&o.BackslashQuotes)},
		{"header", "true or false", func(v string) bool { o.Header = &header; return setBool(&header)(v) }},
		{"format", "one of " + strings.Join(formats, ", "), func(v string) bool {
			o.Format = strings.ToLower(v)
			return slices.Contains(formats, o.Format)
		}},
		{"columns", "source,target or source,target,weight", func(v string) bool {
			for name := range strings.SplitSeq(v, ",") {
				o.Columns = append(o.Columns, strings.TrimSpace(name))
			}
			return (len(o.Columns) == 2 || len(o.Columns) == 3) && !slices.Contains(o.Columns, "")
		}},
		{"separator", "comma, semicolon, tab, pipe or space", setMark(&o.Separator, separators)},
		{"decimal", "point or comma", setMark(&o.Decimal, decimals)},
	} {
		if value, ok := setting(s.name); ok && value != "" && !s.set(value) {
			return Options{}, fmt.Errorf("--%s is %q, but must be %s", s.name, value, s.want)
		}
	}
	return o, nil
}

func setBool(to *bool) func(string) bool {
	return func(value string) bool {
		var err error
		*to, err = strconv.ParseBool(value)
		return err == nil
	}
}

func setMark(to *byte, marks map[string]byte) func(string) bool {
	return func(value string) bool {
		*to = marks[strings.ToLower(value)]
		return *to != 0
	}
}

// request says what the options mean for one file. Those that describe edges leave a list of vertices alone.
func (o Options) request(name string, vertices bool) layout.Request {
	req := layout.Request{
		Name: name, Vertices: vertices, Header: o.Header, AsWritten: o.Format == "edges",
		LiteralQuotes: o.LiteralQuotes, BackslashQuotes: o.BackslashQuotes,
	}
	if !vertices {
		req.Format, req.Columns, req.Separator, req.Decimal = o.Format, o.Columns, o.Separator, o.Decimal
		req.Undirected, req.WantWeights, req.NeedWeights = o.Undirected, o.Weights != IgnoreWeights, o.Weights == RequireWeights
	}
	return req
}
