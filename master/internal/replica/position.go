package replica

import (
	"errors"
	"log/slog"
	"strconv"

	"github.com/hashicorp/raft"
)

// Position names an entry of the log. Of two logs, Raft prefers the one whose last entry has the higher Term,
// and then the higher Index.
type Position struct{ Term, Index uint64 }

// lastOf returns where a master's entries end. A snapshot can reach past the log, or stand in for all of it.
func lastOf(log, snapshot Position) Position {
	if log.Index > snapshot.Index {
		return log
	}
	return snapshot
}

// Last returns the last entry that this replica holds, committed or not. Unlike [Replica.Applied] it needs no leader.
func (r *Replica) Last() Position {
	stats := r.raft.Stats()
	position := func(prefix string) (p Position) {
		p.Term, _ = strconv.ParseUint(stats[prefix+"_term"], 10, 64) // Raft has just formatted them.
		p.Index, _ = strconv.ParseUint(stats[prefix+"_index"], 10, 64)
		return p
	}
	return lastOf(position("last_log"), position("last_snapshot"))
}

// Last is [Replica.Last] for the stopped master with an ID.
func Last(dir, id string) (_ Position, err error) {
	if err := checkUsed(dir); err != nil {
		return Position{}, err
	}
	d, err := openDisk(dir, id, slog.New(slog.DiscardHandler), func(error) {})
	if err != nil {
		return Position{}, err
	}
	defer func() { err = errors.Join(err, d.close()) }()
	var entry raft.Log
	index, err := d.logs.LastIndex()
	if err == nil && index > 0 {
		err = d.logs.GetLog(index, &entry)
	}
	if err != nil {
		return Position{}, err
	}
	var snapshot Position
	newestFirst, err := d.snapshots.List()
	if len(newestFirst) > 0 {
		snapshot = Position{newestFirst[0].Term, newestFirst[0].Index}
	}
	return lastOf(Position{entry.Term, entry.Index}, snapshot), err
}
