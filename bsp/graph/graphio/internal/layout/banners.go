package layout

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/lockstep-bsp/lockstep/bsp/internal/record"
)

// The formats in this file state their direction and size before their rows.

var (
	marketBanner = regexp.MustCompile(`^\s*%+[ \t]*(?i:MatrixMarket)([^\r\n]*)`)
	konectBanner = regexp.MustCompile(`^\s*%[ \t]*(sym|asym|bip)[ \t]+(\w+)[ \t]*[\r\n]+(?:%[ \t]*(\d+)(?:[ \t]+(\d+)[ \t]+(\d+))?[ \t]*[\r\n])?`)
	dimacsBanner = regexp.MustCompile(`^\s*(c([ \t][^\r\n]*)?[\r\n]\s*)*p[ \t]+[a-z]+[ \t]+\d+[ \t]+\d+[ \t]*[\r\n]`)
	snapCounts   = regexp.MustCompile(`[\r\n]#[ \t]*Nodes:[ \t]*\d+[ \t]+Edges:[ \t]*(\d+)[ \t]*[\r\n]`)
	snapBothWays = regexp.MustCompile(`(?i)[\r\n]#[ \t]*Undirected graph\b`)
)

// counts parses numbers that are not negative, or gives nil.
func counts(words []string) []int64 {
	values := make([]int64, len(words))
	for i, word := range words {
		n, err := strconv.ParseUint(word, 10, 62)
		if err != nil {
			return nil
		}
		values[i] = int64(n)
	}
	return values
}

// numbered is the layout of rows of two vertex numbers from the given column on, and perhaps a weight.
func (d *detector) numbered(format, comments string, first int, weighted bool, size Declared) (*Layout, error) {
	l := &Layout{
		Syntax:  record.Syntax{Separator: record.Blanks, Limit: MaxRow},
		Columns: Columns{Source: first, Target: first + 1, Weight: None, Direction: None, Width: first + 2},
		Format:  format, Comments: comments, Start: int64(d.at), Numeric: true, Declared: &size,
	}
	l.Notation.Mark = '.'
	size.Numbered = true
	if weighted {
		l.Width++
		if d.req.WantWeights {
			l.Weight = first + 2
		}
	} else if d.req.NeedWeights {
		return nil, errNoWeights
	}
	if d.req.Columns != nil {
		return nil, fmt.Errorf("--columns does not apply to the %s format", format)
	}
	return l, nil
}

var errNoWeights = errors.New("the file has no weights, and this algorithm needs a weight on each edge")

func (d *detector) matrixMarket() (*Layout, error) {
	banner := marketBanner.FindSubmatch(d.Data[d.at:])
	if banner == nil {
		return nil, record.Errorf(int64(d.at), "a Matrix Market file starts with %%%%MatrixMarket; for a plain list, pass --format edges")
	}
	kind := strings.Fields(strings.ToLower(string(banner[1])))
	if len(kind) != 4 || kind[0] != "matrix" || kind[1] != "coordinate" ||
		!slices.Contains([]string{"pattern", "integer", "unsigned-integer", "real", "double", "complex"}, kind[2]) ||
		!slices.Contains([]string{"general", "symmetric", "skew-symmetric", "hermitian"}, kind[3]) {
		return nil, record.Errorf(int64(d.at), "the banner says %s, but a graph is a matrix in coordinate form, as in %q",
			record.Quote(strings.Join(kind, " ")), "matrix coordinate real general")
	}
	field, symmetry := kind[2], kind[3]
	if d.req.WantWeights && (field == "complex" || symmetry == "skew-symmetric") {
		return nil, record.Errorf(int64(d.at), "a %s %s matrix has complex or negative values, which cannot be weights", field, symmetry)
	}
	words, offset, err := d.line("%")
	if err != nil {
		return nil, err
	}
	n := counts(words)
	if len(n) != 3 {
		return nil, record.Errorf(offset, "the line after the banner must count the rows, columns and entries")
	}
	size := Declared{Sources: n[0], Targets: n[1], Edges: n[2]}
	if n[0] != n[1] {
		if symmetry != "general" {
			return nil, record.Errorf(offset, "a %s matrix must be square, but this is %d by %d", symmetry, n[0], n[1])
		}
		size.Sides = [2]string{"row:", "column:"}
	}
	l, err := d.numbered("mtx", "%", 0, field != "pattern", size)
	if err == nil {
		l.Undirected, l.Ragged = symmetry != "general", field == "complex"
	}
	return l, err
}

func (d *detector) dimacs() (*Layout, error) {
	words, offset, err := d.line("c")
	if err != nil {
		return nil, err
	}
	if len(words) != 4 || words[0] != "p" || counts(words[2:]) == nil {
		return nil, record.Errorf(offset, "a DIMACS file starts with a line such as %q; for a plain list, pass --format edges", "p sp VERTICES ARCS")
	}
	n := counts(words[2:])
	arcs := words[1] == "sp" || words[1] == "max"
	if !arcs && !slices.Contains([]string{"edge", "edges", "col"}, words[1]) {
		return nil, record.Errorf(offset, "the DIMACS problem is %s, but only sp, max, edge and col are read", record.Quote(words[1]))
	}
	// Lines that start with n describe vertices. Colouring instances may give edges a weight.
	l, err := d.numbered("dimacs", "cn", 1, arcs || d.firstWidth("cn") == 4, Declared{Sources: n[0], Targets: n[0], Edges: n[1], BothWays: !arcs})
	if err == nil {
		if l.Tag, l.Undirected = 'a', !arcs; !arcs {
			l.Tag = 'e'
		}
	}
	return l, err
}

func (d detector) firstWidth(comments string) int {
	words, _, _ := d.line(comments) // a head without a row has no width
	return len(words)
}

func (d *detector) metis() (*Layout, error) {
	words, offset, err := d.line("%")
	if err != nil {
		return nil, err
	}
	n := counts(words)
	if len(n) < 2 || len(n) > 4 || len(n) > 2 && (len(words[2]) > 3 || strings.Trim(words[2], "01") != "") || len(n) > 3 && n[3] > MaxRow {
		return nil, record.Errorf(offset, "a METIS file starts with its counts of vertices and edges; for a plain list, pass --format edges")
	}
	n = append(n, 0, 0)
	flags, vertexWeights := n[2], max(n[3], 1)
	lists := Lists{Skip: int(flags/100 + flags/10%10*vertexWeights), Weighted: flags%10 == 1}
	l, err := d.numbered("metis", "%", 0, lists.Weighted, Declared{Sources: n[0], Targets: n[0], Edges: n[1]})
	if err == nil {
		l.Grammar, l.Limit, l.Undirected, l.Lists = Metis, MaxList, true, lists
	}
	return l, err
}

func (d *detector) konect() (*Layout, error) {
	banner := konectBanner.FindStringSubmatch(string(d.Data[d.at:]))
	if banner == nil {
		return nil, record.Errorf(int64(d.at), "a KONECT file starts with a line such as %q; for a plain list, pass --format edges", "% sym unweighted")
	}
	if banner[2] == "dynamic" {
		return nil, record.Errorf(int64(d.at), "a dynamic KONECT network also lists removals of edges; to read every row as an edge, pass --format edges")
	}
	// The banner says what the columns are.
	if d.req.Header = new(false); d.req.Columns == nil {
		d.req.Columns = []string{"1", "2"}
		if width := d.firstWidth("%"); width > 2 {
			d.req.Columns = append(d.req.Columns, "3")
		} else if width > 0 && d.req.NeedWeights {
			return nil, errNoWeights
		}
	}
	l, err := d.edges()
	if err != nil {
		return nil, err
	}
	l.Format, l.Undirected, l.Overruled, l.Empty, l.HashIDs = "konect", banner[1] != "asym", false, false, false
	l.Declared = &Declared{Edges: None}
	if n := counts(banner[3:4]); n != nil {
		l.Declared.Edges = n[0]
	}
	if n := counts(banner[4:]); n != nil {
		l.Declared.Numbered, l.Declared.Sources, l.Declared.Targets = true, n[0], n[1]
	}
	if size := l.Declared; banner[1] == "bip" {
		size.Sides = [2]string{"left:", "right:"}
	} else {
		size.Sources = max(size.Sources, size.Targets)
		size.Targets = size.Sources
	}
	return l, nil
}

// snap honours the comments with which SNAP starts its edge lists.
func (d *detector) snap(l *Layout) {
	comments := append([]byte("\n"), d.Data[d.at:l.Start]...)
	if snapBothWays.Match(comments) {
		l.Undirected, l.Empty = true, false
	}
	if found := snapCounts.FindSubmatch(comments); found != nil {
		if n := counts([]string{string(found[1])}); n != nil {
			l.Declared = &Declared{Edges: n[0], BothWays: true}
		}
	}
}

// line gives the next line that is neither blank nor starts with one of the comment bytes, as words.
func (d *detector) line(comments string) (words []string, offset int64, err error) {
	for d.at < len(d.Data) {
		start := d.at
		d.at = record.NextLine(d.Data, start)
		words = strings.Fields(string(d.Data[start:d.at]))
		if len(words) > 0 && strings.IndexByte(comments, words[0][0]) < 0 {
			return words, int64(start), nil
		}
	}
	if !d.Whole {
		return nil, 0, ErrShortHead
	}
	return nil, int64(d.at), nil
}
