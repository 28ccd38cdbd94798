package master

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/lockstep-bsp/lockstep/bsp/private/creds"
	"github.com/lockstep-bsp/lockstep/bsp/private/protocol"
	"github.com/lockstep-bsp/lockstep/bsp/private/rpc"
	"github.com/lockstep-bsp/lockstep/master/internal/state"
	"github.com/lockstep-bsp/lockstep/master/internal/store"
)

// maxGroomText bounds the texts by which a groom describes itself.
const maxGroomText = 8 << 10

// heartbeat takes a groom's report, and answers once the groom has something to do or the interval is over.
func (l *leader) heartbeat(ctx context.Context, r protocol.GroomReport) (protocol.Directives, error) {
	l.metrics.heartbeats.Inc()
	r.Groom.Serial = rpc.From(ctx).Serial
	known, err := l.checkReport(ctx, &r)
	if err != nil {
		return protocol.Directives{}, err
	}
	d := protocol.Directives{Term: l.term.number}
	news, first := l.leases.renew(&r)
	switch {
	case news == nil:
		return d, nil
	case r.Leaving:
		l.term.log.Info("groom leaving", "groom", r.Groom.Name)
		loss := state.Loss{Groom: r.Groom.Name, Incarnation: r.Groom.Incarnation, Leaving: true, Disposable: r.Groom.Disposable}
		return d, l.term.commit(ctx, &state.Command{Lose: []state.Loss{loss}})
	case !known:
		if err := l.term.commit(ctx, &state.Command{Register: &r.Groom}); err != nil {
			return d, err
		}
		l.term.log.Info("groom registered", "groom", r.Groom.Name, "address", r.Groom.Address, "slots", r.Groom.Slots, "version", r.Groom.Version.Release)
	}
	l.hear(&r)

	// The first reply tells the groom the term, so it does not wait. Nor does news of the masters: a groom
	// that missed it while they were all replaced would never find the cluster again.
	if l.direct(&r, &d); first || len(d.Launch)+len(d.Stop)+len(d.Masters) > 0 || len(d.Revoked) > r.Revocations {
		return d, nil
	}
	var grooms int
	l.replica.Read(func(s *state.State) { grooms = len(s.Grooms()) })
	select {
	case <-news:
	case <-time.After(l.config.Timings.heartbeat(len(r.Attempts) > 0, grooms)):
	case <-ctx.Done():
		return d, context.Cause(ctx)
	}
	l.direct(&r, &d)
	return d, nil
}

// checkReport reports whether the state already has the groom as it describes itself.
func (l *leader) checkReport(ctx context.Context, r *protocol.GroomReport) (known bool, err error) {
	switch caller, g := rpc.From(ctx), r.Groom; {
	case g.Name != caller.Name:
		return false, rpc.Errorf(rpc.Denied, "%v may not report as groom %.80q", caller, g.Name)
	case g.Disposable && !creds.Pooled(g.Name):
		return false, invalid("groom %s is of no pool, so it cannot be disposable", g.Name)
	case g.Slots < 1 || g.Slots > 1<<20 || g.Memory < 0 || len(g.Address)+len(g.Platform)+len(g.DataDir)+len(g.Version.Release) > maxGroomText:
		return false, invalid("groom %s reports %d slots and %d bytes of memory, or names that are too long", g.Name, g.Slots, g.Memory)
	case r.Term > l.term.number:
		return false, rpc.Errorf(rpc.NotLeader, "master %s leads term %d, but the groom has seen term %d", l.members.self.ID, l.term.number, r.Term)
	}
	if err := l.members.version.CheckMix("groom "+r.Groom.Name, r.Groom.Version); err != nil {
		l.metrics.groomsRefused.WithLabelValues("version").Inc()
		return false, err
	}
	var holder state.Groom
	var live bool
	l.replica.Read(func(s *state.State) {
		holder, live = s.Groom(r.Groom.Name)
		err = s.CheckIncarnation(r.Groom)
	})
	if live && holder.Incarnation != r.Groom.Incarnation && l.stillRuns(ctx, holder.GroomInfo) {
		l.metrics.groomsRefused.WithLabelValues("name").Inc()
		l.term.log.Warn("refused a second groom of one name", "groom", holder.Name, "running_at", holder.Address, "refused_at", r.Groom.Address)
		return false, rpc.Errorf(rpc.Exists, "groom %s is already running at %s, as process %d", holder.Name, holder.Address, holder.PID)
	}
	return holder.GroomInfo == r.Groom, cmp.Or(err, context.Cause(ctx))
}

// stillRuns tells a second groom of one name from a restart, which should not have to wait for a lease to run out.
func (l *leader) stillRuns(ctx context.Context, groom protocol.GroomInfo) bool {
	conn, err := l.grooms.Dial(ctx, groom.Name, groom.Address)
	if err != nil {
		return false
	}
	incarnation, err := protocol.DescribeGroom.Call(ctx, conn, rpc.None{})
	return err == nil && incarnation == groom.Incarnation
}

// hear passes a groom's reports to the drivers of the jobs that are placed on it.
func (l *leader) hear(r *protocol.GroomReport) {
	for _, job := range l.jobsOn(r.Groom) {
		member := slices.Index(job.Placement.Workers, r.Groom.Name)
		report := protocol.AttemptReport{Attempt: job.Attempt(), Member: member}
		if i := slices.IndexFunc(r.Attempts, func(a protocol.AttemptReport) bool { return a.Attempt == report.Attempt && a.Member == member }); i >= 0 {
			report = r.Attempts[i]
		} else if job.Launched() {
			// Another worker in its place would be a stranger to the others' mesh.
			report.State, report.Failure = protocol.Failed, &protocol.Failure{Kind: protocol.Crash, Message: "the groom no longer has the worker"}
		}
		if d := l.drivers.find(job.ID); d != nil {
			d.hear(job, report)
		}
	}
}

// jobsOn returns the jobs placed on a groom, if the state has this very incarnation of it.
func (l *leader) jobsOn(info protocol.GroomInfo) (jobs []*state.Job) {
	l.replica.Read(func(s *state.State) {
		if groom, live := s.Groom(info.Name); live && groom.Incarnation == info.Incarnation {
			jobs = s.JobsOn(info.Name)
		}
	})
	return jobs
}

// direct sets d to the difference between what a groom reports and what the log says that it should run.
func (l *leader) direct(r *protocol.GroomReport, d *protocol.Directives) {
	if masters := l.members.addresses(); !slices.Equal(r.Masters, masters) {
		d.Masters = masters
	}
	l.replica.Read(func(s *state.State) {
		for _, a := range r.Attempts {
			switch job := s.Job(a.Attempt.Job); {
			case job == nil || job.State.Ended() && !job.Resumable():
				d.Stop = append(d.Stop, protocol.Stop{Attempt: a.Attempt, Discard: true})
			case job.Winner != nil && job.Winner.Epoch == a.Attempt.Epoch:
				// Its parts are being published. It hears of the end, and can then discard the rest.
			case !job.Runs(a.Attempt.Epoch, a.Member, r.Groom.Name):
				d.Stop = append(d.Stop, protocol.Stop{Attempt: a.Attempt})
			case len(job.Stops) > 0:
				d.Checkpoint = append(d.Checkpoint, a.Attempt)
			}
		}
		if revoked := s.Revoked(); r.Revocations != len(revoked) {
			d.Revoked = revoked
		}
	})
	size := 0
	for _, job := range l.jobsOn(r.Groom) {
		reported := slices.ContainsFunc(r.Attempts, func(a protocol.AttemptReport) bool { return a.Attempt == job.Attempt() })
		driver := l.drivers.find(job.ID)
		if reported || job.Launched() || driver == nil {
			continue
		}
		if size += job.SpecSize + job.Input.ManifestSize + assignmentSize; size > store.MaxManifestSize && len(d.Launch) > 0 {
			return // The rest go in the next reply.
		}
		if a, ready := driver.assignment(job, r.Groom.Name); ready {
			d.Launch = append(d.Launch, a)
		}
	}
}

// assignmentSize is more than an assignment takes without its spec and a manifest's splits.
const assignmentSize = 256 << 10
