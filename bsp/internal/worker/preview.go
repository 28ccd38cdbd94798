package worker

import (
	"slices"

	"github.com/lockstep-bsp/lockstep/bsp/private/protocol"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
)

// These keep the stages small enough to go with every report.
const (
	maxStages      = 64
	maxOption      = 200
	maxOptionsSize = 8 << 10
)

// Stages declares the job's stages. Only rank 0 has any.
func (p *Progress) Stages(stages []wire.Stage) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.r.Stages = nil
	for i, size := 0, 0; i < min(len(stages), maxStages) && p.r.Rank == 0; i++ {
		s := wire.Stage{Name: protocol.Clip(stages[i].Name, maxName)}
		for _, o := range stages[i].Options {
			const overhead = 16 // of encoding one
			o.Value = protocol.Clip(o.Value, maxOption)
			if size += len(o.Name) + len(o.Value) + overhead; size <= maxOptionsSize {
				s.Options = append(s.Options, o)
			}
		}
		p.r.Stages = append(p.r.Stages, s)
	}
}

// BeginStage ends the stages before the given one.
func (p *Progress) BeginStage(stage int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.addElapsed()
	for i := range p.r.Stages {
		p.r.Stages[i].Begun, p.r.Stages[i].Ended = i <= stage, i < stage
	}
}

// Advance says how far the running stage is. A job without stages is one.
func (p *Progress) Advance(done, total int64, unit string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.r.Stages == nil && p.r.Rank == 0 {
		p.r.Stages = []wire.Stage{{Begun: true}}
	}
	if s := p.runningStage(); s != nil {
		s.Done, s.Total, s.Unit = done, total, protocol.Clip(unit, maxName)
	}
}

func (p *Progress) runningStage() *wire.Stage {
	if i := slices.IndexFunc(p.r.Stages, func(s wire.Stage) bool { return s.Begun && !s.Ended }); i >= 0 {
		return &p.r.Stages[i]
	}
	return nil
}

// WantsPreview reports whether the job's page has yet to be given its result. It is the same on every task.
func (t *Task) WantsPreview() bool { return !t.w.Assignment.Spec.NoPreview && t.output.preview == nil }

// SetPreview is for package graph. Every task calls it, and the first task's counts.
func (t *Task) SetPreview(preview *wire.Preview) {
	if t.output.preview = preview; t.rank != 0 {
		t.output.preview = new(wire.Preview)
	}
}

// brief returns the task's share of the job's preview: what it was given, or else how its part begins.
func (o *output) brief() *wire.Preview {
	if !o.task.WantsPreview() || o.saved || o.task.w.Assignment.Spec.OutputFormat == "parquet" {
		return o.preview
	}
	return &wire.Preview{Text: string(o.part.head), Size: o.part.digest.Size}
}
