package master_test

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"syscall"
	"testing"
	"time"

	"github.com/lockstep-bsp/lockstep/bsp/private/creds"
	"github.com/lockstep-bsp/lockstep/master"
)

// The benchmarks run each master as a process of its own, with the default settings, so that its cost can be
// told from that of the simulated grooms. The process is this test binary, with processVariable set.
const processVariable = "LOCKSTEP_TEST_MASTER"

type processConfig struct {
	Dir, Store string
	Credential []byte
	Peers      []master.Peer
}

// usage is what a master's process answers to a line on its standard input. Any but an empty line also asks
// for the heap, which takes a collection.
type usage struct {
	CPU                     time.Duration
	Heap                    uint64
	Term, Heartbeats, Ended float64
	Leads                   bool
}

func TestMain(m *testing.M) {
	if config := os.Getenv(processVariable); config == "" {
		m.Run()
	} else if err := runProcess(config); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// runProcess runs a master until its standard input is closed.
func runProcess(config string) error {
	var c processConfig
	if err := json.Unmarshal([]byte(config), &c); err != nil {
		return err
	}
	credential, errCredential := creds.Parse(c.Credential)
	listener, errListener := net.FileListener(os.NewFile(3, "listener"))
	if err := errors.Join(errCredential, errListener); err != nil {
		return err
	}
	m, err := master.New(master.Config{Dir: c.Dir, Store: c.Store, Peers: c.Peers, Credential: credential, Listener: listener})
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(context.Background())
	go func() {
		defer cancel()
		for in, out := bufio.NewScanner(os.Stdin), json.NewEncoder(os.Stdout); in.Scan(); {
			if out.Encode(measure(&node{BSPMaster: m}, in.Text() != "")) != nil {
				return
			}
		}
	}()
	return m.Run(ctx)
}

func measure(n *node, heap bool) usage {
	var used syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &used) // It fails only for a bad argument.
	var memory runtime.MemStats
	if heap {
		runtime.GC()
		runtime.ReadMemStats(&memory)
	}
	return usage{
		CPU: time.Duration(used.Utime.Nano() + used.Stime.Nano()), Heap: memory.HeapAlloc, Leads: n.Leads(),
		Term: metric(n, "term"), Heartbeats: metric(n, "heartbeats_total"), Ended: metric(n, "jobs_ended_total"),
	}
}

type process struct {
	testing.TB
	dir string
	in  io.Writer
	out *json.Decoder
}

func (p *process) ask(line string) (u usage) {
	must(fmt.Fprintln(p.in, line))(p)
	check(p, p.out.Decode(&u))
	return u
}

func (p *process) usage() usage { return p.ask("") }

// startProcesses returns a cluster of three masters, and its leader.
func startProcesses(b *testing.B) (c *cluster, leader *process) {
	c = newCluster(b)
	c.ctx = b.Context()
	var peers []master.Peer
	var sockets []*os.File
	for _, id := range []string{"m1", "m2", "m3"} {
		listener := must(net.Listen("tcp", "127.0.0.1:0"))(b)
		peers, c.addresses = append(peers, master.Peer{ID: id, Address: listener.Addr().String()}), append(c.addresses, listener.Addr().String())
		sockets = append(sockets, must(listener.(*net.TCPListener).File())(b))
		listener.Close()
	}
	var processes []*process
	for i, peer := range peers {
		config := processConfig{filepath.Join(c.dir, peer.ID), c.config.Store, c.issue(creds.Master, peer.ID).PEM(), peers}
		cmd := exec.Command(must(os.Executable())(b))
		cmd.Env = append(os.Environ(), processVariable+"="+string(must(json.Marshal(config))(b)))
		cmd.ExtraFiles, cmd.Stderr = sockets[i:i+1], os.Stderr
		in := must(cmd.StdinPipe())(b)
		processes = append(processes, &process{b, config.Dir, in, json.NewDecoder(must(cmd.StdoutPipe())(b))})
		check(b, errors.Join(cmd.Start(), sockets[i].Close()))
		b.Cleanup(func() { check(b, errors.Join(in.Close(), cmd.Wait())) })
	}
	c.user = c.as(creds.User, "analyst")
	c.until("a master leads", func() bool {
		for _, p := range processes {
			if p.usage().Leads {
				leader = p
			}
		}
		return leader != nil
	})
	return c, leader
}
