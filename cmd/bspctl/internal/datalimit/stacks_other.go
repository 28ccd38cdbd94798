//go:build !cgo || !linux

package datalimit

// shrinkStacks has nothing to do, since the stacks of threads are small or do not count as data.
func shrinkStacks() {}
