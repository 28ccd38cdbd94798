package command

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/lockstep-bsp/lockstep/bsp/graph/graphio"
	"github.com/lockstep-bsp/lockstep/bsp/storage"
	"github.com/lockstep-bsp/lockstep/cmd/bspctl/internal/census"
	"github.com/lockstep-bsp/lockstep/cmd/bspctl/internal/daemon"
	"github.com/lockstep-bsp/lockstep/cmd/bspctl/internal/display"
)

// inspection is what inspect prints.
type inspection struct {
	Format     string `json:"format"`
	Columns    string `json:"columns"`
	Undirected bool   `json:"undirected"`
	IDs        string `json:"ids"`
	Weighted   bool   `json:"weighted"`
	// WeightFault is why the algorithms that use weights would fail.
	WeightFault string `json:"weight_fault,omitempty"`
	Listed      int64  `json:"listed_edges"`
	// Partial is set if the four counts cover only the start of the input.
	Partial  bool           `json:"partial"`
	Vertices int64          `json:"vertices"`
	Edges    int64          `json:"edges"`
	Repeats  int64          `json:"repeated_edges"`
	Loops    int64          `json:"self_loops"`
	Facts    []graphio.Fact `json:"facts"`
	First    []census.Edge  `json:"first"`
	// Properties are the further columns of a table of vertices, or those of a saved graph.
	Properties []string         `json:"properties,omitempty"`
	Saved      *savedInspection `json:"saved,omitempty"`
}

// inspect reads weights if it can. Most algorithms never look at them, so bad ones are no reason to fail.
func inspect(ctx context.Context, inputs []storage.Input, opts graphio.Options, rows int) (inspection, error) {
	if saved, err := inspectSaved(ctx, inputs, opts); saved != nil || err != nil {
		return *cmp.Or(saved, &inspection{}), err
	}
	opts.Weights = graphio.OptionalWeights
	found, weightFault := census.Inspect(ctx, daemon.Files(), inputs, opts, rows)
	var i inspection
	if weightFault != nil {
		opts.Weights, i.WeightFault = graphio.IgnoreWeights, weightFault.Error()
		var err error
		if found, err = census.Inspect(ctx, daemon.Files(), inputs, opts, rows); err != nil {
			return i, err
		}
	}
	i.Undirected, i.Weighted, i.IDs, i.Facts, i.First = found.Undirected, found.Weighted, "integers", found.Facts(), found.First
	i.Listed, i.Partial, i.Properties = found.Listed, found.Partial, found.Properties
	i.Vertices, i.Edges, i.Repeats, i.Loops = found.Vertices, found.Edges, found.Repeats, found.Loops
	if found.TextIDs {
		i.IDs = "text"
	}
	for _, fact := range i.Facts {
		switch fact.Name {
		case "format":
			i.Format = fact.Value
		case "columns":
			i.Columns = fact.Value
		}
	}
	return i, nil
}

func (i inspection) text() string {
	facts := display.NewTable()
	for _, fact := range i.Facts {
		facts.Fact(fact.Name, fact.Value)
	}
	facts.Fact("ids", i.IDs)
	if i.WeightFault != "" {
		name := "weights"
		for line := range strings.SplitSeq("unusable: "+i.WeightFault, "\n") {
			facts.Fact(name, line)
			name = ""
		}
	} else if !i.Weighted {
		facts.Fact("weights", "none")
	}
	if i.Partial {
		facts.Fact("listed edges", fmt.Sprintf("%s; the counts below stop after %s",
			humanize.Comma(i.Listed), humanize.Comma(census.Limit)))
	}
	facts.Fact("vertices", humanize.Comma(i.Vertices))
	facts.Fact("edges", humanize.Comma(i.Edges))
	facts.Fact("repeated edges", humanize.Comma(i.Repeats))
	facts.Fact("self loops", humanize.Comma(i.Loops))
	if len(i.First) == 0 {
		return facts.String()
	}
	width := 2
	if i.Weighted {
		width = 3
	}
	edges := display.NewTable([]any{"SOURCE", "TARGET", "WEIGHT"}[:width]...)
	for _, e := range i.First {
		edges.Row([]any{visible(e.Source), visible(e.Target), e.Weight}[:width]...)
	}
	return facts.String() + "\n" + edges.String()
}

// visible quotes an id whose spaces would not show in a table.
func visible(id string) string {
	if strings.TrimSpace(id) != id {
		return strconv.Quote(id)
	}
	return id
}
