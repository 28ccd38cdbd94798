package graphio

import (
	"errors"
	"flag"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/filter"
	"github.com/lockstep-bsp/lockstep/bsp/internal/record"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
)

var (
	formats    = []string{"edges", "csv", "tsv", "mtx", "metis", "dimacs", "konect", "adjacency", "parquet", "graphml", "gexf", "gml", "pajek", "json"}
	separators = map[string]byte{
		"comma": ',', ",": ',', "semicolon": ';', ";": ';', "pipe": '|', "|": '|',
		"tab": '\t', "\t": '\t', `\t`: '\t', "space": record.Blanks, " ": record.Blanks,
	}
	decimals = map[string]byte{"point": '.', ".": '.', "comma": ',', ",": ','}
)

// DeclareFlags adds the flags that [OptionsOf] reads as settings, with their help.
func DeclareFlags(flags *flag.FlagSet) {
	flags.Bool("undirected", false, "read every edge as going both ways")
	flags.String("format", "", "input `FORMAT`, if the name or banner does not show it: "+strings.Join(formats, ", "))
	flags.String("columns", "", "the `SOURCE,TARGET[,WEIGHT]` columns, by name or by number from 1")
	flags.Bool("header", false, "the first row names the columns")
	flags.String("separator", "", "the `MARK` between fields, if the rows do not show it: comma, semicolon, tab, pipe or space")
	flags.String("decimal", "", "the decimal `MARK` of weights, if the rows do not show it: point or comma")
	flags.Bool("literal-quotes", false, "quotes are part of the ids, not CSV quoting")
	flags.Bool("backslash-quotes", false, "a backslash escapes a quote between quotes, as in Spark's CSV")
	flags.String("skip", "", "pass over the first `N` lines of each file")
	flags.String("kinds", "", "what the `SOURCE,TARGET` columns hold, such as user,film; if the two differ, an id is KIND:ID")
	flags.String("missing", "", "this `WORD`, like an empty cell, is no value, and its row adds only the other end; repeatable, and may be empty")
	flags.String("where", "", "keep the rows that meet this `CONDITION`, such as \"type == 'TRANSFER' and amount >= 100\"; repeatable")
	flags.Bool("count-repeats", false, "the weight of an edge is the number of its rows")
}

// OptionsOf reads the settings that [DeclareFlags] names, and passes over any others. It leaves Weights to the caller.
// All the values of "missing" count, and all those of "where" must hold. Any other setting may have only one value.
func OptionsOf(settings []wire.Setting) (o Options, err error) {
	valuesOf := func(name string) (values []string) {
		for _, s := range settings {
			if s.Name == name && !slices.Contains(values, s.Value) {
				values = append(values, s.Value)
			}
		}
		return values
	}
	for _, s := range []struct {
		name, want string
		set        func(value string) bool
	}{
		{"undirected", "true or false", setBool(&o.Undirected)},
		{"literal-quotes", "true or false", setBool(&o.LiteralQuotes)},
		{"backslash-quotes", "true or false", setBool(&o.BackslashQuotes)},
		{"header", "true or false", func(v string) bool { o.Header = new(bool); return setBool(o.Header)(v) }},
		{"format", "one of " + strings.Join(formats, ", "), func(v string) bool {
			o.Format = strings.ToLower(v)
			return slices.Contains(formats, o.Format)
		}},
		{"columns", "source,target or source,target,weight", func(v string) bool {
			o.Columns = splitList(v)
			return (len(o.Columns) == 2 || len(o.Columns) == 3) && !slices.Contains(o.Columns, "")
		}},
		{"separator", "comma, semicolon, tab, pipe or space", setMark(&o.Separator, separators)},
		{"decimal", "point or comma", setMark(&o.Decimal, decimals)},
		{"count-repeats", "true or false", setBool(&o.CountRepeats)},
		{"skip", "a number of lines", func(v string) bool {
			lines, err := strconv.ParseUint(v, 10, 31)
			o.Skip = int(lines)
			return err == nil
		}},
		{"kinds", "two words without colons, such as user,film or person,person", func(v string) bool {
			kinds := splitList(v)
			copy(o.Kinds[:], kinds)
			return len(kinds) == 2 && !slices.Contains(kinds, "") && !strings.Contains(v, ":") && record.IsText([]byte(v))
		}},
	} {
		var before Options
		values := slices.DeleteFunc(valuesOf(s.name), func(v string) bool { return v == "" })
		for i, value := range values {
			if !s.set(value) {
				return Options{}, fmt.Errorf("--%s is %q, but must be %s", s.name, value, s.want)
			}
			if i > 0 && !reflect.DeepEqual(o, before) {
				return Options{}, fmt.Errorf("--%s is given twice, as %q and as %q; keep one", s.name, values[0], value)
			}
			before = o
		}
	}
	if o.CountRepeats && len(o.Columns) == 3 {
		return Options{}, errors.New("--count-repeats makes the weights, so --columns cannot name a column for them; drop one or the other")
	}
	o.Missing = valuesOf("missing")
	o.Where, err = allOf(valuesOf("where"))
	return o, err
}

func splitList(list string) (words []string) {
	for word := range strings.SplitSeq(list, ",") {
		words = append(words, strings.TrimSpace(word))
	}
	return words
}

// allOf checks some conditions, and makes one of them.
func allOf(conditions []string) (string, error) {
	for _, condition := range conditions {
		if _, err := filter.Parse(condition); err != nil {
			return "", fmt.Errorf("--where: %w", err)
		}
	}
	if len(conditions) > 1 {
		return "(" + strings.Join(conditions, ") and (") + ")", nil
	}
	return strings.Join(conditions, ""), nil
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

// TableFlag names a flag that is set and says how to read a table's rows, or gives "". None applies to a saved graph.
func (o Options) TableFlag() string {
	for _, flag := range []struct {
		name  string
		value any
	}{
		{"where", o.Where}, {"columns", o.Columns}, {"kinds", o.Kinds}, {"count-repeats", o.CountRepeats}, {"missing", o.Missing},
		{"skip", o.Skip}, {"format", o.Format}, {"separator", o.Separator}, {"decimal", o.Decimal}, {"literal-quotes", o.LiteralQuotes},
		{"backslash-quotes", o.BackslashQuotes}, {"header", o.Header},
	} {
		if !reflect.ValueOf(flag.value).IsZero() {
			return flag.name
		}
	}
	return ""
}
