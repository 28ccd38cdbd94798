package remote_test

import (
	"context"
	"log/slog"
	"net"
	"sync"
	"testing"
	"time"

	"github.com/lockstep-bsp/lockstep/bsp/private/creds"
	"github.com/lockstep-bsp/lockstep/bsp/private/must"
	"github.com/lockstep-bsp/lockstep/bsp/private/protocol"
	"github.com/lockstep-bsp/lockstep/bsp/private/remote"
	"github.com/lockstep-bsp/lockstep/bsp/private/rpc"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
)

// Behind kubectl port-forward, say, the addresses by which the masters know each other lead nowhere.
func TestTheNextLeaderIsFoundAmongTheProfilesMastersAndThoseLearnt(t *testing.T) {
	authority := must.Get(creds.NewAuthority())
	leader := func(name string) (address string, stop func()) {
		listener, mux := must.Get(net.Listen("tcp", "127.0.0.1:0")), rpc.NewMux()
		protocol.Cluster.Handle(mux, func(context.Context, rpc.None) (wire.ClusterStatus, error) {
			return wire.ClusterStatus{Masters: []wire.MasterStatus{{ID: name}}}, nil
		})
		server := rpc.Server{Credential: must.Get(authority.Issue(creds.Master, name, time.Hour)), Mux: mux, Log: slog.New(slog.DiscardHandler)}
		ctx, cancel := context.WithCancel(t.Context())
		var serving sync.WaitGroup
		serving.Go(func() { server.Serve(ctx, listener) })
		t.Cleanup(serving.Wait)
		return listener.Addr().String(), func() { cancel(); serving.Wait() }
	}
	first, stopFirst := leader("first")
	second, stopSecond := leader("second")
	added, stopAdded := leader("added")
	c := remote.Dial(must.Get(authority.Issue(creds.User, "analyst", time.Hour)), []string{first, second})
	defer c.Close()
	c.Learn([]string{added})
	for _, next := range []struct {
		name string
		stop func()
	}{{"first", stopFirst}, {"second", stopSecond}, {"added", stopAdded}} {
		if status, err := protocol.Cluster.Call(t.Context(), c, rpc.None{}); err != nil || status.Masters[0].ID != next.name {
			t.Fatalf("want an answer from %s, got %+v, %v", next.name, status.Masters, err)
		}
		next.stop()
	}
}
