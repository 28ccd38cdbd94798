package master

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"slices"
	"time"

	"github.com/lockstep-bsp/lockstep/bsp/private/creds"
	"github.com/lockstep-bsp/lockstep/bsp/private/output"
	"github.com/lockstep-bsp/lockstep/bsp/storage"
	"github.com/lockstep-bsp/lockstep/master/internal/allocator"
	"github.com/lockstep-bsp/lockstep/master/internal/scheduler"
)

// Config describes one master. The zero value of each setting is its default. Whichever master leads
// applies its own settings, so give all of them the same.
type Config struct {
	// Dir holds the Raft log, the snapshots and the history.
	Dir string
	// Listener takes both calls and Raft. Advertise is the address at which others reach it, by default its own.
	Listener  net.Listener
	Advertise string
	// Peers are the founding masters, this one included. They are used only while Dir is new.
	// Without any, a new master waits to be added to a cluster.
	Peers []Peer
	// Credential has the role of a master. Its name is the master's ID.
	Credential *creds.Credential
	// Store is the URL of the cluster's store, which all masters and grooms must reach.
	Store string
	// Files holds the file systems other than groom://, which the master adds. By default it has local files only.
	Files storage.Schemes
	// BeforeStaging, if set, is told of each output before anything is written for it.
	BeforeStaging func(context.Context, output.Target) error

	// Scheduler is "fifo" or "fair".
	Scheduler string
	// Allocator is "data-local" or "round-robin".
	Allocator string
	// Queues are the named queues. By default there is one, "default", open to all and without a limit.
	Queues  []Queue
	Timings Timings
	Limits  Limits
	// Release is the version that it shows to operators.
	Release string
	Log     *slog.Logger
}

// Peer names a master.
type Peer struct{ ID, Address string }

// defaultQueue takes the jobs that name no queue.
const defaultQueue = "default"

// Queue is a named queue. Users are known by the names in their certificates.
type Queue struct {
	Name string
	// Slots is the most that its jobs may use at once, or 0 for no limit.
	Slots int
	// Submitters may submit to it. If there are none, everyone may.
	Submitters []string
	// Admins may submit to it too, and treat any of its jobs as their own.
	Admins []string
}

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

// Limits are the bounds that an operator can change, each with its default. Those of one job are in package wire.
type Limits struct {
	// QueuedJobs (25,000) bounds the WAIT_QUEUE.
	QueuedJobs int
	// Attempts (4) is the MaxAttempts of a job that sets none.
	Attempts int
	// HistoryJobs (10,000) and HistoryBytes (16 MiB) bound the history.
	HistoryJobs, HistoryBytes int
	// ResultBytes (4 GiB) bounds the results in the store, beyond those of the last ten minutes.
	ResultBytes int64
	// LogEntries (8,192) is the number of entries between snapshots.
	LogEntries int
}

// complete fills in the defaults and checks what both kinds of master need.
func (c *Config) complete() (err error) {
	c.Log = cmp.Or(c.Log, slog.New(slog.DiscardHandler))
	c.Scheduler, c.Allocator = cmp.Or(c.Scheduler, "fifo"), cmp.Or(c.Allocator, "data-local")
	if c.Files == nil {
		c.Files = storage.Schemes{"file": storage.Local{}}
	}
	if len(c.Queues) == 0 {
		c.Queues = []Queue{{Name: defaultQueue}}
	}
	for i, q := range c.Queues {
		if q.Name == "" || q.Slots < 0 || c.queue(q.Name) != &c.Queues[i] {
			return fmt.Errorf("queue %q: each needs a name of its own, and a limit that is not negative", q.Name)
		}
	}
	if c.Store, err = storage.Abs(c.Store); err != nil {
		return fmt.Errorf("the cluster's store: %w", err)
	}
	if scheme := storage.Scheme(c.Store); c.Files[scheme] == nil && scheme != "groom" {
		return fmt.Errorf("the cluster's store %s: the scheme %s:// is not available", c.Store, scheme)
	}
	return errors.Join(c.Timings.complete(), c.Limits.complete())
}

func (t *Timings) complete() error {
	err := errors.Join(
		fill("timing Election", &t.Election, 500*time.Millisecond, 10*time.Millisecond),
		fill("timing Lease", &t.Lease, 3*time.Second, 10*time.Millisecond),
		fill("timing Forget", &t.Forget, 10*time.Minute, time.Millisecond),
		fill("timing Launch", &t.Launch, 2*time.Minute, time.Millisecond),
		fill("timing Backoff", &t.Backoff, 100*time.Millisecond, time.Millisecond),
		fill("timing Patience", &t.Patience, 30*time.Second, 1),
		fill("timing Shortfall", &t.Shortfall, 30*time.Second, time.Millisecond),
		fill("timing Stall", &t.Stall, 15*time.Second, 10*time.Millisecond),
		fill("timing FileTimeout", &t.FileTimeout, time.Minute, time.Millisecond),
		fill("timing Outage", &t.Outage, 5*time.Minute, time.Millisecond),
		fill("timing Sweep", &t.Sweep, time.Minute, time.Millisecond),
		fill("timing ArtifactLife", &t.ArtifactLife, 10*time.Minute, time.Millisecond),
		fill("timing ResultLife", &t.ResultLife, 24*time.Hour, time.Millisecond),
		fill("timing CheckpointLife", &t.CheckpointLife, 24*time.Hour, time.Millisecond),
	)
	t.LinkTimeout = cmp.Or(t.LinkTimeout, t.Lease*8/3)
	if err == nil && t.LinkTimeout <= t.Lease {
		err = fmt.Errorf("timing LinkTimeout (%v) must exceed Lease (%v), or a lost groom's links would be blamed for it", t.LinkTimeout, t.Lease)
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

func (l *Limits) complete() error {
	return errors.Join(
		fill("limit QueuedJobs", &l.QueuedJobs, 25_000, 1),
		fill("limit Attempts", &l.Attempts, 4, 1),
		fill("limit HistoryJobs", &l.HistoryJobs, 10_000, 1),
		fill("limit HistoryBytes", &l.HistoryBytes, 16<<20, 1),
		fill("limit ResultBytes", &l.ResultBytes, 4<<30, 1),
		fill("limit LogEntries", &l.LogEntries, 8192, 2),
	)
}

func fill[T ~int | ~int64](name string, setting *T, usual, least T) error {
	if *setting = cmp.Or(*setting, usual); *setting < least {
		return fmt.Errorf("%s is %v, but must be at least %v", name, *setting, least)
	}
	return nil
}

// checkNetwork checks what only a master with a port needs.
func (c *Config) checkNetwork() error {
	switch {
	case c.Dir == "" || c.Listener == nil || c.Credential == nil:
		return errors.New("a master needs a folder, a listener and a credential")
	case !c.Credential.Is(creds.Master):
		return fmt.Errorf("the credential is that of %v, not of a master", c.Credential.Identity)
	case len(c.Peers) > 0 && !slices.ContainsFunc(c.Peers, func(p Peer) bool { return p.ID == c.Credential.Name }):
		return fmt.Errorf("the founding masters %v do not include this one, whose certificate names it %q", c.Peers, c.Credential.Name)
	}
	c.Advertise = cmp.Or(c.Advertise, c.Listener.Addr().String())
	err := checkAddress(c.Advertise)
	for _, peer := range c.Peers {
		err = errors.Join(err, checkAddress(peer.Address))
	}
	return err
}

func checkAddress(address string) error {
	host, _, err := net.SplitHostPort(address)
	if err == nil && (host == "" || net.ParseIP(host).IsUnspecified()) {
		return fmt.Errorf("others cannot reach a master at %s; advertise its host name or address", address)
	}
	return err
}

func (c *Config) embedded() bool { return c.Dir == "" }

func (c *Config) queue(name string) *Queue {
	if i := slices.IndexFunc(c.Queues, func(q Queue) bool { return q.Name == name }); i >= 0 {
		return &c.Queues[i]
	}
	return nil
}

func (c *Config) scheduler() (scheduler.Scheduler, error) {
	rules := scheduler.Rules{Limits: map[string]int{}, Patience: c.Timings.Patience}
	for _, q := range c.Queues {
		rules.Limits[q.Name] = q.Slots
	}
	switch c.Allocator {
	case "data-local":
		rules.Allocator = allocator.BestEffortDataLocal{}
	case "round-robin":
		rules.Allocator = allocator.RoundRobin{}
	default:
		return nil, fmt.Errorf("unknown allocator %q: choose data-local or round-robin", c.Allocator)
	}
	switch c.Scheduler {
	case "fifo":
		return scheduler.FIFO{Rules: rules}, nil
	case "fair":
		return scheduler.Fair{Rules: rules}, nil
	default:
		return nil, fmt.Errorf("unknown scheduler %q: choose fifo or fair", c.Scheduler)
	}
}
