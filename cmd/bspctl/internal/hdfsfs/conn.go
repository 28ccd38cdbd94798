package hdfsfs

import (
	"context"
	"net"
	"time"
)

// dial returns a connection that closes when ctx ends.
func dial(ctx context.Context, address string, wait time.Duration) (contextConn, error) {
	conn, err := (&net.Dialer{Timeout: wait}).DialContext(ctx, "tcp", address)
	if err != nil {
		return contextConn{}, err
	}
	return contextConn{conn.(*net.TCPConn), context.AfterFunc(ctx, func() { conn.Close() })}, nil
}

type contextConn struct {
	*net.TCPConn
	release func() bool
}

func (b contextConn) Close() error {
	b.release()
	return b.TCPConn.Close()
}

// timeoutConn fails when its peer is silent for too long. The client's own deadlines would not do: they skip the
// opening of a read, and once one has passed it has passed for the next replica too.
type timeoutConn struct {
	net.Conn
	wait time.Duration
}

func (c timeoutConn) Read(p []byte) (int, error) {
	if err := c.SetReadDeadline(time.Now().Add(c.wait)); err != nil {
		return 0, err
	}
	return c.Conn.Read(p)
}

func (c timeoutConn) Write(p []byte) (int, error) {
	if err := c.SetWriteDeadline(time.Now().Add(c.wait)); err != nil {
		return 0, err
	}
	return c.Conn.Write(p)
}

func sleep(ctx context.Context, pause time.Duration) error {
	select {
	case <-time.After(pause):
	case <-ctx.Done():
	}
	return ctx.Err()
}
