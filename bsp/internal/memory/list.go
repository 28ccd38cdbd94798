package memory

import "github.com/lockstep-bsp/lockstep/bsp/internal/raw"

// A List joins parts into one array, which is in memory if it fits and otherwise a mapped file. T must be flat.
// Unlike an [Array] that grows, it writes each byte to disk once, but can be read only when it is complete.
type List[T any] struct {
	b     *Budget
	parts [][]T
	size  int
	file  *File
}

// NewList returns an empty list.
func NewList[T any](b *Budget) *List[T] { return &List[T]{b: b} }

// Len returns the length of the array so far.
func (l *List[T]) Len() int { return l.size }

// Spill makes the list a file, whether or not it would fit, and returns it.
func (l *List[T]) Spill() *List[T] {
	if l.file == nil {
		l.file = l.b.NewFile()
	}
	for _, part := range l.parts {
		l.file.Append(raw.Bytes(part))
		Release(l.b, part)
	}
	l.parts = nil
	return l
}

// Add appends a whole array, which the caller gives up.
func (l *List[T]) Add(part []T) {
	l.parts, l.size = append(l.parts, part), l.size+len(part)
	if l.file != nil || !l.b.Fits(int64(l.size)*int64(raw.Size[T]())) { // Joining takes as much again.
		l.Spill()
	}
}

// Join ends the list, and returns the array to be read. It is not nil.
func (l *List[T]) Join() []T {
	if l.size > 0 && l.file != nil {
		return raw.Slice[T](l.file.Map())
	} else if l.file != nil {
		l.file.Close()
	}
	all := raw.Large[T](l.size)[:0]
	for _, part := range l.parts {
		all = append(all, part...)
		Release(l.b, part)
	}
	return all
}

// Resize returns an array of n elements with any content: s if that has room, or else a new [Array] in its place.
func Resize[T any](b *Budget, s []T, n int) []T {
	if n <= cap(s) {
		return s[:n]
	}
	room := max(n, cap(s)+cap(s)/4)
	Release(b, s)
	return Array[T](b, room)[:n]
}
