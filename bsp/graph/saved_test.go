package graph_test

import (
	"cmp"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"io"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/bsptest"
	"github.com/lockstep-bsp/lockstep/bsp/graph"
	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/sample"
	"github.com/lockstep-bsp/lockstep/bsp/internal/solo"
	"github.com/lockstep-bsp/lockstep/bsp/internal/worker"
	"github.com/lockstep-bsp/lockstep/bsp/private/savedfile"
	"github.com/lockstep-bsp/lockstep/bsp/storage"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
)

func partsOf(t testing.TB, fixture string) (parts []string) {
	paths, _ := filepath.Glob(filepath.Join("testdata", "saved-v1", fixture, "*"))
	for _, path := range paths {
		content, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		parts = append(parts, string(content))
	}
	return parts
}

// useAll reads every array of a saved graph. Its first loop would panic on an index that the edge loops do not check.
func useAll(p *bsp.Peer) error {
	views := optionalViews()
	err := eachView([]graph.Options{views[0], views[7], views[8], views[11]}, func(g *graph.Graph) {
		for v := range g.Owned() {
			for _, u := range slices.Concat(g.Out.Of(v), g.In.Of(v)) {
				g.Key(u)
			}
		}
		printLayout(g)
	})(p)
	if err != nil {
		return err
	}
	return writeColumns(p)
}

// seal gives a part the checksums of its content, by the layout that package savedfile describes.
func seal(part []byte) {
	table, end := crc32.MakeTable(crc32.Castagnoli), len(part)-savedfile.TrailerSize
	body := int(binary.LittleEndian.Uint64(part[end:]))
	if body < 0 || body > end || body+4*(body/savedfile.BlockSize+1) > end {
		return
	}
	for i, block := range slices.Collect(slices.Chunk(part[:body], savedfile.BlockSize)) {
		binary.LittleEndian.PutUint32(part[body+4*i:], crc32.Checksum(block, table))
	}
	binary.LittleEndian.PutUint32(part[end+8:], crc32.Checksum(part[body:end+8], table))
}

func headerOf(t testing.TB, part string) (h savedfile.Header) {
	if err := json.Unmarshal([]byte(part[strings.LastIndex(part, `{"identity"`):len(part)-savedfile.TrailerSize]), &h); err != nil {
		t.Fatal(err)
	}
	return h
}

// FuzzSavedGraph edits a fixture: each three bytes of edits are a place and what to add there. Damage must be refused.
// With the checksums repaired the file may be another graph, but must not crash the job.
func FuzzSavedGraph(f *testing.F) {
	graphs := [][]string{partsOf(f, "weighted"), partsOf(f, "kinds")}
	r := rand.New(rand.NewPCG(1, 1))
	for choice := range uint8(240) { // Padding is most of so small a file, so most seeds aim at its arrays.
		parts := graphs[choice%2]
		part := parts[int(choice/4)%len(parts)]
		h, at := headerOf(f, part), r.IntN(len(part))
		if spans := slices.SortedFunc(maps.Values(h.Arrays), func(a, b savedfile.Span) int {
			return cmp.Or(cmp.Compare(a.Offset, b.Offset), cmp.Compare(a.Size, b.Size))
		}); r.IntN(4) > 0 {
			span := spans[r.IntN(len(spans))]
			at = int(span.Offset + r.Int64N(span.Size+1)/4*4)
		}
		f.Add(choice, r.IntN(4) > 0, []byte{byte(at), byte(at >> 8), []byte{1, 255, 128}[r.IntN(3)]})
	}
	f.Fuzz(func(t *testing.T, choice uint8, repair bool, edits []byte) {
		parts := slices.Clone(graphs[choice%2])
		victim := int(choice/4) % len(parts)
		part := []byte(parts[victim])
		for ; len(edits) >= 3; edits = edits[3:] {
			part[int(binary.LittleEndian.Uint16(edits))%len(part)] += edits[2]
		}
		if repair {
			seal(part)
		}
		changed := parts[victim] != string(part)
		parts[victim] = string(part)
		_, err := bsptest.Run(t.Context(), useAll, bsptest.Job{Tasks: len(parts) + int(choice/2%2), Format: "tsv", Inputs: []string{sample.Saved(t, parts)}})
		if err == nil && changed && !repair || err != nil && (!changed || strings.Contains(err.Error(), "panicked")) {
			t.Errorf("with changes %t and repairs %t, the error is %v", changed, repair, err)
		}
	})
}

func TestAPartThatWasCutOrIsOfALaterVersionSaysSo(t *testing.T) {
	parts := partsOf(t, "weighted")
	whole := parts[1]
	for part, cause := range map[string]string{
		"": "cut short", whole[:5]: "cut short", whole[:100]: "cut short", whole[:len(whole)-1]: "cut short", whole + "\n": "a damaged end",
		whole[:64] + whole[128:]: "damaged", whole[:16] + "\x02" + whole[17:]: "format version 2",
	} {
		parts[1] = part
		expect(t, bsptest.Job{Inputs: []string{sample.Saved(t, parts)}}, "error: "+cause, useAll)
	}
}

// severalBlocks saves a complete graph of 400 vertices, in which one edge is repeated.
func severalBlocks(t *testing.T) string {
	var edges strings.Builder
	for i := range 400*400 + 1 {
		if from, to := i/400%400, i%400; from <= to {
			fmt.Fprintln(&edges, from, to, 2)
		}
	}
	job := bsptest.Job{Format: "tsv", Inputs: bsptest.Input(t, edges.String()), Settings: map[string]string{"undirected": "true"}}
	return mustRun(t, saveWith(nil), job).Output
}

// The checks of rows go by blocks, so the faults are put where those meet.
func TestFaultsUnderRightChecksumsAreFoundInAnyBlock(t *testing.T) {
	whole := severalBlocks(t)
	arrays := headerOf(t, whole).Arrays
	edge := func(name string) int64 { return (arrays[name].Offset/savedfile.BlockSize + 1) * savedfile.BlockSize }
	for _, fault := range []struct {
		array string
		at    int64
		word  uint32
	}{
		{"rows0.out.targets", edge("rows0.out.targets") - 4, 400},
		{"rows0.out.targets", edge("rows0.out.targets"), 1 << 31},
		{"rows0.out.targets", edge("rows0.out.targets"), 0},
		{"rows0.out.targets", arrays["rows0.out.targets"].Offset + arrays["rows0.out.targets"].Size - 4, 400},
		{"rows0.out.offsets", arrays["rows0.out.offsets"].Offset + 12, 1},
		{"rows0.out.least", edge("rows0.out.least") + 4, 0x7ff80000},
		{"rows0.out.sum", edge("rows0.out.sum") - 4, 0xbff00000},
		{"order", arrays["order"].Offset, 400},
	} {
		part := []byte(whole)
		binary.LittleEndian.PutUint32(part[fault.at:], fault.word)
		seal(part)
		saved := bsptest.Job{Format: "tsv", Inputs: []string{sample.Saved(t, []string{string(part)})}}
		if _, err := bsptest.Run(t.Context(), eachView(allViews()[4:9], func(*graph.Graph) {}), saved); err == nil || !strings.Contains(err.Error(), fault.array) {
			t.Errorf("with %+v the error is %v", fault, err)
		}
	}
}

func TestARenamedPartIsNotReadAsText(t *testing.T) {
	expect(t, bsptest.Job{Inputs: bsptest.Input(t, partsOf(t, "kinds")[0])}, "error: is a part of a saved graph; only", useAll)
}

func TestAGraphWhoseValuesCannotFitIsRefusedAtOnce(t *testing.T) {
	for _, input := range []string{filepath.Join("testdata", "saved-v1", "weighted"), csvFile(t, "1,2")} {
		url, err := filepath.Abs(input)
		job := solo.Job{Spec: wire.JobSpec{Inputs: []storage.Input{{URL: url}}}, Memory: 8 << 30, Store: new(solo.Memory), Log: io.Discard}
		if err == nil {
			job.Splits, err = solo.Plan(t.Context(), job.Spec)
		}
		if err == nil {
			_, err = job.Attempt(t.Context(), worker.Program{Run: func(task *worker.Task) error {
				_, err := graph.Load((*bsp.Peer)(task), graph.Options{ValueBytes: 1 << 34})
				return err
			}}, "/out")
		}
		if err == nil || !strings.Contains(err.Error(), "the graph needs about") {
			t.Errorf("%s gives %v", input, err)
		}
	}
}

func TestOnlyWhatAJobUsesIsChecked(t *testing.T) {
	part := []byte(severalBlocks(t))
	sums := headerOf(t, string(part)).Arrays["rows0.out.sum"]
	part[sums.Offset+sums.Size/2]++
	saved := bsptest.Job{Inputs: []string{sample.Saved(t, []string{string(part)})}}
	mustRun(t, eachView(allViews()[:1], func(*graph.Graph) {}), saved)
	if _, err := bsptest.Run(t.Context(), eachView(allViews()[8:9], func(*graph.Graph) {}), saved); err == nil {
		t.Error("damaged sums were used")
	}
}
