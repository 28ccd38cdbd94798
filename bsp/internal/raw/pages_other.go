//go:build !linux

package raw

// Large is make([]T, n) for an array that may be big. Only Linux treats it specially.
func Large[T any](n int) []T { return make([]T, n) }

// Discard says that a big array will not be used again. Only Linux acts on it.
func Discard[T any]([]T) {}
