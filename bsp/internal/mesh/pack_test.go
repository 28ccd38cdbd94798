package mesh

import (
	"bufio"
	"bytes"
	"cmp"
	"math/rand/v2"
	"net"
	"sync"
	"testing"
	"time"

	"github.com/lockstep-bsp/lockstep/bsp/internal/raw"
)

// packedSize checks that an array survives packing, and returns the bytes that it took.
func packedSize(t testing.TB, data []byte, count int) int {
	t.Helper()
	var wire bytes.Buffer
	out := bufio.NewWriter(&wire)
	size := pack(out, data, count)
	if err := out.Flush(); err != nil || size != wire.Len() {
		t.Fatalf("counted %d bytes of %d: %v", size, wire.Len(), err)
	}
	got := bytes.Repeat([]byte{0xa5}, len(data))
	if err := unpack(&wire, got, count); err != nil || wire.Len() > 0 || !bytes.Equal(got, data) {
		t.Fatalf("%d elements in %d bytes came back otherwise, with %d bytes unread: %v", count, len(data), wire.Len(), err)
	}
	return size
}

func TestPackingLosesNothing(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for range 2000 {
		element, count := 1+r.IntN(40), r.IntN(1200)
		words := make([]uint64, element*count/8+1)
		half := func() uint64 { return uint64(uint32(1<<r.IntN(33)-1) << r.IntN(32) >> r.IntN(2)) }
		base, mask := r.Uint64(), half()<<32|half()
		if r.IntN(4) == 0 {
			mask = ^uint64(0) >> r.IntN(12)
		}
		for i := range words {
			words[i] = base ^ r.Uint64()&mask
		}
		if size := packedSize(t, raw.Bytes(words)[:element*count], count); size > element*count+element*count/64 {
			t.Fatalf("%d bytes grew to %d", element*count, size)
		}
	}
}

func bitsEach[T any](t *testing.T, element func(i int) T) float64 {
	list := make([]T, 1<<12)
	for i := range list {
		list[i] = element(i)
	}
	return float64(8*packedSize(t, raw.Bytes(list), len(list))) / float64(len(list))
}

func TestPackingKeepsOnlyTheBitsThatVary(t *testing.T) {
	type update struct {
		At    uint32
		Value float64
	}
	for name, c := range map[string]struct{ got, want float64 }{
		"20-bit vertices": {bitsEach(t, func(i int) uint32 { return 7<<20 | uint32(i)*2654435761>>12 }), 20.5},
		"weights to 255":  {bitsEach(t, func(i int) float64 { return float64(1 + i*77%255) }), 19},
		"one value":       {bitsEach(t, func(int) int64 { return -5 }), 1},
		"updates":         {bitsEach(t, func(i int) update { return update{uint32(i), 2.5} }), 9},
	} {
		if c.got > c.want {
			t.Errorf("%s: %v bits each, want at most %v", name, c.got, c.want)
		}
	}
}

// The limit has room for the slice once, at the sender for its neighbour and at the other worker.
func TestASliceForSeveralTasksCrossesALinkOnce(t *testing.T) {
	data, placement := make([]byte, 1000), []int{0, 1, 0, 1, 0, 1}
	for i := range data {
		data[i] = byte(i)
	}
	var meshes [2]*Mesh
	near, far := net.Pipe()
	for member, conn := range []net.Conn{near, far} {
		meshes[member] = New(t.Context(), Config{Workers: []string{"g0", "g1"}, Placement: placement, Member: member, Memory: 1500, Fail: func(err error) { t.Error(err) }})
		meshes[member].attach(1-member, conn, time.Minute)
		defer meshes[member].Close()
	}
	for range 2 {
		for to := 1; to < len(placement); to++ {
			if err := meshes[0].Send(Batch{To: to, Count: len(data), Data: data}); err != nil {
				t.Fatal(err)
			}
		}
		var tasks sync.WaitGroup
		received := make([][]Batch, len(placement))
		for rank, member := range placement {
			tasks.Go(func() {
				var err error
				if _, received[rank], err = meshes[member].Round(rank, Mark{}, nil); err != nil {
					t.Error(err)
				}
			})
		}
		tasks.Wait()
		for rank := 1; rank < len(placement); rank++ {
			if got := received[rank]; len(got) != 1 || got[0].Count != len(data) || !bytes.Equal(got[0].Data, data) {
				t.Fatalf("task %d received %v", rank, got)
			}
		}
		for rank, member := range placement {
			meshes[member].Release(received[rank])
		}
		if got, want := meshes[0].Sent(0), (Traffic{Tasks: 2000, Links: int64(1000 + 4*headerBytes)}); got != want {
			t.Errorf("sent %+v, want %+v", got, want)
		}
	}
}

func BenchmarkPacking(b *testing.B) {
	ends := make([]uint32, 1<<16)
	for i := range ends {
		ends[i] = uint32(i) * 2654435761 >> 12
	}
	var wire bytes.Buffer
	data, out := raw.Bytes(ends), bufio.NewWriterSize(&wire, linkBuffer)
	b.SetBytes(int64(len(data)))
	for b.Loop() {
		pack(out, data, len(ends))
		if err := cmp.Or(out.Flush(), unpack(&wire, data, len(ends))); err != nil {
			b.Fatal(err)
		}
	}
}
