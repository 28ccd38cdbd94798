package load

import "golang.org/x/sys/cpu"

// classifyVectors is [bands.classify] for as many eights of ends as there are, and returns their number.
func (b bands) classifyVectors(to *classified, ends []uint32, spare int) int {
	if !cpu.X86.HasAVX2 {
		return 0
	}
	ends = ends[:min(len(ends), placeBatch)&^7]
	classifyAVX2(to, ends, b.first, int(b.to), b.targetBits, b.widest, spare)
	return len(ends)
}

//go:noescape
func classifyAVX2(to *classified, ends []uint32, first, owned, targetBits, widest, spare int)
