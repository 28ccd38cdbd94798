package allocator

import (
	"cmp"
	"slices"
)

// Fewest returns how many of the grooms it takes to hold some tasks that share slots, or 0 if they cannot.
func Fewest(grooms []Groom, tasks int) int {
	sorted := slices.SortedFunc(slices.Values(grooms), func(a, b Groom) int { return b.PackedRoom - a.PackedRoom })
	for i, g := range sorted {
		if tasks -= g.PackedRoom; tasks <= 0 {
			return i + 1
		}
	}
	return 0
}

// Fits reports whether the grooms have some slots, and the memory for some tasks in that many.
func Fits(grooms []Groom, tasks, slots int) bool {
	room := 0
	for _, g := range grooms {
		room += g.Room
	}
	fewest := Fewest(grooms, tasks)
	return room >= slots && fewest > 0 && fewest <= slots
}

// Pack divides fewer slots than there are tasks among grooms, and the tasks among those slots. It returns each
// groom's slots, and the grooms with a Room of their tasks, which an [Allocator] then fills. The job must fit; see [Fits].
//
// The slots go to as many grooms as they can, since each brings its memory and its files.
func Pack(tasks []Task, grooms []Groom, slots int) (taken []int, packed []Groom) {
	held := make([]int, len(grooms))
	for _, holders := range holders(tasks, grooms) {
		for _, g := range holders {
			held[g]++
		}
	}
	order := make([]int, len(grooms))
	for g := range order {
		order[g] = g
	}
	most := func(g int) int { return min(grooms[g].PackedRoom, len(tasks)) }
	slices.SortStableFunc(order, func(g, h int) int {
		return cmp.Or(most(h)-most(g), held[h]-held[g], grooms[h].Room-grooms[g].Room)
	})
	order, taken = order[:min(len(order), slots)], make([]int, len(grooms))
	for i, left := 0, slots; left > 0; i++ {
		if g := order[i%len(order)]; taken[g] < grooms[g].Room {
			taken[g], left = taken[g]+1, left-1
		}
	}

	packed = slices.Clone(grooms)
	for g := range packed {
		packed[g].Room = taken[g]
	}
	for range len(tasks) - slots {
		order = slices.DeleteFunc(order, func(g int) bool { return packed[g].Room == most(g) })
		leastCrowded := slices.MinFunc(order, func(g, h int) int { return (packed[g].Room+1)*taken[h] - (packed[h].Room+1)*taken[g] })
		packed[leastCrowded].Room++
	}
	return taken, packed
}
