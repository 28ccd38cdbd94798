package worker

import "time"

// Prepare runs what must come before the program's own code. Its time is booked to loading, and the superstep
// timeout does not apply to it.
func (p *Progress) Prepare(prepare func()) {
	p.Enter(Load)
	p.mu.Lock()
	began := p.countedUntil
	p.countedUntil = time.Time{}
	p.mu.Unlock()

	prepare()

	p.mu.Lock()
	p.countedUntil, p.met = began, time.Now()
	p.mu.Unlock()
	p.Enter(Compute)
}
