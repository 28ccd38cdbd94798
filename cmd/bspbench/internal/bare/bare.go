// Package bare measures what Raft and TLS cost with nothing of Lockstep above them. The other ends are
// children of this process, on loopback, with the certificates and ciphers that a cluster uses.
package bare

import (
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/lockstep-bsp/lockstep/bsp/private/creds"
)

const (
	roleVariable = "BSPBENCH_CHILD"
	protocol     = "bspbench"
)

// Lab is where measurements are made.
type Lab struct {
	// Context ends a measurement early.
	Context context.Context
	// Dir holds the files of a measurement while it runs.
	Dir string
}

// end is one process's side of a measurement.
type end struct {
	ctx        context.Context
	dir        string
	credential *creds.Credential
	listener   net.Listener
}

var roles = map[string]func(end) error{"echo": echo, "sink": sink, "follower": follow}

// ServeIfChild must come first in main. If this package started the process, it plays its part and exits.
func ServeIfChild() {
	role := roles[os.Getenv(roleVariable)]
	if role == nil {
		return
	}
	go func() { // The parent holds the other end, so no child outlives it.
		_, _ = io.Copy(io.Discard, os.Stdin)
		os.Exit(0)
	}()
	e := end{ctx: context.Background(), dir: os.Args[1]}
	var err error
	if e.credential, err = creds.Load(e.credentialFile()); err == nil {
		if e.listener, err = net.FileListener(os.NewFile(3, "listener")); err == nil {
			err = role(e)
		}
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "bspbench child:", err)
		os.Exit(1)
	}
	os.Exit(0)
}

func (e end) credentialFile() string { return filepath.Join(e.dir, "credential.pem") }

// with starts some children in a role, and measures against their addresses.
func (l Lab) with(children int, role string, measure func(e end, addresses []string) (float64, error)) (float64, error) {
	dir, err := os.MkdirTemp(l.Dir, "bare-")
	if err != nil {
		return 0, err
	}
	defer os.RemoveAll(dir)
	authority, err := creds.NewAuthority()
	if err != nil {
		return 0, err
	}
	e := end{ctx: l.Context, dir: dir}
	if e.credential, err = authority.Issue(creds.Master, "bare", time.Hour); err != nil {
		return 0, err
	}
	if err := e.credential.Save(e.credentialFile()); err != nil {
		return 0, err
	}
	var addresses []string
	for range children {
		address, stop, err := e.start(role)
		if err != nil {
			return 0, err
		}
		defer stop()
		addresses = append(addresses, address)
	}
	return measure(e, addresses)
}

func listen() (*net.TCPListener, error) {
	return net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
}

// start runs a child, which inherits a listening socket.
func (e end) start(role string) (address string, stop func(), err error) {
	self, err := os.Executable()
	if err != nil {
		return "", nil, err
	}
	listener, err := listen()
	if err != nil {
		return "", nil, err
	}
	defer listener.Close()
	socket, err := listener.File()
	if err != nil {
		return "", nil, err
	}
	defer socket.Close()
	cmd := exec.CommandContext(e.ctx, self, e.dir)
	cmd.Env, cmd.ExtraFiles, cmd.Stderr = append(cmd.Environ(), roleVariable+"="+role), []*os.File{socket}, os.Stderr
	lifeline, err := cmd.StdinPipe()
	if err != nil {
		return "", nil, err
	}
	return listener.Addr().String(), func() { lifeline.Close(); _ = cmd.Wait() }, cmd.Start()
}

func (e end) dial(address string) (net.Conn, error) {
	return e.credential.Dial(e.ctx, address, protocol, creds.Master)
}

// Accept waits for a connection and its handshake.
func (e end) Accept() (net.Conn, error) {
	socket, err := e.listener.Accept()
	if err != nil {
		return nil, err
	}
	return e.credential.Accept(e.ctx, socket, protocol)
}

// mean returns the seconds that an operation takes, after a tenth as many to warm up.
func mean(n int, operation func() error) (float64, error) {
	var began time.Time
	for i := -1 - n/10; i < n; i++ {
		if i == 0 {
			began = time.Now()
		}
		if err := operation(); err != nil {
			return 0, err
		}
	}
	return time.Since(began).Seconds() / float64(n), nil
}
