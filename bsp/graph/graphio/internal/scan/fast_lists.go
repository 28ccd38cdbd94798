package scan

import (
	"bytes"

	"github.com/lockstep-bsp/lockstep/bsp/graph/graphio/internal/number"
	"github.com/lockstep-bsp/lockstep/bsp/internal/record"
)

// openList is the adjacency line inside which the fast loop has stopped. It has no name between lines.
type openList struct {
	name   []byte
	vertex int64
}

// readLists is [Scanner.readWindow] for adjacency lines of integers without weights. It may stop inside a line.
func (s *Scanner) readLists(text []byte) (length int, all bool) {
	w, b, list := s.fast.window, s.batch, &s.fast.list
	if b.Names != nil || len(b.Src)+len(b.Vertices) >= fullBatch {
		return 0, false
	}
	fields := w.load(text, s.Separator)
	for i := 0; i < fields; i++ {
		if list.name != nil {
			before := len(b.Dst)
			b.Dst = extend(b.Dst, fields-i)
			n := column{w, i, 1, s.Separator}.ints(b.Dst[before:], false)
			b.Src, b.Dst = extend(b.Src, n), b.Dst[:before+n]
			for k := range b.Src[before:] {
				b.Src[before+k] = list.vertex
			}
			if i += n; i == fields {
				break
			}
		}
		field, end := text[w.starts[i]:w.starts[i+1]-1], text[w.starts[i+1]-1]
		if !s.listField(field, end) {
			return int(w.starts[i]), false
		}
	}
	return int(w.starts[fields]), true
}

// listField reads the field that starts or ends a line, unless it is doubtful.
func (s *Scanner) listField(field []byte, end byte) bool {
	b, list, last := s.batch, &s.fast.list, record.IsLineEnd(end)
	if !last && end != s.Separator && (end != '\t' || s.Separator != record.Blanks) {
		return false
	}
	if list.name == nil && s.Lists.Colon && len(field) > 1 {
		field = bytes.TrimSuffix(field, []byte(":"))
	}
	switch id, ok := number.Int(field); {
	case len(field) == 0 && (last || list.name != nil):
	case !ok:
		return false
	case list.name == nil:
		*list, b.Vertices = openList{field, id}, append(b.Vertices, id)
	default:
		b.Src, b.Dst = append(b.Src, list.vertex), append(b.Dst, id)
	}
	if last {
		list.name = nil
	}
	return true
}

// restOfList leaves the open line to the general code, from data[at:] on.
func (s *Scanner) restOfList(data []byte, at int) error {
	vertex := s.fast.list.name
	s.fast.list.name, s.data, s.next, s.more = nil, data, at, true
	return s.runs(nil, func(ids [][]byte) error { return s.neighbours(vertex, false, ids) })
}
