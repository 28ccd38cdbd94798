package display

import (
	"cmp"
	"fmt"

	"github.com/dustin/go-humanize"

	"github.com/lockstep-bsp/lockstep/bsp/wire"
)

// Cluster lists the masters, the grooms and the queues.
func Cluster(status wire.ClusterStatus) string {
	text := Masters(status.Masters)
	if len(status.Queues) == 0 { // No leader gave this status.
		return text
	}
	t := NewTable("QUEUE", "SLOTS USED", "WAITING JOBS")
	for _, q := range status.Queues {
		used := fmt.Sprint(q.UsedSlots)
		if q.Slots > 0 {
			used += fmt.Sprint(" of ", q.Slots)
		}
		t.Row(q.Name, used, q.Waiting)
	}
	return text + "\n" + Grooms(status) + "\n" + t.String()
}

// Masters lists masters, one a line.
func Masters(masters []wire.MasterStatus) string {
	t := NewTable("MASTER", "ADDRESS", "STATE", "PID", "VERSION")
	for _, m := range masters {
		pid := "-"
		if m.Up || m.PID != 0 {
			pid = fmt.Sprint(m.PID)
		}
		t.Row(m.ID, m.Address, MasterState(m), pid, cmp.Or(m.Version, "-"))
	}
	return t.String()
}

// MasterState names the part that a master plays.
func MasterState(m wire.MasterStatus) string {
	switch {
	case m.Leader:
		return "leader"
	case m.Up && m.Incompatible:
		return "incompatible"
	case m.Up && m.Joining:
		return "joining"
	case m.Up:
		return "follower"
	case m.PID != 0:
		return "out of touch"
	}
	return "down"
}

// Grooms lists the live grooms, and then those that are down.
func Grooms(status wire.ClusterStatus) string {
	if len(status.Grooms)+len(status.Absent) == 0 {
		return "No groom has joined.\n"
	}
	t := NewTable("GROOM", "ADDRESS", "STATE", "PID", "SLOTS USED", "MEMORY", "PLATFORM", "VERSION", "DATA")
	for _, g := range status.Grooms {
		t.Row(g.ID, g.Address, GroomState(g), g.PID, fmt.Sprintf("%d of %d", g.UsedSlots, g.Slots),
			humanize.IBytes(uint64(g.Memory)), g.Platform, cmp.Or(g.Version, "-"), g.DataDir)
	}
	for _, name := range status.Absent {
		t.Row(name, "-", "down", "-", "-", "-", "-", "-", "-")
	}
	return t.String()
}

// GroomState says whether a live groom takes tasks.
func GroomState(g wire.GroomStatus) string {
	switch {
	case !g.Draining:
		return "ready"
	case g.UsedSlots > 0:
		return "draining"
	}
	return "drained"
}
