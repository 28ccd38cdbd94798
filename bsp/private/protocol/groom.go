package protocol

import (
	"time"

	"github.com/lockstep-bsp/lockstep/bsp/private/creds"
	"github.com/lockstep-bsp/lockstep/bsp/private/rpc"
	"github.com/lockstep-bsp/lockstep/bsp/storage"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
	"github.com/lockstep-bsp/lockstep/sync/group"
)

// What a groom calls on the leader.
var (
	// Heartbeat is held by the leader until it has a directive for the groom or the interval is over,
	// so directives wait for no tick. A groom with news abandons the call and makes another.
	// Daemons from before [ClusterProtocol] know it by another name, so they and later ones refuse each other.
	Heartbeat = rpc.NewMethod[GroomReport, Directives]("master.report", creds.Groom)
	// Arrive passes on a worker's arrival at a barrier. The member must be placed on the calling groom.
	Arrive = rpc.NewMethod[group.Arrival, group.Pass]("master.arrive", creds.Groom)
	// LiveGrooms tells a groom where the others are.
	LiveGrooms = rpc.NewMethod[rpc.None, []GroomAddress]("master.live-grooms", creds.Groom)
)

// ReadLog is what the leader calls on a groom for the captured output of an attempt's worker.
var ReadLog = rpc.NewMethod[LogRequest, LogChunk]("groom.read-log", creds.Master)

// DescribeGroom is how the leader finds out whether a groom's process still runs. It returns the incarnation.
var DescribeGroom = rpc.NewMethod[rpc.None, uint64]("groom.describe", creds.Master)

// GroomAddress says where a groom listens.
type GroomAddress struct{ Name, Address string }

// GroomInfo is how a groom registers.
type GroomInfo struct {
	// Name must be the one in its certificate.
	Name    string
	Address string
	// Serial is that of its certificate, which the leader fills in.
	Serial string `codec:",omitempty"`
	// Incarnation is higher each time that the groom's process starts.
	Incarnation uint64
	Slots       int
	// Memory is the bytes that its workers may use in all.
	Memory   int64
	Platform string
	PID      int
	DataDir  string
	Version  Version
	// Disposable is true while a pool's groom has no file in its data folder, so that nothing is lost with it.
	Disposable bool `codec:",omitempty"`
	// Stopping is true once the groom has been told to stop, while its jobs take their checkpoints.
	Stopping bool `codec:",omitempty"`
}

// GroomReport is a groom's whole state, so any one report can be lost.
type GroomReport struct {
	Groom GroomInfo
	// Sequence orders the reports of one incarnation; an abandoned one may arrive late.
	Sequence uint64
	// Term is the highest that the groom has seen.
	Term uint64
	// Attempts lists every attempt that the groom was told to launch and not yet to stop, ended or not.
	Attempts []AttemptReport
	// Masters is the last list of masters that the groom was given.
	Masters []string
	// Revocations counts the revoked certificates that the leader of that term has listed.
	Revocations int
	// Leaving says that the groom is shutting down, and has stopped its workers.
	Leaving bool
}

// Directives is the difference between a groom's report and what the log says it should be running.
type Directives struct {
	// Term is the leader's Raft term. A groom ignores directives of a lower term than it has seen.
	Term   uint64
	Launch []Assignment
	Stop   []Stop
	// Checkpoint lists the attempts that are to take a checkpoint at their next barrier.
	Checkpoint []AttemptID `codec:",omitempty"`
	// Masters holds the addresses of all masters, if the groom has another list.
	Masters []string
	// Revoked holds the serials of all revoked certificates, if the groom knows fewer.
	Revoked []string
}

// Stop tells a groom to kill an attempt's worker, if it still runs, and to report it no more.
type Stop struct {
	Attempt AttemptID
	// Discard says that the job is over or unknown, so files that the attempt wrote can go.
	// Published output is no longer where the attempt wrote it.
	Discard bool
}

// Assignment is one worker's part in an attempt.
type Assignment struct {
	Attempt AttemptID
	Spec    wire.JobSpec
	// Workers names the groom of each member of the sync group, and Member is this worker's index in it.
	Workers []string
	Member  int
	// Placement gives the member that runs each task, by rank.
	Placement []int
	// Slots is what this worker holds, which is fewer than its tasks if the job is packed.
	Slots int
	// Splits holds the splits of this worker's tasks, in order of rank.
	Splits []storage.Split

	// ArtifactFolder holds the spec's artifacts, each named by its digest.
	ArtifactFolder string
	// CheckpointFolder is the job's own folder in the store; see [CheckpointPrefix].
	CheckpointFolder string
	// OutputFolder is the attempt's staging folder. The master has made both.
	OutputFolder string
	// EdgesFolder is the staging folder of the edges output, if the job has one.
	EdgesFolder string `codec:",omitempty"`
	// Resume is the checkpoint to go on from, if any, and Check the one to compare with; see [group.Group.Resume].
	Resume, Check *group.Checkpoint
	// LinkTimeout is how long a worker, or a link between two, may be silent. It exceeds a groom's
	// lease, so that a lost groom is blamed before its links are.
	LinkTimeout time.Duration
}

// Ranks returns the ranks of this worker's tasks, in order.
func (a *Assignment) Ranks() []int {
	var ranks []int
	for rank, member := range a.Placement {
		if member == a.Member {
			ranks = append(ranks, rank)
		}
	}
	return ranks
}

// LogRequest asks for an attempt's log from an offset on.
type LogRequest struct {
	Attempt AttemptID
	Offset  int64
}

// LogChunk holds whole lines of a log. Its Data is empty when there is no more for now.
type LogChunk struct {
	rpc.Bulk
	// Next is the offset to ask for next. Old lines of a long log are dropped, so it can jump.
	Next int64
}
