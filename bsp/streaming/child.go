package streaming

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/private/protocol"
)

// exitPatience is how long a child may take to exit once it has closed a pipe.
const exitPatience = 5 * time.Second

// child is one task's process. It stays in the worker's process group, which the groom measures and kills as one.
type child struct {
	p    *bsp.Peer
	name string

	replies, requests, lifeline pipe
	in                          *bufio.Reader
	out                         *bufio.Writer
	log                         log

	terminate context.CancelFunc
	// exited is closed once the process has ended, its output is logged and state is set.
	exited chan struct{}
	state  *os.ProcessState
}

type pipe struct{ read, write *os.File }

func start(p *bsp.Peer, e *environment) (_ *child, err error) {
	c := &child{p: p, name: filepath.Base(e.key.script), log: log{printf: p.Logf}, exited: make(chan struct{})}
	ctx, terminate := context.WithCancel(p.Context())
	c.terminate = terminate
	defer func() {
		if err != nil {
			c.release()
		}
	}()
	cmd := e.command(ctx, p.Args())
	for _, pipe := range c.pipes() {
		if pipe.read, pipe.write, err = os.Pipe(); err != nil {
			return nil, err
		}
	}
	c.in, c.out = bufio.NewReaderSize(c.requests.read, maxHeader), bufio.NewWriterSize(c.replies.write, 64<<10)
	cmd.ExtraFiles = []*os.File{c.replies.read, c.requests.write, c.lifeline.read} // descriptors 3, 4 and 5
	cmd.Stdout, cmd.Stderr = &c.log, &c.log
	cmd.Cancel, cmd.WaitDelay = func() error { return cmd.Process.Signal(syscall.SIGTERM) }, protocol.StopGrace/2
	if err := cmd.Start(); err != nil {
		return nil, fmt.Errorf("task %s cannot start the interpreter of %s: %w", p.Name(p.Rank()), c.name, err)
	}
	for _, theirs := range cmd.ExtraFiles {
		theirs.Close()
	}
	go func() {
		_ = cmd.Wait() // The state says more than the error.
		c.log.flush()
		c.state = cmd.ProcessState
		// The child's own children may hold the other ends, so that no read or write would end by itself.
		c.requests.read.Close()
		c.replies.write.Close()
		close(c.exited)
	}()
	return c, nil
}

func (c *child) pipes() []*pipe { return []*pipe{&c.replies, &c.requests, &c.lifeline} }

// stop ends the process, if it still runs.
func (c *child) stop() {
	c.terminate()
	<-c.exited
	c.release()
}

func (c *child) release() {
	c.terminate()
	for _, pipe := range c.pipes() {
		pipe.read.Close()
		pipe.write.Close()
	}
}

// write adds a frame to those that go out before the next read.
func (c *child) write(op string, f fields, body []byte) { writeFrame(c.out, op, f, body) }

func (c *child) read() (r request, err error) {
	if err = c.out.Flush(); err == nil {
		r, err = readFrame(c.in)
	}
	if err == nil || errors.Is(err, errProtocol) {
		return r, err
	}
	// A process that is on its way out keeps its own exit status. One that only closed a pipe is of no more use.
	select {
	case <-c.exited:
	case <-time.After(exitPatience):
		c.terminate()
		<-c.exited
	}
	return r, c.failure("before its program had returned")
}

// finish lets the child exit, and says whether it did so well.
func (c *child) finish() error {
	_ = c.out.Flush() // If the child is gone, its exit status says why.
	if <-c.exited; !c.state.Success() {
		return c.failure("after its program had returned")
	}
	return nil
}

// failure explains the exit of the process.
func (c *child) failure(when string) error {
	if err := c.p.Err(); err != nil {
		return err
	}
	// A child that was killed by a signal may succeed in another attempt. One that exited by itself would do so again.
	f := &protocol.Failure{Kind: protocol.Crash, Message: fmt.Sprintf("task %d: %s ended (%v) %s", c.p.Rank(), c.name, c.state, when)}
	if c.state.Exited() {
		f.Kind = protocol.Fatal
	}
	if c.state.Success() {
		f.Message += "; a Python program must end with lockstep.main(run)"
	}
	if tail := c.log.tail(); tail != "" {
		f.Message += ". It last printed:\n" + tail
	}
	return f
}
