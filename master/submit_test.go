package master_test

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/lockstep-bsp/lockstep/bsp/private/creds"
	"github.com/lockstep-bsp/lockstep/bsp/private/protocol"
	"github.com/lockstep-bsp/lockstep/bsp/private/rpc"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
	"github.com/lockstep-bsp/lockstep/master"
)

func TestRepeatedSubmitReturnsTheSameJob(t *testing.T) {
	c := start(t, 3)
	request := protocol.SubmitRequest{RequestID: "once", Spec: wire.JobSpec{Program: wire.Program{Builtin: "wcc"}, Output: c.path("out")}}
	id := must(protocol.Submit.Call(c.ctx, c.user, request))(t)
	equal(t, "at once", must(protocol.Submit.Call(c.ctx, c.user, request))(t), id)
	c.leader().kill()
	equal(t, "to the next leader", must(protocol.Submit.Call(c.ctx, c.user, request))(t), id)
	must(protocol.Kill.Call(c.ctx, c.user, id))(t)
	c.until("the job is in the history", func() bool { return metric(c.leader(), "history_jobs") == 1 })
	equal(t, "after it has ended", must(protocol.Submit.Call(c.ctx, c.user, request))(t), id)
	equal(t, "jobs", len(must(protocol.Jobs.Call(c.ctx, c.user, protocol.JobsRequest{Ended: 9}))(t)), 1)

	if other := must(protocol.Submit.Call(c.ctx, c.as(creds.User, "auditor"), request))(t); other == id {
		t.Error("another user's request of the same ID got this user's job")
	}
}

func artifact(name, content string) wire.Artifact {
	return wire.Artifact{Name: name, Digest: fmt.Sprintf("%x", sha256.Sum256([]byte(content))), Size: int64(len(content))}
}

func TestSubmitRefuses(t *testing.T) {
	c := start(t, 1, func(c *master.Config) { c.Queues = []master.Queue{{Name: "default"}, {Name: "small", Slots: 2}} })
	g := c.groom("g1", 1)
	c.submit(wire.JobSpec{})
	program := artifact("program", "code")
	huge := program
	huge.Size = wire.MaxArtifactSize + 1
	folder := filepath.Dir(g.launched().ArtifactFolder)
	for says, spec := range map[string]wire.JobSpec{
		"either a built-in program or":         {Program: wire.Program{Builtin: "x", Executable: &program}},
		"from 1 to 1024":                       {Tasks: wire.MaxTasks + 1},
		"over the limit of 256;":               {Args: []string{strings.Repeat("x", wire.MaxSpecSize)}},
		"over the limit of 1.0 GiB":            {Program: wire.Program{Executable: &huge}},
		"name is over the limit":               {Name: strings.Repeat("x", 257)},
		"may not be negative":                  {Memory: -1},
		"unknown priority":                     {Priority: 3},
		"unknown output format":                {OutputFormat: "../x"},
		"not the name of a file":               {Files: []wire.Artifact{artifact("../x", "")}},
		"not a SHA-256":                        {Files: []wire.Artifact{{Name: "x", Digest: "../x"}}},
		"two side files are named program":     {Files: []wire.Artifact{program, program}},
		"over the limit of 4096 bytes":         {Output: strings.Repeat("/x", 2049)},
		"not an absolute path":                 {Output: "out"},
		"may not hold a user name or a secret": {Inputs: inputs("s3://key:secret@bucket/x")},
		"inside the cluster's store":           {Output: folder + "/results/x"},
		"choose from default, small":           {Queue: "large"},
		"queue small is limited to 2 slots":    {Queue: "small", Tasks: 3},
		"no groom has more than 8.0 GiB":       {Memory: 9 << 30},
		"but the grooms run linux/amd64":       {Program: wire.Program{Executable: &program, Platform: "darwin/arm64"}},
	} {
		refused(t, errorOf(trySubmit(c.ctx, c.user, spec)), rpc.Invalid, says)
	}
	refused(t, errorOf(trySubmit(c.ctx, c.user, wire.JobSpec{Program: wire.Program{Executable: &program}})), rpc.NotFound, "stage it first")
}

func TestWaitQueueIsBounded(t *testing.T) {
	c := start(t, 1, func(c *master.Config) { c.Limits.QueuedJobs = 2 })
	first := c.submit(wire.JobSpec{})
	c.submit(wire.JobSpec{})
	refused(t, errorOf(trySubmit(c.ctx, c.user, wire.JobSpec{})), rpc.Failed, "limit of 2 jobs")
	must(protocol.Kill.Call(c.ctx, c.user, first))(t)
	c.submit(wire.JobSpec{})
}

func TestSecondJobForOneOutputIsRefused(t *testing.T) {
	c := start(t, 1)
	first := c.submit(wire.JobSpec{Output: c.path("a/b")})
	for output, says := range map[string]string{"a/b": "is already that of", "a//b/": "is already that of", "a/b/c": "lies inside", "a": "holds"} {
		refused(t, errorOf(trySubmit(c.ctx, c.user, wire.JobSpec{Output: c.path("") + "/" + output, Overwrite: true})), rpc.Exists, says, string(first))
	}
	c.submit(wire.JobSpec{Output: c.path("a/bc")})
	must(protocol.Kill.Call(c.ctx, c.user, first))(t)
	c.submit(wire.JobSpec{Output: c.path("a/b")})
}

func (c *cluster) stage(a wire.Artifact, offset int64, data string) (protocol.StageReply, error) {
	return protocol.Stage.Call(c.ctx, c.user, protocol.StageRequest{Bulk: rpc.Bulk{Data: []byte(data)}, Artifact: a, Offset: offset})
}

func TestStagingGoesByPiecesAndStartsAgainWithANewLeader(t *testing.T) {
	c := start(t, 1)
	a := artifact("program", "abcdef")
	equal(t, "a question", must(c.stage(a, 0, ""))(t), protocol.StageReply{})
	equal(t, "a piece", must(c.stage(a, 0, "abc"))(t), protocol.StageReply{Next: 3})
	equal(t, "its repeat", must(c.stage(a, 0, "abc"))(t), protocol.StageReply{Next: 3})

	c.masters[0].kill()
	c.run(c.masters[0])
	equal(t, "the next piece, to a new leader", must(c.stage(a, 3, "def"))(t), protocol.StageReply{})
	refused(t, errorOf(c.stage(a, 0, "abcdeX")), rpc.Invalid, "does not match its digest")
	refused(t, errorOf(c.stage(a, 0, "abcdefg")), rpc.Invalid, "longer than the 6 bytes declared")
	equal(t, "all of it", must(c.stage(a, 0, "abcdef"))(t), protocol.StageReply{Done: true, Next: 6})
	equal(t, "a later question", must(c.stage(a, 0, ""))(t).Done, true)
	empty := artifact("empty", "")
	equal(t, "an empty file", must(c.stage(empty, 0, ""))(t).Done, true)

	g := c.groom("g1", 1)
	c.submit(wire.JobSpec{Program: wire.Program{Executable: &a, Platform: "linux/amd64"}, Files: []wire.Artifact{empty}})
	equal(t, "what the groom finds", string(must(os.ReadFile(filepath.Join(g.launched().ArtifactFolder, a.Digest)))(t)), "abcdef")
}

func TestSweepRemovesOrphansAndKeepsWhatJobsNeed(t *testing.T) {
	c := start(t, 1)
	needed, unused := artifact("needed", "1"), artifact("unused", "2")
	must(c.stage(needed, 0, "1"))(t)
	must(c.stage(unused, 0, "2"))(t)
	g := c.groom("g1", 1)
	id := c.submit(wire.JobSpec{Files: []wire.Artifact{needed}, Output: c.path("out.tsv")})
	workers := started(g).checkpoint(1)

	c.masters[0].kill()
	root := filepath.Dir(workers[0].ArtifactFolder)
	for _, orphan := range []string{"jobs/job-gone/state", "results/job-gone/result.tsv", "uploads/1/.lockstep-unfinished-x"} {
		c.write(filepath.Join(root, orphan), "")
	}
	c.write(filepath.Join(c.config.Store, "a-cluster", "artifacts", "theirs"), "")
	timings := &c.masters[0].config.Timings
	timings.Sweep, timings.ArtifactLife = 20*time.Millisecond, time.Millisecond
	c.run(c.masters[0])
	c.awaitFiles(".out.tsv.lockstep-"+string(id), "theirs", needed.Digest, string(id), "state-e1-s1-0")
	workers.succeed(1)
	c.awaitFiles("out.tsv", "theirs")
}
