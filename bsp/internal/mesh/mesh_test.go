package mesh

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"net"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/lockstep-bsp/lockstep/bsp/private/creds"
	"github.com/lockstep-bsp/lockstep/bsp/private/must"
)

func pair(member int) Config {
	return Config{Workers: []string{"g0", "g1"}, Placement: []int{0, 1}, Member: member, Memory: 1 << 20}
}

func TestAWorkerOfAnotherEpochIsNotLinked(t *testing.T) {
	authority := must.Get(creds.NewAuthority())
	worker := func(groom, attempt string) *creds.Credential {
		return must.Get(must.Get(authority.Issue(creds.Groom, groom, time.Hour)).IssueWorker(attempt))
	}
	listen := func() net.Listener { return must.Get(net.Listen("tcp", "127.0.0.1:0")) }
	listener := listen()
	addresses := []string{listener.Addr().String(), ""}
	first := New(t.Context(), pair(0))
	defer first.Close()
	connected := make(chan error, 1)
	go func() { connected <- first.Connect(worker("g0", "job.2"), listener, addresses, time.Minute) }()

	stale := must.Get(worker("g1", "job.1").Dial(t.Context(), addresses[0], protocol, creds.Worker))
	if _, err := stale.Read(make([]byte, 1)); err == nil {
		t.Fatal("a worker of the last epoch was spoken to")
	}
	err := New(t.Context(), pair(1)).Connect(worker("g1", "job.1"), listen(), addresses, time.Minute)
	if _, ok := errors.AsType[*LinkError](err); !ok || len(connected) > 0 {
		t.Fatalf("a worker of the last epoch linked: %v", err)
	}

	second := New(t.Context(), pair(1))
	defer second.Close()
	if err := errors.Join(second.Connect(worker("g1", "job.2"), listen(), addresses, time.Minute), <-connected); err != nil {
		t.Fatal(err)
	}
}

func TestASilentPeerFailsTheRoundButABusyOneDoesNot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a, b := New(t.Context(), pair(0)), New(t.Context(), pair(1))
		near, far := net.Pipe()
		a.attach(1, near, time.Second)
		b.attach(0, far, time.Second)
		go func() {
			time.Sleep(time.Hour)
			_, _, _ = b.Round(1, Mark{Payload: []byte("late")}, nil)
		}()
		if marks, _, err := a.Round(0, Mark{}, nil); err != nil || string(marks[1].Payload) != "late" {
			t.Errorf("busy: got %v, %v", marks, err)
		}
		a.Close()
		b.Close()

		// This peer takes what it is sent, but nothing of its own gets through.
		a = New(t.Context(), pair(0))
		defer a.Close()
		near, far = net.Pipe()
		go func() { _, _ = io.Copy(io.Discard, far) }()
		a.attach(1, near, time.Second)
		if _, _, err := a.Round(0, Mark{}, nil); err == nil || !strings.Contains(err.Error(), "worker on g1: silent for 1s") {
			t.Errorf("silent: got %v", err)
		}
	})
}

func FuzzReadRound(f *testing.F) {
	var seed bytes.Buffer
	l := &link{out: bufio.NewWriter(&seed)}
	must.Get(l.sendBatch(Batch{From: 1, Tag: 1, Count: 1, Data: []byte("message!")}))
	must.Get(l.sendBatch(Batch{From: 1, Count: 300, Data: bytes.Repeat([]byte("same"), 300)}))
	must.Get(l.sendBatch(Batch{From: 1, repeat: true}))
	if err := l.sendMarker([]Mark{{Payload: []byte("sum")}}); err != nil {
		f.Fatal(err)
	}
	f.Add(seed.Bytes())
	f.Fuzz(func(t *testing.T, data []byte) {
		d, err := New(t.Context(), pair(0)).readRound(bytes.NewReader(data), 1)
		if err == nil && len(d.marks) != 1 {
			t.Errorf("a round from one task has %d marks", len(d.marks))
		}
		for _, b := range d.batches {
			if b.From != 1 || b.To != 0 {
				t.Errorf("took a batch from %d to %d", b.From, b.To)
			}
		}
	})
}
