package document

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/lockstep-bsp/lockstep/bsp/graph/graphio/internal/table"
	"github.com/lockstep-bsp/lockstep/bsp/internal/record"
)

// pajekParser reads sections, each under a line such as *Arcs.
type pajekParser struct {
	*Document
	section string
	// relation names the kind of the section's edges, if there are several kinds.
	relation string
	// described has a flag for each vertex, and is nil before *Vertices.
	described []bool
	// firstMode counts the vertices on the first side of a two-mode network.
	firstMode int
	// entries counts the numbers so far in a matrix.
	entries int
}

func parsePajek(d *Document, text []byte) error {
	p := &pajekParser{Document: d}
	for len(text) > 0 {
		end := upTo(text, "\r\n")
		if line := bytes.TrimSpace(text[:end]); len(line) > 0 && line[0] != '%' {
			if err := p.read(line); err != nil {
				return err
			}
		}
		if text = bytes.TrimPrefix(text[end:], []byte("\r")); len(text) > 0 {
			text = bytes.TrimPrefix(text, []byte("\n"))
			d.line++
		}
	}
	if p.described == nil {
		return errNoVertices
	}
	if err := p.endSection(); err != nil {
		return err
	}
	for i, described := range p.described {
		if !described {
			if err := d.Nodes.add(1, false, []value{{0, strconv.Itoa(i + 1)}}); err != nil {
				return err
			}
		}
	}
	// No other number may stand in for the weight: w is the width of a drawn line.
	if _, err := d.Edges.attribute("weight", table.Float); err != nil {
		return err
	}
	return d.Edges.weighOne()
}

var errNoVertices = errors.New("a Pajek file starts with *Vertices and their number; for a plain list, pass --format edges")

func (p *pajekParser) read(line []byte) error {
	words, err := pajekWords(line)
	switch {
	case err != nil:
		return err
	case line[0] == '*':
		return p.startSection(words)
	case p.described == nil:
		return errNoVertices
	}
	undirected := strings.HasPrefix(p.section, "*edges")
	switch p.section {
	case "*vertices":
		return p.vertex(words)
	case "*arcs", "*edges":
		if len(words) < 2 {
			return errors.New("the line is too short for an edge, which needs a source and a target")
		}
		return p.edge(words[0], words[1], undirected, words[2:])
	case "*arcslist", "*edgeslist":
		for i := 1; i < len(words) && err == nil; i++ {
			err = p.edge(words[0], words[i], undirected, nil)
		}
	case "*matrix":
		for i := 0; i < len(words) && err == nil; i++ {
			err = p.entry(words[i])
		}
	}
	return err
}

func (p *pajekParser) startSection(words []string) error {
	if err := p.endSection(); err != nil {
		return err
	}
	name := strings.ToLower(words[0])
	switch name {
	case "*network", "*vertices":
		switch {
		case name == "*vertices" && p.section == "other":
			return nil
		case p.described != nil:
			return errSecondGraph
		case name == "*vertices":
			p.section = name
			return p.count(words[1:])
		}
	case "*arcs", "*edges", "*arcslist", "*edgeslist", "*matrix":
		if p.described == nil {
			return errNoVertices
		}
		if p.relation = ""; len(words) > 1 && strings.HasPrefix(words[1], ":") {
			p.relation = unquote(strings.TrimPrefix(words[len(words)-1], ":"))
		}
		p.Undirected = strings.HasPrefix(name, "*edges")
	case "*partition", "*vector", "*permutation", "*cluster", "*hierarchy": // what a project holds beside its network
		name = "other"
	default:
		return fmt.Errorf("the Pajek section %s cannot be read", record.Quote(words[0]))
	}
	p.section, p.entries = name, 0
	return nil
}

func (p *pajekParser) endSection() error {
	if rows, columns := p.shape(); p.section == "*matrix" && p.entries != rows*columns {
		return fmt.Errorf("the matrix has %d numbers, but must have %d rows of %d", p.entries, rows, columns)
	}
	return nil
}

// count reads the number of vertices, and perhaps of those on the first side.
func (p *pajekParser) count(words []string) error {
	words = append(words, "", "")
	n, err := strconv.ParseUint(words[0], 10, 64)
	if err != nil {
		return errNoVertices
	} else if n > maxNodes {
		return fmt.Errorf("the file declares %d vertices, past the limit of %d", n, maxNodes)
	}
	p.described = make([]bool, n)
	if first, _ := strconv.ParseUint(words[1], 10, 64); first < n {
		p.firstMode = int(first)
	}
	return nil
}

func (p *pajekParser) number(word string) (int, error) {
	n, err := strconv.Atoi(word)
	if err != nil || n < 1 || n > len(p.described) {
		return 0, fmt.Errorf("%s is not a vertex number from 1 to %d, as the file declares", record.Quote(word), len(p.described))
	}
	return n, nil
}

func (p *pajekParser) vertex(words []string) error {
	n, err := p.number(words[0])
	if err != nil {
		return err
	} else if p.described[n-1] {
		return fmt.Errorf("vertex %d is described twice; is the line *Arcs or *Edges missing?", n)
	}
	p.described[n-1], words = true, words[1:]
	var pairs []string
	if len(words) > 0 {
		pairs, words = []string{"label", `"` + unquote(words[0]) + `"`}, words[1:]
	}
	for _, axis := range []string{"x", "y", "z"} {
		if len(words) > 0 && typeOf(words[0]) != table.Text {
			pairs, words = append(pairs, axis, words[0]), words[1:]
		}
	}
	if len(words)%2 == 1 {
		pairs = append(pairs, "shape")
	}
	return p.row(&p.Nodes, false, []value{{0, strconv.Itoa(n)}}, append(pairs, words...))
}

func (p *pajekParser) edge(source, target string, undirected bool, rest []string) error {
	values := make([]value, 2, 4)
	for end, word := range []string{source, target} {
		n, err := p.number(word)
		if err != nil {
			return err
		}
		values[end] = value{end, strconv.Itoa(n)}
	}
	// A weight that is no number, such as 1,5, must not pass for the name of an attribute.
	if len(rest)%2 == 1 || len(rest) > 0 && typeOf(rest[0]) != table.Text {
		rest = append([]string{"weight"}, rest...)
	}
	if p.relation != "" {
		rest = append([]string{"relation", `"` + p.relation + `"`}, rest...)
	}
	return p.row(&p.Edges, undirected, values, rest)
}

// row adds a row with further attributes, given as names and values in turn.
func (p *pajekParser) row(t *Table, undirected bool, values []value, pairs []string) error {
	for ; len(pairs) >= 2; pairs = pairs[2:] {
		column, err := t.attribute(unquote(pairs[0]), typeOf(pairs[1]))
		if err != nil {
			return err
		}
		values = append(values, value{column, unescape(unquote(pairs[1]))})
	}
	return t.add(p.line, undirected, values)
}

// shape gives that of a matrix. In a two-mode network, the rows are the first side and the columns the second.
func (p *pajekParser) shape() (rows, columns int) {
	if p.firstMode > 0 {
		return p.firstMode, len(p.described) - p.firstMode
	}
	return len(p.described), len(p.described)
}

func (p *pajekParser) entry(word string) error {
	weight, err := strconv.ParseFloat(word, 64)
	if err != nil {
		return fmt.Errorf("the matrix holds %s, which is no number", record.Quote(word))
	}
	rows, columns := p.shape()
	at := p.entries
	if p.entries++; weight == 0 || at >= rows*columns {
		return nil
	}
	return p.edge(strconv.Itoa(at/columns+1), strconv.Itoa(p.firstMode+at%columns+1), p.firstMode > 0, []string{word})
}

// quoted ends at a blank, since NetworkX does not escape the quotes inside.
var quoted = regexp.MustCompile(`^".*?"([ \t]|$)`)

// pajekWords cuts a line at blanks. A word keeps its quotes, and the times in brackets are left out.
func pajekWords(line []byte) (words []string, err error) {
	for ; len(line) > 0; line = bytes.TrimLeft(line, " \t") {
		end := upTo(line, " \t")
		if line[0] == '"' {
			closed := quoted.FindIndex(line)
			if closed == nil {
				return nil, errors.New("a quote is never closed")
			}
			end = closed[1]
		}
		if times := line[0] == '[' && len(words) >= 2; times {
			end = min(upTo(line, "]")+1, len(line))
		} else if words = append(words, string(bytes.TrimSpace(line[:end]))); len(words) > maxNodes {
			return nil, fmt.Errorf("the line has more words than the limit of %d", maxNodes)
		}
		line = line[end:]
	}
	return words, nil
}

func unquote(word string) string {
	if inner, ok := strings.CutPrefix(word, `"`); ok {
		return strings.TrimSuffix(inner, `"`)
	}
	return word
}
