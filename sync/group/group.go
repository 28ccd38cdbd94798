// Package group is the replicated state of the sync service: who takes part in a job's barriers, in
// which epoch, how far they have come, and which checkpoints count.
//
// It has no clock, I/O or goroutine. The master applies committed entries to it on every replica.
//
// It is not for users, and may change in any release.
package group

import (
	"errors"
	"fmt"
	"slices"
)

// ErrFenced answers a member of an epoch that has ended.
var ErrFenced = errors.New("this attempt of the job has ended")

// keptCheckpoints leaves one to fall back on when the newest proves corrupt.
const keptCheckpoints = 2

// Kind says what a barrier is for. Within one superstep, kinds come in the order declared.
type Kind uint8

// The kinds of barrier. All but Step carry something that the log must hold before anyone goes on.
const (
	// Start exchanges the members' addresses.
	Start Kind = iota + 1
	// Step ends a superstep.
	Step
	// Save commits a checkpoint's manifest.
	Save
	// Finish says that every member's output is durable.
	Finish
)

// Barrier names one barrier of an epoch. The zero value comes before all of them.
type Barrier struct {
	// Superstep counts the supersteps that are complete once this barrier is released.
	Superstep int64
	Kind      Kind
}

// Before reports whether members reach b earlier than c.
func (b Barrier) Before(c Barrier) bool {
	return b.Superstep < c.Superstep || b.Superstep == c.Superstep && b.Kind < c.Kind
}

// Checkpoint is the manifest of a checkpoint. The bytes are in the cluster's store.
type Checkpoint struct {
	// Epoch is the attempt that wrote it.
	Epoch     uint64
	Superstep int64
	// Parts has one entry per task, by rank.
	Parts []Part
}

// Name tells one checkpoint of a job from all others.
type Name struct {
	Epoch     uint64
	Superstep int64
}

// Name returns the checkpoint's name.
func (c *Checkpoint) Name() Name { return Name{c.Epoch, c.Superstep} }

// Part describes the file that one task saved.
type Part struct {
	Task     int
	Size     int64
	Checksum uint32

	// Task 0 says the rest for all. Needs names the checkpoints of earlier loops that a recovery goes through first.
	Needs []Name `codec:",omitempty"`
	// Unproven is true if the program may have state that it did not declare; see [Group.Resume].
	Unproven bool `codec:",omitempty"`
}

// Group is the sync state of one job. Its slices are replaced, never changed in place, so a copy of
// the struct is a snapshot.
type Group struct {
	// Epoch numbers the job's attempts from 1.
	Epoch uint64
	// Members is the number of workers in the open epoch, or 0 between epochs.
	Members int
	// Addresses holds each member's mesh address once the start barrier is released.
	Addresses []string
	Released  Barrier
	// Checkpoints outlive epochs. The newest is last.
	Checkpoints []Checkpoint
}

// Begin opens the next epoch.
func (g *Group) Begin(members int) {
	*g = Group{Epoch: g.Epoch + 1, Members: members, Checkpoints: g.Checkpoints}
	if from, _ := g.Resume(); from == nil {
		g.Checkpoints = nil
	}
}

// End closes the open epoch, so that its members are fenced.
func (g *Group) End() {
	g.Members, g.Addresses = 0, nil
}

// Open reports whether epoch is the one in progress.
func (g *Group) Open(epoch uint64) bool {
	return g.Members > 0 && g.Epoch == epoch
}

// Resume returns the checkpoint that a new epoch goes on from, or nil. That is the latest, unless it is unproven.
// Then it is the one before, and the members must come to the latest by themselves, which they check.
func (g *Group) Resume() (from, check *Checkpoint) {
	switch latest := g.Latest(); {
	case latest == nil || len(latest.Parts) == 0 || !latest.Parts[0].Unproven:
		return latest, nil
	case len(g.Checkpoints) == 1:
		return nil, nil
	default:
		return new(g.Checkpoints[len(g.Checkpoints)-2]), latest
	}
}

// Needs reports whether a recovery may read a checkpoint.
func (g *Group) Needs(name Name) bool {
	return slices.ContainsFunc(g.Checkpoints, func(c Checkpoint) bool {
		return c.Name() == name || len(c.Parts) > 0 && slices.Contains(c.Parts[0].Needs, name)
	})
}

// Latest returns the newest checkpoint, or nil.
func (g *Group) Latest() *Checkpoint {
	if len(g.Checkpoints) == 0 {
		return nil
	}
	latest := g.Checkpoints[len(g.Checkpoints)-1]
	return &latest
}

// Drop forgets the checkpoint of a superstep, which a member could not use.
func (g *Group) Drop(superstep int64) {
	g.Checkpoints = slices.DeleteFunc(slices.Clone(g.Checkpoints), func(c Checkpoint) bool {
		return c.Superstep == superstep
	})
}

// Release is the log entry that lets the members of an epoch pass a barrier and all before it.
type Release struct {
	Epoch   uint64
	Barrier Barrier
	// Addresses is set for [Start].
	Addresses []string `codec:",omitempty"`
	// Parts is set for [Save].
	Parts []Part `codec:",omitempty"`
}

// Apply records a release. Repeating one changes nothing, since a leader that cannot tell whether an
// entry committed proposes it again.
func (g *Group) Apply(r Release) error {
	if !g.Open(r.Epoch) {
		return fmt.Errorf("epoch %d: %w", r.Epoch, ErrFenced)
	}
	if !g.Released.Before(r.Barrier) {
		return nil
	}
	g.Released = r.Barrier
	switch r.Barrier.Kind {
	case Start:
		g.Addresses = r.Addresses
	case Save:
		older := g.Checkpoints[max(0, len(g.Checkpoints)-(keptCheckpoints-1)):]
		g.Checkpoints = append(slices.Clone(older), Checkpoint{r.Epoch, r.Barrier.Superstep, r.Parts})
	}
	return nil
}
