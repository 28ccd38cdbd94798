package protocol

import (
	"time"

	"github.com/lockstep-bsp/lockstep/bsp/private/creds"
	"github.com/lockstep-bsp/lockstep/bsp/private/rpc"
	"github.com/lockstep-bsp/lockstep/bsp/storage"
	"github.com/lockstep-bsp/lockstep/sync/group"
)

// WorkerProtocol is the version of the calls below. Every worker sends it, so every executable holds
// this text, and a client can refuse one of another version without running it.
const WorkerProtocol = WorkerProtocolPrefix + "0001;"

// WorkerProtocolPrefix is followed by four digits and a semicolon in every version.
const WorkerProtocolPrefix = "lockstep-worker-protocol:"

// What a worker process inherits from its groom.
const (
	// WorkerVariable is set in its environment.
	WorkerVariable = "LOCKSTEP_WORKER"
	// GroomDescriptor is a socket to the groom. When it closes, the worker exits.
	GroomDescriptor = 3
	// MeshDescriptor is the socket that other workers connect to, if there are any.
	MeshDescriptor = 4
)

// StopGrace is how long a stopped worker's tasks have to clean up before its processes are killed.
const StopGrace = 500 * time.Millisecond

// What a worker calls on its groom. The groom knows the attempt from the socket, so a worker can speak
// for no other.
var (
	// WorkerHello sends [WorkerProtocol] and comes first.
	WorkerHello = rpc.NewMethod[string, Welcome]("worker.hello", creds.Worker)
	// WorkerArrive arrives at a barrier. The groom repeats it until a leader answers.
	WorkerArrive = rpc.NewMethod[group.Arrival, group.Pass]("worker.arrive", creds.Worker)
	// WorkerReport comes several times a second, and last.
	WorkerReport = rpc.NewMethod[AttemptReport, Orders]("worker.report", creds.Worker)
	// WorkerRead reads a remote input or a checkpoint. The reply is short only at the end of the file.
	WorkerRead = rpc.NewMethod[ReadRequest, ReadReply]("worker.read", creds.Worker)
	// WorkerFetch takes the URL of a remote input, and returns the path of a copy that lasts as long as the worker.
	WorkerFetch = rpc.NewMethod[string, string]("worker.fetch", creds.Worker)
	// WorkerWrite writes output or a checkpoint.
	WorkerWrite = rpc.NewMethod[WriteRequest, rpc.None]("worker.write", creds.Worker)
)

// Welcome is all that a worker needs to run.
type Welcome struct {
	Assignment Assignment
	// Credential is the PEM of the worker's own certificate, and Address that of its mesh socket.
	// Both are empty if the attempt has one worker.
	Credential []byte
	Address    string
	// Memory is the bytes that the worker may use, or 0 for no limit.
	Memory int64
	// Budget is the bytes past which a graph goes to files in the folder Scratch, or 0 for never. It is at most Memory.
	Budget  int64
	Scratch string
	// SideFiles gives the local path of each side file.
	SideFiles map[string]string
	// Installer holds variables, as NAME=value, for the process that installs a script's dependencies.
	Installer []string `codec:",omitempty"`
}

// Orders answers a worker's report.
type Orders struct {
	// Checkpoint asks for one at each barrier, since the job is to stop.
	Checkpoint bool `codec:",omitempty"`
}

// ReadRequest asks for a run of a file's bytes. With Length 0 it only opens the file.
type ReadRequest struct {
	File   storage.File
	Offset int64
	Length int
}

// ReadReply holds the bytes.
type ReadReply struct{ rpc.Bulk }

// WriteRequest appends to a file, which the first request creates.
type WriteRequest struct {
	rpc.Bulk
	URL string
	// Commit ends the file after this data. Abort discards it.
	Commit, Abort bool
}
