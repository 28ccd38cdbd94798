package command

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/lockstep-bsp/lockstep/bsp/graph/graphio"
	"github.com/lockstep-bsp/lockstep/bsp/private/savedfile"
	"github.com/lockstep-bsp/lockstep/bsp/private/splitter"
	"github.com/lockstep-bsp/lockstep/bsp/storage"
	"github.com/lockstep-bsp/lockstep/cmd/bspctl/internal/daemon"
)

// savedInspection is what only a saved graph has.
type savedInspection struct {
	Version int   `json:"version"`
	Tasks   int   `json:"tasks"`
	Bytes   int64 `json:"bytes"`
}

// inspectSaved describes the saved graph that some inputs are, and checks all its bytes. For others it returns nil.
func inspectSaved(ctx context.Context, inputs []storage.Input, opts graphio.Options) (*inspection, error) {
	files, err := splitter.Expand(ctx, daemon.Files(), inputs)
	if err != nil || splitter.SavedTasks(files) == 0 {
		return nil, err
	} else if i := slices.IndexFunc(files, func(f splitter.InputFile) bool { return f.Role != "" || !savedfile.Named(f.URL) }); i >= 0 {
		return nil, fmt.Errorf("a saved graph is inspected alone, as a graph's edges; leave out %s", files[i].URL)
	} else if flag := opts.TableFlag(); flag != "" {
		return nil, fmt.Errorf("the tables of a saved graph have been read already, so --%s cannot apply", flag)
	}
	var labels []savedfile.Label
	var g savedfile.Graph
	found := &savedInspection{Version: savedfile.Version, Tasks: len(files)}
	for _, file := range files {
		part, err := verifyPart(ctx, file.File)
		if err != nil {
			return nil, err
		}
		labels, g, found.Bytes = append(labels, part.Label()), part.Graph, found.Bytes+file.Size
	}
	if err := savedfile.Whole(labels); err != nil {
		return nil, err
	}
	i := &inspection{
		Format: "saved graph", Saved: found, Undirected: g.Undirected, IDs: "integers", Weighted: g.Weighted, WeightFault: g.WeightFault, Properties: g.ColumnNames(),
		Listed: g.Listed, Vertices: g.Vertices(), Edges: g.Rows[0].Edges, Repeats: g.Listed - g.Rows[0].Edges, Loops: g.Rows[0].Loops,
		Facts: []graphio.Fact{
			{Name: "format", Value: fmt.Sprintf("saved graph, version %d, %s", found.Version, humanize.IBytes(uint64(found.Bytes)))},
			{Name: "tasks", Value: strconv.Itoa(found.Tasks)},
		},
	}
	for _, fact := range g.Facts {
		if fact.Name == "format" {
			fact.Name = "saved from"
		} else if fact.Name == "direction" && opts.Undirected && !g.Undirected {
			fact.Value = "directed, as it is counted here; a job would see it undirected"
		}
		if fact.Name != "weights" { // WeightFault has the whole of it.
			i.Facts = append(i.Facts, fact)
		}
	}
	add := func(name string, words []string) {
		if len(words) > 0 {
			i.Facts = append(i.Facts, graphio.Fact{Name: name, Value: strings.Join(words, ", ")})
		}
	}
	add("kinds", g.Kinds)
	add("vertex columns", i.Properties)
	if g.NamedWeights {
		add("weights", []string{"used by every program that can"})
	} else if g.Weighted {
		add("weights", []string{"used by programs that need them, and with --weighted"})
	}
	if g.Textual {
		i.IDs = "text"
	}
	return i, nil
}

func verifyPart(ctx context.Context, file storage.File) (*savedfile.File, error) {
	r, err := daemon.Files().Open(ctx, file)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	part, err := savedfile.Read(r, file.Size, file.URL)
	if err != nil {
		return nil, err
	}
	return part, part.Verify(r)
}
