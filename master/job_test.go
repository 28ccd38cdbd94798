package master_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/lockstep-bsp/lockstep/bsp/private/creds"
	"github.com/lockstep-bsp/lockstep/bsp/private/protocol"
	"github.com/lockstep-bsp/lockstep/bsp/private/rpc"
	"github.com/lockstep-bsp/lockstep/bsp/storage"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
	"github.com/lockstep-bsp/lockstep/master"
)

func inputs(urls ...string) (inputs []storage.Input) {
	for _, url := range urls {
		inputs = append(inputs, storage.Input{URL: url})
	}
	return inputs
}

func eventKinds(d wire.JobDetail) string {
	var kinds []string
	for _, e := range d.Events {
		kinds = append(kinds, fmt.Sprintf("%s@%d", e.Kind, e.Superstep))
	}
	return strings.Join(kinds, " ")
}

func TestJobGoesFromSubmitToOutput(t *testing.T) {
	c := start(t, 1)
	g1, g2 := c.groom("g1", 2), c.groom("g2", 2)
	id := c.submit(wire.JobSpec{Tasks: 3, Inputs: inputs(c.write(c.path("in"), "123456789")), Output: c.path("out")})

	workers := started(g1, g2)
	equal(t, "ranks on g1", workers[0].Ranks(), []int{0, 1})
	last := workers[1].Splits[0].Ranges[0]
	equal(t, "the last split", [2]int64{last.Offset, last.Length}, [2]int64{6, 3})
	equal(t, "slots in use", c.describe().Grooms[0].UsedSlots, 2)

	s := workers.step(1).checkpoint(1).step(2).succeed(2)
	equal(t, "superstep", s.Superstep, 2)
	equal(t, "counters", s.Counters, map[string]int64{"lines": 3})
	equal(t, "seconds, which are the slowest task's", s.Seconds.Compute, 3)
	equal(t, "summary, which is rank 0's", s.Summary, []wire.Fact{{Name: "by", Value: "0"}})
	equal(t, "the stop", g1.stopped(), protocol.Stop{Attempt: workers[0].Attempt, Discard: true})
	c.awaitFiles("in", "_SUCCESS", "part-00000", "part-00001", "part-00002")

	d := c.detail(id)
	equal(t, "events", eventKinds(d), "submitted@0 initialised@0 started@0 checkpoint@1 finished@2 succeeded@2")
	equal(t, "the last task's timeline", d.Timelines[2].Spans[2].Active, 3)
	equal(t, "slots in use", c.describe().Grooms[0].UsedSlots, 0)
}

func TestResultIsKeptForAWhile(t *testing.T) {
	c := start(t, 1, func(c *master.Config) { c.Timings.Sweep, c.Limits.HistoryJobs = 20*time.Millisecond, 1 })
	g := c.groom("g1", 2)
	id := c.submit(wire.JobSpec{Tasks: 2})
	result := func(offset int64) (string, error) {
		reply, err := protocol.Result.Call(c.ctx, c.user, protocol.ResultRequest{ID: id, Offset: offset})
		return string(reply.Data), err
	}
	refused(t, errorOf(result(0)), rpc.Invalid, "has no result")
	started(g).succeed(0)
	c.awaitFiles("result.tsv")
	equal(t, "the result", must(result(0))(t), "task 0\ntask 1\n")
	equal(t, "its tail", must(result(7))(t), "task 1\n")
	equal(t, "its end", must(result(14))(t), "")

	// The history forgets jobs in the order in which they retired, which need not be that in which they ended.
	c.until("the job has retired", func() bool { return metric(c.masters[0], "history_jobs") == 1 })
	must(protocol.Kill.Call(c.ctx, c.user, c.submit(wire.JobSpec{})))(t)
	c.awaitFiles()
	refused(t, errorOf(result(0)), rpc.NotFound, "too old for the history")
}

func TestInitTasksFailsAJobWithItsCause(t *testing.T) {
	c := start(t, 1)
	c.groom("g1", 1)
	contains(t, c.await(c.submit(wire.JobSpec{Inputs: inputs(c.path("absent"))}), wire.JobFailed).Error, "absent: no such file")
	contains(t, c.await(c.submit(wire.JobSpec{Output: c.write(c.path("taken.tsv"), "")}), wire.JobFailed).Error, "already exists")
	c.awaitFiles("taken.tsv")
}

func TestDefaultIsATaskPerGroomAndFewerForASmallInput(t *testing.T) {
	c := start(t, 1)
	for _, name := range []string{"g1", "g2", "g3"} {
		c.groom(name, 4)
	}
	for size, tasks := range map[int64]int{100: 1, 9 << 20: 2, 1 << 30: 3} {
		path := c.write(c.path(fmt.Sprint(size)), "")
		check(t, os.Truncate(path, size))
		equal(t, fmt.Sprintf("tasks for %d bytes", size), len(c.await(c.submit(wire.JobSpec{Inputs: inputs(path)}), wire.Running).Tasks), tasks)
	}
}

func TestSplitsOfThousandsOfFilesStayOutOfTheLogAndOutliveTheLeader(t *testing.T) {
	const files = 3000 // Their names alone are more than an entry of the log can hold.
	c := start(t, 1)
	first := c.write(c.path("in/"+strings.Repeat("n", 200)), "x")
	for i := 1; i < files; i++ {
		check(t, os.Link(first, fmt.Sprint(first, i)))
	}
	g := c.groom("g1", 1)
	id := c.submit(wire.JobSpec{Tasks: 2, Inputs: inputs(c.path("in"))})
	c.awaitReason(id, "the live grooms have 1 in all")
	c.until("initTasks has run", func() bool { return len(c.detail(id).Events) == 2 })

	c.masters[0].kill()
	c.run(c.masters[0])
	workers := started(g, c.groom("g2", 1))
	equal(t, "files", len(workers[0].Splits[0].Ranges)+len(workers[1].Splits[0].Ranges), files)
	check(t, os.RemoveAll(c.path("in")))
	workers.succeed(0)
	c.awaitFiles("result.tsv")
}

func TestTasksRunWhereTheirFileIs(t *testing.T) {
	c := start(t, 1)
	c.newGroom("g1", 4).serve().join()
	holder := c.newGroom("g2", 4).serve().join()
	c.write(filepath.Join(holder.info.DataDir, "edges"), strings.Repeat("1 2\n", 100))
	for tasks, want := range map[int]map[string]int{3: {"g2 true": 3}, 6: {"g2 true": 4, "g1 false": 2}} {
		id := c.submit(wire.JobSpec{Tasks: tasks, Inputs: inputs("groom://edges")})
		got := map[string]int{}
		for _, task := range c.await(id, wire.Running).Tasks {
			got[fmt.Sprint(task.Groom, " ", task.Local)]++
		}
		equal(t, "tasks by groom and locality", got, want)
		must(protocol.Kill.Call(c.ctx, c.user, id))(t)
	}
}

func TestFolderOnTheGroomsIsNeverReadInPart(t *testing.T) {
	c := start(t, 1)
	g1, g2 := c.newGroom("g1", 1).serve().join(), c.newGroom("g2", 1).serve().join()
	c.write(filepath.Join(g1.info.DataDir, "shards", "a"), "a")
	c.write(filepath.Join(g2.info.DataDir, "shards", "b"), "b")
	files := func() int {
		workers := started(g1)
		workers.succeed(0)
		return len(workers[0].Splits[0].Ranges)
	}
	folder := wire.JobSpec{Inputs: inputs("groom://shards")}

	// That is how a groom is restarted without disturbing its jobs.
	must(protocol.Drain.Call(c.ctx, c.admin, protocol.DrainRequest{Groom: "g2"}))(t)
	g2.leave()
	equal(t, "absent grooms", c.describe().Absent, []string{"g2"})
	c.awaitReason(c.submit(folder), "groom g2, which is down")
	g2.restart()
	equal(t, "files once it is back", files(), 2)

	g2.leave()
	c.submit(wire.JobSpec{Inputs: inputs("groom://shards/a")})
	equal(t, "files named one by one", files(), 1)
	c.awaitReason(c.submit(folder), "groom g2, which is down")
	must(protocol.RemoveGroom.Call(c.ctx, c.admin, "g2"))(t)
	equal(t, "files once it is removed", files(), 1)
	equal(t, "absent grooms then", len(c.describe().Absent), 0)
}

func TestStatusShowsWhoIsAwaited(t *testing.T) {
	c := start(t, 1)
	g1, g2 := c.groom("g1", 1), c.groom("g2", 1)
	id := c.submit(wire.JobSpec{Tasks: 2})
	for rank, w := range started(g1, g2).step(7) {
		task := protocol.TaskReport{Rank: rank, Superstep: 7, Phase: "compute", Waiting: rank == 0, Since: time.Second}
		task.Timeline.Add(6, wire.Span{Messages: 5})
		w.report(func(r *protocol.AttemptReport) { r.PID, r.Tasks = 100+rank, []protocol.TaskReport{task} })
	}
	s := c.awaitReason(id, "the barrier awaits task 1 on groom g2")
	equal(t, "phase", s.Phase, "compute")
	equal(t, "tasks", s.Tasks, []wire.TaskStatus{{Groom: "g1", Superstep: 7, PID: 100}, {Groom: "g2", Superstep: 7, PID: 101, Awaited: true}})
	equal(t, "the live timeline", c.detail(id).Timelines[1].Spans[6].Messages, 5)

	must(protocol.Kill.Call(c.ctx, c.user, id))(t)
	equal(t, "the timeline after a kill", c.detail(id).Timelines[1].Spans[6].Messages, 5)
}

func TestLogsFollowEveryAttemptAndNameWhatIsMissing(t *testing.T) {
	c := start(t, 1)
	g1, g2 := c.newGroom("g1", 2).serve().join(), c.newGroom("g2", 1).serve().join()
	id := c.submit(wire.JobSpec{Tasks: 2})
	started(g1, g2)
	logs := must(protocol.Logs.Call(c.ctx, c.user, protocol.LogsRequest{ID: id}))(t)
	equal(t, "pieces", logs.Pieces, []wire.LogPiece{{Groom: "g1", Epoch: 1, Text: "g1 in epoch 1\n"}, {Groom: "g2", Epoch: 1, Text: "g2 in epoch 1\n"}})

	g2.leave()
	started(g1).succeed(0)
	logs = must(protocol.Logs.Call(c.ctx, c.user, protocol.LogsRequest{ID: id, Cursor: logs.Cursor}))(t)
	equal(t, "later pieces", logs.Pieces, []wire.LogPiece{{Groom: "g1", Epoch: 2, Text: "g1 in epoch 2\n"}})
	equal(t, "missing", logs.Missing, []string{"groom g2, epoch 1: the groom is down"})
	equal(t, "ended", logs.Ended, true)
}

func TestListingHasAllLiveJobsAndTheLatestEnded(t *testing.T) {
	c := start(t, 1)
	for i := range 5 {
		if id := c.submit(wire.JobSpec{Name: fmt.Sprint(i)}); i > 0 && i < 4 {
			must(protocol.Kill.Call(c.ctx, c.user, id))(t)
		}
	}
	for ended, want := range map[int]string{0: "40", 2: "4320", 100: "43210"} {
		names := ""
		for _, s := range must(protocol.Jobs.Call(c.ctx, c.user, protocol.JobsRequest{Ended: ended}))(t) {
			names += s.Name
		}
		equal(t, fmt.Sprintf("jobs with %d ended", ended), names, want)
	}
}

func TestOutputFolderThatCannotBeMade(t *testing.T) {
	c := start(t, 1)
	g := c.groom("g1", 1)
	c.files.fail("mkdir", "/data/", syscall.EACCES)
	s := c.await(c.submit(wire.JobSpec{Output: c.path("out")}), wire.JobFailed)
	contains(t, s.Error, "permission denied")
	equal(t, "attempts without permission", s.Epoch, 0)

	c.files.fail("mkdir", "/data/", syscall.ENOSPC)
	c.awaitReason(c.submit(wire.JobSpec{Output: c.path("out.tsv")}), "no space left")
	c.files.hook.Store(nil)
	equal(t, "attempts once there is space", started(g).succeed(0).Epoch, 1)
	c.awaitFiles("out.tsv")
}

func TestEmbeddedMasterLeavesOnlyWhatWasPublished(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	m := must(master.NewEmbedded(c.config))(t)
	stop := c.background(m.Run)
	c.user = m.As(creds.Identity{Role: creds.User, Name: "analyst"})
	c.submit(wire.JobSpec{Output: c.path("whole.tsv")})
	g := c.newGroom("local", 1)
	g.master = m.As(g.credential.Identity)
	started(g.join()).succeed(0)

	id := c.submit(wire.JobSpec{Output: c.path("interrupted")})
	started(g).checkpoint(1)
	stop()
	c.awaitFiles("whole.tsv")
	refused(t, errorOf(protocol.Kill.Call(c.ctx, c.user, id)), rpc.Unavailable, "has stopped")
}

func TestTheProgramOfAScriptIsTheScript(t *testing.T) {
	c := start(t, 1)
	id := c.submit(wire.JobSpec{
		Program: wire.Program{Builtin: protocol.StreamingProgram}, Settings: []wire.Setting{{Name: protocol.ScriptSetting, Value: "kmeans.py"}},
	})
	equal(t, "program", c.detail(id).Program, "kmeans.py")
}
