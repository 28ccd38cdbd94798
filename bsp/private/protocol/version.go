package protocol

import "github.com/lockstep-bsp/lockstep/bsp/private/rpc"

// ClusterProtocol is the same in all daemons of a cluster, whatever their versions. A release raises it if it changes the
// format of the log, the meaning of a call between daemons, or what a built-in's tasks send or compute, since each groom
// runs those from its own executable. The daemons of earlier releases state none.
const ClusterProtocol = 4

// Version says which Lockstep a daemon runs.
type Version struct {
	Release  string
	Protocol int
}

// CheckMix refuses a daemon that may not work with this one.
func (own Version) CheckMix(daemon string, other Version) error {
	switch other.Protocol {
	case own.Protocol:
		return nil
	case 0:
		return rpc.Errorf(rpc.Invalid, "%s runs a Lockstep from before cluster protocol %d, which the leader's %s has; upgrade it",
			daemon, own.Protocol, own.Release)
	}
	return rpc.Errorf(rpc.Invalid, "%s runs Lockstep %.80s with cluster protocol %d, and the leader %s with %d; upgrade the older of them",
		daemon, other.Release, other.Protocol, own.Release, own.Protocol)
}
