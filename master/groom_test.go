package master_test

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/lockstep-bsp/lockstep/bsp/private/creds"
	"github.com/lockstep-bsp/lockstep/bsp/private/groomfs"
	"github.com/lockstep-bsp/lockstep/bsp/private/output"
	"github.com/lockstep-bsp/lockstep/bsp/private/protocol"
	"github.com/lockstep-bsp/lockstep/bsp/private/rpc"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
	"github.com/lockstep-bsp/lockstep/sync/group"
)

// groom sends heartbeats as a real one does, but leaves its workers to the test.
type groom struct {
	c          *cluster
	credential *creds.Credential
	master     rpc.Caller
	info       protocol.GroomInfo
	launches   chan *worker
	stops      chan protocol.Stop
	// silence ends its heartbeats, as a crash or a freeze would.
	silence func()

	mu        sync.Mutex
	sequence  uint64
	attempts  []protocol.AttemptReport
	revoked   []string
	masters   []string
	interrupt context.CancelFunc
	// deaf is how many launches it is yet to miss.
	deaf int
}

func (c *cluster) newGroom(name string, slots int) *groom {
	g := &groom{
		c: c, credential: c.issue(creds.Groom, name), launches: make(chan *worker, 64), stops: make(chan protocol.Stop, 64),
		info: protocol.GroomInfo{Name: name, Incarnation: 1, Slots: slots, Memory: 8 << 30, Platform: "linux/amd64", Version: protocol.Version{Protocol: protocol.ClusterProtocol}},
	}
	if len(c.addresses) > 0 {
		g.master = c.connect(g.credential)
	}
	return g
}

// groom returns a groom that has registered.
func (c *cluster) groom(name string, slots int) *groom { return c.newGroom(name, slots).join() }

// serve gives the groom a port, at which it offers a data folder and a line of log for any attempt.
func (g *groom) serve() *groom {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))(g.c)
	g.info.Address, g.info.DataDir = listener.Addr().String(), filepath.Join(g.c.dir, g.info.Name)
	mux := rpc.NewMux()
	data := must(groomfs.Serve(mux, g.info.DataDir))(g.c)
	protocol.ReadLog.Handle(mux, func(_ context.Context, r protocol.LogRequest) (protocol.LogChunk, error) {
		text := fmt.Sprintf("%s in epoch %d\n", g.info.Name, r.Attempt.Epoch)
		return protocol.LogChunk{Bulk: rpc.Bulk{Data: []byte(text[r.Offset:])}, Next: int64(len(text))}, nil
	})
	g.c.background(func(ctx context.Context) error {
		rpc.Server{Credential: g.credential, Mux: mux, Log: slog.New(slog.DiscardHandler)}.Serve(ctx, listener)
		return data.Close()
	})
	return g
}

func (g *groom) join() *groom {
	g.c.Helper()
	check(g.c, g.beat(g.c.ctx))
	g.silence = g.c.background(func(ctx context.Context) error {
		for ctx.Err() == nil {
			if rpc.CodeOf(g.beat(ctx)) != "" {
				time.Sleep(10 * time.Millisecond)
			}
		}
		return nil
	})
	return g
}

// restart replaces the groom's process with one that knows of no attempt.
func (g *groom) restart() {
	g.silence()
	g.attempts, g.sequence = nil, 0
	g.info.Incarnation++
	g.join()
}

func (g *groom) leave() {
	g.silence()
	r := g.report(func() {})
	r.Leaving = true
	must(protocol.Heartbeat.Call(g.c.ctx, g.master, r))(g.c)
}

func (g *groom) report(interrupt context.CancelFunc) protocol.GroomReport {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.sequence++
	g.interrupt = interrupt
	return protocol.GroomReport{Groom: g.info, Sequence: g.sequence, Attempts: slices.Clone(g.attempts), Masters: g.masters, Revocations: len(g.revoked)}
}

func (g *groom) beat(ctx context.Context) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	d, err := protocol.Heartbeat.Call(ctx, g.master, g.report(cancel))
	g.mu.Lock()
	defer g.mu.Unlock()
	if d.Revoked != nil {
		g.revoked = d.Revoked
	}
	if d.Masters != nil {
		g.masters = d.Masters
	}
	if leader, ok := g.master.(*rpc.Leader); ok {
		leader.Learn(d.Masters)
	}
	for _, stop := range d.Stop {
		g.attempts = slices.DeleteFunc(g.attempts, func(a protocol.AttemptReport) bool { return a.Attempt == stop.Attempt })
		select {
		case g.stops <- stop:
		default:
		}
	}
	for _, a := range d.Launch {
		if g.deaf--; g.deaf < 0 {
			g.attempts = append(g.attempts, protocol.AttemptReport{Attempt: a.Attempt, Member: a.Member})
			g.launches <- &worker{g, a}
		}
	}
	return err
}

// change alters what the groom reports, and reports it at once.
func (g *groom) change(change func()) {
	g.mu.Lock()
	defer g.mu.Unlock()
	change()
	g.interrupt()
}

func (g *groom) launched() *worker {
	g.c.Helper()
	return receive(g.c, "a launch on groom "+g.info.Name, g.launches)
}

func (g *groom) stopped() protocol.Stop {
	g.c.Helper()
	return receive(g.c, "a stop on groom "+g.info.Name, g.stops)
}

// worker is one launched worker.
type worker struct {
	g *groom
	protocol.Assignment
}

func (w *worker) report(change func(*protocol.AttemptReport)) {
	w.g.change(func() {
		if i := slices.IndexFunc(w.g.attempts, func(a protocol.AttemptReport) bool { return a.Attempt == w.Attempt }); i >= 0 {
			change(&w.g.attempts[i])
		}
	})
}

func (w *worker) fail(f protocol.Failure) {
	w.report(func(r *protocol.AttemptReport) { r.State, r.Failure = protocol.Failed, &f })
}

func (w *worker) arrive(superstep int64, kind group.Kind) error {
	a := group.Arrival{Job: string(w.Attempt.Job), Epoch: w.Attempt.Epoch, Member: w.Member, Barrier: group.Barrier{Superstep: superstep, Kind: kind}}
	if kind == group.Save {
		for _, rank := range w.Ranks() {
			a.Parts = append(a.Parts, group.Part{Task: rank})
		}
	}
	return errorOf(protocol.Arrive.Call(w.g.c.ctx, w.g.master, a))
}

// save writes the worker's files of a checkpoint, without committing it.
func (w *worker) save(superstep int64) error {
	name := fmt.Sprint(protocol.CheckpointPrefix(w.Attempt.Epoch, superstep), w.Member)
	return os.WriteFile(filepath.Join(w.CheckpointFolder, name), nil, 0o666)
}

// finish writes a line for each task, passes the finish barrier and reports the worker done.
func (w *worker) finish(superstep int64) error {
	var tasks []protocol.TaskReport
	for _, rank := range w.Ranks() {
		name, line := output.PartName(rank, ""), fmt.Sprintf("task %d\n", rank)
		if err := os.WriteFile(filepath.Join(w.OutputFolder, name), []byte(line), 0o666); err != nil {
			return err
		}
		task := protocol.TaskReport{
			Rank: rank, Superstep: superstep, Part: name, PartSize: int64(len(line)), Counters: map[string]int64{"lines": 1},
			Seconds: wire.Seconds{Compute: float64(rank + 1)}, Summary: []wire.Fact{{Name: "by", Value: fmt.Sprint(rank)}},
		}
		task.PartChecksum = output.PartOf(name, []byte(line)).Checksum
		task.Timeline.Add(superstep, wire.Span{Active: int64(rank + 1)})
		tasks = append(tasks, task)
	}
	if err := w.arrive(superstep, group.Finish); err != nil {
		return err
	}
	w.report(func(r *protocol.AttemptReport) { r.State, r.Tasks = protocol.Done, tasks })
	return nil
}

// crew is all the workers of an attempt.
type crew []*worker

// started returns the next attempt on the grooms, past its start barrier.
func started(grooms ...*groom) (workers crew) {
	grooms[0].c.Helper()
	for _, g := range grooms {
		workers = append(workers, g.launched())
	}
	return workers.each(func(w *worker) error {
		w.report(func(r *protocol.AttemptReport) { r.State = protocol.Working })
		return w.arrive(0, group.Start)
	})
}

func (workers crew) each(do func(*worker) error) crew {
	c := workers[0].g.c
	c.Helper()
	var all errgroup.Group
	for _, w := range workers {
		all.Go(func() error { return do(w) })
	}
	check(c, all.Wait())
	return workers
}

func (workers crew) step(superstep int64) crew {
	return workers.each(func(w *worker) error { return w.arrive(superstep, group.Step) })
}

func (workers crew) checkpoint(superstep int64) crew {
	workers.each(func(w *worker) error { return w.save(superstep) })
	return workers.each(func(w *worker) error { return w.arrive(superstep, group.Save) })
}

func (workers crew) finish(superstep int64) {
	workers.each(func(w *worker) error { return w.finish(superstep) })
}

// succeed finishes the attempt, and returns its job's final status.
func (workers crew) succeed(superstep int64) wire.JobStatus {
	workers.finish(superstep)
	return workers[0].g.c.await(workers[0].Attempt.Job, wire.Succeeded)
}
