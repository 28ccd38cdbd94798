package document

import (
	"bytes"
	"errors"
	"fmt"
	"html"
	"regexp"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"

	"github.com/lockstep-bsp/lockstep/bsp/graph/graphio/internal/table"
	"github.com/lockstep-bsp/lockstep/bsp/internal/record"
)

// gmlParser reads lists of keys, each followed by a number, a string or another list in brackets.
type gmlParser struct {
	*Document
	rest  []byte
	depth int
}

// maxName bounds the name of a column, which grows with each list that a value is in.
const maxName = 1 << 10

func parseGML(d *Document, text []byte) (err error) {
	if !utf8.Valid(text) { // The standard says Latin-1, but most programs now write UTF-8.
		if text, err = charmap.Windows1252.NewDecoder().Bytes(text); err != nil {
			return err
		}
	}
	p, found := &gmlParser{Document: d, rest: text}, false
	d.Undirected = true
	err = p.list(func(key, word string) error {
		if key != "graph" || word != "[" {
			return nil
		} else if found {
			return errSecondGraph
		}
		found = true
		return p.list(p.graphPart)
	})
	if err != nil {
		return err
	} else if !found {
		return errors.New(`the file has no "graph [", as GML has; if it is in another format, pass --format`)
	}
	for i := range d.Edges.rows { // The direction may follow the edges.
		d.Edges.rows[i].undirected = d.Undirected
	}
	return d.checkIDs(true)
}

func (p *gmlParser) graphPart(key, word string) error {
	t := &p.Nodes
	switch {
	case key == "directed" && word != "0" && word != "1":
		return fmt.Errorf("directed is %s, but must be 0 or 1", record.Quote(word))
	case key == "directed":
		p.Undirected = word == "0"
		return nil
	case key != "node" && key != "edge":
		return nil
	case word != "[":
		return fmt.Errorf("the %s is %s, but must be a list in brackets", key, record.Quote(word))
	case key == "edge":
		t = &p.Edges
	}
	line := p.line
	values, err := p.values(t, make([]value, 0, 8), "")
	if err != nil {
		return err
	}
	return t.add(line, false, values)
}

// values gathers those of the open list. The x in a list graphics becomes graphics_x.
func (p *gmlParser) values(t *Table, values []value, prefix string) ([]value, error) {
	err := p.list(func(key, word string) (err error) {
		switch name := prefix + key; {
		case len(name) > maxName:
			return fmt.Errorf("the name %s is longer than the limit of %d bytes", record.Quote(name), maxName)
		case word == "[":
			values, err = p.values(t, values, name+"_")
		case word[0] == '"':
			values, err = t.set(values, name, unescape(word[1:len(word)-1]), table.Text)
		default:
			values, err = t.set(values, name, word, typeOf(word))
		}
		return err
	})
	return values, err
}

// list reads to the end of the open list, and passes over each inner one that visit leaves unread.
func (p *gmlParser) list(visit func(key, word string) error) error {
	for depth := p.depth; p.depth >= depth; {
		key := p.word()
		switch {
		case key == "" && p.depth == 0:
			return nil
		case key == "]" && p.depth > 0:
			p.depth--
			continue
		case key != "" && (key[0] < 'A' || key == "[" || key == "]"):
			return fmt.Errorf("%s stands where GML has a key; if the file is in another format, pass --format", record.Quote(key))
		}
		word, own := p.word(), p.depth == depth
		switch word {
		case "":
			return errors.New("the GML is cut short, or a quote or a bracket is never closed")
		case "]":
			return fmt.Errorf("the key %s has no value", record.Quote(key))
		case "[":
			if p.depth++; p.depth > maxDepth {
				return errTooDeep
			}
		}
		if own {
			if err := visit(key, word); err != nil {
				return err
			}
		}
	}
	return nil
}

// word gives the next bracket, word or string with its quotes, or "" if there is none.
func (p *gmlParser) word() string {
	for {
		rest := bytes.TrimLeft(p.rest, " \t\r\n")
		p.pass(p.rest[:len(p.rest)-len(rest)])
		if p.rest = rest; len(rest) == 0 {
			return ""
		}
		end := 1
		switch rest[0] {
		case '#':
			p.rest = rest[upTo(rest, "\r\n"):]
			continue
		case '"':
			if end = upTo(rest[1:], `"`) + 2; end > len(rest) {
				return ""
			}
			p.pass(rest[:end])
		case '[', ']':
		default:
			end = upTo(rest, " \t\r\n[]\"")
		}
		p.rest = rest[end:]
		return string(rest[:end])
	}
}

// upTo gives the length of the text before the first of some bytes, or all of it.
func upTo(text []byte, stops string) int {
	if end := bytes.IndexAny(text, stops); end >= 0 {
		return end
	}
	return len(text)
}

var entity = regexp.MustCompile(`&#?\w+;`)

// unescape undoes entities. Unlike HTML, it wants their semicolons, and so leaves "?a=1&copy=2" alone.
func unescape(text string) string {
	if !strings.Contains(text, "&") {
		return text
	}
	return entity.ReplaceAllStringFunc(text, html.UnescapeString)
}
