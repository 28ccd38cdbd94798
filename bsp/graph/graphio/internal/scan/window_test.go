package scan

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/lockstep-bsp/lockstep/bsp/graph/graphio/internal/layout"
	"github.com/lockstep-bsp/lockstep/bsp/internal/record"
)

// withAndWithoutVectors runs a test with the loops that this processor would use, and with those in plain Go.
func withAndWithoutVectors(test func()) {
	defer func(before bool) { vectors = before }(vectors)
	test()
	vectors = false
	test()
}

var nearIntegers = []string{
	"", "-", "-0", "00", "07", ":1", "1:", "/", "1x", "+1", "1.0", "\xb1", "#", "9223372036854775807", "9223372036854775808",
	"-9223372036854775808", "9999999999999999999", "10000000000000000000", "18446744073709551617",
	"1000000000000000000000000000000001", "1 1", "1\t1", "1\n1", "1\r1", "1,1", "\"1\"", "\u00a01",
}

// randomField is an integer of any length but, once in rarity times, only near to one.
func randomField(r *rand.Rand, rarity int) string {
	switch r.IntN(rarity) {
	case 0:
		return nearIntegers[r.IntN(len(nearIntegers))]
	case 1:
		return strconv.FormatInt(-1-r.Int64()>>r.IntN(64), 10)
	}
	return strconv.FormatInt(r.Int64()>>r.IntN(64), 10)
}

func TestAColumnOfIntegersEndsAtItsFirstOtherField(t *testing.T) {
	withAndWithoutVectors(func() {
		r, w := rand.New(rand.NewPCG(1, 1)), new(window)
		for range 5000 {
			var text []byte
			for range 1 + r.IntN(100) {
				text = append(append(text, randomField(r, 40)...), ',')
			}
			starts := []uint16{0}
			for i, c := range text {
				if c == ',' || c < ' ' {
					starts = append(starts, uint16(i+1))
				}
			}
			fields := w.load(text, ',')
			if !slices.Equal(w.starts[:fields+1], starts) {
				t.Fatalf("the fields of %q start at %v, want %v", text, w.starts[:fields+1], starts)
			}
			stride := 1 + r.IntN(3)
			first, got := r.IntN(stride), make([]int64, fields/stride)
			var want []int64
			for row := range got {
				from, end := starts[first+row*stride], starts[first+row*stride+1]-1
				n, err := strconv.ParseInt(string(text[from:end]), 10, 64)
				if err != nil || strconv.FormatInt(n, 10) != string(text[from:end]) || text[end] != ',' {
					break
				}
				want = append(want, n)
			}
			if got = got[:(column{w, first, stride, ','}).ints(got, false)]; !slices.Equal(got, want) {
				t.Fatalf("field %d of each %d in %q: got %v, want %v", first, stride, text, got, want)
			}
		}
	})
}

func TestLongRunsOfLinesReadAsInTheGeneralCode(t *testing.T) {
	withAndWithoutVectors(func() {
		r := rand.New(rand.NewPCG(2, 2))
		for _, c := range []struct{ format, head, afterFirst, between string }{
			{"adjacency", "1 2 3\n", " ", " "}, {"adjacency", "1\t2 3\n", "\t", " "}, {"adjacency", "1: 2 3\n", ": ", " "},
			{"adjacency", "1,2,3\n", ",", ","}, {"adjacency", "1\t2\t3\n", "\t", "\t"}, {"edges", "1 2 3\n", " ", " "},
		} {
			req := layout.Request{Format: c.format, WantWeights: true}
			l, err := layout.Detect(layout.Head{Data: []byte(c.head), Whole: true}, req)
			if err != nil {
				t.Fatal(err)
			}
			for trial := range 40 {
				rarity, lineEnd := 10<<r.IntN(10), []string{"\n", "\r\n", c.between + "\n", "\r"}[r.IntN(4)]
				var text []byte
				for range 20 {
					more := r.IntN(1 << r.IntN(10))
					if c.format == "edges" {
						more = 2
					}
					text = append(text, randomField(r, rarity)...)
					for mark := c.afterFirst; more > 0; mark, more = c.between, more-1 {
						text = append(append(text, mark...), randomField(r, rarity)...)
					}
					text = append(text, lineEnd...)
				}
				if req.Missing = nil; trial%10 == 0 {
					req.Missing = []string{"1x", "1"}[:1+r.IntN(2)]
				}
				if fast, slow := scanned(t, l, req, text, true), scanned(t, l, req, text, false); fast != slow {
					t.Fatalf("%q\nfast: %s\nslow: %s", text, fast, slow)
				}
			}
		}
	})
}

// scanned describes what a block holds, or its fault with the line.
func scanned(t *testing.T, l *layout.Layout, req layout.Request, data []byte, fast bool) string {
	var b Builder
	s, err := New(l, req, &b, nil)
	if err != nil {
		t.Fatal(err)
	}
	if !fast {
		s.fast.window = nil
	}
	tally, err := s.Scan(record.Block{Data: data}, 0)
	if bad, ok := errors.AsType[*record.Error](err); ok {
		return fmt.Sprint("the line that ends at ", record.NextLine(data, int(bad.Offset)), ": ", err)
	}
	return fmt.Sprintf("%v %v %v %v %q %v %v", b.Src, b.Dst, b.Vertices, b.Weights, b.Names, b.Properties, tally)
}
