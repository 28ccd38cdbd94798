package master

import (
	"context"

	"github.com/lockstep-bsp/lockstep/bsp/private/protocol"
	"github.com/lockstep-bsp/lockstep/bsp/private/rpc"
)

// route lists every call that a master answers. Package wire says which roles may make each.
func (m *BSPMaster) route() {
	m.mux.Guard = m.replica.CheckRevoked
	protocol.DescribeMaster.Handle(m.mux, func(context.Context, rpc.None) (protocol.MasterInfo, error) { return m.describe(), nil })

	lead(m, protocol.Stage, (*leader).stage)
	lead(m, protocol.Submit, (*leader).submit)
	lead(m, protocol.Kill, (*leader).kill)
	lead(m, protocol.SetPriority, (*leader).setPriority)
	lead(m, protocol.Job, (*leader).job)
	lead(m, protocol.Jobs, (*leader).jobs)
	lead(m, protocol.Detail, (*leader).detail)
	lead(m, protocol.Logs, (*leader).logs)
	lead(m, protocol.Result, (*leader).result)
	lead(m, protocol.Cluster, (*leader).cluster)

	lead(m, protocol.Heartbeat, (*leader).heartbeat)
	lead(m, protocol.Arrive, (*leader).arrive)
	lead(m, protocol.LiveGrooms, func(*leader, context.Context, rpc.None) ([]protocol.GroomAddress, error) { return m.liveGrooms(), nil })

	lead(m, protocol.AddMaster, (*leader).addMaster)
	lead(m, protocol.RemoveMaster, (*leader).removeMaster)
	lead(m, protocol.Drain, (*leader).drain)
	lead(m, protocol.RemoveGroom, (*leader).removeGroom)
	lead(m, protocol.Revoke, (*leader).revoke)
	lead(m, protocol.SaveSnapshot, (*leader).saveSnapshot)
}

// lead serves a method on the leader. The handler's context also ends with the term, and an error is then
// no verdict on the request: the caller repeats it to the next leader.
func lead[Request, Reply any](m *BSPMaster, method rpc.Method[Request, Reply], handler func(*leader, context.Context, Request) (Reply, error)) {
	method.Handle(m.mux, func(ctx context.Context, request Request) (reply Reply, err error) {
		l, err := m.currentLeader(ctx)
		if err != nil {
			return reply, err
		}
		// A master that has just been elected may have had an older list when the guard looked.
		if err := m.replica.CheckRevoked(rpc.From(ctx)); err != nil {
			return reply, err
		}
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		defer context.AfterFunc(l.ctx, cancel)()
		if reply, err = handler(l, ctx, request); err != nil && l.ctx.Err() != nil {
			err = context.Cause(l.ctx)
		}
		return reply, err
	})
}

// currentLeader waits only if this master is about to lead: an embedded one, or one that has won an election
// and is catching up with its log.
func (m *BSPMaster) currentLeader(ctx context.Context) (*leader, error) {
	if l := m.leader.Load(); l != nil {
		return l, nil
	}
	for {
		changed := m.leaderChanged.next()
		if l := m.leader.Load(); l != nil {
			return l, nil
		}
		switch known := m.replica.Leader(); {
		case m.embedded() || known.ID == m.self.ID:
		case known.ID == "":
			return nil, rpc.Errorf(rpc.NotLeader, "master %s knows of no leader", m.self.ID)
		default:
			return nil, &rpc.Error{Code: rpc.NotLeader, Message: "the leader is master " + known.ID, Leader: known.Address}
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case <-m.life.Done():
			return nil, context.Cause(m.life)
		}
	}
}
