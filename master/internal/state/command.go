package state

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/lockstep-bsp/lockstep/bsp/private/pack"
	"github.com/lockstep-bsp/lockstep/bsp/private/protocol"
	"github.com/lockstep-bsp/lockstep/bsp/private/rpc"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
	"github.com/lockstep-bsp/lockstep/sync/group"
)

// Format is the version of commands, snapshots and history records. Raise it for any change that an older
// master would misread. Fields are encoded by name, so never rename one.
//
// Format 2 added outages, checkpoints that a recovery checks, the edges output, and what has been made in the store
// and beside an output. Format 3 added pools, the versions of grooms, packed placements, stops at a checkpoint, jobs
// that are suspended or keep their checkpoint after a failure, and kinds of artifact.
const Format = 3

// MaxCommandSize bounds an entry of the log, so that none holds up the heartbeats behind it.
const MaxCommandSize = 512 << 10

// ErrNewerFormat marks stored data that a later version of Lockstep wrote.
var ErrNewerFormat = errors.New("written by a newer version of Lockstep")

// CheckFormat refuses a format that this program cannot read. What names the data.
func CheckFormat(what string, format uint64) error {
	switch {
	case format > Format:
		return fmt.Errorf("%s was %w (its format is %d, and this program reads %d); upgrade this master",
			what, ErrNewerFormat, format, Format)
	case format == 0:
		return fmt.Errorf("%s is damaged: it has no format version", what)
	}
	return nil
}

// ErrStale answers a command that was overtaken by another. Whoever proposed it looks at the state again.
var ErrStale = errors.New("the state has changed since this was decided")

// Command is one entry of the log. Exactly one of its changes is set. Each can be repeated: a leader
// often cannot tell whether an entry was committed.
type Command struct {
	_struct struct{} `codec:",omitempty"` //nolint:unused // It tells msgpack to leave out what is not set.

	// Term is the term in which the leader decided, and At the time by its clock.
	Term uint64
	At   time.Time

	// These change the job with this ID.
	Job         wire.JobID
	Submit      *Submit
	Init        *Input
	SetPriority *wire.Priority
	Release     *group.Release
	RollBack    *Fault
	Win         *Win
	End         *End
	Retire      *Retire
	Suspend     *Stop
	Spread      *Spreading
	Halt        *Halt
	// Resume is the name of a user.
	Resume string
	// Expire gives up the checkpoint of a job that has failed.
	Expire bool
	// Progress comes with a Halt, and with a Release that may stop the job.
	Progress *Progress

	Place    []Place
	Register *protocol.GroomInfo
	Lose     []Loss
	Drain    *protocol.DrainRequest
	// Remove is the name of a groom.
	Remove string
	// Forget removes the disposable grooms that departed before this time.
	Forget *time.Time
	// Revoke is the serial of a certificate.
	Revoke string
	// Found gives the cluster its ID.
	Found string
	// Store is the URL of the leader's store, and StoreMade says that the cluster's folder in it has been made.
	// They come with Found.
	Store     string
	StoreMade bool
}

// Encode returns the command as the log holds it.
func (c *Command) Encode() ([]byte, error) {
	body, err := pack.Marshal(c)
	if err != nil {
		return nil, err
	}
	if len(body) >= MaxCommandSize {
		return nil, rpc.Errorf(rpc.Invalid, "a log entry of %d bytes is over the limit of %d KiB", len(body), MaxCommandSize>>10)
	}
	return append([]byte{Format}, body...), nil
}

// Decode reads the result of [Command.Encode].
func Decode(data []byte) (*Command, error) {
	if len(data) == 0 {
		return nil, errors.New("the entry is empty")
	}
	if err := CheckFormat("the entry", uint64(data[0])); err != nil {
		return nil, err
	}
	c := new(Command)
	return c, pack.Unmarshal(data[1:], c)
}

// Apply makes a command's change. After an error the state is as it was.
func (s *State) Apply(c *Command) error {
	switch {
	case c.Submit != nil:
		return s.submit(c.At, c.Job, c.Submit)
	case c.Job != "":
		return s.applyToJob(c)
	case c.Place != nil:
		for _, p := range c.Place {
			s.place(c.At, p)
		}
	case c.Register != nil:
		return s.register(c.At, *c.Register)
	case c.Lose != nil:
		for _, loss := range c.Lose {
			s.lose(c.At, loss)
		}
	case c.Drain != nil:
		return s.drain(c.At, *c.Drain)
	case c.Remove != "":
		return s.remove(c.Remove)
	case c.Forget != nil:
		s.forget(func(d departure) bool { return d.At.Before(*c.Forget) })
	case c.Revoke != "":
		s.ledger.Revoked = setMember(s.ledger.Revoked, c.Revoke, true)
	case c.Found != "":
		s.found(c)
	default:
		return errUnknownCommand
	}
	return nil
}

func (s *State) found(c *Command) {
	s.ledger.Cluster = cmp.Or(s.ledger.Cluster, c.Found)
	if c.Store != "" && c.Store != s.Store {
		// The first release recorded no store, and made the folder when it placed a job.
		s.Store, s.StoreIsNew = c.Store, s.Store != "" || s.Placements == 0
	}
	s.StoreIsNew = s.StoreIsNew && !c.StoreMade
}

var errUnknownCommand = fmt.Errorf("the command is unknown, so it was %w", ErrNewerFormat)

func (s *State) applyToJob(c *Command) error {
	job := s.jobs[c.Job]
	switch {
	case c.Release != nil:
		return s.release(c.At, job, *c.Release, c.Progress)
	case job == nil:
		return ErrStale
	case c.Init != nil:
		return s.initTasks(c.At, job, c.Init)
	case c.SetPriority != nil:
		return s.setPriority(c.At, job, *c.SetPriority)
	case c.RollBack != nil:
		return s.rollBack(c.At, job, c.RollBack)
	case c.Win != nil:
		return s.win(c.At, job, c.Win)
	case c.End != nil:
		return s.end(c.At, job, c.End)
	case c.Retire != nil:
		return s.retire(job, c.Retire)
	case c.Suspend != nil:
		return s.suspend(c.At, job, *c.Suspend)
	case c.Spread != nil:
		return s.spread(c.At, job, c.Spread)
	case c.Halt != nil:
		return s.halt(c.At, job, c.Halt, c.Progress)
	case c.Resume != "":
		return s.resume(c.At, job, c.Resume)
	case c.Expire:
		return s.expire(job)
	}
	return errUnknownCommand
}
