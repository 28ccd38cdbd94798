package main

import (
	"strings"
	"testing"

	"github.com/lockstep-bsp/lockstep/cmd/internal/bspctltest"
)

// Elsewhere, 0s means at once.
func TestTheHelpDoesNotCallNoLimitZeroSeconds(t *testing.T) {
	t.Parallel()
	shell := bspctltest.NewShell(t)
	for _, help := range []string{shell.Run("job", "suspend", "--help"), shell.Run("submit", "--help")} {
		if strings.Contains(strings.Join(strings.Fields(help), " "), "(default 0s)") {
			t.Error(help)
		}
	}
}
