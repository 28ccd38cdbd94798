package graphio

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/hashicorp/go-msgpack/v2/codec"

	"github.com/lockstep-bsp/lockstep/bsp/storage"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
)

// memory is a file system that can only open its files.
type memory struct {
	storage.FS
	files map[string]string
}

type memoryFile struct{ *strings.Reader }

func (memoryFile) Close() error { return nil }

func (m memory) Open(_ context.Context, file storage.File) (storage.Reader, error) {
	return memoryFile{strings.NewReader(m.files[file.URL])}, nil
}

// graph is what some splits held, in file order.
type graph struct {
	Summary
	edges    []string
	ends     map[string]int
	declared []string
}

// The bits of graph.ends.
const atSource, atTarget = 1, 2

// String gives the direction if it is undirected, each edge as source>target:weight, and each declared
// vertex without an edge as +id.
func (g graph) String() string {
	var words []string
	if g.Undirected {
		words = append(words, "undirected")
	}
	words = append(words, g.edges...)
	for _, id := range slices.Compact(slices.Sorted(slices.Values(g.declared))) {
		if g.ends[id] == 0 {
			words = append(words, "+"+id)
		}
	}
	return strings.Join(words, " ")
}

// readSplits does what the tasks of a job would. Its error is the lowest rank's.
func readSplits(ctx context.Context, fs storage.FS, splits []storage.Split, opts Options, size sizes) (graph, error) {
	g := graph{ends: map[string]int{}}
	reports := make([]Report, len(splits))
	for rank, split := range splits {
		var mu sync.Mutex
		batches := map[int64][]string{}
		report, err := read(ctx, fs, split, opts, size, 2, func(_ int, b *Batch) error {
			mu.Lock()
			defer mu.Unlock()
			if _, seen := batches[b.Order]; seen || opts.Weights == IgnoreWeights && len(b.Weights) > 0 {
				panic("a batch repeats an order, or has weights unasked")
			}
			edges := make([]string, len(b.Src))
			for i := range edges {
				from, to := b.name(b.Src[i]), b.name(b.Dst[i])
				if edges[i] = from + ">" + to; opts.Weights != IgnoreWeights {
					edges[i] += fmt.Sprint(":", b.Weights[i])
				}
				g.ends[from] |= atSource
				g.ends[to] |= atTarget
			}
			for _, id := range b.Vertices {
				g.declared = append(g.declared, b.name(id))
			}
			batches[b.Order] = edges
			return nil
		})
		if err != nil {
			return graph{}, err
		}
		for _, order := range slices.Sorted(maps.Keys(batches)) {
			g.edges = append(g.edges, batches[order]...)
		}
		var wire bytes.Buffer
		codec.NewEncoder(&wire, handle).MustEncode(report)
		codec.NewDecoder(&wire, handle).MustDecode(&reports[rank])
	}
	var err error
	g.Summary, err = Merge(reports)
	return g, err
}

var handle = &codec.MsgpackHandle{}

// cut makes a split of each run of a file between cuts, which are in order.
func cut(file storage.File, role string, cuts []int64) []storage.Split {
	var splits []storage.Split
	from, depth := int64(0), strings.Count(file.URL, "/")
	for _, to := range append(slices.Clone(cuts), file.Size) {
		splits = append(splits, storage.Split{Ranges: []storage.Range{{File: file, Role: role, Offset: from, Length: to - from, Depth: depth}}})
		from = to
	}
	return splits
}

func (c fileCase) options(t testing.TB) (opts Options, role string) {
	var given []wire.Setting
	settings := map[string]string{}
	for _, setting := range strings.Fields(c.settings) {
		name, value, hasValue := strings.Cut(setting, "=")
		if !hasValue {
			value = "true"
		}
		settings[name], given = value, append(given, wire.Setting{Name: name, Value: value})
	}
	opts, err := OptionsOf(given)
	if err != nil {
		t.Fatal(err)
	}
	if settings["weights"] != "" {
		opts.Weights = RequireWeights
	} else if settings["weights?"] != "" {
		opts.Weights = OptionalWeights
	}
	if settings["vertices"] != "" {
		role = storage.RoleVertices
	}
	return opts, role
}

func (c fileCase) read(t testing.TB, cuts []int64) (graph, error) {
	return c.readIn(t, cuts, defaultSizes)
}

func (c fileCase) readIn(t testing.TB, cuts []int64, size sizes) (graph, error) {
	opts, role := c.options(t)
	splits := cut(storage.File{URL: c.name, Size: int64(len(c.text))}, role, cuts)
	return readSplits(t.Context(), memory{files: map[string]string{c.name: c.text}}, splits, opts, size)
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Fatalf("got the error %v, want one with %q", err, part)
		}
	}
}

func (b *Batch) name(id int64) string {
	if b.Names == nil {
		return strconv.FormatInt(id, 10)
	}
	return string(b.Names[id])
}
