package scan

import (
	"math"
	"math/bits"
	"strings"

	"github.com/lockstep-bsp/lockstep/bsp/graph/graphio/internal/layout"
	"github.com/lockstep-bsp/lockstep/bsp/graph/graphio/internal/number"
	"github.com/lockstep-bsp/lockstep/bsp/graph/graphio/internal/record"
)

type role uint8

const (
	other role = iota
	source
	target
	weight
	tag
)

// plan is a layout in the form that the fast loops want.
type plan struct {
	roles []role // nil if no fast loop applies
	pairs bool   // a row is a source and a target, and no more
	mark  byte
	// An id at each end is at least least, and at most that plus the span.
	least                  int64
	sourceSpan, targetSpan uint64
	// doubtful marks the first bytes that a row may have for some other reason than an id.
	doubtful [256]bool
}

func newPlan(l *layout.Layout) plan {
	p := plan{mark: '.', sourceSpan: math.MaxInt64, targetSpan: math.MaxInt64}
	if l.Grammar != layout.EdgeRows || l.Direction != layout.None || l.Attributes || max(l.Source, l.Target, l.Weight) >= l.Width {
		return p
	}
	p.roles = make([]role, l.Width)
	p.roles[l.Source], p.roles[l.Target] = source, target
	if l.Weight != layout.None {
		p.roles[l.Weight] = weight
	}
	if l.Tag != 0 {
		p.roles[0] = tag
	}
	p.pairs = l.Width == 2 && l.Source == 0
	if l.Notation.Mark == ',' {
		p.mark = ','
	}
	if p.mark == l.Separator {
		p.roles = nil
	}
	if d := l.Declared; d != nil && d.Numbered {
		if min(d.Sources, d.Targets) == 0 {
			p.roles = nil
		}
		p.least, p.sourceSpan, p.targetSpan = 1, uint64(d.Sources-1), uint64(d.Targets-1)
	}
	for c := range p.doubtful {
		p.doubtful[c] = strings.IndexByte(l.Comments, byte(c)) >= 0 || c == int(layout.ByteOrderMark[0])
	}
	return p
}

// fast reads rows from data[at:] for as long as they are plain, and gives the start of the first that is not.
func (s *Scanner) fast(data []byte, at int) int {
	before := len(s.batch.Src)
	switch named := s.batch.Names != nil; {
	case s.plan.roles == nil || named && (!s.clean || s.Numeric):
	case s.plan.pairs && !named:
		for from := -1; from < at && at < len(data); {
			from = at
			at = s.shortPairs(data, at)
			at = s.columns(data, at, 64)
		}
	default:
		at = s.columns(data, at, len(data))
	}
	s.tally.Edges += int64(len(s.batch.Src) - before)
	return at
}

// shortPairs reads rows of two integers of up to eight digits, with no call and no loop over bytes.
func (s *Scanner) shortPairs(data []byte, at int) int {
	if s.plan.least != 0 {
		return at
	}
	src, dst, separator := s.batch.Src, s.batch.Dst, s.Separator
	padded := data[:len(data)+number.Slack]
	for at < len(data) {
		row := (*[number.Slack]byte)(padded[at:])
		first := number.Word(row[:], 0)
		n := number.Count(first) & 15
		second := number.Word(row[:], n+1)
		m := number.Count(second) & 15
		if n == 0 || m == 0 || row[n] != separator || byte(first) == '0' && n > 1 || byte(second) == '0' && m > 1 {
			break
		}
		end := n + 1 + m
		if row[end] != '\n' {
			if row[end] != '\r' || row[(end+1)&31] != '\n' || at+end+1 == len(data) {
				break
			}
			end++
		}
		src, dst = append(src, int64(number.Value(first, n))), append(dst, int64(number.Value(second, m)))
		at += end + 1
	}
	s.batch.Src, s.batch.Dst = src, dst
	return at
}

// columns reads at most the given number of rows that have all their fields, one separator apart and
// without quotes or padding.
func (s *Scanner) columns(data []byte, at, rows int) int {
	b, p, separator := s.batch, &s.plan, s.Separator
	padded, named, last := data[:len(data)+number.Slack], b.Names != nil, len(p.roles)-1
	for ; rows > 0 && at < len(data) && !p.doubtful[data[at]]; rows-- {
		var (
			ids    [2]int64
			starts [2]int
			value  float64
		)
		end := at - 1
		for i, role := range p.roles {
			start, n := end+1, 0
			switch role {
			case source, target:
				end := (role - source) & 1
				if named {
					n = s.wordLength(padded, start)
					ids[end], starts[end] = int64(n), start
				} else {
					ids[end], n = number.IntAt(padded, start)
				}
			case weight:
				if value, n = number.FloatAt(padded, start, p.mark); n == 0 || padded[start+n]|0x20 == 'e' {
					n = s.wordLength(padded, start)
					var err error
					if value, err = s.Notation.Weight(padded[start : start+n]); err != nil {
						return at
					}
				}
			case tag:
				if padded[start] == s.Tag {
					n = 1
				}
			default:
				n = s.wordLength(padded, start)
			}
			if end = start + n; n == 0 || i < last && padded[end] != separator {
				return at
			}
		}
		if data[end] != '\n' {
			if data[end] != '\r' {
				return at
			}
			end = record.NextLine(data, end) - 1
		}
		if named {
			from, to := data[starts[0]:][:ids[0]], data[starts[1]:][:ids[1]]
			if s.Header != nil && string(from) == s.Header[s.Source] {
				return at
			}
			ids[0], ids[1] = int64(len(b.Names)), int64(len(b.Names)+1)
			b.Names = append(b.Names, from, to)
		} else if uint64(ids[0]-p.least) > p.sourceSpan || uint64(ids[1]-p.least) > p.targetSpan {
			return at
		}
		b.Src, b.Dst = append(b.Src, ids[0]), append(b.Dst, ids[1])
		if s.Weight != layout.None {
			b.Weights = append(b.Weights, value)
		}
		at = end + 1
	}
	return at
}

// wordLength gives the length of the field at data[at:], found eight bytes at a time, or 0 if the field
// is empty or may need more thought: it may be quoted, padded, a remark or a NetworkX dictionary.
func (s *Scanner) wordLength(data []byte, at int) int {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	if c := data[at]; c <= '#' || c == '{' || c == 0xc2 && data[at+1] == 0xa0 {
		return 0
	}
	separators := uint64(s.Separator) * ones
	for end := at; ; end += 8 {
		word := number.Word(data, end)
		same := word ^ separators
		if stops := ((word-' '*ones)&^word | (same-ones)&^same) & highs; stops != 0 {
			end += bits.TrailingZeros64(stops) >> 3
			if c := data[max(end-1, at)]; c == ' ' || c == 0xa0 {
				return 0
			}
			return end - at
		}
	}
}
