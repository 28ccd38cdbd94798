package groom

import (
	"context"
	"io/fs"
	"path/filepath"
	"slices"
	"time"

	"github.com/lockstep-bsp/lockstep/bsp/private/creds"
	"github.com/lockstep-bsp/lockstep/bsp/private/protocol"
	"github.com/lockstep-bsp/lockstep/bsp/private/rpc"
)

const (
	// refusalPause keeps a groom that the leader refuses from asking again at once.
	refusalPause = 500 * time.Millisecond
	// farewellTimeout bounds a shutdown when no master answers. The lease then does the same job.
	farewellTimeout = time.Second
)

// contact is what the groom keeps from one heartbeat to the next.
type contact struct {
	sequence, term uint64
	masters        []string
	// revoked holds every serial that any leader has listed, and revocations counts the list of this term's.
	// A leader that was restored from a backup has another list, which may be of the same length.
	revoked     []string
	revocations int
	// interrupt abandons the heartbeat in flight.
	interrupt context.CancelFunc
	// registered is set once a leader has answered. Trouble is why the last call to one failed, if it did.
	registered bool
	trouble    error
}

// beat keeps one heartbeat in flight until ctx ends or the groom is refused for good. The leader holds each for as long
// as it has nothing to say, which sets the pace.
func (g *GroomServer) beat(ctx context.Context) error {
	for ctx.Err() == nil {
		call, interrupt := context.WithCancel(ctx)
		directives, err := protocol.Heartbeat.Call(call, g.master, g.report(interrupt))
		if err == nil {
			err = g.apply(ctx, directives)
		}
		if code := rpc.CodeOf(err); code == rpc.Exists || code == rpc.Revoked {
			interrupt()
			return err
		}
		if err != nil && call.Err() == nil {
			g.noteTrouble(err)
			select {
			case <-time.After(refusalPause):
			case <-call.Done():
			}
		}
		interrupt()
	}
	return nil
}

// report describes the groom now. Whatever changes later will call interrupt.
func (g *GroomServer) report(interrupt context.CancelFunc) protocol.GroomReport {
	g.mu.Lock()
	c := &g.contact
	c.sequence++
	c.interrupt = interrupt
	r := protocol.GroomReport{Groom: g.info, Sequence: c.sequence, Term: c.term, Masters: c.masters, Revocations: c.revocations}
	for _, a := range g.attempts {
		r.Attempts = append(r.Attempts, a.status())
	}
	g.mu.Unlock()
	// Looking last means that the leader knows of an attempt's files when it hears that they are written.
	r.Groom.Disposable = creds.Pooled(g.info.Name) && holdsNoFile(g.config.DataDir)
	return r
}

// holdsNoFile reports whether dir has nothing but folders, which groom:// makes on every groom. What cannot be read
// counts as a file.
func holdsNoFile(dir string) bool {
	return filepath.WalkDir(dir+"/", func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			return fs.ErrExist
		}
		return err
	}) == nil
}

// announce makes the next heartbeat go out now, because an attempt has ended.
func (g *GroomServer) announce(state protocol.AttemptState) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if state == protocol.Failed {
		g.stats.Failed++
	}
	g.contact.interrupt()
}

func (g *GroomServer) apply(ctx context.Context, d protocol.Directives) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	c := &g.contact
	if d.Term < c.term {
		return rpc.Errorf(rpc.Fenced, "refused directives of term %d, having seen term %d", d.Term, c.term)
	}
	if !c.registered || c.trouble != nil {
		g.config.Log.Info("in touch with the leader", "term", d.Term)
	}
	if d.Term > c.term {
		c.revocations = 0
	}
	c.term, c.registered, c.trouble = d.Term, true, nil
	if len(d.Revoked) > 0 {
		c.revocations = len(d.Revoked)
		c.revoked = slices.Compact(slices.Sorted(slices.Values(append(d.Revoked, c.revoked...))))
		g.saveList(revokedList, c.revoked)
	}
	if len(d.Masters) > 0 {
		c.masters = d.Masters
		g.follow(d.Masters)
	}

	for _, stop := range d.Stop {
		if a := g.attempts[stop.Attempt]; a != nil {
			delete(g.attempts, stop.Attempt)
			a.stop(stop.Discard)
		}
	}
	for id, a := range g.attempts {
		a.stopping.Store(slices.Contains(d.Checkpoint, id))
	}
	for _, assignment := range d.Launch {
		if g.attempts[assignment.Attempt] == nil {
			a := newAttempt(ctx, g, assignment)
			g.attempts[assignment.Attempt] = a
			g.stats.Launched++
			g.running.Go(a.run)
		}
	}
	return nil
}

// follow makes the groom look for the leader among these masters, after a restart too.
func (g *GroomServer) follow(masters []string) {
	if g.leader == nil { // An embedded groom calls its master directly.
		return
	}
	g.leader.Learn(masters)
	g.saveList(mastersList, masters)
}

func (g *GroomServer) saveList(list string, entries []string) {
	if err := g.work.saveList(list, entries); err != nil {
		g.config.Log.Warn("cannot record a list from the leader", "list", list, "error", err)
	}
}

func (g *GroomServer) leave(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), farewellTimeout)
	defer cancel()
	r := g.report(func() {})
	r.Leaving = true
	if _, err := protocol.Heartbeat.Call(ctx, g.master, r); err != nil {
		g.config.Log.Warn("cannot tell the leader that this groom is leaving", "error", err)
	}
}

// noteTrouble logs the start of a loss of contact, and each change in its kind.
func (g *GroomServer) noteTrouble(err error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if last := g.contact.trouble; last == nil || rpc.CodeOf(last) != rpc.CodeOf(err) {
		g.config.Log.Warn("out of touch with the leader", "error", err)
	}
	g.contact.trouble = err
}

func (g *GroomServer) isRevoked(holder creds.Identity) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return slices.Contains(g.contact.revoked, holder.Serial)
}

func (g *GroomServer) refuseRevoked(caller creds.Identity) error {
	if g.isRevoked(caller) {
		return rpc.RefuseRevoked(caller)
	}
	return nil
}
