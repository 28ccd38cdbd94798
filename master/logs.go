package master

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/lockstep-bsp/lockstep/bsp/private/protocol"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
	"github.com/lockstep-bsp/lockstep/master/internal/state"
)

// logPool is how many logs of a job are read at once.
const logPool = 8

// workerLog is the next piece of one worker's log.
type workerLog struct {
	attempt protocol.AttemptID
	groom   string
	chunk   protocol.LogChunk
	err     error
}

func (w *workerLog) key() string { return fmt.Sprintf("%d/%s", w.attempt.Epoch, w.groom) }

func (l *leader) logs(ctx context.Context, r protocol.LogsRequest) (protocol.LogsReply, error) {
	job, err := l.findOwn(ctx, r.ID)
	if err != nil {
		return protocol.LogsReply{}, err
	}
	var logs []workerLog
	for _, a := range job.Attempts {
		for _, groom := range a.Grooms {
			logs = append(logs, workerLog{attempt: protocol.AttemptID{Job: job.ID, Epoch: a.Epoch}, groom: groom})
		}
	}
	var size atomic.Int64
	var reads errgroup.Group
	reads.SetLimit(logPool)
	for i := 0; i < len(logs) && size.Load() < pieceSize; i++ {
		w := &logs[i]
		reads.Go(func() error {
			w.chunk, w.err = l.readLog(ctx, w.groom, protocol.LogRequest{Attempt: w.attempt, Offset: r.Cursor[w.key()]})
			size.Add(int64(len(w.chunk.Data)))
			return nil
		})
	}
	_ = reads.Wait() // Each log keeps its own error.

	reply := protocol.LogsReply{Ended: job.State.Ended(), Cursor: map[string]int64{}}
	maps.Copy(reply.Cursor, r.Cursor)
	for _, w := range logs {
		switch {
		case w.err != nil:
			reply.Missing = append(reply.Missing, fmt.Sprintf("groom %s, epoch %d: %v", w.groom, w.attempt.Epoch, w.err))
		case len(w.chunk.Data) > 0:
			reply.Pieces = append(reply.Pieces, wire.LogPiece{Groom: w.groom, Epoch: w.attempt.Epoch, Text: string(w.chunk.Data)})
			reply.Cursor[w.key()] = w.chunk.Next
		}
	}
	return reply, context.Cause(ctx)
}

func (l *leader) readLog(ctx context.Context, name string, r protocol.LogRequest) (protocol.LogChunk, error) {
	var groom state.Groom
	var live bool
	l.replica.Read(func(s *state.State) { groom, live = s.Groom(name) })
	switch {
	case l.config.embedded():
		return protocol.LogChunk{}, nil // Its groom prints them itself.
	case !live:
		return protocol.LogChunk{}, errors.New("the groom is down")
	}
	conn, err := l.grooms.Dial(ctx, name, groom.Address)
	if err != nil {
		return protocol.LogChunk{}, err
	}
	return protocol.ReadLog.Call(ctx, conn, r)
}
