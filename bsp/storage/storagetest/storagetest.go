// Package storagetest checks that a file system keeps the contract of [storage.FS], publishing included.
package storagetest

import (
	"testing"

	"github.com/lockstep-bsp/lockstep/bsp/private/fssuite"
	"github.com/lockstep-bsp/lockstep/bsp/storage"
)

// Run runs the whole suite in new folders below root.
func Run(t *testing.T, fs storage.FS, root string) { fssuite.Run(t, fs, root) }
