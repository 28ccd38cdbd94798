package master

import (
	"io"

	"github.com/lockstep-bsp/lockstep/master/internal/replica"
)

// LogPosition names an entry of the Raft log by its Term and Index.
type LogPosition = replica.Position

// LastEntry returns where the log of the stopped master in dir ends. The survivor to [Recover] is the one with
// the highest term, and among those the highest index.
func LastEntry(dir, id string) (LogPosition, error) { return replica.Last(dir, id) }

// Recover is the way back from the loss of a majority of the masters. It makes the stopped master in dir
// the only member of its cluster; start it, and then add new ones. Changes that had not reached it are lost,
// and running jobs go back to their checkpoints. The other masters must never run from their old folders again.
func Recover(dir string, self Peer) error {
	if err := checkAddress(self.Address); err != nil {
		return err
	}
	return replica.Recover(dir, self.member())
}

// Restore is [Recover] from a snapshot that [protocol.SaveSnapshot] gave, into a new folder. Jobs that had not
// ended when it was saved run again. The cluster that it came from must have stopped for good, since both
// would take the same folder in the store for their own.
func Restore(dir string, self Peer, snapshot io.Reader) error {
	if err := checkAddress(self.Address); err != nil {
		return err
	}
	return replica.Restore(dir, self.member(), snapshot)
}
