// Package storagetest checks that a file system keeps the contract of [storage.FS], publishing included.
//
// A new scheme implements that interface, passes [Run], and joins the [storage.Schemes] of the daemons. If it has
// permissions, it also has the methods that [storage.Chmod] and [storage.CopyAccess] call, and passes fssuite.RunModes.
package storagetest

import (
	"testing"

	"github.com/lockstep-bsp/lockstep/bsp/private/fssuite"
	"github.com/lockstep-bsp/lockstep/bsp/storage"
)

// Run runs the whole suite in new folders below root.
func Run(t *testing.T, fs storage.FS, root string) { fssuite.Run(t, fs, root) }
