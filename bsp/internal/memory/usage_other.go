//go:build !linux

package memory

import "runtime/metrics"

// Own returns what the Go runtime holds. The pages of mapped files are left to the kernel, and not counted.
func Own() Usage {
	samples := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	metrics.Read(samples)
	held := int64(samples[0].Value.Uint64() - samples[1].Value.Uint64())
	return Usage{Resident: held, Anonymous: held}
}

func forget([]byte) {}
