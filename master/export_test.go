package master

import "github.com/lockstep-bsp/lockstep/bsp/private/rpc"

// Crash makes a master drop everything at once, so that it hands nothing over when Run's context then ends.
// A call in flight may still be answered with the cause, which like a lost connection must be no verdict on it.
func (m *BSPMaster) Crash() { m.stop(rpc.Errorf(rpc.Unavailable, "crashed")) }

// Leads reports whether a master is serving as the leader.
func (m *BSPMaster) Leads() bool { return m.leader.Load() != nil }
