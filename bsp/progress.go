package bsp

import (
	"fmt"

	"github.com/lockstep-bsp/lockstep/bsp/internal/worker"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
)

// Phase is a part of a job's time.
type Phase string

// The phases that a job's summary shows.
const (
	Load    = Phase(worker.Load)
	Compute = Phase(worker.Compute)
	Write   = Phase(worker.Write)
)

// Phase counts the task's time from now on towards a phase. A task begins in [Compute].
func (p *Peer) Phase(phase Phase) { p.task().Progress().Enter(worker.Phase(phase)) }

// Logf writes a line that `bspctl job logs` shows, with the task's rank. What a program prints to
// standard output or standard error goes there too.
func (p *Peer) Logf(format string, args ...any) { p.task().Log(fmt.Sprintf(format, args...)) }

// Count adds n to a counter. The job's status shows each counter's sum over all tasks. A task may have 256.
func (p *Peer) Count(name string, n int64) { p.Fail(p.task().Progress().Count(name, n)) }

// Summarize sets a line of the job's summary, which may have 256. Only calls on rank 0 count.
func (p *Peer) Summarize(name, value string) { p.Fail(p.task().Progress().Summarize(name, value)) }

// Activity adds to this superstep's figures on the dashboard: the items, such as vertices, that the
// task worked on, and the messages that it sent other than through queues.
func (p *Peer) Activity(active, messages int64) { p.task().Progress().Activity(active, messages) }

// Progress says how much of its work the job, or its running stage, has done, as in Progress(3, 20, "iterations").
// The dashboard shows a bar, unless total is 0 for not known. Only calls on rank 0 count.
func (p *Peer) Progress(done, total int, unit string) {
	p.task().Progress().Advance(int64(done), int64(total), unit)
}

// Stages gives the names and the options of the parts of a job that follow each other. The dashboard lists up to 64,
// with their times. Only calls on rank 0 count.
func (p *Peer) Stages(stages ...wire.Stage) { p.task().Progress().Stages(stages) }

// BeginStage begins the stage with that index among [Peer.Stages], and ends those before it.
func (p *Peer) BeginStage(i int) { p.task().Progress().BeginStage(i) }
