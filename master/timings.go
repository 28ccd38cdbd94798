package master

import (
	"cmp"
	"errors"
	"fmt"
	"time"
)

// Timings are the master's deadlines and intervals, each with its default.
type Timings struct {
	// Election (500 ms) is how long a leader may be silent. A failover takes one to three times as long.
	Election time.Duration
	// Lease (3 s) is how long a groom may be silent.
	Lease time.Duration
	// Forget (10 min) is how long a pool's groom that holds no files is listed after it has gone.
	Forget time.Duration
	// LinkTimeout (8 s, or in that proportion to Lease) is how long a worker or a link between two may be silent.
	LinkTimeout time.Duration
	// Launch (2 min) is the time from an attempt's placement to its start barrier.
	Launch time.Duration
	// Backoff (100 ms) is the pause after a failed attempt. It grows fourfold with each in a row, up to 100 times.
	Backoff time.Duration
	// Patience (30 s) is how long after its submission a job that does not fit lets others pass.
	Patience time.Duration
	// Shortfall (30 s) is how long a job waits that needs more than all live grooms have. One that did fit
	// when it was initialised, or that no groom takes at all, waits ten times as long for them to return.
	Shortfall time.Duration
	// Stall (15 s) is how long a write to the Raft log may take before the master exits.
	Stall time.Duration
	// FileTimeout (1 min) is how long making an attempt's folders may take. Steps that walk through files get ten
	// times as long, and publishing a further sixtieth of it for each MiB.
	FileTimeout time.Duration
	// Outage (5 min) is how long an input, the output or the store may be away or full before that counts as one
	// failed attempt. An embedded master, whose user is watching, waits a tenth of that.
	Outage time.Duration
	// Sweep (1 min) is the interval at which the store is searched for files that nothing needs.
	Sweep time.Duration
	// ArtifactLife (10 min) is how long an executable or a side file stays in the store after its last use.
	ArtifactLife time.Duration
	// ResultLife (24 h) is how long the result of a job without an output stays there.
	ResultLife time.Duration
	// CheckpointLife (24 h) is how long a job that failed for a cause that may pass keeps its checkpoint.
	CheckpointLife time.Duration
}

func (t *Timings) complete() error {
	err := errors.Join(
		fill("timings.election", &t.Election, 500*time.Millisecond, 10*time.Millisecond),
		fill("timings.lease", &t.Lease, 3*time.Second, 10*time.Millisecond),
		fill("timings.forget", &t.Forget, 10*time.Minute, time.Millisecond),
		fill("timings.launch", &t.Launch, 2*time.Minute, time.Millisecond),
		fill("timings.backoff", &t.Backoff, 100*time.Millisecond, time.Millisecond),
		fill("timings.patience", &t.Patience, 30*time.Second, 1),
		fill("timings.shortfall", &t.Shortfall, 30*time.Second, time.Millisecond),
		fill("timings.stall", &t.Stall, 15*time.Second, 10*time.Millisecond),
		fill("timings.file_timeout", &t.FileTimeout, time.Minute, time.Millisecond),
		fill("timings.outage", &t.Outage, 5*time.Minute, time.Millisecond),
		fill("timings.sweep", &t.Sweep, time.Minute, time.Millisecond),
		fill("timings.artifact_life", &t.ArtifactLife, 10*time.Minute, time.Millisecond),
		fill("timings.result_life", &t.ResultLife, 24*time.Hour, time.Millisecond),
		fill("timings.checkpoint_life", &t.CheckpointLife, 24*time.Hour, time.Millisecond),
	)
	t.LinkTimeout = cmp.Or(t.LinkTimeout, t.Lease*8/3)
	if err == nil && t.LinkTimeout <= t.Lease {
		err = fmt.Errorf("timings.link_timeout (%v) must exceed timings.lease (%v), or a lost groom's links would be blamed for it", t.LinkTimeout, t.Lease)
	}
	return err
}

// heartbeat returns how long the leader holds the heartbeat of one of some grooms. A busy groom's brings
// progress, so it comes sooner, as long as all of them together stay near a thousand a second.
func (t *Timings) heartbeat(busy bool, grooms int) time.Duration {
	if busy {
		return min(t.Lease/4, max(t.progress(), time.Duration(grooms)*time.Millisecond))
	}
	return t.Lease / 4
}

// progress returns the shortest interval at which workers are heard from.
func (t *Timings) progress() time.Duration { return min(t.Lease/12, 250*time.Millisecond) }

// walk returns the time for a step that goes through files, and copies some bytes.
func (t *Timings) walk(bytes int64) time.Duration {
	return 10*t.FileTimeout + t.FileTimeout/60*time.Duration(bytes>>20)
}

// backoff returns the pause after a number of failures in a row.
func (t *Timings) backoff(failures int) time.Duration {
	return min(t.Backoff<<(2*min(failures-1, 4)), 100*t.Backoff)
}
