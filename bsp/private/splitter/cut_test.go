package splitter_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/lockstep-bsp/lockstep/bsp/private/splitter"
	"github.com/lockstep-bsp/lockstep/bsp/storage"
)

func TestCutCoversEveryByteOnceInEqualSplits(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		files := make([]splitter.InputFile, random.IntN(6))
		var want, got []string
		for i := range files {
			files[i] = splitter.InputFile{File: storage.File{URL: fmt.Sprint("/", i), Size: max(0, random.Int64N(16)-4)}, Role: fmt.Sprint(i % 2)}
			for offset := range files[i].Size {
				want = append(want, fmt.Sprint(files[i].URL, files[i].Role, " ", offset))
			}
		}
		n := 1 + random.IntN(12)
		splits := splitter.Cut(files, n)
		for _, split := range splits {
			before := len(got)
			for _, r := range split.Ranges {
				for i := range r.Length {
					got = append(got, fmt.Sprint(r.File.URL, r.Role, " ", r.Offset+i))
				}
			}
			if size := len(got) - before; size < len(want)/n || size > len(want)/n+1 {
				t.Fatalf("%v in %d has a split of %d bytes", files, n, size)
			}
		}
		if len(splits) != n || !slices.Equal(got, want) {
			t.Fatalf("%v in %d gives %v", files, n, splits)
		}
	}
}

func TestCutNamesTheHostsThatHoldMostOfASplit(t *testing.T) {
	file := storage.File{URL: "/edges", Size: 300, Blocks: []storage.Block{
		{Offset: 0, Length: 110, Hosts: []string{"b", "a"}},
		{Offset: 110, Length: 130, Hosts: []string{"c", "b"}},
		{Offset: 240, Length: 60, Hosts: []string{"d"}},
	}}
	splits := splitter.Cut([]splitter.InputFile{{File: file}}, 3)
	for i, want := range [][]string{{"a", "b"}, {"b", "c"}, {"d", "b", "c"}} {
		if !slices.Equal(splits[i].Hosts, want) || splits[i].Ranges[0].File.Blocks != nil {
			t.Errorf("split %d is %+v, want the hosts %q and no blocks", i, splits[i], want)
		}
	}
}

func ExampleCut() {
	files := []splitter.InputFile{{File: storage.File{URL: "/a.txt", Size: 30}}, {File: storage.File{URL: "/b.txt", Size: 70}}}
	for task, split := range splitter.Cut(files, 2) {
		for _, r := range split.Ranges {
			fmt.Println("task", task, "reads", r.Length, "bytes of", r.File.URL, "from", r.Offset)
		}
	}
	// Output:
	// task 0 reads 30 bytes of /a.txt from 0
	// task 0 reads 20 bytes of /b.txt from 0
	// task 1 reads 50 bytes of /b.txt from 20
}

func TestEachPartOfASavedGraphIsASplitNearItsHosts(t *testing.T) {
	var files []splitter.InputFile
	for i, size := range []int64{90, 10, 20} {
		blocks := []storage.Block{{Length: size, Hosts: []string{fmt.Sprint("host", i)}}}
		files = append(files, splitter.InputFile{File: storage.File{URL: fmt.Sprintf("/g/part-%05d.lockstep", i), Size: size, Blocks: blocks}})
	}
	for i, split := range splitter.Cut(files, splitter.SavedTasks(files)) {
		if r := split.Ranges; len(r) != 1 || r[0].File.URL != files[i].URL || r[0].Length != files[i].Size || !slices.Equal(split.Hosts, files[i].Blocks[0].Hosts) {
			t.Errorf("split %d is %+v", i, split)
		}
	}
}
