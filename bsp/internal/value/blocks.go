package value

import (
	"cmp"
	"reflect"
	"slices"
	"sort"
)

// span is the memory that a reference can reach, without keeping it alive. A map counts as one byte.
type span struct {
	start uintptr
	// size includes a slice's spare capacity, since an append writes there. used does not.
	size, used uintptr
	unit       unit
}

func spanOf(v reflect.Value) span {
	s := span{start: v.Pointer(), size: 1, used: 1, unit: unitOf(v.Type())}
	switch size := v.Type().Elem().Size(); v.Kind() {
	case reflect.Pointer:
		s.size, s.used = size, size
	case reflect.Slice:
		s.size, s.used = uintptr(v.Cap())*size, uintptr(v.Len())*size
	}
	return s
}

func (s span) end() uintptr { return s.start + s.size }

// unit is the type of which the memory behind a reference is an array, or else the type of a map.
type unit struct {
	of    reflect.Type
	isMap bool // as opposed to an array of maps
}

func unitOf(reference reflect.Type) unit {
	if reference.Kind() == reflect.Map {
		return unit{reference, true}
	}
	t := reference.Elem()
	for t.Kind() == reflect.Array {
		t = t.Elem()
	}
	return unit{of: t}
}

// origin is a reference that the variables held at first. If its memory is collected and the address is
// used again, no harm is done: nothing else can see what a recovery puts there.
type origin struct {
	span
	path path
}

// sortOrigins orders origins by address, and drops those that repeat.
func sortOrigins(origins []origin) []origin {
	slices.SortFunc(origins, func(a, b origin) int {
		return cmp.Or(cmp.Compare(a.start, b.start), cmp.Compare(b.size, a.size), cmp.Compare(a.path, b.path))
	})
	return slices.CompactFunc(origins, func(a, b origin) bool { return a.start == b.start && a.unit == b.unit })
}

// block is memory that a recovery must put in one piece: references share it, or it is an origin's.
type block struct {
	span
	// origin is the path of the origin that holds all of it, or 0.
	origin path
	shared bool
}

// blocks are disjoint, and in the order of their addresses.
type blocks []block

// join returns the blocks among spans, which it sorts. Spans that overlap lie in one allocation, so the largest
// of their units holds the others, and their union is an array of it.
func join(spans []span, origins []origin) blocks {
	var joined blocks
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	for len(spans) > 0 {
		b, n := block{span: spans[0]}, 1
		for ; n < len(spans) && spans[n].start < b.end(); n++ {
			s := spans[n]
			b.size, b.used, b.shared = max(b.size, s.end()-b.start), max(b.used, s.start+s.used-b.start), true
			if s.unit.of.Size() > b.unit.of.Size() {
				b.unit = s.unit
			}
		}
		for ; len(origins) > 0 && origins[0].start <= b.start; origins = origins[1:] {
			o := origins[0]
			fills := func(s span) bool { return s.size == b.size && s.unit == o.unit }
			if b.origin == 0 && o.start == b.start && o.size >= b.size && slices.ContainsFunc(spans[:n], fills) {
				b.origin, b.unit = o.path, o.unit
			}
		}
		if b.shared || b.origin != 0 {
			joined = append(joined, b)
		}
		spans = spans[n:]
	}
	return joined
}

// find returns the index of the block that a reference leads into. The guess spares most searches,
// since what is saved in turn was often allocated in turn.
func (bs blocks) find(v reflect.Value, guess int) (int, bool) {
	i, address := guess, v.Pointer()
	if i >= len(bs) || bs[i].start != address {
		i = sort.Search(len(bs), func(i int) bool { return bs[i].end() > address })
	}
	return i, i < len(bs) && bs[i].start <= address && spanOf(v).size > 0
}
