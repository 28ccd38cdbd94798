package layout_test

import (
	"context"
	"flag"
	"fmt"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/lockstep-bsp/lockstep/bsp/graph/graphio"
	"github.com/lockstep-bsp/lockstep/bsp/storage"
)

// file is a file system of one file.
type file struct {
	storage.FS
	*strings.Reader
}

func (f file) Open(context.Context, storage.File) (storage.Reader, error) {
	return opened{f.Reader}, nil
}

type opened struct{ *strings.Reader }

func (opened) Close() error { return nil }

// read gives a file's graph as a job would see it: each edge as source>target:weight, and then each other vertex as
// +id. The settings are flags without their dashes; "weights" and "weights?" require and allow weights, and
// "vertices" makes the file a list of vertices.
func read(t *testing.T, name, text, settings string) (string, error) {
	t.Helper()
	flags := flag.NewFlagSet("", flag.ContinueOnError)
	graphio.DeclareFlags(flags)
	need, allow, vertices := flags.Bool("weights", false, ""), flags.Bool("weights?", false, ""), flags.Bool("vertices", false, "")
	given := map[string]string{}
	for setting := range strings.FieldsSeq(settings) {
		if err := flags.Parse([]string{"-" + setting}); err != nil {
			t.Fatal(err)
		}
	}
	flags.Visit(func(f *flag.Flag) { given[f.Name] = f.Value.String() })
	opts, err := graphio.OptionsFrom(func(name string) (string, bool) { value, ok := given[name]; return value, ok })
	if err != nil {
		t.Fatal(err)
	}
	if *need {
		opts.Weights = graphio.RequireWeights
	} else if *allow {
		opts.Weights = graphio.OptionalWeights
	}
	size := int64(len(text))
	whole := storage.Range{File: storage.File{URL: name, Size: size}, Length: size}
	if dir := path.Dir(name); dir != "." {
		whole.Depth = strings.Count(name, "/")
	}
	if *vertices {
		whole.Role = storage.RoleVertices
	}

	var words []string
	ends, loose := map[string]int{}, map[string]bool{}
	report, err := graphio.Read(t.Context(), file{Reader: strings.NewReader(text)}, storage.Split{Ranges: []storage.Range{whole}}, opts, 1,
		func(_ int, b *graphio.Batch) error {
			id := func(n int64) string {
				if b.Names != nil {
					return string(b.Names[n])
				}
				return strconv.FormatInt(n, 10)
			}
			for i := range b.Src {
				from, to := id(b.Src[i]), id(b.Dst[i])
				ends[from] |= 1
				ends[to] |= 2
				if words = append(words, from+">"+to); len(b.Weights) > 0 {
					words[len(words)-1] += fmt.Sprint(":", b.Weights[i])
				}
			}
			for _, n := range b.Vertices {
				loose[id(n)] = true
			}
			return nil
		})
	if err != nil {
		return "", err
	}
	summary, err := graphio.Merge([]graphio.Report{report})
	for id, at := range ends {
		if _, text := strconv.Atoi(id); err == nil && text == nil && at == 3 {
			err = summary.Overlap
		}
	}
	for _, id := range slices.Sorted(maps.Keys(loose)) {
		if ends[id] == 0 {
			words = append(words, "+"+id)
		}
	}
	if summary.Undirected {
		words = slices.Insert(words, 0, "undirected")
	}
	return strings.Join(words, " "), err
}
