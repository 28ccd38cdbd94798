package splitter

import (
	"cmp"
	"maps"
	"slices"

	"github.com/lockstep-bsp/lockstep/bsp/storage"
)

// Cut cuts files, laid end to end, into exactly n splits whose sizes differ by at most a byte.
// Every byte is in one range, and ranges keep the order of files. Splits are empty when bytes run out.
// But n files that are the parts of a saved graph are a split each.
func Cut(files []InputFile, n int) []storage.Split {
	whole := len(files) == n && SavedTasks(files) == n
	var total int64
	for _, file := range files {
		total += file.Size
	}
	splits := make([]storage.Split, n)
	var offset int64 // into files[0]
	for i := range splits {
		size := total / int64(n)
		if int64(i) < total%int64(n) {
			size++
		}
		if whole {
			size = files[0].Size
		}
		held := map[string]int64{}
		for left := size; left > 0; {
			file := files[0]
			if length := min(left, file.Size-offset); length > 0 {
				countHeld(held, file.Blocks, offset, offset+length)
				file.Blocks = nil
				splits[i].Ranges = append(splits[i].Ranges, storage.Range{
					File: file.File, Role: file.Role, Offset: offset, Length: length, Depth: file.Depth,
				})
				offset += length
				left -= length
			}
			if offset == file.Size {
				files, offset = files[1:], 0
			}
		}
		splits[i].Hosts = nearest(held)
	}
	return splits
}

// countHeld adds to each host the bytes between start and end that it holds.
func countHeld(held map[string]int64, blocks []storage.Block, start, end int64) {
	for _, block := range blocks {
		if overlap := min(end, block.Offset+block.Length) - max(start, block.Offset); overlap > 0 {
			for _, host := range block.Hosts {
				held[host] += overlap
			}
		}
	}
}

// nearest orders hosts by the bytes they hold. It drops those with no more than half as many as the best,
// so that a sliver of a neighbouring block does not make a task count as local.
func nearest(held map[string]int64) []string {
	hosts := slices.SortedFunc(maps.Keys(held), func(a, b string) int {
		return cmp.Or(cmp.Compare(held[b], held[a]), cmp.Compare(a, b))
	})
	for i, host := range hosts {
		if 2*held[host] <= held[hosts[0]] {
			return hosts[:i]
		}
	}
	return hosts
}
