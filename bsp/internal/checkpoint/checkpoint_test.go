package checkpoint

import (
	"bytes"
	"errors"
	"io"
	"os"
	"reflect"
	"testing"
	"testing/iotest"

	"github.com/lockstep-bsp/lockstep/bsp/internal/mesh"
	"github.com/lockstep-bsp/lockstep/bsp/internal/value"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
)

type variables struct {
	Phase  int
	Ranks  []float64
	Labels map[string]int
	Best   *[]string
}

// The fixture holds these. It was written by a release, and is never made again.
var (
	sampleState = variables{2, []float64{0.25, 0.75}, map[string]int{"a": 1, "b": 2}, &[]string{"oak"}}
	sampleTask  = Task{
		Superstep: 12, Loop: 1, Turn: 10, Loops: 1, Counters: map[string]int64{"tokens": 40}, Summary: []wire.Fact{{Name: "vertices", Value: "2"}},
		Timeline: wire.Timeline{Stride: 1, Spans: []wire.Span{{Compute: 0.5, Active: 2}}}, Compute: 1.5,
		Output:     []Segment{{"output-e1-s0-t1", Digest{9, 77}}},
		Inbox:      []mesh.Batch{{From: 0, To: 1, Tag: 5, Shape: 6, Count: 1, Data: []byte("message!")}},
		Aggregates: [][]byte{[]byte("total")},
	}
)

const fixture = "testdata/version1"

func read(data []byte, want Digest, into any) (Task, error) {
	state, err := value.NewState(into)
	if err != nil {
		panic(err)
	}
	f, err := Open(data, want)
	if err != nil {
		return Task{}, err
	}
	return f.Task, f.Restore(state, nil)
}

func digestOf(data []byte) (d Digest) {
	_, _ = d.Write(data)
	return d
}

func written(t testing.TB) []byte {
	var b bytes.Buffer
	var v variables
	state, err := value.NewState(&v)
	if v = sampleState; err == nil {
		err = Write(&b, sampleTask, state)
	}
	if err != nil {
		t.Fatal(err)
	}
	return b.Bytes()
}

func TestNewAndReleasedCheckpointsOpenWhole(t *testing.T) {
	released, err := os.ReadFile(fixture)
	if err != nil {
		t.Fatal(err)
	}
	for name, data := range map[string][]byte{"new": written(t), fixture: released} {
		var v variables
		task, err := read(data, digestOf(data), &v)
		if err != nil || !reflect.DeepEqual(task, sampleTask) || !reflect.DeepEqual(v, sampleState) {
			t.Errorf("%s: got %+v and %+v: %v", name, task, v, err)
		}
	}
}

func TestDamageIsFoundBeforeStateIsTouched(t *testing.T) {
	data := written(t)
	for i := range data {
		flipped := bytes.Clone(data)
		flipped[i] ^= 4
		for _, damaged := range [][]byte{flipped, data[:i]} {
			var v variables
			if _, err := read(damaged, digestOf(data), &v); !errors.Is(err, ErrUnusable) || v.Phase != 0 {
				t.Fatalf("damage at byte %d: got %+v, %v", i, v, err)
			}
		}
	}
}

func TestOtherTypesAndVersionsAreRefused(t *testing.T) {
	data := written(t)
	if _, err := read(data, digestOf(data), new(struct{ Phase int })); !errors.Is(err, ErrUnusable) {
		t.Errorf("other types: got %v", err)
	}
	data[len(magic)]++
	if _, err := read(data, digestOf(data), new(variables)); !errors.Is(err, ErrUnusable) {
		t.Errorf("a later version: got %v", err)
	}
}

// The fuzzer's bytes come with their own checksum, so that they reach the parser. There are no variables,
// whose bytes are trusted once the checksum holds.
func FuzzRead(f *testing.F) {
	var seed bytes.Buffer
	state, err := value.NewState()
	if err == nil {
		err = Write(&seed, sampleTask, state)
	}
	if err != nil {
		f.Fatal(err)
	}
	f.Add(seed.Bytes())
	f.Fuzz(func(t *testing.T, data []byte) {
		if _, err := Open(data, digestOf(data)); err != nil && !errors.Is(err, ErrUnusable) {
			t.Errorf("got %v, want ErrUnusable", err)
		}
	})
}

func TestAStoreThatFailsDoesNotCondemnTheCheckpoint(t *testing.T) {
	data, err := os.ReadFile(fixture)
	if err != nil {
		t.Fatal(err)
	}
	away := errors.New("the store is away")
	for cut := range 2 * len(data) {
		left := cut
		f, err := Stream(func() io.Reader {
			if left -= len(data); left >= 0 {
				return bytes.NewReader(data)
			}
			return io.MultiReader(bytes.NewReader(data[:left+len(data)]), iotest.ErrReader(away))
		}, digestOf(data))
		if state, _ := value.NewState(new(variables)); err == nil {
			err = f.Restore(state, nil)
		}
		if !errors.Is(err, away) || errors.Is(err, ErrUnusable) {
			t.Fatalf("after %d bytes: %v", cut, err)
		}
	}
}
