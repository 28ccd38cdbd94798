package value

import (
	"bytes"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

type tree struct {
	Label    string
	Children []tree
}

type everything struct {
	Flat    struct{ A, B int16 }
	Numbers []float64
	Rows    [][]uint8
	Names   [2]string
	Index   map[string][]int32
	Maybe   *int
}

func TestValuesComeBackEqual(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		sent := rapid.Make[everything]().Draw(t, "value")
		var b bytes.Buffer
		got := everything{Numbers: []float64{9}, Index: map[string][]int32{"stale": nil}}
		if err := Encode(&b, &sent); err != nil {
			t.Fatal(err)
		}
		if rest, err := Decode(b.Bytes(), &got); err != nil || len(rest) > 0 || !reflect.DeepEqual(got, sent) {
			t.Fatalf("got %+v with %d bytes left: %v", got, len(rest), err)
		}
		if _, err := Decode(b.Bytes()[:rapid.IntRange(0, b.Len()-1).Draw(t, "cut")], &got); err == nil {
			t.Fatal("a value that was cut short decoded")
		}
	})
}

func TestStateComesBackEqual(t *testing.T) {
	rapid.Check(t, func(draws *rapid.T) {
		saved := rapid.Make[everything]().Draw(draws, "value")
		setup := func(v *everything) { *v = everything{Numbers: []float64{9}, Index: map[string][]int32{"stale": {1}}} }
		if got := recovered(t, setup, func(v *everything) { *v = saved }); !reflect.DeepEqual(*got, saved) {
			draws.Fatalf("got %+v", *got)
		}
	})
}

func TestTypesThatWouldLoseSomethingAreRefused(t *testing.T) {
	type point struct{ x, y float64 }
	type labelled struct {
		Points []point
		label  string
	}
	type stamped struct {
		time.Time
		Count int
	}
	for _, c := range []struct {
		value any
		want  string
	}{
		{[]point{{1, 2}}, ""},
		{tree{}, ""},
		{struct{ At time.Time }{}, ""},
		{stamped{}, ""},
		{labelled{label: "lost"}, "value.labelled.label is unexported"},
		{map[int]labelled{}, ".label is unexported"},
		{map[point]stamped{}, ""},
		{map[int]tree{}, ""},
		{struct{ V []any }{}, "struct.V[] is of kind interface"},
		{struct{ F func() }{}, "func"},
		{rand.New(rand.NewPCG(1, 2)), "unexported"},
	} {
		_, err := Shape(reflect.TypeOf(c.value))
		if (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%T: got %v, want %q", c.value, err, c.want)
		}
	}
}

func TestAnEmbeddedMarshalerDoesNotHideOtherFields(t *testing.T) {
	type stamped struct {
		time.Time
		Count int
	}
	sent, got := stamped{time.Unix(5, 0).UTC(), 7}, stamped{}
	var b bytes.Buffer
	if err := Encode(&b, &sent); err != nil {
		t.Fatal(err)
	}
	if _, err := Decode(b.Bytes(), &got); err != nil || got != sent {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestACycleInAMessageIsAnError(t *testing.T) {
	type ring struct{ Next *ring }
	r := new(ring)
	r.Next = r
	if err := Encode(new(bytes.Buffer), &r); err == nil || !strings.Contains(err.Error(), "points back to itself") {
		t.Errorf("got %v", err)
	}
}

func TestRestoreFillsWhatWasKeptAndSparesWhatWasReplaced(t *testing.T) {
	type variables struct {
		Current, Next, Centres []int
		Random                 *rand.PCG
	}
	start := func() (v *variables, input []int, s *State) {
		input = []int{1, 2, 3}
		v = &variables{Current: []int{0, 0}, Next: []int{0, 0}, Centres: input[:2], Random: rand.NewPCG(1, 2)}
		s, err := NewState(v)
		if err != nil {
			t.Fatal(err)
		}
		return v, input, s
	}

	saved, _, s := start()
	saved.Next[0] = 5
	saved.Current, saved.Next = saved.Next, saved.Current
	saved.Centres = []int{8, 9}
	saved.Random.Uint64()
	var b bytes.Buffer
	if err := s.Encode(&b); err != nil {
		t.Fatal(err)
	}

	got, input, s := start()
	next, random := got.Next, rand.New(got.Random)
	if err := s.Decode(&b, b.Len(), nil); err != nil || !reflect.DeepEqual(got, saved) {
		t.Fatalf("got %+v, %v, want %+v", got, err, saved)
	}
	if !slices.Equal(input, []int{1, 2, 3}) {
		t.Errorf("restoring the centres changed the input to %v", input)
	}
	if next[0] != 5 || random.Uint64() != saved.Random.Uint64() {
		t.Error("other references do not see the restored values")
	}
}
