package service_test

import (
	"context"
	"errors"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/lockstep-bsp/lockstep/sync/barrier"
	"github.com/lockstep-bsp/lockstep/sync/group"
	"github.com/lockstep-bsp/lockstep/sync/service"
)

// slowLog takes a millisecond of fake time to commit.
type slowLog struct {
	mu      sync.Mutex
	group   group.Group
	entries int
}

func newLog(members int) *slowLog {
	l := new(slowLog)
	l.group.Begin(members)
	return l
}

func (l *slowLog) Group(string) group.Group {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.group
}

func (l *slowLog) Commit(_ context.Context, _ string, r group.Release) error {
	time.Sleep(time.Millisecond)
	l.mu.Lock()
	defer l.mu.Unlock()
	l.entries++
	return l.group.Apply(r)
}

func arrive(ctx context.Context, s *service.Service, member int, superstep int64) <-chan error {
	done := make(chan error, 1)
	go func() {
		_, err := s.Arrive(ctx, group.Arrival{Job: "j", Epoch: 1, Member: member, Barrier: group.Barrier{Superstep: superstep, Kind: group.Step}})
		done <- err
	}()
	return done
}

func TestABarrierWaitsForEveryMember(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		log := newLog(2)
		s := service.New(t.Context(), log)
		first, repeated := arrive(t.Context(), s, 0, 1), arrive(t.Context(), s, 0, 1)
		time.Sleep(time.Hour)
		if len(first)+len(repeated) > 0 {
			t.Fatal("one member that arrived twice released the barrier")
		}
		if err := errors.Join(<-arrive(t.Context(), s, 1, 1), <-first, <-repeated); err != nil || log.entries != 1 {
			t.Fatalf("got %v after %d entries, want one entry", err, log.entries)
		}
	})
}

func TestMembersArriveAgainAtTheNextLeader(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		log := newLog(2)
		term, depose := context.WithCancel(t.Context())
		old := service.New(term, log)
		a, b := arrive(t.Context(), old, 0, 1), arrive(t.Context(), old, 1, 1)
		if err := errors.Join(<-a, <-b); err != nil {
			t.Fatal(err)
		}
		stranded := arrive(t.Context(), old, 0, 2)
		synctest.Wait()
		depose()
		if err := <-stranded; err == nil {
			t.Fatal("a deposed leader released a barrier")
		}

		// Member 1 never heard of the first release, and asks for it again.
		next := service.New(t.Context(), log)
		a = arrive(t.Context(), next, 0, 2)
		if err := errors.Join(<-arrive(t.Context(), next, 1, 1), <-arrive(t.Context(), next, 1, 2), <-a); err != nil || log.entries != 2 {
			t.Fatalf("got %v after %d entries, want two entries", err, log.entries)
		}
	})
}

func TestAnEndedEpochFencesItsMembers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		log := newLog(2)
		s := service.New(t.Context(), log)
		waiting := arrive(t.Context(), s, 0, 1)
		synctest.Wait()
		log.group.End()
		s.End("j", 1)
		log.group.Begin(2)
		for _, err := range []error{<-waiting, <-arrive(t.Context(), s, 1, 1)} {
			if !errors.Is(err, group.ErrFenced) {
				t.Errorf("got %v, want ErrFenced", err)
			}
		}
	})
}

func TestAWindowSharesCommitsAndBoundsTheLead(t *testing.T) {
	const members, supersteps = 3, 200
	for window, most := range map[int]int{0: supersteps + 3, 32: supersteps / 4} {
		synctest.Test(t, func(t *testing.T) {
			log := newLog(members)
			s := service.New(t.Context(), log)
			var running sync.WaitGroup
			for i := range members {
				running.Go(func() {
					m := barrier.NewMember(t.Context(), s, "j", 1, i, window)
					if addresses, err := m.Start(string(rune('a' + i))); !slices.Equal(addresses, []string{"a", "b", "c"}) {
						t.Errorf("Start gave %v, %v", addresses, err)
					}
					for step := int64(1); step <= supersteps; step++ {
						err := m.Step(step)
						if released := log.Group("j").Released.Superstep; err != nil || step > released+int64(window) {
							t.Errorf("window %d: left barrier %d with %d released: %v", window, step, released, err)
						}
					}
					if err := m.Save(supersteps, []group.Part{{Task: i}}); err != nil || len(log.Group("j").Checkpoints) != 1 {
						t.Errorf("Save returned %v before its manifest was committed", err)
					}
					if err := m.Finish(supersteps); err != nil || log.Group("j").Released.Kind != group.Finish {
						t.Errorf("Finish returned %v before its own commit", err)
					}
				})
			}
			running.Wait()
			if log.entries > most || window == 0 && log.entries != most {
				t.Errorf("window %d took %d entries, want %d", window, log.entries, most)
			}
		})
	}
}

func TestQuickSuperstepsTakeTwoCommitsAWindowAndTheLogSoonCatchesUp(t *testing.T) {
	const members, window, supersteps = 2, 64, 1000
	synctest.Test(t, func(t *testing.T) {
		log := newLog(members)
		s := service.New(t.Context(), log)
		var running sync.WaitGroup
		for i := range members {
			running.Go(func() {
				m := barrier.NewMember(t.Context(), s, "j", 1, i, window)
				for step := int64(1); step <= supersteps; step++ {
					time.Sleep(100 * time.Microsecond)
					began := time.Now()
					if err := m.Step(step); err != nil || time.Since(began) > 0 {
						t.Errorf("barrier %d took %v: %v", step, time.Since(began), err)
					}
				}
			})
		}
		running.Wait()
		time.Sleep(20 * time.Millisecond)
		if released := log.Group("j").Released.Superstep; released != supersteps || log.entries != 2*supersteps/window+1 {
			t.Errorf("%d entries released %d barriers", log.entries, released)
		}
	})
}
