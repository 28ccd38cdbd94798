package master

import (
	"context"
	"fmt"

	"github.com/lockstep-bsp/lockstep/bsp/private/protocol"
	"github.com/lockstep-bsp/lockstep/bsp/private/rpc"
)

// route lists every call that a master answers. Package protocol says which roles may make each.
func (m *BSPMaster) route() {
	m.mux.Guard = m.replica.CheckRevoked
	protocol.DescribeMaster.Handle(m.mux, func(context.Context, rpc.None) (protocol.MasterInfo, error) { return m.members.describe(), nil })

	onLeader(m, protocol.Stage, (*leader).stage)
	onLeader(m, protocol.Submit, (*leader).submit)
	onLeader(m, protocol.Kill, (*leader).kill)
	onLeader(m, protocol.Suspend, (*leader).suspend)
	onLeader(m, protocol.Resume, (*leader).resume)
	onLeader(m, protocol.SetPriority, (*leader).setPriority)
	onLeader(m, protocol.Job, (*leader).job)
	onLeader(m, protocol.Jobs, (*leader).jobs)
	onLeader(m, protocol.FindJobs, (*leader).findJobs)
	onLeader(m, protocol.Detail, (*leader).detail)
	onLeader(m, protocol.Logs, (*leader).logs)
	onLeader(m, protocol.Result, (*leader).result)
	onLeader(m, protocol.Cluster, (*leader).cluster)

	onLeader(m, protocol.Heartbeat, (*leader).heartbeat)
	onLeader(m, protocol.Arrive, (*leader).arrive)
	onLeader(m, protocol.LiveGrooms, func(*leader, context.Context, rpc.None) ([]protocol.GroomAddress, error) {
		return liveGrooms(m.replica), nil
	})

	onLeader(m, protocol.AddMaster, (*leader).addMaster)
	onLeader(m, protocol.RemoveMaster, (*leader).removeMaster)
	onLeader(m, protocol.Drain, (*leader).drain)
	onLeader(m, protocol.RemoveGroom, (*leader).removeGroom)
	onLeader(m, protocol.Revoke, (*leader).revoke)
	onLeader(m, protocol.SaveSnapshot, (*leader).saveSnapshot)
}

// onLeader serves a method on the leader. The handler's context also ends with the term, and an error is then
// no verdict on the request: the caller repeats it to the next leader.
func onLeader[Request, Reply any](m *BSPMaster, method rpc.Method[Request, Reply], handler func(*leader, context.Context, Request) (Reply, error)) {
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
		defer context.AfterFunc(l.term.ctx, cancel)()
		if reply, err = handler(l, ctx, request); err != nil && l.term.ctx.Err() != nil {
			err = context.Cause(l.term.ctx)
		}
		return reply, err
	})
}

func invalid(format string, args ...any) error {
	return &rpc.Error{Code: rpc.Invalid, Message: fmt.Sprintf(format, args...)}
}
