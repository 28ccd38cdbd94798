package rpc

import (
	"context"

	"github.com/lockstep-bsp/lockstep/bsp/private/creds"
)

// Mux routes calls to their handlers, after checking the caller's role.
type Mux struct {
	// Guard, if set, can refuse any call, for instance that of a revoked certificate.
	Guard  func(creds.Identity) error
	routes map[string]route
}

type route struct {
	roles []creds.Role
	serve func(context.Context, Message) (Message, error)
}

// NewMux returns a mux with no methods.
func NewMux() *Mux { return &Mux{routes: map[string]route{}} }

type callerKey struct{}

// From returns who made the call that a handler is serving.
func From(ctx context.Context) creds.Identity {
	id, _ := ctx.Value(callerKey{}).(creds.Identity)
	return id
}

// As returns a way to call the mux from within this process. Calls are encoded, checked and answered
// as they would be over a network.
func (m *Mux) As(caller creds.Identity) Caller { return local{m, caller} }

type local struct {
	mux    *Mux
	caller creds.Identity
}

func (l local) Call(ctx context.Context, method string, request Message) (Message, error) {
	reply, err := l.mux.serve(ctx, l.caller, method, request)
	switch {
	case err == nil:
		return reply, nil
	case ctx.Err() != nil:
		return Message{}, context.Cause(ctx)
	default:
		return Message{}, toError(err)
	}
}

func (m *Mux) serve(ctx context.Context, caller creds.Identity, method string, request Message) (Message, error) {
	r, ok := m.routes[method]
	if !ok {
		return Message{}, Errorf(Invalid, "unknown method %q: the two ends are different versions of Lockstep; upgrade the older", method)
	}
	if !caller.Is(r.roles...) {
		return Message{}, Errorf(Denied, "%v may not call %s, which is for the roles %v", caller, method, r.roles)
	}
	if m.Guard != nil {
		if err := m.Guard(caller); err != nil {
			return Message{}, err
		}
	}
	return r.serve(context.WithValue(ctx, callerKey{}, caller), request)
}
