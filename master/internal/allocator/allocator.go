// Package allocator chooses the groom for each task of one job. It is pure.
package allocator

import (
	"net"
	"slices"
)

// Allocator assigns tasks to grooms.
type Allocator interface {
	// Allocate returns an index into grooms for each task. The grooms must have room for all the tasks.
	Allocate(tasks []Task, grooms []Groom) []int
}

// Task is one task to place.
type Task struct {
	// Hosts are those that hold its split: names of grooms, or hosts of their addresses.
	Hosts []string
}

// Groom is a groom that can take some of the job's tasks.
type Groom struct {
	Name, Address string
	// Room is how many it can take, and PackedRoom how many if they share slots.
	Room, PackedRoom int
	// Used of its Slots are taken by other jobs.
	Used, Slots int
}

// Holds reports whether the groom has the task's split on its own disks.
func (g *Groom) Holds(task Task) bool {
	return len(task.Hosts) > 0 && (slices.Contains(task.Hosts, g.Name) || slices.Contains(task.Hosts, g.host()))
}

func (g *Groom) host() string {
	host, _, _ := net.SplitHostPort(g.Address) // An embedded groom has no address, and so no host.
	return host
}

// RoundRobin deals the tasks to the grooms in turn, whatever they hold or run.
type RoundRobin struct{}

// Allocate implements [Allocator].
func (RoundRobin) Allocate(tasks []Task, grooms []Groom) []int {
	chosen := make([]int, 0, len(tasks))
	for round := 0; len(chosen) < len(tasks); round++ {
		for i, groom := range grooms {
			if groom.Room > round && len(chosen) < len(tasks) {
				chosen = append(chosen, i)
			}
		}
	}
	return chosen
}
