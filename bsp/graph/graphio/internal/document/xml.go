package document

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"strings"

	"golang.org/x/text/encoding/htmlindex"

	"github.com/lockstep-bsp/lockstep/bsp/graph/graphio/internal/table"
	"github.com/lockstep-bsp/lockstep/bsp/internal/record"
)

// xmlParser has what GraphML and GEXF share. The library expands no entity that a file defines, and fetches nothing.
type xmlParser struct {
	*Document
	decoder *xml.Decoder
	depth   int
	graphs  int
	// declared finds the column for the id under which an attribute was declared.
	declared map[declaration]int
}

type declaration struct {
	table *Table
	id    string
}

type element struct {
	xml.StartElement
	line int
}

func (e element) get(name string) string {
	for _, a := range e.Attr {
		if a.Name.Local == name && a.Name.Space == "" {
			return a.Value
		}
	}
	return ""
}

var xmlTypes = map[string]table.Type{
	"int": table.Int, "integer": table.Int, "long": table.Int, "short": table.Int, "byte": table.Int,
	"float": table.Float, "double": table.Float, "bigdecimal": table.Float, "boolean": table.Bool,
}

// parseXML calls visit for each child of the root.
func parseXML(d *Document, text []byte, root string, visit func(*xmlParser, element) error) error {
	p := &xmlParser{Document: d, decoder: xml.NewDecoder(bytes.NewReader(text)), declared: map[declaration]int{}}
	p.decoder.CharsetReader = func(label string, text io.Reader) (io.Reader, error) {
		if strings.HasPrefix(strings.ToLower(label), "utf-16") {
			return text, nil // That was undone before, or the label could not have been read.
		}
		encoding, err := htmlindex.Get(label)
		if err != nil {
			return nil, errors.New("the encoding is unknown; save the file as UTF-8")
		}
		return encoding.NewDecoder().Reader(text), nil
	}
	_, err := p.children(func(e element) error {
		if e.Name.Local != root {
			return fmt.Errorf("the file is XML with the root %s, not %q", record.Quote(e.Name.Local), root)
		}
		return p.each(func(e element) error { return visit(p, e) })
	})
	switch syntax, bad := errors.AsType[*xml.SyntaxError](err); {
	case bad && strings.HasPrefix(syntax.Msg, "unexpected EOF"):
		return errorAt(syntax.Line, "the XML is cut short")
	case bad:
		return errorAt(syntax.Line, "the XML is not well formed: %s", record.Quote(syntax.Msg))
	case err != io.EOF: //nolint:errorlint // the library does not wrap it
		return err
	case p.graphs == 0:
		return fmt.Errorf("the file has no <%s> with a <graph> in it; if it is in another format, pass --format", root)
	}
	return d.checkIDs(false)
}

// children reads to the end of the open element, and gives its own text if visit is nil. It passes over
// each child that visit leaves unread.
func (p *xmlParser) children(visit func(element) error) (string, error) {
	var text []byte
	for depth := p.depth; ; {
		p.line, _ = p.decoder.InputPos()
		token, err := p.decoder.Token()
		switch token := token.(type) {
		case xml.StartElement:
			if p.depth++; p.depth > maxDepth {
				err = errTooDeep
			} else if p.depth == depth+1 && visit != nil {
				err = visit(element{token, p.line})
			}
		case xml.EndElement:
			if p.depth--; p.depth < depth {
				return string(text), nil
			}
		case xml.CharData:
			if p.depth == depth && visit == nil {
				text = append(text, token...)
			}
		}
		if err != nil {
			return "", err
		}
	}
}

func (p *xmlParser) each(visit func(element) error) error {
	_, err := p.children(visit)
	return err
}

// firstGraph refuses a file with several graphs, whose ids may mean different things.
func (p *xmlParser) firstGraph() error {
	if p.graphs++; p.graphs > 1 {
		return errSecondGraph
	}
	return nil
}

var errSecondGraph = errors.New("the file holds a second graph; give each a file of its own")

// declare reads the declaration of an attribute, with any default, for some tables.
func (p *xmlParser) declare(id, name, typeName string, tables ...*Table) error {
	var fallback *string
	err := p.each(func(e element) (err error) {
		if e.Name.Local == "default" {
			fallback = new(string)
			*fallback, err = p.children(nil)
		}
		return err
	})
	if err != nil {
		return err
	}
	kind, ok := xmlTypes[strings.ToLower(typeName)]
	if !ok {
		kind = table.Text
	}
	for _, t := range tables {
		column, err := t.attribute(name, kind)
		if err != nil {
			return err
		}
		if p.declared[declaration{t, id}] = column; fallback != nil {
			t.defaults[column] = []byte(trimmed(*fallback, kind))
		}
	}
	return nil
}

// data adds to values that of an attribute. One that was never declared is named by its id.
func (p *xmlParser) data(t *Table, values []value, id, text string) (_ []value, err error) {
	column, ok := p.declared[declaration{t, id}]
	if !ok && strings.TrimSpace(text) == "" {
		return values, nil
	} else if !ok {
		column, err = t.attribute(id, table.Text)
	}
	return append(values, value{column, trimmed(text, t.Types[column])}), err
}

// trimmed drops the blanks that XML allows around all but text.
func trimmed(text string, kind table.Type) string {
	if kind == table.Text {
		return text
	}
	return strings.TrimSpace(text)
}

// keys gives the values of a node's id, or of an edge's ends.
func (e element) keys(t *Table) []value {
	values := make([]value, t.keys, 8)
	for column := range values {
		values[column] = value{column, e.get(t.Names[column])}
	}
	return values
}
