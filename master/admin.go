package master

import (
	"bytes"
	"context"
	"crypto/rand"
	"math/big"
	"strings"
	"sync"

	"github.com/lockstep-bsp/lockstep/bsp/private/protocol"
	"github.com/lockstep-bsp/lockstep/bsp/private/rpc"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
	"github.com/lockstep-bsp/lockstep/master/internal/state"
)

// maxSerialBits is the most that X.509 allows.
const maxSerialBits = 160

func (l *leader) cluster(ctx context.Context, _ rpc.None) (wire.ClusterStatus, error) {
	c := wire.ClusterStatus{Grooms: []wire.GroomStatus{}, Scheduler: l.config.Scheduler}
	members, infos := l.members.survey(ctx, describePatience)
	for i, member := range members {
		c.Masters = append(c.Masters, wire.MasterStatus{
			ID: member.ID, Address: member.Address, Leader: member.ID == l.members.self.ID, Joining: member.Joining,
			Up: infos[i].ID != "", PID: infos[i].PID, Version: infos[i].Version.Release,
			Incompatible: infos[i].ID != "" && infos[i].Version.Protocol != protocol.ClusterProtocol,
		})
	}
	l.replica.Read(func(s *state.State) {
		for _, groom := range s.Grooms() {
			c.Grooms = append(c.Grooms, groomStatus(groom))
		}
		used, waiting := s.Shares().Queues, s.WaitQueue().Lengths()
		for _, q := range l.config.Queues {
			c.Queues = append(c.Queues, wire.QueueStatus{Name: q.Name, Slots: q.Slots, UsedSlots: used[q.Name], Waiting: waiting[q.Name]})
		}
		c.Absent, c.Revoked = s.Down(), s.Revoked()
	})
	return c, l.replica.Verify(ctx)
}

func groomStatus(g state.Groom) wire.GroomStatus {
	return wire.GroomStatus{
		ID: g.Name, Address: g.Address, PID: g.PID, Slots: g.Slots, UsedSlots: g.UsedSlots,
		Memory: g.Memory, UsedMemory: g.UsedMemory, Platform: g.Platform, DataDir: g.DataDir, Draining: g.Closed(),
		Version: g.Version.Release,
	}
}

func (l *leader) drain(ctx context.Context, r protocol.DrainRequest) (status wire.GroomStatus, err error) {
	if err := l.term.commit(ctx, &state.Command{Drain: &r}); err != nil {
		return status, err
	}
	l.term.log.Info("groom drained", "groom", r.Groom, "now", r.Now, "undo", r.Undo, "by", rpc.From(ctx).Name)
	l.replica.Read(func(s *state.State) {
		groom, _ := s.Groom(r.Groom)
		status = groomStatus(groom)
	})
	status.ID, status.Draining = r.Groom, !r.Undo
	return status, nil
}

func (l *leader) removeGroom(ctx context.Context, name string) (none rpc.None, err error) {
	if name == "" {
		return none, invalid("the name of the groom is empty")
	}
	if err := l.term.commit(ctx, &state.Command{Remove: name}); err != nil {
		return none, err
	}
	l.term.log.Info("groom removed", "groom", name, "by", rpc.From(ctx).Name)
	return none, nil
}

// revoke refuses the two revocations that could leave nobody able to run the cluster.
func (l *leader) revoke(ctx context.Context, typed string) (none rpc.None, err error) {
	digits := strings.ReplaceAll(strings.TrimSpace(typed), ":", "") // OpenSSL prints capitals, colons and leading zeros.
	number, ok := new(big.Int).SetString(digits[:min(len(digits), maxSerialBits)], 16)
	if !ok || number.Sign() <= 0 || number.BitLen() > maxSerialBits {
		return none, invalid("%.80q is not the serial of a certificate, which is a hexadecimal number", typed)
	}
	serial, caller := number.Text(16), rpc.From(ctx)
	if serial == caller.Serial {
		return none, invalid("that is the certificate of this very call; revoke it with another administrator's")
	}
	_, infos := l.members.survey(ctx, callPatience)
	for _, info := range infos {
		if info.Serial == serial {
			return none, invalid("master %s is using that certificate; remove that master first, or restart it with a new one", info.ID)
		}
	}
	if err := l.term.commit(ctx, &state.Command{Revoke: serial}); err != nil {
		return none, err
	}
	l.term.log.Info("certificate revoked", "serial", serial, "by", caller.Name)
	l.leases.wakeAll()
	return none, nil
}

// backup is the latest snapshot that an administrator asked for.
type backup struct {
	mu   sync.Mutex
	id   string
	data []byte
}

func (l *leader) saveSnapshot(ctx context.Context, r protocol.SnapshotRequest) (reply protocol.SnapshotReply, err error) {
	b := &l.backup
	b.mu.Lock()
	defer b.mu.Unlock()
	if r.ID == "" {
		var saved bytes.Buffer
		if err := l.replica.Barrier(ctx); err != nil {
			return reply, err
		}
		if err := l.replica.Save(&saved); err != nil {
			return reply, err
		}
		r.ID = rand.Text()
		b.id, b.data = r.ID, saved.Bytes()
	}
	switch size := int64(len(b.data)); {
	case r.ID != b.id:
		return reply, rpc.Errorf(rpc.NotFound, "that snapshot is gone, since the leader changed or another was taken")
	case r.Offset < 0 || r.Offset > size:
		return reply, invalid("offset %d is outside the snapshot of %d bytes", r.Offset, size)
	default:
		reply.ID, reply.Size, reply.Data = b.id, size, b.data[r.Offset:min(size, r.Offset+pieceSize)]
		return reply, nil
	}
}
