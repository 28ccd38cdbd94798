package client

import (
	"strings"
	"testing"

	"github.com/lockstep-bsp/lockstep/bsp/private/protocol"
)

func TestTheProtocolIsFoundWhereverTheWindowsAreCut(t *testing.T) {
	ours, other := protocol.WorkerProtocol, protocol.WorkerProtocolPrefix+strings.Repeat("9", 4)+";"
	for padding := searchWindow - len(ours) - 1; padding <= searchWindow+1; padding++ {
		for tail, want := range map[string]string{ours: ours, other: other, other + ours: ours, ours + other: ours, ours[1:]: ""} {
			if got, err := findProtocol(strings.NewReader(strings.Repeat(".", padding) + tail)); got != want || err != nil {
				t.Fatalf("%q after %d bytes: got %q, %v, want %q", tail, padding, got, err, want)
			}
		}
	}
}
