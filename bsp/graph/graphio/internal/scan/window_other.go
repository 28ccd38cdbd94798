//go:build !amd64

package scan

var vectors = false

func vectorStops(*window, int, byte) int { panic("no vector instructions") }

func vectorInts([]int64, column) int { panic("no vector instructions") }
