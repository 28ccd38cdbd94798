package main

import (
	"crypto/tls"
	"encoding/json"
	"fmt"
	"net/http"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/lockstep-bsp/lockstep/bsp/private/config"
	"github.com/lockstep-bsp/lockstep/bsp/private/rpc"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
	"github.com/lockstep-bsp/lockstep/cmd/internal/bspctltest"
)

func TestWaitingJobsKeepTheirOrderAcrossAFailover(t *testing.T) {
	t.Parallel()
	c, probe := bspctltest.StartCluster(t, 3, 1, 1), bspctltest.Probe(t)
	hold := c.Write("hold", "")
	c.AwaitJob(c.Submit(probe, "--name", "running", "--", "-hold", hold), "the first job to take the slot", computing)
	ids := map[string]wire.JobID{}
	for _, name := range []string{"low 1", "normal 1", "very-high 1", "normal 2", "very-low 1", "high 1", "low 2"} {
		ids[name] = c.Submit(probe, "--name", name, "--priority", strings.Fields(name)[0])
	}
	c.Run("job", "priority", string(ids["low 2"]), "high")

	c.Signal(c.Leader().PID, syscall.SIGKILL)
	remove(t, hold)
	for _, id := range ids {
		c.AwaitJob(id, "every job to run", succeeded)
	}
	jobs := bspctltest.JSON[[]wire.JobStatus](c.Shell, "job", "list")
	slices.SortFunc(jobs, func(a, b wire.JobStatus) int { return a.StartedAt.Compare(*b.StartedAt) })
	var order []string
	for _, job := range jobs {
		order = append(order, job.Name)
	}
	if want := []string{"running", "very-high 1", "high 1", "low 2", "normal 1", "normal 2", "low 1", "very-low 1"}; !slices.Equal(order, want) {
		t.Errorf("jobs started in the order %q, want %q", order, want)
	}
}

// startDaemon issues a credential and runs a daemon by its flags, on free ports. It returns its addresses.
func startDaemon(t *testing.T, c *bspctltest.Cluster, role, name string, flags ...string) (p *bspctltest.Process, address, metrics string) {
	c.Run("cert", "issue", role, name, "--authority", filepath.Join(c.Folder, "authority.pem"))
	p = c.Start(append([]string{role, "run", "--credential", name + ".pem", "--dir", name,
		"--listen", "127.0.0.1:0", "--metrics", "127.0.0.1:0", "--log-format", "json"}, flags...)...)
	p.AwaitStderr("serving metrics")
	addresses := map[string]string{}
	for line := range strings.Lines(p.AwaitStderr("\n")) {
		var entry struct{ Msg, Address string }
		if err := json.Unmarshal([]byte(line), &entry); err != nil {
			t.Fatalf("the log line %q: %v", line, err)
		}
		addresses[entry.Msg] = entry.Address
	}
	return p, addresses["starting"], addresses["serving metrics and health"]
}

func TestAJobOutlivesEveryMasterAndItsGroom(t *testing.T) {
	t.Parallel()
	c, probe := bspctltest.StartCluster(t, 3, 3, 2), bspctltest.Probe(t)
	hold := c.Write("hold", "")
	job := []string{"--tasks", "4", "--checkpoint-every", "20", "--", "-steps", "400"}
	usual := bspctltest.NewShell(t).Run(append([]string{"submit", probe}, job...)...)

	submit := c.Start(slices.Concat([]string{"submit", probe}, job, []string{"-hold", hold})...)
	id := wire.JobID(strings.Fields(submit.AwaitStderr("\n"))[1])
	began := c.AwaitJob(id, "a checkpoint", checkpointed)

	var addresses []string
	for i, old := range c.Status().Masters {
		name := fmt.Sprint("new-", i)
		_, address, _ := startDaemon(t, c, "master", name, "--store", filepath.Join(c.Folder, "store"))
		c.Run("master", "add", name, address)
		addresses = append(addresses, address)
		c.Env = append(c.Env, "BSP_CLUSTER="+c.Write(name+".toml", string(config.Format("The new masters.",
			map[string]any{"masters": addresses, "credential": filepath.Join(c.Folder, "admin.pem")}))))
		c.Run("master", "remove", old.ID)
		c.Signal(old.PID, syscall.SIGKILL)
	}
	masters := bspctltest.JSON[[]wire.MasterStatus](c.Shell, "master", "list")
	if len(masters) != 3 || slices.ContainsFunc(masters, func(m wire.MasterStatus) bool { return !strings.HasPrefix(m.ID, "new-") }) {
		t.Fatalf("the masters are %+v", masters)
	}

	drained := began.Tasks[0].Groom
	c.Run("groom", "drain", drained, "--now", "--wait")
	remove(t, hold)
	if result := submit.Wait(); result.Status != 0 || result.Stdout != usual {
		t.Fatalf("got %+v, want the output\n%s", result, usual)
	}
	ended := bspctltest.JSON[wire.JobStatus](c.Shell, "job", "status", string(id))
	if ended.ResumedFrom == 0 || slices.ContainsFunc(ended.Tasks, func(task wire.TaskStatus) bool { return task.Groom == drained }) {
		t.Errorf("want a job that resumed from a checkpoint, away from %s; got %+v", drained, ended)
	}
}

func TestTheWayBackFromALostQuorum(t *testing.T) {
	t.Parallel()
	c, probe := bspctltest.StartCluster(t, 3, 1, 1), bspctltest.Probe(t)
	saved := c.Submit(probe)
	c.AwaitJob(saved, "the first job", succeeded)
	c.Run("snapshot", "save", "backup")
	later := c.Submit(probe)
	c.AwaitJob(later, "the second job", succeeded)

	survivor := c.Leader()
	settings := filepath.Join(c.Folder, survivor.ID, "master.toml")
	wantFailure(t, c.Try("master", "recover", "--config", settings, "--others-are-gone"), 1, "in use by process")
	for _, m := range c.Status().Masters {
		c.Signal(m.PID, syscall.SIGKILL)
		bspctltest.Await(t, m.ID+" to end", func() bool { return gone(m.PID) })
	}
	// alone runs the survivor, which must know some jobs and be able to run another.
	alone := func(knows ...wire.JobID) {
		master := c.Start("master", "run", "--config", settings)
		master.AwaitStderr("starting")
		var ids []wire.JobID
		for _, job := range bspctltest.JSON[[]wire.JobStatus](c.Shell, "job", "history") {
			ids = append(ids, job.ID)
		}
		if !slices.Equal(ids, knows) {
			t.Errorf("the history holds %v, want %v", ids, knows)
		}
		c.Run("submit", probe)
		stop(t, master)
	}
	if result := c.Try("master", "recover", "--config", settings); result.Status != 2 ||
		!regexp.MustCompile(`log of `+survivor.ID+` ends at term [1-9]\d*, index [1-9]\d+\.`).MatchString(result.Stderr) {
		t.Errorf("asking where the log ends: %+v", result)
	}
	c.Run("master", "recover", "--config", settings, "--others-are-gone")
	alone(later, saved)

	wantFailure(t, c.Try("snapshot", "restore", "backup", "--config", settings), 1)
	remove(t, filepath.Join(c.Folder, survivor.ID, "state"))
	c.Run("snapshot", "restore", "backup", "--config", settings)
	alone(saved)
}

func TestACallerWithoutACertificateIsRefused(t *testing.T) {
	t.Parallel()
	status := bspctltest.StartCluster(t, 1, 1, 1).Status()
	for _, address := range []string{status.Masters[0].Address, status.Grooms[0].Address} {
		socket, err := tls.Dial("tcp", address, &tls.Config{InsecureSkipVerify: true, NextProtos: []string{rpc.Protocol}})
		if err == nil { // In TLS 1.3 the client learns of it at its first read.
			_, err = socket.Read(make([]byte, 1))
			socket.Close()
		}
		if !strings.Contains(fmt.Sprint(err), "certificate required") {
			t.Errorf("%s: got %v", address, err)
		}
	}
}

func TestMetricsAndHealth(t *testing.T) {
	t.Parallel()
	c := bspctltest.StartCluster(t, 1, 1, 1)
	awaitHealth := func(address string, want int) {
		bspctltest.Await(t, fmt.Sprint("health ", want), func() bool { return fetch(t, "http://"+address+"/health").status == want })
	}

	_, address, master := startDaemon(t, c, "master", "m2", "--store", filepath.Join(c.Folder, "store"))
	if got := fetch(t, "http://"+master+"/health"); got.status != http.StatusServiceUnavailable {
		t.Errorf("a master of no cluster has health %d: %s", got.status, got.body)
	}
	c.Run("master", "add", "m2", address)
	awaitHealth(master, http.StatusOK)
	process, _, groom := startDaemon(t, c, "groom", "g2", "--masters", address, "--slots", "7")
	awaitHealth(groom, http.StatusOK)
	for address, want := range map[string]string{master: "\nlockstep_master_leader 0\n", groom: "\nlockstep_groom_slots 7\n"} {
		if text := fetch(t, "http://"+address+"/metrics").body; !strings.Contains(text, want) || !strings.Contains(text, "\nlockstep_certificate_expiry") ||
			!regexp.MustCompile(`\nlockstep_build_info\{cluster_protocol="\d+",version=".+"\} 1`).MatchString(text) {
			t.Errorf("no %q in\n%s", want, text)
		}
	}

	process.Signal(syscall.SIGTERM)
	if result := process.Wait(); result.Status != 0 || len(c.Status().Grooms) != 1 {
		t.Errorf("after SIGTERM the cluster has %+v, and the groom ended with %+v", c.Status().Grooms, result)
	}
}
