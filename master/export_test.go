package master

import "errors"

// Crash makes a master drop everything at once, so that it hands nothing over when Run's context then ends.
func (m *BSPMaster) Crash() { m.stop(errors.New("crashed")) }

// Leads reports whether a master is serving as the leader.
func (m *BSPMaster) Leads() bool { return m.leader.Load() != nil }
