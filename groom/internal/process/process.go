// Package process starts worker processes and makes sure that they end, with their children.
package process

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"os/user"
	"strconv"
	"sync"
	"syscall"
	"time"

	"github.com/lockstep-bsp/lockstep/bsp/private/protocol"
	"github.com/lockstep-bsp/lockstep/groom/internal/guard"
)

// drainTimeout bounds the wait for the end of a dead worker's output, which a child that left the
// process group could hold open for ever.
const drainTimeout = time.Second

// User is an account to run workers as.
type User struct {
	Name     string
	UID, GID uint32
	groups   []uint32
}

// LookupUser finds an account by name. It returns nil if that is the current one.
func LookupUser(name string) (*User, error) {
	account, err := user.Lookup(name)
	if err != nil {
		return nil, err
	}
	groups, err := account.GroupIds()
	if err != nil {
		return nil, err
	}
	var ids []uint32
	for _, text := range append([]string{account.Uid, account.Gid}, groups...) {
		id, err := strconv.ParseInt(text, 10, 64) // macOS gives nobody the ID -2.
		if err != nil {
			return nil, err
		}
		ids = append(ids, uint32(id))
	}
	if int(ids[0]) == os.Geteuid() {
		return nil, nil
	}
	return &User{name, ids[0], ids[1], ids[2:]}, nil
}

// Spec describes a worker to start.
type Spec struct {
	Command, Env []string
	Dir          string
	// User is nil for the current one.
	User *User
	// Listener, if set, becomes the worker's mesh socket. Start closes it here.
	Listener *os.File
	// Output receives both standard output and standard error.
	Output io.Writer
}

// Process is a running worker. It is in a process group of its own, which a guard leads.
type Process struct {
	// Socket is the groom's end of the worker's lifeline. The caller closes it.
	Socket     net.Conn
	cmd, guard *exec.Cmd
	output     *os.File
	copying    sync.WaitGroup
}

// Start starts a worker.
func Start(spec Spec) (_ *Process, err error) {
	defer spec.Listener.Close()
	p := &Process{guard: &exec.Cmd{Args: []string{guard.Name}, Env: []string{}, SysProcAttr: &syscall.SysProcAttr{Setpgid: true}}}
	if p.guard.Path, err = guard.Path(); err == nil {
		_, err = p.guard.StdinPipe() // The command holds the pipe open until it is waited for.
	}
	if err == nil {
		err = p.guard.Start()
	}
	if err != nil {
		return nil, fmt.Errorf("starting the worker's guard: %w", err)
	}
	defer func() {
		if err != nil {
			p.killGroup()
		}
	}()
	var theirs *os.File
	if p.Socket, theirs, err = socketPair(); err != nil {
		return nil, err
	}
	defer theirs.Close()
	var output *os.File
	if p.output, output, err = os.Pipe(); err == nil {
		defer output.Close()
		err = p.start(spec, theirs, output)
	}
	if err != nil {
		p.Socket.Close()
		p.output.Close()
		return nil, err
	}
	preferForOOM(p.PID())
	p.copying.Go(func() { _, _ = io.Copy(spec.Output, p.output) }) // It ends at the end or at drainTimeout.
	return p, nil
}

func (p *Process) start(spec Spec, socket, output *os.File) error {
	attributes := &syscall.SysProcAttr{Setpgid: true, Pgid: p.group()}
	if u := spec.User; u != nil {
		attributes.Credential = &syscall.Credential{Uid: u.UID, Gid: u.GID, Groups: u.groups}
	}
	inherited := []*os.File{socket} // These become protocol.GroomDescriptor and protocol.MeshDescriptor.
	if spec.Listener != nil {
		inherited = append(inherited, spec.Listener)
	}
	for pause := time.Millisecond; ; pause *= 2 {
		p.cmd = &exec.Cmd{
			Path: spec.Command[0], Args: spec.Command, Dir: spec.Dir, Env: append(spec.Env, protocol.WorkerVariable+"=1"),
			Stdout: output, Stderr: output, ExtraFiles: inherited, SysProcAttr: attributes,
		}
		// An executable that was just fetched is busy while another launch, between its fork and its
		// exec, holds a copy of the descriptor that wrote it.
		if err := p.cmd.Start(); !errors.Is(err, syscall.ETXTBSY) || pause > time.Second {
			return err
		}
		time.Sleep(pause)
	}
}

func socketPair() (ours net.Conn, theirs *os.File, err error) {
	// The lock keeps another worker from inheriting this one's lifeline.
	syscall.ForkLock.RLock()
	fds, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err == nil {
		syscall.CloseOnExec(fds[0])
		syscall.CloseOnExec(fds[1])
	}
	syscall.ForkLock.RUnlock()
	if err != nil {
		return nil, nil, os.NewSyscallError("socketpair", err)
	}
	file, theirs := os.NewFile(uintptr(fds[0]), "worker"), os.NewFile(uintptr(fds[1]), "groom")
	defer file.Close()
	if ours, err = net.FileConn(file); err != nil {
		theirs.Close()
	}
	return ours, theirs, err
}

// PID returns the worker's process ID.
func (p *Process) PID() int { return p.cmd.Process.Pid }

func (p *Process) group() int { return p.guard.Process.Pid }

// killGroup waits for the guard last, since until then no other process can be given the group's number.
func (p *Process) killGroup() {
	_ = syscall.Kill(-p.group(), syscall.SIGKILL) // It fails if the group is already empty.
	_ = p.guard.Wait()                            // It was killed.
}

// Wait returns once the worker has exited, its children are killed and its output is drained.
// If ctx ends first, the worker has grace to exit before it is killed.
func (p *Process) Wait(ctx context.Context, grace time.Duration) *os.ProcessState {
	exited := make(chan struct{})
	go func() {
		_ = p.cmd.Wait() // The state says more than the error.
		close(exited)
	}()
	select {
	case <-exited:
	case <-ctx.Done():
		select {
		case <-exited:
		case <-time.After(grace):
		}
	}
	p.killGroup()
	_ = p.cmd.Process.Kill() // It may have left the group.
	<-exited
	_ = p.output.SetReadDeadline(time.Now().Add(drainTimeout)) // A pipe always takes a deadline.
	p.copying.Wait()
	p.output.Close()
	return p.cmd.ProcessState
}
