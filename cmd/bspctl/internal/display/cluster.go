package display

import (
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
	t := NewTable("MASTER", "ADDRESS", "STATE", "PID")
	for _, m := range masters {
		switch {
		case m.Leader:
			t.Row(m.ID, m.Address, "leader", m.PID)
		case m.Up && m.Joining:
			t.Row(m.ID, m.Address, "joining", m.PID)
		case m.Up:
			t.Row(m.ID, m.Address, "follower", m.PID)
		case m.PID != 0:
			t.Row(m.ID, m.Address, "out of touch", m.PID)
		default:
			t.Row(m.ID, m.Address, "down", "-")
		}
	}
	return t.String()
}

// Grooms lists the live grooms, and then those that are gone without having been drained.
func Grooms(status wire.ClusterStatus) string {
	if len(status.Grooms)+len(status.Absent) == 0 {
		return "No groom has joined.\n"
	}
	t := NewTable("GROOM", "ADDRESS", "STATE", "PID", "SLOTS USED", "MEMORY", "PLATFORM", "DATA")
	for _, g := range status.Grooms {
		state := "ready"
		if g.Draining && g.UsedSlots > 0 {
			state = "draining"
		} else if g.Draining {
			state = "drained"
		}
		t.Row(g.ID, g.Address, state, g.PID, fmt.Sprintf("%d of %d", g.UsedSlots, g.Slots),
			humanize.IBytes(uint64(g.Memory)), g.Platform, g.DataDir)
	}
	for _, name := range status.Absent {
		t.Row(name, "-", "down", "-", "-", "-", "-", "-")
	}
	return t.String()
}
