package document

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/lockstep-bsp/lockstep/bsp/graph/graphio/internal/table"
	"github.com/lockstep-bsp/lockstep/bsp/internal/record"
)

// jsonParser reads node-link JSON, as NetworkX and d3 have it.
type jsonParser struct {
	*Document
	decoder *json.Decoder
	text    []byte
	counted int64 // the bytes whose lines are counted
	raw     json.RawMessage
	// unnamed counts the nodes without an id. quotedEnds is set if some edge's end is not a number.
	unnamed    int
	quotedEnds bool
}

var errNotNodeLink = errors.New(`the JSON is not node-link, which is one object with "nodes" and either "links" or "edges"; ` +
	"export the edges as CSV, or pass --format if the file is something else")

func parseJSON(d *Document, text []byte) error {
	if !utf8.Valid(text) { // The library would give all such letters one replacement, and so join ids.
		return errors.New("the JSON is not UTF-8; save the file in that encoding")
	}
	p := &jsonParser{Document: d, decoder: json.NewDecoder(bytes.NewReader(text)), text: text}
	err := p.graph()
	if _, bad := errors.AsType[*json.SyntaxError](err); bad {
		p.locate()
		if strings.Contains(err.Error(), "max depth") {
			return errTooDeep
		}
		return fmt.Errorf("the JSON is not well formed at %s: %w", record.Quote(bytes.TrimSpace(text[p.counted:][:upTo(text[p.counted:], "\r\n")])), err)
	} else if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return errors.New("the JSON is cut short")
	} else if err != nil {
		return err
	}
	for i := range d.Edges.rows {
		d.Edges.rows[i].undirected = d.Undirected
	}
	if err := p.resolvePositions(); err != nil {
		return err
	}
	return d.checkIDs(true)
}

func (p *jsonParser) locate() {
	offset := p.decoder.InputOffset()
	p.pass(p.text[p.counted:offset])
	p.counted = offset
}

func (p *jsonParser) graph() error {
	lists := 0
	_, err := p.object(func(key string) error {
		switch key {
		case "nodes":
			return p.rows(&p.Nodes)
		case "links", "edges":
			lists++
			return p.rows(&p.Edges)
		}
		if err := p.decoder.Decode(&p.raw); err != nil || key != "directed" {
			return err
		}
		if p.Undirected = string(p.raw) == "false"; !p.Undirected && string(p.raw) != "true" {
			return fmt.Errorf("directed is %s, but must be true or false", record.Quote([]byte(p.raw)))
		}
		return nil
	})
	if err == nil && (lists != 1 || len(bytes.TrimSpace(p.text[p.decoder.InputOffset():])) > 0) {
		return errNotNodeLink
	}
	return err
}

func (p *jsonParser) expect(delimiter json.Delim) error {
	token, err := p.decoder.Token()
	if p.locate(); err == nil && token != delimiter {
		return errNotNodeLink
	}
	return err
}

// object calls visit to read the value of each key, and gives the line on which the object starts.
func (p *jsonParser) object(visit func(key string) error) (line int, err error) {
	err = p.expect('{')
	for line = p.line; err == nil && p.decoder.More(); {
		var key json.Token
		if key, err = p.decoder.Token(); err == nil {
			name, _ := key.(string)
			err = visit(name)
		}
	}
	if err != nil {
		return 0, err
	}
	return line, p.expect('}')
}

func (p *jsonParser) rows(t *Table) error {
	if err := p.expect('['); err != nil {
		return err
	}
	for values := []value{}; p.decoder.More(); values = values[:0] {
		line, err := p.object(func(key string) error {
			text, kind, err := p.value()
			if err == nil && kind != table.Stored {
				p.quotedEnds = p.quotedEnds || t == &p.Edges && kind != table.Int && (key == "source" || key == "target")
				values, err = t.set(values, key, text, kind)
			}
			return err
		})
		if err != nil {
			return err
		}
		if t == &p.Nodes && !slices.ContainsFunc(values, func(v value) bool { return v.column == 0 }) {
			values = append(values, value{0, strconv.Itoa(t.Len())})
			p.unnamed++
		}
		if t == &p.Nodes && p.unnamed > 0 && p.unnamed != t.Len()+1 {
			return errorAt(line, "some nodes have an id, and some have none")
		}
		if err := t.add(line, false, values); err != nil {
			return err
		}
	}
	return p.expect(']')
}

// value gives a list or an object as compact JSON, and null as the type Stored.
func (p *jsonParser) value() (text string, kind table.Type, err error) {
	if err := p.decoder.Decode(&p.raw); err != nil {
		return "", 0, err
	}
	switch p.raw[0] {
	case 'n':
		return "", table.Stored, nil
	case 't', 'f':
		return string(p.raw), table.Bool, nil
	case '"':
		err = json.Unmarshal(p.raw, &text)
		return text, table.Text, err
	case '[', '{':
		var compact bytes.Buffer
		err = json.Compact(&compact, p.raw)
		return compact.String(), table.Text, err
	}
	text = string(p.raw)
	return text, typeOf(text), nil
}

// resolvePositions follows d3, whose links count the nodes from 0 unless it is told of ids. That is certain only
// if no id could be taken for a position.
func (p *jsonParser) resolvePositions() error {
	if p.unnamed > 0 && p.quotedEnds {
		return errorAt(p.Nodes.Line(0), `the nodes have no "id", so the edges' ends must be their positions, as numbers from 0`)
	}
	if p.quotedEnds || p.Nodes.Len() == 0 {
		return nil
	}
	for i := range p.Nodes.Len() {
		if typeOf(string(p.Nodes.Key(i, 0))) != table.Text {
			return nil
		}
	}
	listed, cells := p.Edges, make([][]byte, len(p.Edges.Names))
	p.Edges.rows, p.Edges.cells, p.Edges.text = nil, nil, nil
	for i := range listed.Len() {
		listed.Row(i, cells)
		var values []value
		for column, cell := range cells {
			if column < listed.keys {
				if n, _ := strconv.Atoi(string(cell)); n >= 0 && n < p.Nodes.Len() {
					cell = p.Nodes.Key(n, 0)
				}
			}
			if cell != nil {
				values = append(values, value{column, string(cell)})
			}
		}
		if err := p.Edges.add(listed.Line(i), p.Undirected, values); err != nil {
			return err
		}
	}
	return nil
}
