package worker

import (
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/lockstep-bsp/lockstep/bsp/internal/checkpoint"
	"github.com/lockstep-bsp/lockstep/bsp/internal/mesh"
	"github.com/lockstep-bsp/lockstep/bsp/private/protocol"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
)

// These keep a job's status small enough for the Raft log.
const (
	maxCounters = 256
	maxFacts    = 256
	maxName     = 128
	maxFact     = 1024
)

// Phase is where a task's time is counted.
type Phase string

// The phases.
const (
	Load    Phase = "load"
	Compute Phase = "compute"
	Write   Phase = "write"
)

// Progress is what a task reports: its counters, its summary and where its time went.
type Progress struct {
	mu    sync.Mutex
	r     protocol.TaskReport
	pulse *pulse
	// countedUntil is the time up to which r.Seconds is complete, or zero while the task is not running.
	countedUntil time.Time
	began        time.Time
	// met is when the task last entered or left a round.
	met time.Time
	// spent is the time from the last barrier until met.
	spent time.Duration
	// span sums the superstep so far. Until the superstep ends, its Compute includes the other times.
	span wire.Span
}

func (p *Progress) init(rank int, pulse *pulse) {
	p.pulse = pulse
	p.r = protocol.TaskReport{Rank: rank, Phase: string(Compute), Counters: map[string]int64{}}
}

// Enter books time to a phase from now on.
func (p *Progress) Enter(phase Phase) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.addElapsed()
	p.r.Phase = string(phase)
}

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

// Count adds to a counter.
func (p *Progress) Count(name string, n int64) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if _, known := p.r.Counters[name]; !known && (len(p.r.Counters) == maxCounters || len(name) > maxName) {
		return fmt.Errorf("counter %q: a task may have %d counters, with names of up to %d bytes", protocol.Clip(name, maxName), maxCounters, maxName)
	}
	p.r.Counters[name] += n
	return nil
}

// Summarize sets a line of the summary. Only rank 0 has one.
func (p *Progress) Summarize(name, text string) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	fact := wire.Fact{Name: protocol.Clip(name, maxName), Value: protocol.Clip(text, maxFact)}
	switch i := slices.IndexFunc(p.r.Summary, func(f wire.Fact) bool { return f.Name == fact.Name }); {
	case p.r.Rank != 0:
	case i >= 0:
		p.r.Summary[i] = fact
	case len(p.r.Summary) == maxFacts:
		return fmt.Errorf("summary line %q: a summary may have %d lines", fact.Name, maxFacts)
	default:
		p.r.Summary = append(p.r.Summary, fact)
	}
	return nil
}

// addNote adds a line of the engine's own to the summary, for which there is always room.
func (p *Progress) addNote(name, text string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.r.Summary = append(p.r.Summary, wire.Fact{Name: name, Value: protocol.Clip(text, maxFact)})
}

// skipping sets why checkpoints are being skipped, or "" if they are not, and reports whether that is news.
func (p *Progress) skipping(cause string) (began bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	began = p.r.Skipping == ""
	if p.r.Rank == 0 {
		p.r.Skipping = cause
	}
	return began
}

// Activity adds to this superstep's figures.
func (p *Progress) Activity(active, messages int64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.span.Active += active
	p.span.Messages += messages
}

func (p *Progress) start() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.countedUntil = time.Now()
	p.began, p.met = p.countedUntil, p.countedUntil
}

// endSetup notes, the first time, that the task has done what every attempt must do again.
func (p *Progress) endSetup() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.r.Setup == 0 {
		p.r.Setup = time.Since(p.began).Seconds()
	}
}

func (p *Progress) finish(o *output) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.addElapsed()
	p.countedUntil = time.Time{}
	if s := p.runningStage(); s != nil {
		s.Ended = true
	}
	p.r.Preview = o.brief()
	p.r.Part, p.r.PartSize, p.r.PartChecksum = o.part.name, o.part.digest.Size, o.part.digest.Checksum
	if p.r.WroteGraph = o.wroteGraph; o.edges != nil {
		p.r.EdgePart, p.r.EdgePartSize, p.r.EdgePartChecksum = o.edges.name, o.edges.digest.Size, o.edges.digest.Checksum
	}
	// What followed the last barrier is a superstep of its own only if something happened in it.
	if p.r.Superstep == 0 || p.span.Wait > 0 || p.span.Active > 0 {
		p.endSpan()
	}
}

// longestRound is the most that the wait in one collective counts for against the superstep timeout. Beyond
// that, another task is slow and has its own clock, or the job is sitting out a fault.
const longestRound = 100 * time.Millisecond

func (p *Progress) beginWait(collective bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	now := time.Now()
	if p.spent += now.Sub(p.met); !collective {
		p.spent = 0
	}
	p.r.Waiting, p.met = true, now
}

func (p *Progress) endWait(collective bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	now := time.Now()
	if p.r.Phase == string(Compute) {
		p.span.Wait += p.ran(now, now.Sub(p.met))
	}
	if collective {
		p.spent += min(now.Sub(p.met), longestRound)
	}
	p.r.Waiting, p.met = false, now
}

func (p *Progress) communicated(began time.Time) {
	d := time.Since(began)
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.r.Phase == string(Compute) {
		p.span.Communicate += p.ran(began.Add(d), d)
	}
}

// ran returns the seconds of the time d before now in which the process was not stalled.
func (p *Progress) ran(now time.Time, d time.Duration) float32 {
	return float32((d - p.pulse.stalled(now, d)).Seconds())
}

// sent books a round's bytes to the phase that it ends in.
func (p *Progress) sent(bytes mesh.Traffic) {
	p.mu.Lock()
	defer p.mu.Unlock()
	book := func(to *wire.Bytes, n int64) {
		switch Phase(p.r.Phase) {
		case Load:
			to.Load += n
		case Write:
			to.Write += n
		default:
			to.Compute += n
		}
	}
	book(&p.r.Sent.Tasks, bytes.Tasks)
	book(&p.r.Sent.Network, bytes.Links)
}

func (p *Progress) endSuperstep(messages int64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.span.Messages += messages
	p.addElapsed()
	p.endSpan()
	p.r.Superstep++
}

// endCheckpoint books the time since the last barrier to a checkpoint after it.
func (p *Progress) endCheckpoint() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.addElapsed()
	p.r.Timeline.Add(p.r.Superstep-1, wire.Span{Checkpoint: max(0, p.span.Compute-p.span.Stalled), Stalled: p.span.Stalled})
	p.span = wire.Span{}
}

func (p *Progress) endSpan() {
	p.span.Compute = max(0, p.span.Compute-p.span.Communicate-p.span.Wait-p.span.Stalled)
	p.r.Timeline.Add(p.r.Superstep, p.span)
	p.span = wire.Span{}
}

func (p *Progress) addElapsed() {
	if p.countedUntil.IsZero() {
		return
	}
	now := time.Now()
	elapsed := now.Sub(p.countedUntil)
	seconds, stalled := elapsed.Seconds(), p.pulse.stalled(now, elapsed).Seconds()
	p.countedUntil = now
	p.r.Stalled += stalled
	if s := p.runningStage(); s != nil {
		s.Seconds += seconds
	}
	switch Phase(p.r.Phase) {
	case Load:
		p.r.Seconds.Load += seconds
	case Write:
		p.r.Seconds.Write += seconds
	default:
		p.r.Seconds.Compute += seconds
		p.span.Compute += float32(seconds)
		p.span.Stalled += float32(stalled)
	}
}

// busy returns how long the task has been on its way to the next barrier.
func (p *Progress) busy() (superstep int64, d time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.r.Waiting || p.countedUntil.IsZero() {
		return p.r.Superstep, p.spent
	}
	return p.r.Superstep, p.spent + time.Since(p.met)
}

func (p *Progress) report() protocol.TaskReport {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.addElapsed()
	r := p.r
	if !p.met.IsZero() {
		r.Since = time.Since(p.met)
	}
	r.Counters, r.Summary, r.Timeline.Spans = maps.Clone(r.Counters), slices.Clone(r.Summary), slices.Clone(r.Timeline.Spans)
	r.Stages = slices.Clone(r.Stages)
	return r
}

func (p *Progress) restore(saved checkpoint.Task) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.addElapsed()
	clear(p.r.Counters)
	maps.Copy(p.r.Counters, saved.Counters)
	p.r.Superstep, p.r.Summary, p.r.Timeline = saved.Superstep, saved.Summary, saved.Timeline
	p.r.Seconds.Compute, p.span = saved.Compute, wire.Span{}
	if saved.Stages != nil {
		p.r.Stages = saved.Stages
	}
}
