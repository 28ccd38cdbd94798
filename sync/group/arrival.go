package group

import (
	"cmp"
	"slices"
)

// Arrival says that a member has reached a barrier, and so every barrier before it.
// Arrivals stay out of the log: a member repeats its latest to each new leader.
type Arrival struct {
	Job     string
	Epoch   uint64
	Member  int
	Barrier Barrier
	// Address is the member's mesh address, for [Start].
	Address string `codec:",omitempty"`
	// Parts are the files that the member's tasks saved, for [Save].
	Parts []Part `codec:",omitempty"`
}

// Pass answers an arrival once its barrier is released.
type Pass struct {
	// Released is the member's barrier or a later one.
	Released Barrier
	// Addresses answers [Start].
	Addresses []string `codec:",omitempty"`
}

// Agree returns the release that the latest arrivals of all members, in member order, allow:
// that of the slowest.
func Agree(arrivals []Arrival) Release {
	r := Release{Epoch: arrivals[0].Epoch, Barrier: arrivals[0].Barrier}
	for _, a := range arrivals[1:] {
		if a.Barrier.Before(r.Barrier) {
			r.Barrier = a.Barrier
		}
	}
	// Nobody runs ahead of a Start or a Save, so if the slowest member is at one, all are.
	for _, a := range arrivals {
		switch r.Barrier.Kind {
		case Start:
			r.Addresses = append(r.Addresses, a.Address)
		case Save:
			r.Parts = append(r.Parts, a.Parts...)
		}
	}
	slices.SortFunc(r.Parts, func(a, b Part) int { return cmp.Compare(a.Task, b.Task) })
	return r
}
