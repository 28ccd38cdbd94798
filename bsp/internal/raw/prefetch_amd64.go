package raw

import "unsafe"

// lookAhead is the number of indices that sumRows reads past the one it is adding. The assembly has it too.
const lookAhead = 128

// sumRowsAhead does the rows that have enough indices after them to look ahead, and returns their number.
func sumRowsAhead[I ~uint32](sums, values []float64, offsets []int64, indices []I) int {
	rows := len(sums)
	for rows > 0 && offsets[rows]+lookAhead > int64(len(indices)) {
		rows--
	}
	sumRows(sums[:rows], unsafe.SliceData(values), unsafe.SliceData(offsets), unsafe.Pointer(unsafe.SliceData(indices)))
	return rows
}

//go:noescape
func sumRows(sums []float64, values *float64, offsets *int64, indices unsafe.Pointer)

// Prefetch starts to load s into the cache, and returns at once.
func Prefetch[T any](s []T) {
	var element T
	prefetch(unsafe.Pointer(unsafe.SliceData(s)), uintptr(len(s))*unsafe.Sizeof(element))
}

// PrefetchAddresses starts to load what lies at each address, if anything does.
func PrefetchAddresses(addresses []uintptr) {
	prefetchAt64(nil, 1, unsafe.Slice((*int64)(unsafe.Pointer(unsafe.SliceData(addresses))), len(addresses)))
}

// PrefetchAt starts to load s[i] into the cache, for each i in indices.
func PrefetchAt[T any, I int64 | uint32](s []T, indices []I) {
	var element T
	switch indices := any(indices).(type) {
	case []int64:
		prefetchAt64(unsafe.Pointer(unsafe.SliceData(s)), unsafe.Sizeof(element), indices)
	case []uint32:
		prefetchAt32(unsafe.Pointer(unsafe.SliceData(s)), unsafe.Sizeof(element), indices)
	}
}

//go:noescape
func prefetchAt64(start unsafe.Pointer, size uintptr, indices []int64)

//go:noescape
func prefetchAt32(start unsafe.Pointer, size uintptr, indices []uint32)

//go:noescape
func prefetch(start unsafe.Pointer, bytes uintptr)
