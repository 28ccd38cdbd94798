package worker

import "time"

const (
	// spacing is how many times its own cost lies between two checkpoints. That makes them 4% of a job.
	spacing = 24
	// A recovery begins with this spacing and interval, and doubles them. So at most half of its work is at risk, and a
	// job gets on even if it loses a groom more often than it would otherwise save.
	firstSpacing  = 2
	firstInterval = 100 * time.Millisecond
	// leastInterval spares short jobs: redoing this much costs less than the recovery itself.
	leastInterval = time.Second
	// longestCommit is the most that a checkpoint's commit counts for. Beyond that it was waiting for an
	// election or a quorum, which says nothing of what the next will cost.
	longestCommit = 100 * time.Millisecond
	// The cost of the first checkpoint is guessed as that of a modest disk.
	guessedLatency   = 20 * time.Millisecond
	guessedBandwidth = 200 << 20
)

// pace decides when a checkpoint is due.
type pace struct {
	// every is a number of supersteps, or 0 to go by cost.
	every int64
	// since and superstep are those of the last checkpoint, or of the loop's start.
	since     time.Time
	superstep int64
	cost      time.Duration
	// skipped is true if the store could not take the last one.
	skipped bool
	// recovered is when a later attempt began to compute, and zero in the first.
	recovered time.Time
}

// recover starts the pace of a later attempt.
func (p *pace) recover(superstep int64) {
	p.recovered = time.Now()
	p.since, p.superstep = p.recovered, superstep
}

// allows reports whether a checkpoint may be taken that is asked for. A store that is away is not tried at every barrier.
func (p *pace) allows(now time.Time) bool { return !p.skipped || now.Sub(p.since) >= leastInterval }

func (p *pace) due(now time.Time, superstep int64, size func() int64) bool {
	if p.every > 0 {
		return superstep/p.every > p.superstep/p.every
	}
	elapsed := now.Sub(p.since)
	early := !p.recovered.IsZero() && elapsed >= max(firstInterval, p.since.Sub(p.recovered))
	if elapsed < leastInterval && !early {
		return false
	}
	if p.cost == 0 {
		p.cost = guessedLatency + time.Duration(float64(size())/guessedBandwidth*float64(time.Second))
	}
	return elapsed >= spacing*p.cost || early && elapsed >= firstSpacing*p.cost
}

// saved notes a checkpoint, given how long the slowest task took to write its files.
func (p *pace) saved(began, ended time.Time, writing time.Duration, superstep int64) {
	p.since, p.superstep, p.cost = ended, superstep, min(ended.Sub(began), writing+longestCommit)
	p.skipped = false
}
