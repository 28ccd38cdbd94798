package scan

import (
	"bytes"
	"slices"

	"github.com/lockstep-bsp/lockstep/bsp/graph/graphio/internal/layout"
	"github.com/lockstep-bsp/lockstep/bsp/internal/record"
)

// fastPath is the state of the loops that read plain rows: those with all their fields, one separator apart,
// without padding or escapes.
type fastPath struct {
	*window // nil if the layout has no plain rows
	// size is how much text to load next. It starts small after a doubtful row, since the rest is loaded in vain.
	size int
	// After each attempt in a row that read nothing, twice as many rows are left to the general code.
	pause, waiting int
	// doubtful marks the first bytes of a field that may make it padded, quoted, a comment or a dictionary.
	doubtful [256]bool
	// unusual has the names that may be no ids: the words for null, and the source's name in a repeated header.
	unusual words
	// sifts is set if the rows have to be looked at one by one, once their columns are read.
	sifts bool
	// floats is set if 2.0 is the id 2, and cannot stand for a missing value.
	floats bool
	list   openList
}

const smallWindow = 256

func newFastPath(r *Rules) fastPath {
	l := r.Layout
	if l.Grammar == layout.Adjacency && !l.Lists.Weighted && l.Header == nil && !r.missesNumbers() {
		return fastPath{window: new(window), size: smallWindow}
	}
	if l.Grammar != layout.EdgeRows || l.Attributes || max(l.Source, l.Target, l.Weight) >= l.Width || l.Notation.Mark == l.Separator {
		return fastPath{}
	}
	f := fastPath{window: new(window), size: smallWindow}
	f.unusual.add(slices.Concat(r.missing.list, r.suspects.list)...)
	missesNumbers := r.missesNumbers()
	f.sifts, f.floats = r.filter != nil || r.properties != nil || missesNumbers, r.takesFloats() && !missesNumbers
	if l.Source < len(l.Header) {
		f.unusual.add(l.Header[l.Source])
	}
	for _, c := range []byte(l.Comments + " \"#{\u00a0" + record.ByteOrderMark) {
		f.doubtful[c] = true
	}
	return f
}

// plainRows reads rows from data[at:] for as long as they are plain, and gives the start of the first that is not.
func (s *Scanner) plainRows(data []byte, at int) int {
	f := &s.fast
	if f.window == nil || s.batch.Names != nil && (!s.clean || s.Numeric) {
		return at
	}
	if f.waiting > 0 {
		f.waiting--
		return at
	}
	for from := at; at < len(data); {
		text := data[at:min(at+f.size, len(data))]
		length, all := s.readWindow(text)
		if at += length; all && (length > 0 || f.size < windowSize && len(text) == f.size) {
			f.size, f.pause = min(4*f.size, windowSize), 0
			continue
		}
		if f.size = smallWindow; at == from {
			f.pause = min(2*f.pause+1, 256)
			f.waiting = f.pause - 1
		}
		break
	}
	return at
}

// readWindow reads the plain rows at the start of text a column at a time. It gives their length, and
// whether no doubtful row stopped it.
func (s *Scanner) readWindow(text []byte) (length int, all bool) {
	if s.Grammar == layout.Adjacency {
		return s.readLists(text)
	}
	w, b, stride := s.fast.window, s.batch, s.Width
	fields := w.load(text, s.Separator)
	if fields < stride {
		return 0, true
	}
	// The first row shows how lines end. The LF of a CRLF ends one more field, which is empty.
	after := w.starts[stride]
	lineEnd := w.text[after-1]
	if !record.IsLineEnd(lineEnd) {
		return 0, false
	}
	if lineEnd == '\r' && w.text[after] == '\n' {
		stride++
	}
	before, names, most := len(b.Src), len(b.Names), fields/stride
	b.Src, b.Dst = extend(b.Src, most), extend(b.Dst, most)
	if s.Weight != layout.None {
		b.Weights = extend(b.Weights, most)
	}
	if b.Names != nil {
		b.Names = extend(b.Names, 2*most)
	}

	rows := most
	for i := range stride {
		c := column{w, i, stride, s.Separator}
		if i >= s.Width-1 {
			c.end = lineEnd
		}
		switch i {
		case s.Source:
			rows = s.ids(c, text, b.Src[before:][:rows], names, 0)
		case s.Target:
			rows = s.ids(c, text, b.Dst[before:][:rows], names, 1)
		case s.Weight:
			rows = c.weights(b.Weights[before:][:rows], s.Notation, s.Notation.Decimal())
		case s.Direction:
			rows = c.literals(rows, map[bool]string{false: "Directed", true: "Undirected"}[s.Undirected])
		case s.Width:
			c.end = '\n'
			rows = c.literals(rows, "")
		default:
			rows = s.others(c, rows)
		}
	}

	kept := rows
	if s.fast.sifts {
		rows, kept = s.sift(text, stride, rows, before, names)
	}
	b.Src, b.Dst = b.Src[:before+kept], b.Dst[:before+kept]
	if s.Weight != layout.None {
		b.Weights = b.Weights[:before+kept]
	}
	if b.Names != nil {
		b.Names = b.Names[:names+2*kept]
	}
	return int(w.starts[rows*stride]), rows == most
}

// sift applies the filter to the rows just read, whose edges and names are in the batch from the given indexes
// on. It closes the gaps and adds the properties. It gives the number of rows before the first doubtful one, and
// how many of them it kept.
func (s *Scanner) sift(text []byte, stride, rows, edges, names int) (read, kept int) {
	w, b, cells, columns := s.fast.window, s.batch, s.cells, s.extras
	if s.missing.list != nil {
		columns = s.needs
	}
	src, dst := b.Src[edges:], b.Dst[edges:]
	for row := range rows {
		for _, column := range columns {
			i := (row*stride + column) & inWindow
			field := text[w.starts[i] : w.starts[i+1]-1]
			if len(field) > 0 && s.fast.mayBeWrapped(field) {
				if field = s.unquoted(field); field == nil {
					return row, kept
				}
			}
			if cells[column] = field; s.missing.has(field) && (column == s.Source || column == s.Target || column == s.Weight) {
				return row, kept
			}
		}
		if keep, err := s.keeps(); err != nil {
			return row, kept
		} else if !keep {
			s.tally.Filtered++
			continue
		}
		if s.properties != nil && s.addProperties(b) != nil {
			return row, kept
		}
		if b.Names == nil {
			src[kept], dst[kept] = src[row], dst[row]
		} else {
			copy(b.Names[names+2*kept:][:2], b.Names[names+2*row:])
		}
		if s.Weight != layout.None {
			b.Weights[edges+kept] = b.Weights[edges+row]
		}
		kept++
	}
	return rows, kept
}

// mayBeWrapped reports whether a field that is not empty may be more than its value.
func (f *fastPath) mayBeWrapped(field []byte) bool {
	last := field[len(field)-1]
	return f.doubtful[field[0]] || last == ' ' || last == 0xa0
}

func extend[T any](values []T, n int) []T { return slices.Grow(values, n)[:len(values)+n] }

// ids reads one end of some edges: 0 for the source, 1 for the target. Their names go to the batch's from
// the given index on.
func (s *Scanner) ids(c column, text []byte, ids []int64, names, end int) int {
	if s.batch.Names == nil {
		ids = ids[:c.ints(ids, s.fast.floats)]
		if d := s.Declared; d != nil && d.Numbered {
			most := [2]int64{d.Sources, d.Targets}[end]
			if row := slices.IndexFunc(ids, func(id int64) bool { return id < 1 || id > most }); row >= 0 {
				return row
			}
		}
		return len(ids)
	}
	for row := range ids {
		at, n, ok := c.field(row)
		name := text[at : at+n]
		if !ok || n == 0 {
			return row
		}
		if s.fast.mayBeWrapped(name) {
			if name = s.unquoted(name); len(name) == 0 || name[0] == '#' {
				return row
			}
		}
		if s.fast.unusual.has(name) {
			return row
		}
		i := names + 2*row + end
		ids[row], s.batch.Names[i] = int64(i), name
	}
	return len(ids)
}

// unquoted gives what is between the quotes of a field that has no others, or nil.
func (s *Scanner) unquoted(field []byte) []byte {
	if n := len(field); s.Quotes && !s.Backslash && n > 1 && field[0] == '"' && bytes.IndexByte(field[1:], '"') == n-2 {
		return field[1 : n-1]
	}
	return nil
}

// others passes over a column that has no role.
func (s *Scanner) others(c column, rows int) int {
	if s.Tag != 0 && c.first == 0 {
		return c.literals(rows, string(rune(s.Tag)))
	}
	mayBeEmpty := c.first > 0 && s.Separator != record.Blanks
	for row := range rows {
		at, n, ok := c.field(row)
		if !ok || n == 0 && !mayBeEmpty || s.fast.doubtful[c.text[at]] && n > 0 && len(s.unquoted(c.text[at:at+n])) == 0 {
			return row
		}
	}
	return rows
}
