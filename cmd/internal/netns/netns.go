// Package netns makes machines out of network namespaces, for tests and benchmarks that cut or slow their links.
// It takes Linux, root, iproute2 and util-linux. What it builds has no way out, and ends with the process.
package netns

import (
	"errors"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"strconv"
	"strings"
)

// A Host is a network namespace. The zero value is that of this process.
type Host struct {
	IP string
	// Enter starts a command that runs on it.
	Enter []string

	// The namespace lasts as long as holder, which ends when its input does.
	holder *exec.Cmd
	input  io.Closer
	// A host of a network has a cable that ends at hub.
	hub   *Host
	cable string
}

// Check returns why no network can be made here, or nil.
func Check() error {
	hub, err := NewHost()
	if err != nil {
		return err
	}
	n, err := hub.NewNetwork(0, 1)
	if err == nil {
		err = n.Close()
	}
	return errors.Join(err, hub.Close())
}

// NewHost returns a host that has only a loopback.
func NewHost() (*Host, error) {
	h := &Host{holder: exec.Command("unshare", "--net", "sh", "-c", "echo; exec cat")}
	var complaint strings.Builder
	h.holder.Stderr = &complaint
	input, err1 := h.holder.StdinPipe()
	output, err2 := h.holder.StdoutPipe()
	if err := errors.Join(err1, err2, h.holder.Start()); err != nil {
		return nil, err
	}
	// Until it has spoken, the holder may still be in this process's namespace.
	if _, err := output.Read(make([]byte, 1)); err != nil {
		err = h.holder.Wait()
		return nil, fmt.Errorf("%w: %s", err, strings.TrimSpace(complaint.String()))
	}
	h.input, h.Enter = input, []string{"nsenter", "--net", "--target", strconv.Itoa(h.holder.Process.Pid)}
	if err := h.batch("ip", "link set lo up"); err != nil {
		return nil, errors.Join(err, h.Close())
	}
	return h, nil
}

// Close lets a host from [NewHost] go, once nothing runs on it.
func (h *Host) Close() error { return errors.Join(h.input.Close(), h.holder.Wait()) }

// A Network is some hosts on one bridge.
type Network struct {
	Hosts []*Host
	// HubIP is the address of the host that has the bridge.
	HubIP string

	hub    *Host
	bridge string
}

// NewNetwork joins new hosts to h. Each of its networks needs another id, which gives it its addresses.
func (h *Host) NewNetwork(id, hosts int) (*Network, error) {
	subnet := fmt.Sprintf("10.%d.%d.", id/250, id%250)
	n := &Network{HubIP: subnet + "254", hub: h, bridge: fmt.Sprint("net", id)}
	if err := h.batch("ip", "link add "+n.bridge+" address 02:00:00:00:00:fe up type bridge", "address add "+n.HubIP+"/24 dev "+n.bridge); err != nil {
		return nil, err
	}
	for i := range hosts {
		if err := n.add(fmt.Sprint(subnet, i+1), fmt.Sprint(n.bridge, "-", i)); err != nil {
			return nil, errors.Join(err, n.Close())
		}
	}
	return n, nil
}

func (n *Network) add(address, cable string) error {
	h, err := NewHost()
	if err != nil {
		return err
	}
	h.IP, h.hub, h.cable, n.Hosts = address, n.hub, cable, append(n.Hosts, h)
	if err := n.hub.batch("ip", fmt.Sprint("link add ", cable, " master ", n.bridge, " up type veth peer name eth0 netns ", h.holder.Process.Pid)); err != nil {
		return err
	}
	return h.batch("ip", "address add "+address+"/24 dev eth0", "link set eth0 up")
}

// Close removes the hosts and the bridge.
func (n *Network) Close() (err error) {
	for _, h := range n.Hosts {
		err = errors.Join(err, h.Close())
	}
	return errors.Join(err, n.hub.batch("ip", "link delete "+n.bridge))
}

// Drop loses every packet that h sends to another host, with no error to the sender, by addressing them
// to a network card that does not exist.
func (h *Host) Drop(to *Host) error {
	return h.batch("ip", "neighbour replace "+to.IP+" lladdr 02:00:00:00:00:00 nud permanent dev eth0")
}

// Restore undoes [Host.Drop].
func (h *Host) Restore(to *Host) error {
	return h.batch("ip", "neighbour flush to "+to.IP+" nud all dev eth0")
}

// Hold limits h's link in each direction to a rate, such as "1gbit", or frees it if that is empty.
func (h *Host) Hold(rate string) error {
	queue := "pfifo limit 10000"
	if rate != "" {
		queue = "tbf burst 128kb latency 50ms rate " + rate // The burst must take two segments of 64 KiB.
	}
	return errors.Join(h.batch("tc", "qdisc replace dev eth0 root "+queue), h.hub.batch("tc", "qdisc replace dev "+h.cable+" root "+queue))
}

// batch runs commands of ip or tc on h.
func (h *Host) batch(tool string, commands ...string) error {
	args := slices.Concat(h.Enter, []string{tool, "-batch", "-"})
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Stdin = strings.NewReader(strings.Join(commands, "\n") + "\n")
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s %q: %w: %s", tool, commands, err, out)
	}
	return nil
}
