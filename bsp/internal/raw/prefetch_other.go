//go:build !amd64

package raw

func sumRowsAhead[I ~uint32](_, _ []float64, _ []int64, _ []I) int { return 0 }

// Prefetch starts to load s into the cache on amd64, and does nothing here.
func Prefetch[T any]([]T) {}

// PrefetchAt starts to load s[i] into the cache for each i in indices on amd64, and does nothing here.
func PrefetchAt[T any, I int64 | uint32]([]T, []I) {}

// PrefetchAddresses starts to load what lies at each address on amd64, and does nothing here.
func PrefetchAddresses([]uintptr) {}
