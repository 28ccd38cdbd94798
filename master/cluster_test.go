package master_test

import (
	"context"
	"crypto/rand"
	"fmt"
	"io/fs"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/lockstep-bsp/lockstep/bsp/private/creds"
	"github.com/lockstep-bsp/lockstep/bsp/private/protocol"
	"github.com/lockstep-bsp/lockstep/bsp/private/rpc"
	"github.com/lockstep-bsp/lockstep/bsp/storage"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
	"github.com/lockstep-bsp/lockstep/master"
)

// patience is how long a test waits for anything. Only a failing test waits that long.
const patience = time.Minute

// cluster is real masters in this process, on loopback, with grooms that a test scripts.
type cluster struct {
	testing.TB
	ctx       context.Context
	dir       string
	authority *creds.Authority
	config    master.Config
	files     *hookedFS
	masters   []*node
	addresses []string
	// user is "analyst", and admin is "operator".
	user, admin rpc.Caller
}

// node is one master, which a test can stop and start again.
type node struct {
	*master.BSPMaster
	config master.Config
	port   *port
	stop   func()
}

func newCluster(t testing.TB, configure ...func(*master.Config)) *cluster {
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	t.Cleanup(cancel)
	c := &cluster{TB: t, ctx: ctx, dir: t.TempDir(), files: new(hookedFS)}
	c.authority = must(creds.NewAuthority())(t)
	c.config = master.Config{
		Store: filepath.Join(c.dir, "store"), Files: storage.Schemes{"file": c.files},
		// No lease runs out by accident, however loaded the machine.
		Timings: master.Timings{Lease: patience, Backoff: time.Millisecond},
	}
	log := must(os.Create(filepath.Join(c.dir, "log")))(t)
	c.config.Log = slog.New(slog.NewTextHandler(log, &slog.HandlerOptions{Level: slog.LevelDebug}))
	t.Cleanup(func() {
		if log.Close(); t.Failed() {
			t.Logf("the masters logged:\n%s", must(os.ReadFile(log.Name()))(t))
		}
	})
	for _, change := range configure {
		change(&c.config)
	}
	return c
}

// start returns a running cluster of some masters, and lets its test run beside the others.
func start(t *testing.T, masters int, configure ...func(*master.Config)) *cluster {
	t.Parallel()
	return newCluster(t, configure...).found(masters)
}

func shortLease(c *master.Config) { c.Timings.Lease = 1200 * time.Millisecond }

func (c *cluster) found(masters int) *cluster {
	var peers []master.Peer
	for i := range masters {
		peers = append(peers, c.newNode(fmt.Sprint("m", i+1)).peer())
	}
	for _, n := range c.masters {
		n.config.Peers = peers
		c.run(n)
	}
	c.user, c.admin = c.as(creds.User, "analyst"), c.as(creds.Admin, "operator")
	return c
}

func (c *cluster) newNode(id string) *node {
	n := &node{config: c.config, port: newPort(c), stop: func() {}}
	n.config.Log = c.config.Log.With("on", id)
	n.config.Dir, n.config.Credential = filepath.Join(c.dir, id), c.issue(creds.Master, id)
	c.masters, c.addresses = append(c.masters, n), append(c.addresses, n.port.Addr().String())
	return n
}

func (n *node) peer() master.Peer {
	return master.Peer{ID: n.config.Credential.Name, Address: n.port.Addr().String()}
}

func (c *cluster) run(n *node) {
	n.config.Listener = n.port.open()
	m := must(master.New(n.config))(c)
	n.BSPMaster, n.stop = m, c.background(m.Run)
}

// background runs a daemon until the result is called or the test ends.
func (c *cluster) background(run func(context.Context) error) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan error)
	go func() { done <- run(ctx) }()
	stop = sync.OnceFunc(func() {
		cancel()
		if err := <-done; err != nil {
			c.Errorf("Run: %v", err)
		}
	})
	c.Cleanup(stop)
	return stop
}

func (n *node) kill() {
	n.Crash()
	n.stop()
}

func (c *cluster) leader() (leader *node) {
	c.until("a master leads", func() bool {
		for _, n := range c.masters {
			if n.BSPMaster != nil && n.Leads() {
				leader = n
			}
		}
		return leader != nil
	})
	return leader
}

func (c *cluster) issue(role creds.Role, name string) *creds.Credential {
	return must(c.authority.Issue(role, name, time.Hour))(c)
}

func (c *cluster) as(role creds.Role, name string) *rpc.Leader { return c.connect(c.issue(role, name)) }

func (c *cluster) connect(credential *creds.Credential) *rpc.Leader {
	l := rpc.NewLeader(credential, c.addresses)
	c.Cleanup(func() { l.Close() })
	return l
}

func trySubmit(ctx context.Context, as rpc.Caller, spec wire.JobSpec) (wire.JobID, error) {
	if spec.Program == (wire.Program{}) {
		spec.Program.Builtin = protocol.StreamingProgram
	}
	return protocol.Submit.Call(ctx, as, protocol.SubmitRequest{RequestID: rand.Text(), Spec: spec})
}

func (c *cluster) submit(spec wire.JobSpec) wire.JobID {
	c.Helper()
	return must(trySubmit(c.ctx, c.user, spec))(c)
}

func (c *cluster) status(id wire.JobID) wire.JobStatus {
	c.Helper()
	return must(protocol.Job.Call(c.ctx, c.user, protocol.JobRequest{ID: id}))(c).Status
}

func (c *cluster) detail(id wire.JobID) wire.JobDetail {
	c.Helper()
	return must(protocol.Detail.Call(c.ctx, c.user, id))(c)
}

func (c *cluster) describe() wire.ClusterStatus {
	c.Helper()
	return must(protocol.Cluster.Call(c.ctx, c.user, rpc.None{}))(c)
}

// await watches a job until it is in a state. Any other ending fails the test.
func (c *cluster) await(id wire.JobID, want wire.JobState) wire.JobStatus {
	c.Helper()
	for known := wire.JobState(""); ; {
		s := must(protocol.Job.Call(c.ctx, c.user, protocol.JobRequest{ID: id, Watch: true, Known: known}))(c).Status
		if s.State == want {
			return s
		}
		if known = s.State; known.Ended() {
			c.Fatalf("the job ended as %s (%s), want %s", s.State, s.Error, want)
		}
	}
}

func (c *cluster) awaitReason(id wire.JobID, reason string) (s wire.JobStatus) {
	c.Helper()
	c.until("the job's reason is "+reason, func() bool {
		s = c.status(id)
		return strings.Contains(s.Reason, reason)
	})
	return s
}

func (c *cluster) until(what string, holds func() bool) {
	c.Helper()
	for !holds() {
		select {
		case <-time.After(10 * time.Millisecond):
		case <-c.ctx.Done():
			c.Fatalf("waited in vain until %s", what)
		}
	}
}

// path returns a name in the test's folder for inputs and outputs.
func (c *cluster) path(name string) string { return filepath.Join(c.dir, "data", name) }

func (c *cluster) write(path, content string) string {
	c.Helper()
	check(c, os.MkdirAll(filepath.Dir(path), 0o777))
	check(c, os.WriteFile(path, []byte(content), 0o666))
	return path
}

// awaitFiles waits until the test's data folder and the store hold just these files, and no hidden folder.
func (c *cluster) awaitFiles(want ...string) {
	c.Helper()
	var found []string
	defer func() {
		if c.Failed() {
			c.Logf("found %q", found)
		}
	}()
	c.until(fmt.Sprintf("the only files are %q", want), func() bool {
		found = nil
		for _, root := range []string{c.path(""), c.config.Store} {
			// A folder may vanish during the walk.
			_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
				if err == nil && (!entry.IsDir() || entry.Name()[0] == '.' || strings.Contains(path, "/jobs/")) {
					found = append(found, entry.Name())
				}
				return nil
			})
		}
		return strings.Join(found, " ") == strings.Join(want, " ")
	})
}

// port keeps an address for a master that is stopped and started, so that no other test can take it.
type port struct {
	net.Listener
	mu      sync.Mutex
	current *portListener
}

type portListener struct {
	*port
	conns  chan net.Conn
	closed context.Context
	close  context.CancelFunc
}

func newPort(t testing.TB) *port {
	p := &port{Listener: must(net.Listen("tcp", "127.0.0.1:0"))(t)}
	t.Cleanup(func() { p.Close() })
	p.open().Close()
	go func() {
		for {
			conn, err := p.Accept()
			if err != nil {
				return
			}
			p.mu.Lock()
			l := p.current
			p.mu.Unlock()
			select {
			case l.conns <- conn:
			case <-l.closed.Done():
				conn.Close()
			}
		}
	}()
	return p
}

func (p *port) open() net.Listener {
	l := &portListener{port: p, conns: make(chan net.Conn)}
	l.closed, l.close = context.WithCancel(context.Background())
	p.mu.Lock()
	defer p.mu.Unlock()
	p.current = l
	return l
}

func (l *portListener) Accept() (net.Conn, error) {
	select {
	case conn := <-l.conns:
		return conn, nil
	case <-l.closed.Done():
		return nil, net.ErrClosed
	}
}

func (l *portListener) Close() error {
	l.close()
	return nil
}
