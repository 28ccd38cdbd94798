package value

import (
	"slices"
	"testing"

	"github.com/lockstep-bsp/lockstep/bsp/internal/raw"
)

type link struct {
	Name  string
	Flags []struct {
		On    bool
		Count int32
	}
	Next map[int]*link
}

// ring returns links in a cycle, whose maps are filled in either order and whose padding holds junk.
func ring(junk byte, change func(*link)) *link {
	a, b := &link{Name: "a", Next: map[int]*link{}}, &link{Name: "b", Next: map[int]*link{}}
	a.Flags = slices.Grow(a.Flags, 2000+int(junk))[:2000]
	for i, memory := 0, raw.Bytes(a.Flags); i < len(memory); i += 8 {
		memory[i+1] = junk
	}
	for i := range 20 {
		if junk > 0 {
			i = 19 - i
		}
		a.Next[i], b.Next[i] = []*link{a, b}[i%2], a
	}
	change(a)
	return a
}

func TestADigestFollowsTheValuesAndNothingElse(t *testing.T) {
	seen := map[uint64]int{}
	for i, change := range []func(*link){
		func(*link) {},
		func(l *link) { l.Name = "c" },
		func(l *link) { l.Flags[1999].On = true },
		func(l *link) { l.Flags[700].Count = 1 << 30 },
		func(l *link) { l.Flags = l.Flags[1:] },
		func(l *link) { l.Next[1].Name = "" },
		func(l *link) { l.Next[0], l.Next[1] = l.Next[1], l.Next[0] },
		func(l *link) { delete(l.Next, 3) },
	} {
		sum := Digest(ring(0, change))
		if other := Digest(ring(7, change)); other != sum {
			t.Errorf("change %d: equal values have the digests %x and %x", i, sum, other)
		}
		if other, taken := seen[sum]; taken {
			t.Errorf("changes %d and %d have one digest", other, i)
		}
		seen[sum] = i
	}
}
