package dashboard

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/lockstep-bsp/lockstep/bsp/client"
	"github.com/lockstep-bsp/lockstep/bsp/private/protocol"
	"github.com/lockstep-bsp/lockstep/bsp/private/remote"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
)

const (
	// logLines is shared among a job's workers, though each keeps at least leastLogLines.
	logLines      = 400
	leastLogLines = 3
	lineRunes     = 400
	// logPatience is how long a served page waits for logs. A long one is read over several updates.
	logPatience = 2 * time.Second
	cachedLogs  = 16
)

// Log keeps the last lines of each of a job's workers. The zero value is empty, and it is safe for concurrent use.
type Log struct {
	mu      sync.Mutex
	cursor  map[string]int64
	workers []workerLog
}

type workerLog struct {
	Groom string
	Epoch uint64
	Lines []string
	// Dropped counts the lines before those.
	Dropped int64
}

type logView struct {
	Workers []workerLog
	// Notes say what could not be read.
	Notes []string
	// Behind is true if time ran out before the end of the logs.
	Behind bool
}

// Write adds whole lines from an embedded job, whose groom prints them and serves none.
func (l *Log) Write(lines []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.add(wire.LogPiece{Text: string(lines)})
	return len(lines), nil
}

// read fetches the lines that are new since the last call. A page is of use without them, so it cannot fail.
func (l *Log) read(ctx context.Context, c *client.Client, id wire.JobID) (v logView) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for more := true; more; {
		reply, err := protocol.Logs.Call(ctx, (*remote.Cluster)(c), protocol.LogsRequest{ID: id, Cursor: l.cursor})
		if err != nil {
			if v.Behind = ctx.Err() != nil; !v.Behind {
				v.Notes = []string{err.Error()}
			}
			break
		}
		for _, piece := range reply.Pieces {
			l.add(piece)
		}
		l.cursor, v.Notes, more = reply.Cursor, reply.Missing, len(reply.Pieces) > 0
	}
	share := max(logLines/max(len(l.workers), 1), leastLogLines)
	for i := range l.workers {
		l.workers[i].keep(share)
	}
	v.Workers = slices.Clone(l.workers)
	return v
}

func (l *Log) add(piece wire.LogPiece) {
	i, found := slices.BinarySearchFunc(l.workers, piece, func(w workerLog, p wire.LogPiece) int {
		return cmp.Or(cmp.Compare(w.Epoch, p.Epoch), cmp.Compare(w.Groom, p.Groom))
	})
	if !found {
		l.workers = slices.Insert(l.workers, i, workerLog{Groom: piece.Groom, Epoch: piece.Epoch})
	}
	w := &l.workers[i]
	for line := range strings.Lines(piece.Text) {
		line = strings.TrimRight(line, "\r\n")
		short := fmt.Sprintf("%.*s", lineRunes, line) // a copy, which lets go of the piece
		if len(short) < len(line) {
			short += "…"
		}
		w.Lines = append(w.Lines, short)
	}
	w.keep(logLines)
}

// Number counts the lines that the worker printed before Lines[i].
func (w workerLog) Number(i int) int64 { return w.Dropped + int64(i) }

// keep drops all but the last n lines. It moves none, so that earlier views stay valid.
func (w *workerLog) keep(n int) {
	extra := max(len(w.Lines)-n, 0)
	w.Lines, w.Dropped = w.Lines[extra:], w.Dropped+int64(extra)
}

// logCache holds the logs of the jobs last looked at, so that an update fetches only what is new.
type logCache struct {
	mu   sync.Mutex
	logs map[wire.JobID]*Log
}

func (c *logCache) of(id wire.JobID) *Log {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.logs[id] == nil {
		if c.logs == nil || len(c.logs) == cachedLogs {
			c.logs = map[wire.JobID]*Log{}
		}
		c.logs[id] = new(Log)
	}
	return c.logs[id]
}
