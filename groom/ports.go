package groom

import (
	"fmt"
	"net"
	"strconv"
)

// meshPorts opens the sockets on which workers accept each other's links.
type meshPorts struct {
	bindHost, advertisedHost string
	// first and last are both 0 for any free port.
	first, last int
}

func newMeshPorts(listen, advertise, ports string) (*meshPorts, error) {
	m := new(meshPorts)
	var err error
	if m.bindHost, _, err = net.SplitHostPort(listen); err != nil {
		return nil, err
	}
	if m.advertisedHost, _, err = net.SplitHostPort(advertise); err != nil {
		return nil, fmt.Errorf("the advertised address: %w", err)
	}
	if ports != "" {
		_, err := fmt.Sscanf(ports+"\n", "%d-%d\n", &m.first, &m.last)
		if err != nil || m.first < 1 || m.last < m.first || m.last > 65535 {
			return nil, fmt.Errorf("the mesh ports are %q, want a range such as 7100-7199", ports)
		}
	}
	return m, nil
}

// listen returns a socket and the address at which other machines reach it.
func (m *meshPorts) listen() (*net.TCPListener, string, error) {
	var err error
	for port := m.first; port <= m.last; port++ {
		var l net.Listener
		if l, err = net.Listen("tcp", net.JoinHostPort(m.bindHost, strconv.Itoa(port))); err == nil {
			return l.(*net.TCPListener), net.JoinHostPort(m.advertisedHost, strconv.Itoa(l.Addr().(*net.TCPAddr).Port)), nil
		}
	}
	return nil, "", fmt.Errorf("no free port for a worker: %w", err)
}
