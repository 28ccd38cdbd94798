//go:build !amd64

package load

func (bands) classifyVectors(*classified, []uint32, int) int { return 0 }
