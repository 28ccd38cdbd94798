package filter

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/lockstep-bsp/lockstep/bsp/internal/record"
)

const (
	maxLength = 256 << 10
	maxDepth  = 100
)

// Expr is a condition that has not yet met a table.
type Expr struct {
	root    *node
	columns []string
}

// Columns gives the names that the condition uses, each once.
func (e *Expr) Columns() []string { return e.columns }

// node joins its parts by "and", "or" or "not", or else tests a column: "null", "in", or "compare" with the one operand.
type node struct {
	op       string
	parts    []*node
	column   operand
	accepts  orders
	operands []operand
}

// orders has a truth for each result of a comparison: less, equal and greater.
type orders [3]truth

var comparisons = map[string]orders{
	"==": {no, yes, no}, "=": {no, yes, no}, "!=": {yes, no, yes}, "<>": {yes, no, yes},
	"<": {yes, no, no}, "<=": {yes, yes, no}, ">": {no, no, yes}, ">=": {no, yes, yes},
}

// ranks reports whether the comparison tells less from greater.
func (o orders) ranks() bool { return o[0] != o[2] }

type kind uint8

const (
	aColumn kind = iota
	aText
	aNumber
	aTime
	aBool
)

// operand is a column's name or a constant.
type operand struct {
	kind   kind
	text   string
	quoted bool // in double quotes, which other languages put around text
}

// token matches a quoted name or text, a date, a word or a number, or an operator. A number takes any letters that
// follow it, so that 10k is refused whole.
var token = regexp.MustCompile(`^(?:'(?:[^']|'')*'|"(?:[^"]|"")*"|` + "`(?:[^`]|``)*`" +
	`|\d{4}-\d\d?-\d\d?(?:[T ]\d\d?:[\d:.]+(?:Z|[-+][\d:]+)?)?` +
	`|[-+]?[\d.]+[eE][-+]\d+|[-+]?[\pL\pM\pN_.]+|[=!<>]=|<>|(?s:.))`)

var word = regexp.MustCompile(`^[\pL_][\pL\pM\pN_.]*$`)

// parser descends by precedence. After its first fault it sees only the end of the text, so every rule returns.
type parser struct {
	text    string
	at      int    // where next starts
	next    string // empty at the end
	depth   int
	columns []string
	err     error
}

// Parse reads a condition. Its errors show the place.
func Parse(text string) (*Expr, error) {
	if len(text) > maxLength {
		return nil, fmt.Errorf("the condition is longer than the limit of %d KiB", maxLength>>10)
	}
	p := &parser{text: text}
	p.advance()
	root := p.either()
	if p.next != "" {
		p.fail(p.at, `expected "and", "or" or the end`)
	}
	if p.err != nil {
		return nil, p.err
	}
	slices.Sort(p.columns)
	return &Expr{root, slices.Compact(p.columns)}, nil
}

func (p *parser) advance() {
	rest := strings.TrimLeft(p.text[p.at+len(p.next):], " \t\r\n\u00a0")
	p.at, p.next = len(p.text)-len(rest), token.FindString(rest)
}

func (p *parser) take(want string) bool {
	if !strings.EqualFold(p.next, want) {
		return false
	}
	p.advance()
	return true
}

func (p *parser) expect(want string) {
	if !p.take(want) {
		p.fail(p.at, "expected "+strconv.Quote(want))
	}
}

func (p *parser) fail(at int, problem string) {
	if p.err == nil {
		place := "at its end"
		if at < len(p.text) {
			place = fmt.Sprintf("at character %d, %s", len([]rune(p.text[:at]))+1, record.Quote(p.text[at:]))
		}
		p.err = fmt.Errorf("cannot read the condition %s: %s", place, problem)
	}
	p.at, p.next = len(p.text), ""
}

func (p *parser) either() *node { return p.chain("or", p.both) }

func (p *parser) both() *node { return p.chain("and", p.term) }

func (p *parser) chain(op string, part func() *node) *node {
	parts := []*node{part()}
	for p.take(op) {
		parts = append(parts, part())
	}
	if len(parts) == 1 {
		return parts[0]
	}
	return &node{op: op, parts: parts}
}

func not(n *node) *node { return &node{op: "not", parts: []*node{n}} }

func (p *parser) term() *node {
	defer func() { p.depth-- }()
	if p.depth++; p.depth > maxDepth {
		p.fail(p.at, fmt.Sprintf("it is nested deeper than the limit of %d", maxDepth))
	}
	switch {
	case p.take("not"):
		return not(p.term())
	case p.take("("):
		defer p.expect(")")
		return p.either()
	}
	start := p.at
	n := p.test(p.operand())
	if n.column.kind != aColumn || n.op == "not" && n.parts[0].column.kind != aColumn {
		p.fail(start, "this tests no column; a name goes bare or in double quotes")
	}
	return n
}

// test reads what is asked of an operand.
func (p *parser) test(left operand) *node {
	if accepts, ok := comparisons[p.next]; ok {
		p.advance()
		start := p.at
		right := p.operand()
		if left.kind != aColumn {
			left, right = right, left
			slices.Reverse(accepts[:])
		}
		if right.kind == aText && accepts.ranks() && localDate.MatchString(right.text) {
			p.fail(start, "write a date as 2024-01-31")
		}
		return &node{op: "compare", column: left, accepts: accepts, operands: []operand{right}}
	}
	switch {
	case p.take("is"):
		n := &node{op: "null", column: left}
		if p.take("not") {
			n = not(n)
		}
		p.expect("null")
		return n
	case p.take("not"):
		p.expect("in")
		return not(p.list(left))
	case p.take("in"):
		return p.list(left)
	case !slices.Contains([]string{"", ")", "and", "or"}, strings.ToLower(p.next)):
		p.fail(p.at, `expected ==, !=, <, <=, >, >=, "in" or "is"; a name with spaces or signs goes in double quotes`)
	}
	return &node{op: "compare", column: left, accepts: comparisons["=="], operands: []operand{{kind: aBool, text: "true"}}}
}

func (p *parser) list(column operand) *node {
	n, closer := &node{op: "in", column: column, accepts: comparisons["=="]}, "]"
	if !p.take("[") {
		p.expect("(")
		closer = ")"
	}
	for more := true; more; more = p.take(",") && p.next != closer {
		start := p.at
		item := p.operand()
		if n.operands = append(n.operands, item); item.kind == aColumn {
			p.fail(start, "a list holds values, and text goes in single quotes")
		} else if item.kind != n.operands[0].kind {
			p.fail(start, "a list holds values of one type")
		}
	}
	p.expect(closer)
	return n
}

func (p *parser) operand() operand {
	o := operand{text: p.next}
	lower := strings.ToLower(o.text)
	_, isNumber := parseNumber([]byte(o.text), '.')
	switch {
	case strings.IndexAny(o.text, "'\"`") == 0:
		mark := o.text[:1]
		if o.text == mark {
			p.fail(p.at, "this quote is never closed")
			return o
		}
		o.text, o.quoted = strings.ReplaceAll(o.text[1:len(o.text)-1], mark+mark, mark), mark == `"`
		if mark == "'" {
			o.kind = aText
		}
		if mark == "'" && isTime(o.text) {
			o.kind = aTime
		}
	case isNumber:
		o.kind = aNumber
	case isTime(o.text):
		o.kind = aTime
	case lower == "true" || lower == "false":
		o.kind = aBool
	case lower == "null":
		p.fail(p.at, `ask for no value with "is null" or "is not null"`)
	case !word.MatchString(o.text) || slices.Contains([]string{"and", "or", "not", "in", "is"}, lower):
		p.fail(p.at, "expected a column, a number, a date such as 2024-01-31, or 'text' in single quotes")
	}
	if o.kind == aColumn {
		p.columns = append(p.columns, o.text)
	}
	p.advance()
	return o
}

func isTime(text string) bool {
	_, ok := instant([]byte(text))
	return ok
}
