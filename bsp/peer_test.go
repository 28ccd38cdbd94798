package bsp_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/bsptest"
)

// onEveryTransport runs a test with all tasks in one worker, and spread over TLS links.
func onEveryTransport(t *testing.T, test func(*testing.T, bsptest.Job)) {
	for _, workers := range []int{1, 3} {
		t.Run(fmt.Sprintf("workers=%d", workers), func(t *testing.T) { test(t, bsptest.Job{Tasks: 4, Workers: workers}) })
	}
}

// passes runs a program that returns an error for whatever it finds wrong.
func passes(t *testing.T, run func(*bsp.Peer) error) {
	onEveryTransport(t, func(t *testing.T, job bsptest.Job) {
		if _, err := bsptest.Run(t.Context(), run, job); err != nil {
			t.Error(err)
		}
	})
}

func same(got, want any) error {
	if !reflect.DeepEqual(got, want) {
		return fmt.Errorf("got %.200s, want %.200s", fmt.Sprint(got), fmt.Sprint(want))
	}
	return nil
}

func TestMessagesComeByRankThenInOrderAndLastOneSuperstep(t *testing.T) {
	// Everyone sends everyone far more than a socket holds, before anyone reads.
	const n = 200_000
	type message struct{ From, Index, Spare int32 }
	passes(t, func(p *bsp.Peer) error {
		q := bsp.NewQueue[message](p, "q")
		for i := range int32(n) {
			q.SendAll(message{From: int32(p.Rank()), Index: i})
			if i == n/2 && bsp.AllReduce(p, q.Len(), bsp.Sum) != 0 {
				return errors.New("a collective delivered messages")
			}
		}
		if err := p.Sync(); err != nil {
			return err
		}
		bsp.AllGather(p, "a collective leaves the queues alone")
		seen := 0
		for from, m := range q.All() {
			if from != seen/n || int(m.From) != from || int(m.Index) != seen%n {
				return fmt.Errorf("message %d is %+v from %d", seen, m, from)
			}
			seen++
		}
		return errors.Join(same(seen, n*p.Size()), same(q.Len(), seen), p.Sync(), same(q.Len(), 0))
	})
}

func TestMessagesWithPointersAreCopiedWhenSent(t *testing.T) {
	type message struct {
		Words []string
		Index map[int]float64
	}
	passes(t, func(p *bsp.Peer) error {
		q, signals := bsp.NewQueue[message](p, "q"), bsp.NewQueue[struct{}](p, "signals")
		m := message{[]string{"a"}, map[int]float64{1: 0.5}}
		q.Send(p.Rank(), m)
		m.Words[0] = "b"
		q.SendBatch(p.Rank(), []message{m, {}})
		signals.SendAll(struct{}{})
		err := p.Sync()
		var got []message
		for _, batch := range q.Batches() {
			got = append(got, batch...)
		}
		return errors.Join(err, same(got, []message{{[]string{"a"}, m.Index}, m, {}}), same(signals.Len(), p.Size()))
	})
}

func TestAggregatorsFoldInRankOrder(t *testing.T) {
	passes(t, func(p *bsp.Peer) error {
		ranks := bsp.NewAggregator(p, "ranks", "", func(a, b string) string { return a + b })
		vector := bsp.NewAggregator(p, "vector", make([]int, 2), func(a, b []int) []int {
			a[0], a[1] = a[0]+b[0], a[1]+b[1]
			return a
		})
		for range 2 {
			ranks.Add(fmt.Sprint(p.Rank()))
			ranks.Add(",")
			vector.Add([]int{1, p.Rank()})
			if err := errors.Join(p.Sync(), same(ranks.Value(), "0,1,2,3,"), same(vector.Value(), []int{4, 6})); err != nil {
				return err
			}
		}
		return errors.Join(p.Sync(), same(vector.Value(), []int{0, 0}))
	})
}

func TestCollectives(t *testing.T) {
	passes(t, func(p *bsp.Peer) error {
		out, want := make([][]int, p.Size()), make([][]int, p.Size())
		words, wantWords := make([][]string, p.Size()), make([][]string, p.Size())
		for other := 1; other < p.Size(); other++ {
			out[other], words[other] = slices.Repeat([]int{p.Rank(), other}, 1000), []string{p.Name(p.Rank())}
		}
		for other := 0; p.Rank() > 0 && other < p.Size(); other++ {
			want[other], wantWords[other] = slices.Repeat([]int{other, p.Rank()}, 1000), []string{p.Name(other)}
		}
		kept := bsp.HandOver(p, out)
		return errors.Join(
			same(bsp.AllToAll(p, words), wantWords),
			same(bsp.AllToAll(p, kept), out),
			same(bsp.AllGather(p, p.Rank()*2), []int{0, 2, 4, 6}),
			same(bsp.AllReduce(p, float64(p.Rank()), bsp.Max), 3.0),
			same(bsp.Broadcast(p, 2, []int{p.Rank()}), []int{2}),
			same(kept, want),
			same(p.Superstep(), 0),
		)
	})
}

func TestTheJobGoesOnWhileMessagesAreInFlight(t *testing.T) {
	passes(t, func(p *bsp.Peer) error {
		hops := bsp.NewQueue[int](p, "hops")
		if p.Rank() == 0 {
			hops.Send(1, 6)
		}
		for range p.Supersteps() {
			for _, left := range hops.All() {
				if left > 0 {
					hops.Send((p.Rank()+1)%p.Size(), left-1)
				}
			}
			p.VoteToHalt()
		}
		return errors.Join(p.Err(), same(p.Superstep(), 8))
	})
}

// everyKindOfState uses each thing that a checkpoint holds, and each place where a barrier can stand.
func everyKindOfState(p *bsp.Peer) error {
	q, total := bsp.NewQueue[[]uint64](p, "q"), bsp.NewAggregator[uint64](p, "total", 0, bsp.Sum)
	fmt.Fprintln(p.Output(), "before")
	p.Count("setups", 1)
	if err := p.Sync(); err != nil {
		return err
	}
	q.SendAll([]uint64{7})
	total.Add(100)
	seed := rand.NewPCG(1, uint64(p.Rank()))
	random, history := rand.New(seed), []uint64(nil)
	p.Keep(seed)
	for turn := range p.Supersteps(&history) {
		for _, numbers := range q.All() {
			history = append(history, numbers...)
		}
		fmt.Fprintln(p.Output(), turn, p.Superstep(), total.Value(), history)
		if turn == 2 && p.Sync() != nil {
			break
		}
		if turn < 5 {
			q.Send(random.IntN(p.Size()), []uint64{random.Uint64N(100)})
		}
		total.Add(uint64(len(history)))
		p.Count("turns", 1)
		p.Summarize("last turn", fmt.Sprint(turn))
		p.VoteToHalt()
	}
	for turn := range p.Supersteps() {
		fmt.Fprintln(p.Output(), "second loop", turn, total.Value())
		p.VoteToHalt()
	}
	return p.Err()
}

func TestCrashingAtEverySuperstepChangesNothing(t *testing.T) {
	var outputs []string
	onEveryTransport(t, func(t *testing.T, job bsptest.Job) {
		bsptest.Check(t, everyKindOfState, job, func(t *testing.T, r bsptest.Result) {
			if err := same(r.Counters, map[string]int64{"setups": 4, "turns": 24}); err != nil {
				t.Error(err)
			}
			outputs = append(outputs, r.Output)
		})
		job.CrashEverySuperstep = true
		if r, err := bsptest.Run(t.Context(), everyKindOfState, job); r.Crashes != 5 {
			t.Errorf("crashed %d times, want 5: %v", r.Crashes, err)
		}
	})
	if outputs[0] != outputs[1] {
		t.Errorf("the placement changed the output:\n%s\n%s", outputs[0], outputs[1])
	}
}

func TestMistakesFailTheJobWithTheirCause(t *testing.T) {
	type secretive struct{ words []string }
	for want, run := range map[string]func(*bsp.Peer) error{
		"in superstep 1, task 2 has returned while task 0 is at the barrier": func(p *bsp.Peer) error {
			if err := p.Sync(); err != nil || p.Rank() == 2 {
				return err
			}
			return p.Sync()
		},
		"in superstep 0, task 3 called AllGather while task 0 called AllReduce": func(p *bsp.Peer) error {
			if p.Rank() == 3 {
				bsp.AllGather(p, 1)
			}
			bsp.AllReduce(p, 1, bsp.Sum)
			return nil
		},
		"task 0 and task 1 called Broadcast with different types or roots": func(p *bsp.Peer) error {
			bsp.Broadcast(p, p.Rank(), 1)
			return nil
		},
		`queue "q" has type float64 in task 1, and another type`: func(p *bsp.Peer) error {
			if p.Rank() != 1 {
				bsp.NewQueue[int](p, "q").Send(1, 1)
				return p.Sync()
			}
			err := p.Sync()
			for range bsp.NewQueue[float64](p, "q").All() {
				err = errors.New("read an int as a float")
			}
			return err
		},
		"bsp_test.secretive.words is unexported": func(p *bsp.Peer) error {
			bsp.NewQueue[secretive](p, "q").SendAll(secretive{words: nil})
			return nil
		},
		"cannot be checkpointed: got a int, want a pointer": func(p *bsp.Peer) error {
			for range p.Supersteps(1) {
				p.VoteToHalt()
			}
			return nil
		},
		`queue "q": no task has rank 4 in a job of 4`: func(p *bsp.Peer) error {
			bsp.NewQueue[int](p, "q").Send(p.Size(), 1)
			return nil
		},
		"peer_test.go": func(p *bsp.Peer) error {
			if p.Rank() == 1 {
				panic("the stack names this file")
			}
			for {
				_ = p.Sync() // Ignoring the error must not keep the task alive.
			}
		},
		"a task may have 256 counters": func(p *bsp.Peer) error {
			for i := range 1000 {
				p.Count(fmt.Sprint(i), 1)
			}
			return nil
		},
	} {
		onEveryTransport(t, func(t *testing.T, job bsptest.Job) {
			if _, err := bsptest.Run(t.Context(), run, job); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v, want %q", err, want)
			}
		})
	}
}

func TestATaskThatLeftItsLoopAloneIsNamedAtTheCheckpoint(t *testing.T) {
	_, err := bsptest.Run(t.Context(), func(p *bsp.Peer) error {
		for range p.Supersteps() {
			if p.Rank() == 1 {
				break
			}
		}
		for range p.Supersteps() {
			p.VoteToHalt()
		}
		return p.Err()
	}, bsptest.Job{Tasks: 2, CrashEverySuperstep: true, MaxSupersteps: 9})
	if err == nil || !strings.Contains(err.Error(), "task 1 is in its loop 2 while task 0 is in its loop 1") {
		t.Errorf("got %.200v", err)
	}
}

func TestAKillEndsTheContextAndRunsDeferredCalls(t *testing.T) {
	onEveryTransport(t, func(t *testing.T, job bsptest.Job) {
		ctx, kill := context.WithCancel(t.Context())
		var cleaned atomic.Int64
		_, err := bsptest.Run(ctx, func(p *bsp.Peer) error {
			defer cleaned.Add(1)
			if bsp.AllGather(p, 0); p.Rank() == 0 {
				kill()
				<-p.Context().Done()
				return nil
			}
			bsp.AllGather(p, 0)
			t.Error("a collective returned although task 0 never called it")
			return nil
		}, job)
		if !errors.Is(err, context.Canceled) || cleaned.Load() != 4 {
			t.Errorf("got %v after %d cleanups", err, cleaned.Load())
		}
	})
}

func TestArgumentsOverrideSettings(t *testing.T) {
	job := bsptest.Job{Settings: map[string]string{"k": "3", "rounds": "5", "undirected": "true"}, Args: []string{"--rounds", "9"}}
	r, err := bsptest.Run(t.Context(), func(p *bsp.Peer) error {
		flags := flag.NewFlagSet("", flag.ExitOnError)
		k, rounds := flags.Int("k", 1, ""), flags.Int("rounds", 1, "")
		err := p.ParseFlags(flags)
		fmt.Fprint(p.Output(), *k, *rounds)
		return err
	}, job)
	if r.Output != "3 9" {
		t.Errorf("got %q, %v", r.Output, err)
	}
}

func TestAStrayArgumentIsRefusedWithTheFlagsThatExist(t *testing.T) {
	_, err := bsptest.Run(t.Context(), func(p *bsp.Peer) error {
		var flags flag.FlagSet
		flags.Int("rounds", 1, "how many")
		return p.ParseFlags(&flags)
	}, bsptest.Job{Args: []string{"5"}})
	if err == nil || !strings.Contains(err.Error(), `unexpected argument "5"`) || !strings.Contains(err.Error(), "-rounds int") {
		t.Errorf("got %v", err)
	}
}
