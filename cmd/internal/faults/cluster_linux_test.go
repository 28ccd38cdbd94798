package faults

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/lockstep-bsp/lockstep/bsp/client"
	"github.com/lockstep-bsp/lockstep/bsp/private/creds"
	"github.com/lockstep-bsp/lockstep/bsp/private/must"
	"github.com/lockstep-bsp/lockstep/bsp/private/rpc"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
	"github.com/lockstep-bsp/lockstep/cmd/internal/bspctltest"
)

// These are shorter than the defaults, so that a run meets more timeouts in less time. The log is kept
// short too, so that restarted masters need snapshots.
const (
	lease        = time.Second
	linkTimeout  = 2500 * time.Millisecond
	masterTables = "[timings]\nelection = '200ms'\nlease = '1s'\nlink_timeout = '2500ms'\nbackoff = '10ms'\nsweep = '1s'\n[limits]\nlog_entries = 100\n"
)

// cluster is three masters and some grooms of two slots, each on a host of its own.
type cluster struct {
	*bspctltest.Shell
	t               testing.TB
	dir             string
	masters, grooms []*daemon
	client          *client.Client
	// leaderCaller returns a new connection that, unlike a client's, never gives up.
	leaderCaller func() *rpc.Leader
	// newGroom adds a groom of the pool to grooms, which is yet to be started.
	newGroom func() *daemon
}

// daemon is a master or a groom. Its methods can be called at any time, in any order.
type daemon struct {
	host
	t         testing.TB
	name, dir string
	command   []string
	// gone is true once it is never to start again, and lost if it had no chance to clean up either.
	gone, lost atomic.Bool
	// terminated is the process that was last sent SIGTERM.
	terminated atomic.Pointer[os.Process]

	mu      sync.Mutex
	process *os.Process
	exited  chan struct{}
}

func startCluster(t testing.TB, grooms int) *cluster {
	c := &cluster{Shell: bspctltest.NewShell(t), t: t, dir: t.TempDir()}
	authority, hosts := must.Get(creds.NewAuthority()), newHosts(t, 3+grooms)
	credential := func(role creds.Role, name string) string {
		path := filepath.Join(c.dir, name+".pem")
		must.Get(0, must.Get(authority.Issue(role, name, time.Hour)).Save(path))
		return path
	}
	file := func(name, content string) string {
		must.Get(0, os.WriteFile(filepath.Join(c.dir, name), []byte(content), 0o600))
		return filepath.Join(c.dir, name)
	}
	var addresses, peers []string
	for i, h := range hosts[:3] {
		addresses, peers = append(addresses, h.advertise), append(peers, fmt.Sprintf("master-%d=%s", i, h.advertise))
	}
	add := func(role creds.Role, name, credential string, h host, flags ...string) *daemon {
		d := &daemon{host: h, t: t, name: name, dir: filepath.Join(c.dir, name)}
		d.command = slices.Concat(h.enter, []string{
			bspctltest.Binary(t), string(role), "run", "--credential", credential, "--dir", d.dir,
			"--listen", h.listen, "--advertise", h.advertise,
		}, flags)
		t.Cleanup(d.kill)
		return d
	}
	tables := file("master.toml", masterTables)
	for i, h := range hosts[:3] {
		name := fmt.Sprint("master-", i)
		c.masters = append(c.masters,
			add(creds.Master, name, credential(creds.Master, name), h, "--config", tables, "--peers", strings.Join(peers, ","), "--store", c.store()))
	}
	flags := []string{"--masters", strings.Join(addresses, ","), "--slots", "2", "--grace", "5s", "--worker-user", must.Get(user.Current()).Username}
	for i, h := range hosts[3:] {
		name := fmt.Sprint("groom-", i)
		c.grooms = append(c.grooms, add(creds.Groom, name, credential(creds.Groom, name), h, flags...))
	}
	pool := credential(creds.Pool, "spot")
	c.newGroom = func() *daemon {
		i := len(c.grooms)
		name := fmt.Sprint("groom-", i)
		must.Get(0, os.Mkdir(filepath.Join(c.dir, name), 0o755))
		file(filepath.Join(name, "member"), name)
		g := add(creds.Groom, name, pool, hosts[3+i%grooms].onPort(7400+i), flags...)
		g.name, c.grooms = "spot:"+name, append(c.grooms, g)
		return g
	}
	for _, d := range c.daemons() {
		d.start()
	}
	t.Cleanup(c.showLogs)

	admin := credential(creds.Admin, "admin")
	c.leaderCaller = func() *rpc.Leader { return rpc.NewLeader(must.Get(creds.Load(admin)), addresses) }
	profile := file("client.toml", fmt.Sprintf("masters = ['%s']\ncredential = '%s'\n", strings.Join(addresses, "', '"), admin))
	c.Env, c.client = append(c.Env, "BSP_CLUSTER="+profile), must.Get(client.Open(profile))
	t.Cleanup(func() { c.client.Close() })
	bspctltest.Await(t, "the cluster to start", func() bool {
		status, err := c.client.Cluster(t.Context())
		return err == nil && len(status.Grooms) == grooms
	})
	return c
}

func (c *cluster) store() string  { return filepath.Join(c.dir, "store") }
func (c *cluster) inputs() string { return filepath.Join(c.dir, "inputs") }

func (c *cluster) daemons() []*daemon { return slices.Concat(c.masters, c.grooms) }

// leader returns the master that last logged that it leads, since the others may be unable to say.
func (c *cluster) leader() *daemon {
	latest, term := c.masters[0], 0
	for _, m := range c.masters {
		log, _ := os.ReadFile(m.dir + ".log")
		if i := strings.LastIndex(string(log), "msg=leading term="); i >= 0 {
			var own int
			if _, _ = fmt.Sscanf(string(log[i:]), "msg=leading term=%d", &own); own > term {
				latest, term = m, own
			}
		}
	}
	return latest
}

// job returns the status of the cluster's only job, or false if there is none or no quick answer.
func (c *cluster) job() (wire.JobStatus, bool) {
	ctx, cancel := context.WithTimeout(c.t.Context(), 2*lease)
	defer cancel()
	jobs, err := c.client.Jobs(ctx, 1)
	if err != nil || len(jobs) == 0 {
		return wire.JobStatus{}, false
	}
	return jobs[0], true
}

// leftovers lists the processes and files of jobs.
func (c *cluster) leftovers() (found []string) {
	for _, g := range c.grooms {
		for _, p := range g.workers() {
			found = append(found, fmt.Sprint("process ", p.Pid))
			_ = p.Release()
		}
		if !g.lost.Load() {
			found = append(found, must.Get(filepath.Glob(filepath.Join(g.dir, "*", "attempts", "*")))...)
		}
	}
	for _, pattern := range []string{"store/*/jobs/*", "store/*/uploads/*/*"} {
		found = append(found, must.Get(filepath.Glob(filepath.Join(c.dir, pattern)))...)
	}
	return append(found, must.Get(filepath.Glob(filepath.Join(c.Dir, ".*")))...)
}

func (c *cluster) awaitClean() {
	for deadline := time.Now().Add(bspctltest.Patience / 4); len(c.leftovers()) > 0; time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			c.t.Fatalf("left behind: %v", c.leftovers())
		}
	}
}

func (c *cluster) showLogs() {
	if !c.t.Failed() {
		return
	}
	var lines []string
	for _, d := range c.daemons() {
		log, _ := os.ReadFile(d.dir + ".log")
		for line := range strings.Lines(string(log)) {
			lines = append(lines, fmt.Sprintf("%.28s %-8s %.300s\n", line, d.name, strings.TrimSpace(line[min(len(line), 29):])))
		}
	}
	slices.Sort(lines)
	c.t.Logf("the daemons' last lines:\n%s", strings.Join(lines[max(0, len(lines)-150):], ""))
}

// start starts the daemon unless it runs or is gone.
func (d *daemon) start() {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.process != nil || d.gone.Load() {
		return
	}
	log := must.Get(os.OpenFile(d.dir+".log", os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600))
	defer log.Close()
	cmd := exec.Command(d.command[0], d.command[1:]...)
	cmd.Stderr, cmd.SysProcAttr = log, &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	must.Get(0, cmd.Start())
	exited := make(chan struct{})
	d.process, d.exited = cmd.Process, exited
	go func() {
		defer close(exited)
		if err := cmd.Wait(); cmd.ProcessState.Exited() && (err != nil || d.terminated.Load() != cmd.Process) {
			d.t.Errorf("%s exited by itself: %v", d.name, err)
		}
	}()
}

func (d *daemon) kill() {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.process != nil {
		_ = d.process.Kill() // If it has exited, that was reported.
		<-d.exited
		d.process = nil
	}
}

// terminate sends SIGTERM. The result waits until the daemon has exited.
func (d *daemon) terminate() (await func()) {
	d.mu.Lock()
	defer d.mu.Unlock()
	process, exited := d.process, d.exited
	if process == nil {
		return func() {}
	}
	d.terminated.Store(process)
	signal([]*os.Process{process}, syscall.SIGTERM)
	return func() {
		<-exited
		d.mu.Lock()
		defer d.mu.Unlock()
		if d.process == process {
			d.process = nil
		}
	}
}

// lose kills a groom for good.
func (d *daemon) lose() {
	d.gone.Store(true)
	d.lost.Store(true)
	d.kill()
}

// processes returns the daemon's process, if it runs.
func (d *daemon) processes() []*os.Process {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.process == nil {
		return nil
	}
	return []*os.Process{d.process}
}

// workers returns the processes that run in the groom's folder, whoever their parent is by now.
// Each is held by a descriptor, so a later signal cannot reach another process with its ID.
func (d *daemon) workers() (found []*os.Process) {
	for _, path := range must.Get(filepath.Glob("/proc/[0-9]*")) {
		if dir, _ := os.Readlink(path + "/cwd"); strings.HasPrefix(dir, d.dir+"/") {
			found = append(found, must.Get(os.FindProcess(must.Get(strconv.Atoi(filepath.Base(path))))))
		}
	}
	return found
}

func signal(processes []*os.Process, s syscall.Signal) {
	for _, p := range processes {
		_ = p.Signal(s) // It may have exited.
	}
}

// cut drops the packets from each of one side to each of the other, until heal is called.
func cut(from, to []*daemon) (heal func()) {
	each := func(change func(a, b host) error) {
		for _, a := range from {
			for _, b := range to {
				if a.ip != b.ip {
					must.Get(0, change(a.host, b.host))
				}
			}
		}
	}
	each(host.drop)
	return func() { each(host.restore) }
}

// partition is cut both ways.
func partition(one, other []*daemon) (heal func()) {
	there, back := cut(one, other), cut(other, one)
	return func() {
		there()
		back()
	}
}
