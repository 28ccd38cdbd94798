package algo

import (
	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/graph"
)

// A balance is what a vertex must know of a group before it joins.
type balance struct {
	// Volume is the sum of its vertices' degrees.
	Volume float64
	// Cut is the weight of the edges from a part to the rest of its community. Only the refinement keeps it.
	Cut float64
}

func (b *balance) add(more balance) { b.Volume, b.Cut = b.Volume+more.Volume, b.Cut+more.Cut }

// A ledger keeps a balance for each group that a task has met. The true one is with the owner of the group's namesake,
// which sends it to the tasks that have met the group whenever it changes. So an exchange costs what has changed.
type ledger struct {
	*slots
	// balance is by slot. In that of another task's group, changes gather until they are settled.
	balance []balance
	changed []slot
	isDirty []bool
	// The readers of an owned group are a list that starts at readers[firstReader[slot]-1].
	firstReader []uint32
	readers     []ledgerReader
	// met counts the slots that their owners know of.
	met     int
	changes [][]balanceChange
	news    [][]balanceReport
}

type ledgerReader struct {
	task, next uint32
	at         slot
}

// A balanceChange goes to a group's owner.
type balanceChange struct {
	Group graph.Key
	// Met is 1 more than the sender's slot for a group that it has just met, and otherwise 0.
	Met     slot
	Balance balance
}

// A balanceReport goes to a group's readers.
type balanceReport struct {
	Slot    slot
	Balance balance
}

func newLedger(s *slots) *ledger {
	owned, tasks := int(s.g.Owned()), s.g.Peer().Size()
	return &ledger{
		slots: s, balance: make([]balance, owned, len(s.name)), isDirty: make([]bool, owned, len(s.name)), met: owned,
		firstReader: make([]uint32, owned), changes: make([][]balanceChange, tasks), news: make([][]balanceReport, tasks),
	}
}

// post changes a group's balance. Until the next settle, only that of an owned group may be read.
func (l *ledger) post(at slot, change balance) {
	if owned := int(at) < len(l.firstReader); owned && l.firstReader[at] == 0 {
		l.balance[at].add(change)
		return
	} else if l.touch(at) && !owned {
		l.balance[at] = balance{}
	}
	l.balance[at].add(change)
}

// touch notes a change, and reports whether it is the group's first since the last settle.
func (l *ledger) touch(at slot) (first bool) {
	for int(at) >= len(l.balance) {
		l.balance, l.isDirty = append(l.balance, balance{}), append(l.isDirty, false)
	}
	if first = !l.isDirty[at]; first {
		l.isDirty[at], l.changed = true, append(l.changed, at)
	}
	return first
}

// settle brings the balance of every slot up to date. It is collective.
func (l *ledger) settle() {
	g, owned := l.g, slot(len(l.firstReader))
	if g.Peer().Size() == 1 {
		return
	}
	for at := l.met; at < len(l.name); at++ {
		l.touch(slot(at))
	}
	for task := range l.changes {
		l.changes[task] = l.changes[task][:0]
	}
	for _, at := range l.changed {
		if at >= owned {
			task := g.Owner(l.name[at])
			l.changes[task] = append(l.changes[task], balanceChange{l.name[at], (at + 1) * slot(oneIf(int(at) >= l.met)), l.balance[at]})
		}
	}
	for task, changes := range bsp.AllToAll(g.Peer(), l.changes) {
		for _, change := range changes {
			v, _ := g.Vertex(change.Group)
			if change.Met > 0 {
				l.readers = append(l.readers, ledgerReader{uint32(task), l.firstReader[v], change.Met - 1})
				l.firstReader[v] = uint32(len(l.readers))
			}
			l.post(slot(v), change.Balance)
		}
		l.news[task] = l.news[task][:0]
	}
	for _, at := range l.changed {
		if l.isDirty[at] = false; at >= owned {
			continue
		}
		for next := l.firstReader[at]; next > 0; next = l.readers[next-1].next {
			r := l.readers[next-1]
			l.news[r.task] = append(l.news[r.task], balanceReport{r.at, l.balance[at]})
		}
	}
	for _, news := range bsp.AllToAll(g.Peer(), l.news) {
		for _, n := range news {
			l.balance[n.Slot] = n.Balance
		}
	}
	l.changed, l.met = l.changed[:0], len(l.name)
}
