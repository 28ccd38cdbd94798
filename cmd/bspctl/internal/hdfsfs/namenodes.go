package hdfsfs

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"slices"
	"strings"
	"time"
)

const (
	// failoverTime is how long a call waits for a namenode to become active. Hadoop's failover controller
	// takes 45 s just to give up on a frozen one.
	failoverTime = 2 * time.Minute
	// maxNamenodeWait bounds the wait for one namenode, so that the other's taking over is noticed.
	maxNamenodeWait = 30 * time.Second
)

// Exceptions of the relay's own. The client drops the message of a class that it knows, and passes on any other.
const (
	unreachable = "lockstep.Unreachable"
	denied      = "lockstep.Denied"
)

// relay stands between the client and a nameservice, and looks like one namenode that never fails.
//
// The client by itself fails a call whose reply does not come, forgets which namenode is active, and does not
// wait for a standby to take over. The relay sends a call again, byte for byte, as Hadoop's own client does:
// namenodes know a repeat by its client and call IDs, also after a failover, so a rename takes effect once.
type relay struct {
	*session
	addresses []string

	greeting []byte
	conn     net.Conn
	address  string
	// served is set once a namenode has served a call, which proves the addresses right.
	served bool
}

// serve answers the client's calls until it hangs up.
func (r *relay) serve(client net.Conn) {
	defer client.Close()
	defer r.hangUp()
	preamble := make([]byte, preambleSize)
	if _, err := io.ReadFull(client, preamble); err != nil {
		return
	}
	identity, err := readFrame(client)
	if err != nil {
		return
	}
	r.greeting = slices.Concat(preamble, identity.encode())
	for {
		request, err := readFrame(client)
		if err != nil {
			return
		}
		var reply frame
		if string(request[1].get(requestMethod)) == "addBlock" {
			reply = r.addBlock(request, r.call)
		} else {
			reply = r.call(request)
		}
		if _, err := client.Write(reply.encode()); err != nil {
			return
		}
	}
}

// call tries each namenode in turn, and goes round again, with twice the wait, while one may yet answer.
func (r *relay) call(request frame) frame {
	start, limit := time.Now(), time.Duration(0)
	// The client renews its lease each second, and its other calls queue behind that.
	hurried := string(request[1].get(requestMethod)) == "renewLease"
	wait, pause := r.patience/4, 10*time.Millisecond
	for {
		var reasons []string
		for _, address := range r.namenodes.bestFirst(r.addresses) {
			reply, err := r.ask(address, request, wait)
			if r.ctx.Err() == nil {
				r.namenodes.note(address, err)
			}
			if err == nil {
				r.served = true
				return reply
			}
			r.hangUp()
			reasons = append(reasons, fmt.Sprintf("%s: %v", address, err))
			limit = max(limit, r.retryFor(err))
			if errors.Is(err, os.ErrDeadlineExceeded) || errors.Is(err, context.DeadlineExceeded) {
				wait = min(2*wait, maxNamenodeWait)
			}
		}
		if hurried || time.Since(start) >= limit || sleep(r.ctx, pause) != nil {
			return exception{unreachable, "no namenode serves: " + strings.Join(reasons, "; ")}.replyTo(request)
		}
		pause = min(2*pause, time.Second)
	}
}

var errStandby = errors.New("it is a standby; a URL that names the nameservice finds the active one")

// retryFor says how long a call that met err is worth repeating. A wrong address should fail soon.
func (r *relay) retryFor(err error) time.Duration {
	_, later := errors.AsType[exception](err)
	op, _ := errors.AsType[*net.OpError](err)
	switch {
	case errors.Is(err, errStandby):
		return 0
	case r.served || later || op != nil && op.Timeout() && op.Op != "dial":
		return failoverTime
	case op != nil && op.Timeout():
		return r.patience
	}
	return 0
}

// ask returns one namenode's last word on a request, which may be an exception, or else why it gave none.
func (r *relay) ask(address string, request frame, wait time.Duration) (frame, error) {
	data := request.encode()
	if r.address != address {
		r.hangUp()
		conn, err := dial(r.ctx, address, wait)
		if err != nil {
			return nil, err
		}
		r.conn, r.address, data = conn, address, slices.Concat(r.greeting, data)
	}
	conn := timeoutConn{r.conn, wait}
	if _, err := conn.Write(data); err != nil {
		return nil, err
	}
	reply, err := readFrame(conn)
	if err != nil {
		return nil, err
	}
	e, failed := thrown(reply)
	switch {
	case !failed:
		return reply, nil
	case e.is("StandbyException") && len(r.addresses) == 1:
		return nil, errStandby
	case e.is("StandbyException"):
		return nil, exception{e.class, "it is a standby"}
	case e.is("RetriableException", "NotReplicatedYetException"):
		return nil, e
	case e.is("AccessControlException", "AuthorizationException"):
		e.class = denied
	}
	if reply[0].number(replyStatus) == statusFatal {
		r.hangUp()
	}
	return e.replyTo(request), nil
}

func (r *relay) hangUp() {
	if r.conn != nil {
		r.conn.Close()
	}
	r.conn, r.address = nil, ""
}
