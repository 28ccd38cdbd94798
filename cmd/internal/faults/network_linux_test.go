package faults

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/lockstep-bsp/lockstep/bsp/private/must"
	"github.com/lockstep-bsp/lockstep/cmd/internal/netns"
)

const insideVariable = "LOCKSTEP_FAULTS_NAMESPACE"

// namespaces is true if the tests run in a network namespace of their own, where they may make more.
var namespaces = os.Getenv(insideVariable) != ""

// TestMain starts the tests again in a new network namespace, if it can. Whatever they build there has no
// way out, and goes when they end.
func TestMain(m *testing.M) {
	if namespaces {
		must.Get(0, run("ip", "link", "set", "lo", "up"))
		os.Exit(m.Run())
	}
	if netns.Check() != nil {
		fmt.Println("no network namespaces, so no link will be cut: that takes root, iproute2 and util-linux")
		os.Exit(m.Run())
	}
	// This downloads what bspctl needs while there is still a network.
	must.Get(0, run("go", "list", "-deps", "../../bspctl"))
	cmd := exec.Command(os.Args[0], os.Args[1:]...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWNET, Pdeathsig: syscall.SIGKILL}
	cmd.Env, cmd.Stdout, cmd.Stderr = append(os.Environ(), insideVariable+"=1"), os.Stdout, os.Stderr
	if err := cmd.Run(); err != nil {
		os.Exit(1)
	}
}

func run(command ...string) error {
	if out, err := exec.Command(command[0], command[1:]...).CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w: %s", strings.Join(command, " "), err, out)
	}
	return nil
}

// host is one machine's place on the network.
type host struct {
	ip        string
	namespace *netns.Host
	// listen and advertise are its daemon's addresses.
	listen, advertise string
	// enter starts a command that runs on it.
	enter []string
}

// onPort returns the host for a further daemon on it.
func (h host) onPort(port int) host {
	listen, _, _ := net.SplitHostPort(h.listen)
	h.listen, h.advertise = net.JoinHostPort(listen, strconv.Itoa(port)), net.JoinHostPort(h.ip, strconv.Itoa(port))
	return h
}

var networks atomic.Int32

// newHosts returns machines on a network of their own, which the test can reach.
func newHosts(t testing.TB, n int) []host {
	// Each network has its own addresses, so that a port is still free when its daemon is restarted.
	id := int(networks.Add(1))
	hosts := make([]host, n)
	if !namespaces {
		for i := range hosts {
			ip := fmt.Sprintf("127.%d.%d.%d", 1+os.Getpid()%250, id%250, i+1)
			hosts[i] = host{ip: ip, listen: net.JoinHostPort(ip, "7400"), advertise: net.JoinHostPort(ip, "7400")}
		}
		return hosts
	}

	network := must.Get(new(netns.Host).NewNetwork(id, n))
	t.Cleanup(func() { must.Get(0, network.Close()) })
	for i, h := range network.Hosts {
		hosts[i] = host{ip: h.IP, namespace: h, listen: ":7400", advertise: h.IP + ":7400", enter: h.Enter}
	}
	return hosts
}

func (h host) drop(to host) error    { return h.namespace.Drop(to.namespace) }
func (h host) restore(to host) error { return h.namespace.Restore(to.namespace) }
