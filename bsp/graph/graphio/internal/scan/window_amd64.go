package scan

import "golang.org/x/sys/cpu"

// vectors says whether the functions of this file may be called.
var vectors = cpu.X86.HasAVX2 && cpu.X86.HasBMI1 && cpu.X86.HasBMI2 && cpu.X86.HasPOPCNT

// vectorStops is the loop of [window.load].
//
//go:noescape
func vectorStops(w *window, size int, separator byte) (fields int)

func vectorInts(values []int64, c column) (rows int) {
	return intsAVX2(values, c.window, c.first, c.stride, &shapes, c.end)
}

//go:noescape
func intsAVX2(values []int64, w *window, first, stride int, shapes *[32]shape, end byte) (rows int)

// A shape describes the 32 bytes that end with a field and the byte after it: which belong to those, and the
// least digit that each may be.
type shape struct{ own, least [32]byte }

// shapes is by the length of the field plus one. Nothing fits the shape of a field that cannot be an integer.
var shapes = func() (all [32]shape) {
	for size := range all {
		s := &all[size]
		for i := 32 - size; i < 32; i++ {
			s.own[i] = 0xff
		}
		if digits := size - 1; digits < 1 || digits > 19 {
			s.least[0] = 1
		} else if digits > 1 {
			s.least[32-size] = 1
		}
	}
	return all
}()
