package process

import "os"

// A Family is the processes whose memory counts as one worker's.
type Family struct{ group int }

// Family returns the worker and its children.
func (p *Process) Family() *Family { return &Family{p.group()} }

// Self returns this process alone.
func Self() *Family { return new(Family) }

// Use is the memory of a family, in bytes.
type Use struct {
	// Held is what the kernel cannot take back. Unless [TellsMappedPages], it includes the pages of mapped files.
	Held int64
	// Peak adds up the most that each of its processes has had resident.
	Peak int64
}

// Occupied returns the memory of each family. A page that a child still shares with its parent counts for
// both unless exact is set, which costs a walk over their page tables.
func Occupied(families []Family, exact bool) []Use {
	uses, index := make([]Use, len(families)), map[int]int{}
	for i, family := range families {
		index[family.group] = i
	}
	self := os.Getpid()
	eachProcess(func(pid, group int, measure func(exact bool) Use) {
		if pid == self {
			group = 0
		} else if pid == group || group == 0 { // a guard, or a process of the kernel's or of another namespace
			return
		}
		if i, counts := index[group]; counts {
			use := measure(exact)
			uses[i].Held += use.Held
			uses[i].Peak += use.Peak
		}
	})
	return uses
}
