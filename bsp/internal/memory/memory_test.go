package memory

import (
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
)

func newBudget(t *testing.T, size int64) *Budget {
	t.Helper()
	b := New(Config{Size: size, Scratch: t.TempDir()})
	t.Cleanup(b.Close)
	return b
}

// caught returns the error that a file caused in work.
func caught(b *Budget, work func()) (err error) {
	defer b.Catch(&err)
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	work()
	return nil
}

func TestAnArrayLargerThanTheBudgetKeepsItsValuesAndLittleMemory(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux lets go of mapped pages")
	}
	const size, step = 256 << 20, 512
	b := newBudget(t, Own().Resident+size/8)
	array, peak := Array[int64](b, size/8), int64(0)
	for i := 0; i < len(array); i += step {
		b.Pace()
		array[i], peak = int64(i), max(peak, Own().Resident)
	}
	for i := 0; i < len(array); i += step {
		if b.Pace(); array[i] != int64(i) || array[i+1] != 0 {
			t.Fatalf("the elements at %d are %v", i, array[i:i+2])
		}
	}
	if peak > b.Size+size/8 || b.Spilled() != size {
		t.Errorf("%d MiB were resident under a budget of %d, and %d spilled", peak>>20, b.Size>>20, b.Spilled()>>20)
	}
	if names, _ := os.ReadDir(b.Scratch); len(names) > 0 {
		t.Errorf("the scratch folder shows %v", names)
	}
}

func TestAListIsTheSameInMemoryAndOnDisk(t *testing.T) {
	for _, size := range []int64{0, 1} {
		b := newBudget(t, size)
		if empty := NewList[int32](b).Spill().Join(); empty == nil || len(empty) > 0 {
			t.Errorf("an empty list gives %#v", empty)
		}
		list := NewList[int32](b)
		for _, part := range [][]int32{{1, 2}, nil, {3}} {
			list.Add(part)
		}
		if got := list.Join(); !slices.Equal(got, []int32{1, 2, 3}) || b.Spilled() != 12*size {
			t.Errorf("a budget of %d gives %v, and spills %d bytes", size, got, b.Spilled())
		}
	}
}

func TestOnlyAWholeArrayIsReleased(t *testing.T) {
	b := newBudget(t, 1)
	array := Array[byte](b, 1<<16)
	array[0] = 7
	Release(b, array[:10:10])
	Release(b, array[10:])
	if array[0] != 7 || len(b.mappings) != 1 {
		t.Fatal("a part took the array with it")
	}
	if Release(b, array[:0]); len(b.mappings) != 0 {
		t.Error("the array is still mapped")
	}
}

func TestAMissingScratchFolderIsNamed(t *testing.T) {
	b := newBudget(t, 1)
	b.Scratch = filepath.Join(b.Scratch, "gone")
	if err := caught(b, func() { Array[int64](b, 100) }); err == nil || !strings.Contains(err.Error(), b.Scratch+" (no such file") {
		t.Errorf("got %v", err)
	}
}

func TestAnArrayLargerThanTheDiskIsRefusedAtOnce(t *testing.T) {
	b := newBudget(t, 1)
	if err := caught(b, func() { Array[int64](b, 1<<55) }); err == nil || !strings.Contains(err.Error(), "is full") || b.Spilled() > 0 {
		t.Errorf("got %v, after %d bytes", err, b.Spilled())
	}
}

func TestAFileThatIsCutWhileMappedIsAnError(t *testing.T) {
	b := newBudget(t, 0)
	f, err := os.Create(filepath.Join(b.Scratch, "part"))
	if err != nil {
		t.Fatal(err)
	}
	defer f.Close()
	mapped, err := b.Map(f, 1<<20, "the part")
	if err != nil {
		t.Fatal(err)
	}
	if err := caught(b, func() { t.Log(mapped[1<<19]) }); err == nil || !strings.HasPrefix(err.Error(), "the part can no longer be read") {
		t.Errorf("got %v", err)
	}
}
