// Package faults holds only tests, for Linux: they kill, freeze and cut off the real processes of a
// cluster while it runs jobs.
//
//	go test ./cmd/internal/faults -run Random -seeds 200 -parallel 6 -timeout 1h -v
//	go test ./cmd/internal/faults -run Random -seed 17 -seeds 1 -v
//
// As root, with iproute2 and nsenter, each daemon has a network namespace of its own and links can be cut.
// Otherwise all are on loopback, and only the processes are disturbed.
package faults
