package value

import (
	"bytes"
	"fmt"
	"io"
	"reflect"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"testing/iotest"
)

// recovered returns the state of a program that is set up afresh and restored to how it stood after loop.
func recovered[T any](t *testing.T, setup, loop func(*T)) *T {
	t.Helper()
	start := func() (*T, *State) {
		v := new(T)
		if setup != nil {
			setup(v)
		}
		s, err := NewState(v)
		if err != nil {
			t.Fatal(err)
		}
		return v, s
	}
	saved, s := start()
	loop(saved)
	var b bytes.Buffer
	if err := s.Encode(&b); err != nil {
		t.Fatal(err)
	}
	got, s := start()
	if err := s.Decode(&b, b.Len(), nil); err != nil {
		t.Fatal(err)
	}
	return got
}

type item struct {
	Name   string
	Counts [4]int
	Next   *item
}

type sharing struct {
	Count      *int
	Current    *item
	A, B       []int
	Window     *[2]int
	Items      []item
	Order      []*item
	ByName     map[string]*item
	Ranks      map[*item]int
	Seen, Also map[int][]int
	Own        item
}

func TestRestoreKeepsWhatIsShared(t *testing.T) {
	for name, c := range map[string]struct {
		share  func(*sharing)
		shared func(*sharing) bool
	}{
		"a slice and a map of the same pointers": {
			func(s *sharing) {
				s.Order = []*item{{Name: "a"}, {Name: "b"}}
				s.ByName = map[string]*item{"a": s.Order[0], "b": s.Order[1]}
			},
			func(s *sharing) bool {
				return s.ByName["a"] == s.Order[0] && s.ByName["b"] == s.Order[1] && s.Order[1].Name == "b"
			},
		},
		"pointers into an element, before their slice": {
			func(s *sharing) {
				s.Items = []item{{Name: "a"}, {Name: "b", Counts: [4]int{1, 2, 3, 4}}}
				s.Current, s.Count, s.A = &s.Items[1], &s.Items[1].Counts[2], s.Items[1].Counts[1:]
			},
			func(s *sharing) bool {
				return s.Current == &s.Items[1] && s.Count == &s.Current.Counts[2] && s.Count == &s.A[1] && *s.Count == 3
			},
		},
		"a pointer into a slice with room to grow": {
			func(s *sharing) { s.Items = make([]item, 1, 8); s.Current = &s.Items[0] },
			func(s *sharing) bool { s.Items = append(s.Items, item{}); return s.Current == &s.Items[0] },
		},
		"one slice twice": {
			func(s *sharing) { s.A = []int{1, 2}; s.B = s.A },
			func(s *sharing) bool { return &s.A[0] == &s.B[0] },
		},
		"windows that only overlap": {
			func(s *sharing) {
				all := []int{1, 2, 3, 4, 5}
				s.A, s.B, s.Window = all[:2:2], all[2:], (*[2]int)(all[1:])
			},
			func(s *sharing) bool {
				return &s.A[1] == &s.Window[0] && &s.B[0] == &s.Window[1] && cap(s.A) == 2 && *s.Window == [2]int{2, 3}
			},
		},
		"an emptied slice": {
			func(s *sharing) { s.A = []int{1, 2}; s.B = s.A[:0] },
			func(s *sharing) bool { s.B = append(s.B, 9); return s.A[0] == 9 },
		},
		"one map twice, and a slice in it": {
			func(s *sharing) { s.A = []int{1}; s.Seen = map[int][]int{1: s.A}; s.Also = s.Seen },
			func(s *sharing) bool { s.Seen[2] = nil; return len(s.Also) == 2 && &s.Also[1][0] == &s.A[0] },
		},
		"a pointer into the variable itself": {
			func(s *sharing) { s.Own.Name = "own"; s.Current = &s.Own },
			func(s *sharing) bool { return s.Current == &s.Own && s.Own.Name == "own" },
		},
		"a ring": {
			func(s *sharing) { s.Current = &item{Next: new(item)}; s.Current.Next.Next = s.Current },
			func(s *sharing) bool { return s.Current.Next.Next == s.Current && s.Current.Next != s.Current },
		},
		"a pointer as a key": {
			func(s *sharing) { s.Ranks = map[*item]int{&s.Own: 7} },
			func(s *sharing) bool { return s.Ranks[&s.Own] == 7 },
		},
		"nothing that was only equal": {
			func(s *sharing) { s.A, s.B = []int{1}, []int{1} },
			func(s *sharing) bool { return &s.A[0] != &s.B[0] },
		},
	} {
		t.Run(name, func(t *testing.T) {
			if !c.shared(recovered(t, nil, c.share)) {
				t.Error("made in the loop, it is lost")
			}
			if !c.shared(recovered(t, c.share, func(*sharing) {})) {
				t.Error("made before the loop, it is lost")
			}
			if !c.shared(recovered(t, c.share, c.share)) {
				t.Error("made before the loop and again in it, it is lost")
			}
		})
	}
}

func TestRestoreFillsWhatAMapPointedToAtFirst(t *testing.T) {
	var items []item
	recovered(t, func(byName *map[string]*item) {
		items, *byName = make([]item, 26), map[string]*item{}
		for i := range items {
			(*byName)[string(rune('a'+i))] = &items[i]
		}
	}, func(byName *map[string]*item) {
		for name, it := range *byName {
			it.Name = name
		}
	})
	for i, it := range items {
		if want := string(rune('a' + i)); it.Name != want {
			t.Errorf("item %d is named %q, want %q", i, it.Name, want)
		}
	}
}

func TestRestoreFillsASliceThatHasLessRoomThisTime(t *testing.T) {
	var outside []int
	room := 16
	recovered(t, func(s *[]int) { outside = make([]int, 2, room); *s = outside; room /= 2 }, func(s *[]int) { (*s)[1] = 5 })
	if outside[1] != 5 {
		t.Errorf("another reference sees %v", outside)
	}
}

func TestVariablesAreRestoredThoughSetupMadeOtherReferences(t *testing.T) {
	var b bytes.Buffer
	perCore, total := [][]int{{1}, {2}}, 7
	s, err := NewState(&perCore, &total)
	if err == nil {
		err = s.Encode(&b)
	}
	if perCore, total = [][]int{{0}}, 0; err == nil {
		s, err = NewState(&perCore, &total)
	}
	if err == nil {
		err = s.Decode(&b, b.Len(), nil)
	}
	if got := fmt.Sprint(perCore, total); err != nil || got != "[[1] [2]] 7" {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestAReferenceToMoreThanADeclaredVariableIsRefused(t *testing.T) {
	all, view := make([]int, 2), []int(nil)
	s, err := NewState(&all[1], &view)
	if err != nil {
		t.Fatal(err)
	}
	view = all
	if err := s.Encode(io.Discard); err == nil || !strings.Contains(err.Error(), "declare the whole") {
		t.Errorf("got %v", err)
	}
}

func BenchmarkCheckpoint(b *testing.B) {
	flat, rows, index := make([]float64, 1<<22), make([][]int32, 1<<18), map[int]float64{}
	for i := range rows {
		rows[i], index[i] = make([]int32, 4), 1
	}
	for name, variable := range map[string]any{"flat": &flat, "rows": &rows, "map": &index} {
		b.Run(name, func(b *testing.B) {
			s, err := NewState(variable)
			var to bytes.Buffer
			for b.Loop() && err == nil {
				to.Reset()
				err = s.Encode(&to)
			}
			if err != nil {
				b.Fatal(err)
			}
		})
	}
}

func TestALargeStateIsStreamedIntoTheMemoryThatItIsGiven(t *testing.T) {
	type weights []float64
	type state struct {
		Words        []string
		Alone        weights
		Whole, Share []int32
	}
	saved := state{Alone: make(weights, 1<<20, 1<<20+5), Whole: make([]int32, 1<<19)}
	for i := range 30000 {
		saved.Words = append(saved.Words, strconv.Itoa(i))
		saved.Alone[i*34], saved.Whole[i*17] = float64(i), int32(i)
	}
	saved.Words, saved.Share = append(saved.Words, strings.Repeat("long", window)), saved.Whole[7:99]
	var b bytes.Buffer
	var got state
	from, _ := NewState(&got)
	to, _ := NewState(&got)
	got = saved
	if err := from.Encode(&b); err != nil {
		t.Fatal(err)
	}
	got = state{}
	arena, given := make([]byte, 11<<20), 0
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	err := to.Decode(iotest.HalfReader(&b), b.Len(), func(n int) []byte {
		given += n
		return arena[given-n:]
	})
	runtime.ReadMemStats(&after)
	if err != nil || !reflect.DeepEqual(got, saved) || &got.Share[0] != &got.Whole[7] || cap(got.Alone) != cap(saved.Alone) {
		t.Fatalf("the state came back changed: %v", err)
	}
	if allocated := after.TotalAlloc - before.TotalAlloc; given != 10<<20+40 || allocated > 3<<20 {
		t.Errorf("it took %d bytes of those given, and allocated %d", given, allocated)
	}
}
