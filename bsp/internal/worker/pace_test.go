package worker

import (
	"context"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/lockstep-bsp/lockstep/bsp/private/protocol"
	"github.com/lockstep-bsp/lockstep/bsp/storage"
	"github.com/lockstep-bsp/lockstep/sync/group"
)

func TestCheckpointsCostUnderFivePercent(t *testing.T) {
	for _, c := range []struct {
		superstep, cost time.Duration
		size            int64
	}{
		{time.Millisecond, 5 * time.Millisecond, 100},
		{100 * time.Millisecond, 2 * time.Second, 400 << 20},
		{time.Minute, time.Second, 1 << 20},
	} {
		now := time.Unix(0, 0)
		p := pace{since: now}
		var spent time.Duration
		for step := int64(1); step <= 10_000; step++ {
			if now = now.Add(c.superstep); p.due(now, step, func() int64 { return c.size }) {
				p.saved(now, now.Add(c.cost), c.cost, step)
				now, spent = now.Add(c.cost), spent+c.cost
			}
			if elapsed := now.Sub(time.Unix(0, 0)); spent > elapsed/20 {
				t.Fatalf("%+v: checkpoints took %v of the first %v", c, spent, elapsed)
			}
		}
		if spent == 0 {
			t.Errorf("%+v: no checkpoint", c)
		}
	}
}

func TestTheCheckpointsOfARecoveryBeginCloseTogether(t *testing.T) {
	at := func(second int64) time.Time { return time.Unix(second, 0) }
	p := pace{since: at(0), cost: time.Second, recovered: at(0)}
	var got []int64
	for second := range int64(90) {
		if p.due(at(second), second, nil) {
			p.saved(at(second-1), at(second), time.Second, second)
			got = append(got, second)
		}
	}
	if fmt.Sprint(got) != "[2 4 8 16 32 56 80]" {
		t.Errorf("saved after %v seconds", got)
	}
}

func TestCheckpointEveryNSurvivesTurnsOfSeveralSupersteps(t *testing.T) {
	p := pace{every: 4}
	var got [5]int64
	for step, n := int64(3), 0; n < len(got); step += 3 {
		if p.due(time.Time{}, step, nil) {
			p.saved(time.Time{}, time.Time{}, 0, step)
			got[n], n = step, n+1
		}
	}
	if want := [5]int64{6, 9, 12, 18, 21}; got != want {
		t.Errorf("saved at %v, want %v", got, want)
	}
}

// slowLog is a host whose first checkpoint waits a minute for a leader, and a store that keeps nothing.
type slowLog struct {
	storage.FS
	saves int
}

func (*slowLog) Report(context.Context, protocol.AttemptReport) (protocol.Orders, error) {
	return protocol.Orders{}, nil
}

func (l *slowLog) Arrive(_ context.Context, a group.Arrival) (group.Pass, error) {
	if a.Barrier.Kind == group.Save {
		if l.saves++; l.saves == 1 {
			time.Sleep(time.Minute)
		}
	}
	return group.Pass{Released: a.Barrier}, nil
}

func (*slowLog) Create(_ context.Context, url string) (storage.Writer, error) {
	if strings.HasSuffix(url, "-t1") {
		time.Sleep(time.Second)
	}
	return discarding{io.Discard}, nil
}

type discarding struct{ io.Writer }

func (discarding) Commit() error { return nil }
func (discarding) Abort()        {}

func TestTheSlowestTaskSetsThePaceAndAnOutageDoesNot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		log := new(slowLog)
		a := protocol.Assignment{Workers: []string{"g1"}, Placement: []int{0, 0}, Splits: make([]storage.Split, 2), CheckpointFolder: "/c"}
		err := Run(t.Context(), Program{Run: func(t *Task) error {
			t.Supersteps(nil, func(turn int) bool {
				time.Sleep(time.Second)
				return turn < 90
			})
			return nil
		}}, Config{Welcome: protocol.Welcome{Assignment: a}, Host: log, Store: log})
		if err != nil || log.saves != 4 {
			t.Errorf("got %d checkpoints of a second each in 90 seconds, want 4: %v", log.saves, err)
		}
	})
}

// stoppingHost asks for checkpoints, and has a store that is away.
type stoppingHost struct {
	slowLog
	tries []time.Duration
	began time.Time
}

func (*stoppingHost) Report(context.Context, protocol.AttemptReport) (protocol.Orders, error) {
	return protocol.Orders{Checkpoint: true}, nil
}

func (h *stoppingHost) Create(_ context.Context, url string) (storage.Writer, error) {
	if !strings.HasPrefix(url, "/c/") {
		return discarding{io.Discard}, nil
	}
	h.tries = append(h.tries, time.Since(h.began))
	return nil, io.ErrClosedPipe
}

func TestAJobThatIsToStopSavesAtItsNextBarrierButSparesAStoreThatIsAway(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		host := &stoppingHost{began: time.Now()}
		a := protocol.Assignment{Workers: []string{"g1"}, Placement: []int{0}, Splits: make([]storage.Split, 1), CheckpointFolder: "/c"}
		a.Spec.CheckpointEvery = 1000
		err := Run(t.Context(), Program{Run: func(t *Task) error {
			t.Supersteps(nil, func(turn int) bool {
				time.Sleep(300 * time.Millisecond)
				return turn < 7
			})
			return nil
		}}, Config{Welcome: protocol.Welcome{Assignment: a}, Host: host, Store: host, Log: io.Discard})
		if got := fmt.Sprint(host.tries); err != nil || got != "[300ms 1.5s]" {
			t.Errorf("it tried to save after %s: %v", got, err)
		}
	})
}
