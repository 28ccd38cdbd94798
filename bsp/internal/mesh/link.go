package mesh

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"sync"
	"time"

	"github.com/lockstep-bsp/lockstep/bsp/internal/raw"
)

// linkBuffer is one TLS record, so that small frames share one.
const linkBuffer = 16 << 10

// LinkError reports that the worker on another groom cannot be reached.
type LinkError struct {
	Peer string
	Err  error
}

func (e *LinkError) Error() string {
	return fmt.Sprintf("lost the link to the worker on %s: %v", e.Peer, e.Err)
}

func (e *LinkError) Unwrap() error { return e.Err }

// link is the connection to one other worker.
type link struct {
	peer    string
	conn    net.Conn
	timeout time.Duration
	// A peer cannot pass a round without this worker's marker, so it is at most two ahead of the
	// last one taken from here, and the reader never waits.
	deliveries chan delivery
	life       context.Context
	end        context.CancelCauseFunc

	mu    sync.Mutex
	out   *bufio.Writer
	frame [1]header
}

func (m *Mesh) attach(member int, conn net.Conn, timeout time.Duration) {
	l := &link{
		peer: m.Workers[member], conn: conn, timeout: timeout,
		deliveries: make(chan delivery, 2), out: bufio.NewWriterSize(conn, linkBuffer),
	}
	l.life, l.end = context.WithCancelCause(m.intact)
	m.links[member] = l
	m.running.Go(l.ping)
	m.running.Go(func() {
		<-l.life.Done()
		conn.Close()
	})
	m.running.Go(func() {
		for in := bufio.NewReaderSize(l, linkBuffer); ; {
			d, err := m.readRound(in, member)
			if _, full := errors.AsType[*LimitError](err); full {
				m.Fail(err)
				return
			}
			if err != nil {
				// This fails whoever next needs the link. After the last round nobody does.
				l.close(err)
				return
			}
			select {
			case l.deliveries <- d:
			case <-l.life.Done():
			}
		}
	})
}

// Read fails when the peer has sent nothing, not even a ping, for the timeout.
func (l *link) Read(p []byte) (int, error) {
	if err := l.conn.SetReadDeadline(time.Now().Add(l.timeout)); err != nil {
		return 0, err
	}
	n, err := l.conn.Read(p)
	if errors.Is(err, os.ErrDeadlineExceeded) {
		err = fmt.Errorf("silent for %v", l.timeout)
	}
	return n, err
}

func (l *link) ping() {
	ticker := time.NewTicker(l.timeout / 8)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
		case <-l.life.Done():
			return
		}
		l.mu.Lock()
		l.write(header{Kind: framePing}, nil)
		// A peer that has finished may be gone while its last marker is unread, so an error here
		// must not close the link. The writer keeps it for the next send.
		_ = l.out.Flush()
		l.mu.Unlock()
	}
}

// sendBatch returns the bytes that it wrote.
func (l *link) sendBatch(b Batch) (int, error) {
	h := header{Kind: frameBatch, From: uint16(b.From), To: uint16(b.To), Tag: b.Tag}
	h.Shape, h.Messages = b.Shape, int64(b.Count)
	if b.Kept {
		h.Kind = frameKeptBatch
	} else if b.repeat {
		h.Kind, b.Data = frameRepeat, nil
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	written := l.write(h, b.Data)
	if len(b.Data) < linkBuffer {
		return written, nil
	}
	return written, l.flush()
}

func (l *link) sendMarker(marks []Mark) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, mark := range marks {
		l.write(header{Kind: frameMark, MarkHeader: mark.MarkHeader}, mark.Payload)
	}
	return l.flush()
}

// write returns the bytes of the frame. It leaves any error in the writer, which returns it from every later Flush.
func (l *link) write(h header, data []byte) int {
	h.Size = int64(len(data))
	l.frame[0] = h
	_, _ = l.out.Write(raw.Bytes(l.frame[:]))
	if h.packed() {
		return headerBytes + pack(l.out, data, int(h.Messages))
	}
	_, _ = l.out.Write(data)
	return headerBytes + len(data)
}

func (l *link) flush() error {
	if err := l.out.Flush(); err != nil {
		l.close(err)
		return context.Cause(l.life)
	}
	return nil
}

func (l *link) receive(ctx context.Context) (delivery, error) {
	select {
	case d := <-l.deliveries:
		return d, nil
	case <-ctx.Done():
		return delivery{}, context.Cause(ctx)
	case <-l.life.Done():
		if len(l.deliveries) > 0 {
			return <-l.deliveries, nil
		}
		return delivery{}, context.Cause(l.life)
	}
}

func (l *link) close(cause error) { l.end(&LinkError{l.peer, cause}) }
