package allocator_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/lockstep-bsp/lockstep/master/internal/allocator"
)

func on(hosts ...string) allocator.Task { return allocator.Task{Hosts: hosts} }

func TestAllocate(t *testing.T) {
	local, none := allocator.BestEffortDataLocal{}, on()
	idle := []allocator.Groom{{Name: "a", Address: "10.0.0.1:7", Room: 4, Slots: 4}, {Name: "b", Address: "node-b:7", Room: 4, Slots: 4}}
	single := []allocator.Groom{{Name: "a", Room: 1, Slots: 1}, {Name: "b", Room: 1, Slots: 1}}
	uneven := []allocator.Groom{{Name: "a", Room: 1, Used: 3, Slots: 4}, {Name: "b", Room: 4, Slots: 4}}
	for _, c := range []struct {
		name   string
		by     allocator.Allocator
		grooms []allocator.Groom
		tasks  []allocator.Task
		want   []int
	}{
		{"all local", local, idle, slices.Repeat([]allocator.Task{on("b")}, 3), []int{1, 1, 1}},
		{"the rest remote", local, idle, slices.Repeat([]allocator.Task{on("b")}, 6), []int{1, 1, 1, 1, 0, 0}},
		{"by the host of an address", local, idle, []allocator.Task{on("node-b"), on("10.0.0.1")}, []int{1, 0}},
		{"replicas share the work", local, idle, slices.Repeat([]allocator.Task{on("a", "b")}, 2), []int{0, 1}},
		{"a replica makes way", local, single, []allocator.Task{on("a", "b"), on("a")}, []int{1, 0}},
		{"neighbours stay together", local, idle, slices.Repeat([]allocator.Task{none}, 4), []int{0, 0, 1, 1}},
		{"the least loaded first", local, uneven, slices.Repeat([]allocator.Task{none}, 3), []int{1, 1, 1}},
		{"in turn, as room allows", allocator.RoundRobin{}, uneven, slices.Repeat([]allocator.Task{on("b")}, 3), []int{0, 1, 1}},
	} {
		if got := c.by.Allocate(c.tasks, c.grooms); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v", c.name, got, c.want)
		}
	}
}

// mostLocal tries every assignment.
func mostLocal(tasks []allocator.Task, grooms []allocator.Groom) (most int) {
	if len(tasks) == 0 {
		return 0
	}
	most = mostLocal(tasks[1:], grooms)
	for i := range grooms {
		if g := &grooms[i]; g.Room > 0 && g.Holds(tasks[0]) {
			g.Room--
			most = max(most, 1+mostLocal(tasks[1:], grooms))
			g.Room++
		}
	}
	return most
}

func TestNoAssignmentHasMoreLocalTasks(t *testing.T) {
	for seed := range uint64(2000) {
		random := rand.New(rand.NewPCG(seed, 0))
		grooms, room := make([]allocator.Groom, 1+random.IntN(5)), 0
		for i := range grooms {
			grooms[i] = allocator.Groom{Name: fmt.Sprint(i), Room: 1 + random.IntN(2), Slots: 3}
			room += grooms[i].Room
		}
		tasks := make([]allocator.Task, max(1, room-random.IntN(2)))
		for i := range tasks {
			for range random.IntN(3) {
				tasks[i].Hosts = append(tasks[i].Hosts, fmt.Sprint(random.IntN(5)))
			}
		}
		want, got := mostLocal(tasks, grooms), 0
		for task, g := range (allocator.BestEffortDataLocal{}).Allocate(tasks, slices.Clone(grooms)) {
			if grooms[g].Room--; grooms[g].Room < 0 {
				t.Fatalf("seed %d: groom %d is overfull", seed, g)
			}
			if grooms[g].Holds(tasks[task]) {
				got++
			}
		}
		if got != want {
			t.Fatalf("seed %d: %d tasks are local, and %d could be", seed, got, want)
		}
	}
}
