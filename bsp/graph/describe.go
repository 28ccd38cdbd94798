package graph

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/lockstep-bsp/lockstep/bsp/graph/graphio"
	"github.com/lockstep-bsp/lockstep/bsp/private/savedfile"
)

// mostFacts is how many of the summary's lines the tables may take, so that the programs have room for theirs.
const mostFacts = 32

// describe settles the graph's direction and weights, and what the summary says of its tables.
func (in *input) describe() error {
	edges := slices.DeleteFunc(slices.Clone(in.tables), func(t *source) bool { return t.Vertices })
	if filled := slices.DeleteFunc(slices.Clone(edges), func(t *source) bool { return !t.found }); len(filled) > 0 {
		edges = filled
	}
	both := slices.IndexFunc(edges, func(t *source) bool { return t.summary.Undirected })
	one := slices.IndexFunc(edges, func(t *source) bool { return !t.summary.Undirected })
	in.Undirected = both >= 0
	if both >= 0 && one >= 0 {
		return fmt.Errorf("%s is undirected, but %s is not; make the whole graph undirected to read both that way", edges[both].Name, edges[one].Name)
	}
	in.Weighted, in.Unweighted, in.NamedWeights = false, false, NamesWeights(in.given)
	for _, t := range edges {
		in.Weighted = in.Weighted || t.Options.CountRepeats || t.summary.Weighted
		in.Unweighted = in.Unweighted || !t.Options.CountRepeats && t.summary.Unweighted
	}
	// Tables without names are described as one input, whose files must then agree with each other.
	if !slices.ContainsFunc(in.tables, func(t *source) bool { return t.Name != "" }) && len(edges) <= 1 {
		var reports []graphio.Report
		for _, t := range in.tables {
			reports = append(reports, t.reports...)
		}
		summary, err := graphio.Merge(reports)
		in.Facts = nil
		for _, fact := range summary.Facts() {
			in.Facts = append(in.Facts, fact)
		}
		return err
	}
	in.Facts = []savedfile.Fact{{Name: "direction", Value: "directed"}}
	if in.Undirected {
		in.Facts[0].Value = "undirected"
	}
	var brief []savedfile.Fact
	for _, t := range in.tables {
		facts := slices.DeleteFunc(slices.Clone(t.summary.Facts()), func(f graphio.Fact) bool { return f.Name == "direction" })
		if !t.found {
			facts = append(facts, graphio.Fact{Name: "rows", Value: "none, so it adds nothing to the graph"})
		}
		var line []string
		for _, f := range facts {
			in.Facts = append(in.Facts, graphio.Fact{Name: strings.TrimSpace(t.Name + " " + f.Name), Value: f.Value})
			line = append(line, f.Name+": "+f.Value)
		}
		if len(line) > 0 {
			brief = append(brief, savedfile.Fact{Name: t.Name, Value: strings.Join(line, "; ")})
		}
	}
	if len(in.Facts) > mostFacts {
		if left := len(brief) - mostFacts; left > 0 {
			brief = append(brief[:mostFacts], savedfile.Fact{Name: "tables not described", Value: strconv.Itoa(left)})
		}
		in.Facts = append(in.Facts[:1], brief...)
	}
	return nil
}

func (in *input) summarize() {
	p, g := in.p, in.bases[0]
	p.Summarize("vertices", strconv.Itoa(g.Directory.Vertices()))
	p.Summarize("edges", strconv.FormatInt(g.Edges(), 10))
	p.Summarize("repeated edges", strconv.FormatInt(in.Listed-g.Edges(), 10))
	p.Summarize("self loops", strconv.FormatInt(g.Loops, 10))
	if g.Textual {
		p.Summarize("ids", "text")
	} else {
		p.Summarize("ids", "integers")
	}
	if len(g.Kinds) > 0 {
		p.Summarize("kinds", strings.Join(g.Kinds, ", "))
	}
	for _, fact := range in.Facts {
		p.Summarize(fact.Name, fact.Value)
	}
}
