package raw

import "unsafe"

// At is s[i] without the bounds check, for loops whose indices were checked once beforehand.
func At[T any, I ~uint32](s []T, i I) T {
	var element T
	return *(*T)(unsafe.Add(unsafe.Pointer(unsafe.SliceData(s)), uintptr(i)*unsafe.Sizeof(element)))
}

// OneIf compiles to no branch, for conditions that a processor cannot predict.
func OneIf(condition bool) int {
	if condition {
		return 1
	}
	return 0
}
