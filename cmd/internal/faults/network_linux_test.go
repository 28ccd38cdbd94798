package faults

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
)

const insideVariable = "LOCKSTEP_FAULTS_NAMESPACE"

// namespaces is true if the tests run in a network namespace of their own, where they may make more.
var namespaces = os.Getenv(insideVariable) != ""

// TestMain starts the tests again in a new network namespace, if it can. Whatever they build there has no
// way out, and goes when they end.
func TestMain(m *testing.M) {
	if namespaces {
		must(0, run("ip", "link", "set", "lo", "up"))
		os.Exit(m.Run())
	}
	isolated := func(args ...string) *exec.Cmd {
		cmd := exec.Command(args[0], args[1:]...)
		cmd.SysProcAttr = &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWNET, Pdeathsig: syscall.SIGKILL}
		return cmd
	}
	if err := isolated("sh", "-c", "ip link add name one type veth peer name two && ip link add name three type bridge && nsenter --version").Run(); err != nil {
		fmt.Println("no network namespaces, so no link will be cut: that takes root, iproute2 and nsenter")
		os.Exit(m.Run())
	}
	// This downloads what bspctl needs while there is still a network.
	must(0, run("go", "list", "-deps", "../../bspctl"))
	cmd := isolated(os.Args...)
	cmd.Env, cmd.Stdout, cmd.Stderr = append(os.Environ(), insideVariable+"=1"), os.Stdout, os.Stderr
	if err := cmd.Run(); err != nil {
		os.Exit(1)
	}
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func run(command ...string) error {
	if out, err := exec.Command(command[0], command[1:]...).CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w: %s", strings.Join(command, " "), err, out)
	}
	return nil
}

// host is one machine's place on the network.
type host struct {
	ip string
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

	bridge, subnet := fmt.Sprint("net", id), fmt.Sprintf("10.%d.%d.", id/250, id%250)
	must(0, ip(nil, "link add "+bridge+" address 02:00:00:00:00:fe up type bridge", "address add "+subnet+"254/24 dev "+bridge))
	t.Cleanup(func() { must(0, ip(nil, "link delete "+bridge)) })
	for i := range hosts {
		// The namespace lasts as long as this process, which ends when its input does.
		holder := exec.Command("cat")
		holder.SysProcAttr = &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWNET}
		input := must(holder.StdinPipe())
		must(0, holder.Start())
		t.Cleanup(func() { must(0, errors.Join(input.Close(), holder.Wait())) })
		pid, cable, address := strconv.Itoa(holder.Process.Pid), fmt.Sprint(bridge, "-", i), fmt.Sprint(subnet, i+1)
		hosts[i] = host{ip: address, listen: ":7400", advertise: address + ":7400", enter: []string{"nsenter", "--net", "--target", pid}}
		must(0, ip(nil, "link add "+cable+" master "+bridge+" up type veth peer name eth0 netns "+pid))
		must(0, ip(hosts[i].enter, "link set lo up", "address add "+address+"/24 dev eth0", "link set eth0 up"))
	}
	return hosts
}

func ip(enter []string, commands ...string) error {
	args := slices.Concat(enter, []string{"ip", "-batch", "-"})
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Stdin = strings.NewReader(strings.Join(commands, "\n") + "\n")
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("ip %q: %w: %s", commands, err, out)
	}
	return nil
}

// drop loses every packet that h sends to another host, with no error to the sender, by addressing them
// to a network card that does not exist.
func (h host) drop(to host) error {
	return ip(h.enter, "neighbour replace "+to.ip+" lladdr 02:00:00:00:00:00 nud permanent dev eth0")
}

func (h host) restore(to host) error {
	return ip(h.enter, "neighbour flush to "+to.ip+" nud all dev eth0")
}
