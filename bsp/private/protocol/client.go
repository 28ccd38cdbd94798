package protocol

import (
	"time"

	"github.com/lockstep-bsp/lockstep/bsp/private/creds"
	"github.com/lockstep-bsp/lockstep/bsp/private/rpc"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
)

// What a client calls on the leader. Each can be repeated. Kill, Suspend, Resume, SetPriority, Logs and Result
// are for the job's owner and the administrators of its queue or of the cluster.
var (
	// Stage uploads an artifact to the cluster's store, a piece at a time.
	Stage = rpc.NewMethod[StageRequest, StageReply]("master.stage", creds.User, creds.Admin)
	// Submit queues a job. A repeated request returns the same job.
	Submit = rpc.NewMethod[SubmitRequest, wire.JobID]("master.submit", creds.User, creds.Admin)
	// Job returns a job's status.
	Job = rpc.NewMethod[JobRequest, JobReply]("master.job", creds.User, creds.Admin)
	// Jobs lists jobs, newest first, without their tasks, counters and summaries.
	Jobs = rpc.NewMethod[JobsRequest, []wire.JobStatus]("master.jobs", creds.User, creds.Admin)
	// FindJobs is Jobs with a search, and with pages of those that have ended.
	FindJobs = rpc.NewMethod[FindRequest, FindReply]("master.find-jobs", creds.User, creds.Admin)
	// Kill ends a job and returns its status, which is another if the job had already ended.
	Kill = rpc.NewMethod[wire.JobID, wire.JobStatus]("master.kill", creds.User, creds.Admin)
	// Suspend has a job stop at its next checkpoint, and does not wait for that.
	Suspend = rpc.NewMethod[SuspendRequest, wire.JobStatus]("master.suspend", creds.User, creds.Admin)
	// Resume takes that back, or lets a job go on that is suspended, or has failed and kept its checkpoint.
	Resume = rpc.NewMethod[wire.JobID, wire.JobStatus]("master.resume", creds.User, creds.Admin)
	// SetPriority changes the priority of a job that has not ended.
	SetPriority = rpc.NewMethod[PriorityRequest, wire.JobStatus]("master.set-priority", creds.User, creds.Admin)
	// Detail returns a job's events, attempts and timelines.
	Detail = rpc.NewMethod[wire.JobID, wire.JobDetail]("master.detail", creds.User, creds.Admin)
	// Logs returns what a job's workers printed.
	Logs = rpc.NewMethod[LogsRequest, LogsReply]("master.logs", creds.User, creds.Admin)
	// Result reads the output of a job that named none, with its parts joined.
	Result = rpc.NewMethod[ResultRequest, ResultReply]("master.result", creds.User, creds.Admin)
	// Cluster describes the masters, grooms and queues.
	Cluster = rpc.NewMethod[rpc.None, wire.ClusterStatus]("master.cluster", creds.User, creds.Admin)
)

// StageRequest carries the piece of an artifact that starts at Offset. A request without data asks
// where to start.
type StageRequest struct {
	rpc.Bulk
	Artifact wire.Artifact
	Offset   int64
}

// StageReply says how to go on.
type StageReply struct {
	// Done is true once the store holds the whole artifact.
	Done bool
	// Next is the offset that the leader wants next. After a change of leader it is 0 again.
	Next int64
}

// SubmitRequest asks for a job.
type SubmitRequest struct {
	// RequestID is random, and the same in every repeat of the request.
	RequestID string
	Spec      wire.JobSpec
}

// JobRequest asks for a job's status.
type JobRequest struct {
	ID wire.JobID
	// Watch holds the reply until the job's state is not Known, or a fraction of a second has passed.
	Watch bool
	Known wire.JobState
}

// JobReply is a job's status.
type JobReply struct {
	Status wire.JobStatus
	// Masters holds the addresses of all masters; see [rpc.Leader.Learn].
	Masters []string
}

// AwaitsFiles begins the [wire.JobStatus.Reason] of a job that is held up by an outage of its storage.
const AwaitsFiles = "it waits for its files: "

// JobsRequest asks for every job that has not ended, and the latest Ended of those that have.
type JobsRequest struct{ Ended int }

// FindRequest asks for the jobs that match: all that have not ended, and a page of those that have.
type FindRequest struct {
	// Words must each be in a job's id, name, user, queue, state or the start of its error, in either case.
	Words string
	// Ended is the size of the page, which starts at the cursor From, or without one at the job that ended last.
	Ended int
	From  string
}

// FindReply has the jobs, the last to be submitted first.
type FindReply struct {
	Jobs []wire.JobStatus
	Page Page
}

// Page says where a page stands among the ended jobs that match.
type Page struct {
	// Of Total jobs, Skipped ended later than those on the page.
	Total, Skipped int
	// Newer and Older are the cursors of its neighbours. Newer is empty for the first page, and Older if there is none.
	Newer, Older string
}

// SuspendRequest asks for a job to stop.
type SuspendRequest struct {
	ID wire.JobID
	// Grace, unless nil, is how long it may go on without a checkpoint.
	Grace *time.Duration
}

// PriorityRequest gives a job another priority.
type PriorityRequest struct {
	ID       wire.JobID
	Priority wire.Priority
}

// LogsRequest asks for the lines after those already seen.
type LogsRequest struct {
	ID wire.JobID
	// Cursor is that of the previous reply, or empty.
	Cursor map[string]int64
}

// LogsReply has no Pieces when there is no more for now.
type LogsReply struct {
	Pieces []wire.LogPiece
	Cursor map[string]int64
	// Missing says which grooms' logs could not be read, and why.
	Missing []string
	// Ended is true if the job had ended before these logs were read.
	Ended bool
}

// ResultRequest asks for a job's result from an offset on.
type ResultRequest struct {
	ID     wire.JobID
	Offset int64
}

// ResultReply has no Data at the end of the result.
type ResultReply struct{ rpc.Bulk }
