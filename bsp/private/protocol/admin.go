package protocol

import (
	"time"

	"github.com/lockstep-bsp/lockstep/bsp/private/creds"
	"github.com/lockstep-bsp/lockstep/bsp/private/rpc"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
)

// What an administrator calls on the leader. Each can be repeated. [Cluster] lists what they change.
var (
	// AddMaster returns once a running master, started without peers, has caught up and has a vote.
	// For a master that is already a member, it changes the address.
	AddMaster = rpc.NewMethod[MasterAddress, rpc.None]("master.add-master", creds.Admin)
	// RemoveMaster takes the vote of the master with an ID, unless the rest would lack a majority that
	// is up. It reports whether there was such a master, which after a lost reply there is not.
	RemoveMaster = rpc.NewMethod[string, bool]("master.remove-master", creds.Admin)
	// Drain keeps new tasks off a groom, across its restarts too. It is empty once its UsedSlots is 0.
	Drain = rpc.NewMethod[DrainRequest, wire.GroomStatus]("master.drain", creds.Admin)
	// RemoveGroom forgets the groom with a name, which must be down. Jobs then no longer wait for its files.
	RemoveGroom = rpc.NewMethod[string, rpc.None]("master.remove-groom", creds.Admin)
	// Revoke refuses, for good, the certificate with a serial; see [creds.Identity].
	Revoke = rpc.NewMethod[string, rpc.None]("master.revoke", creds.Admin)
	// SaveSnapshot reads a copy of the replicated state and the history, a piece at a time.
	SaveSnapshot = rpc.NewMethod[SnapshotRequest, SnapshotReply]("master.save-snapshot", creds.Admin)
)

// DescribeMaster is answered by any master, whether or not it leads.
var DescribeMaster = rpc.NewMethod[rpc.None, MasterInfo]("master.describe", creds.Master, creds.Admin)

// MasterAddress says where a master listens. Its ID is the name in its certificate.
type MasterAddress struct{ ID, Address string }

// MasterInfo is what a master says of itself.
type MasterInfo struct {
	ID string
	// Serial is that of its certificate.
	Serial  string
	Version Version
	PID     int
	// Cluster identifies the cluster whose log it holds, and is empty if it holds none yet.
	Cluster string
	// Applied is the index of the last log entry in its state.
	Applied uint64
}

// DrainRequest starts or ends the draining of a groom.
type DrainRequest struct {
	Groom string
	// Now moves the groom's jobs, at no cost in attempts, once they have taken a checkpoint or Grace is over.
	// Otherwise they finish there.
	Now   bool
	Grace time.Duration `codec:",omitempty"`
	// Undo lets the groom take tasks again.
	Undo bool
}

// SnapshotRequest asks for a new snapshot, or for more of the one with an ID.
type SnapshotRequest struct {
	ID     string
	Offset int64
}

// SnapshotReply holds the bytes from the request's offset on. After a change of leader the request
// fails with [rpc.NotFound], and the caller starts again.
type SnapshotReply struct {
	rpc.Bulk
	ID   string
	Size int64
}
