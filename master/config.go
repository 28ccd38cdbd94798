package master

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"slices"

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

func (l *Limits) complete() error {
	return errors.Join(
		fill("limits.queued_jobs", &l.QueuedJobs, 25_000, 1),
		fill("limits.attempts", &l.Attempts, 4, 1),
		fill("limits.history_jobs", &l.HistoryJobs, 10_000, 1),
		fill("limits.history_size", &l.HistoryBytes, 16<<20, 1),
		fill("limits.result_size", &l.ResultBytes, 4<<30, 1),
		fill("limits.log_entries", &l.LogEntries, 8192, 2),
	)
}

// fill gives a setting its default, and checks it. The name is its key in the master's file.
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
