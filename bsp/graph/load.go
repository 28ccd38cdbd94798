package graph

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"strconv"

	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/graph/graphio"
	"github.com/lockstep-bsp/lockstep/bsp/internal/raw"
)

// Options says how a program wants to see a graph.
type Options struct {
	// Weights says whether edges are read with weights.
	Weights graphio.Weights
	// SumRepeats gives a repeated edge the sum of its weights. Otherwise it has the least.
	SumRepeats bool
	// Undirected ignores the direction of edges, whatever the job's settings and its files say.
	Undirected bool
	// DropLoops leaves edges from a vertex to itself out of the rows.
	DropLoops bool
	// Partition, if set, says which task owns the vertex with a given id, in place of a range of ids for each.
	// Keys, and the rows of a result, are then in order of task first and of id second.
	Partition func(id string, tasks int) int
}

// Load reads the job's input, shares the graph out among the tasks, and describes it in the job's
// summary. With the same input and task count it always gives the same layout, which is why checkpoints
// need not hold the topology. It is collective.
func Load(p *bsp.Peer, options Options) (*Graph, error) {
	p.Phase(bsp.Load)
	if err := checkFormat(p); err != nil {
		return nil, err
	}
	reading, err := graphio.OptionsFrom(p.Setting)
	if err != nil {
		return nil, err
	}
	reading.Weights = options.Weights
	in := newIntake(p.Cores(), options)
	report, err := graphio.Read(p.Context(), p.Files(), p.Split(), reading, p.Cores(), in.add)
	if err != nil {
		return nil, err
	}
	files, err := graphio.Merge(bsp.AllGather(p, report))
	if err != nil {
		return nil, err
	}
	options.Undirected = options.Undirected || files.Undirected
	g, met, err := assemble(p, in, options)
	if err != nil {
		return nil, err
	}
	p.Summarize("vertices", strconv.Itoa(g.Vertices()))
	p.Summarize("edges", strconv.FormatInt(g.Edges(), 10))
	p.Summarize("repeated edges", strconv.FormatInt(met.Read-g.Edges(), 10))
	p.Summarize("self loops", strconv.FormatInt(met.Loops, 10))
	if g.TextIDs() {
		p.Summarize("ids", "text")
	} else {
		p.Summarize("ids", "integers")
	}
	for _, fact := range files.Facts() {
		p.Summarize(fact.Name, fact.Value)
	}
	p.Phase(bsp.Compute)
	return g, nil
}

// Build makes a graph of edges that the program supplies, from a reader of its own or from another graph.
// Any task may supply any edge. Each batch is copied before add returns. Build is collective.
func Build(p *bsp.Peer, options Options, supply func(add func(*graphio.Batch) error) error) (*Graph, error) {
	if err := checkFormat(p); err != nil {
		return nil, err
	}
	in := newIntake(1, options)
	err := supply(func(b *graphio.Batch) error {
		if len(b.Dst) != len(b.Src) || in.weighted && len(b.Weights) != len(b.Src) {
			return fmt.Errorf("a batch of edges has %d sources, %d targets and %d weights", len(b.Src), len(b.Dst), len(b.Weights))
		}
		return in.add(0, b)
	})
	if err != nil {
		return nil, err
	}
	g, _, err := assemble(p, in, options)
	return g, err
}

// census counts what loading met.
type census struct {
	Read   int64   // edges, repeats included
	Arcs   int64   // entries of the Out rows
	Loops  int64   // distinct ones, kept or not
	Weight float64 // of the Out rows
}

func (c census) plus(d census) census {
	return census{c.Read + d.Read, c.Arcs + d.Arcs, c.Loops + d.Loops, c.Weight + d.Weight}
}

// assemble turns the edges that each task has read into each task's share of the graph. The ends of the
// edges are renumbered in place at every stage: from codes to slots, and from slots to vertices.
func assemble(p *bsp.Peer, in *intake, options Options) (*Graph, census, error) {
	g := &Graph{peer: p, options: options, buffers: map[reflect.Type]any{}}
	slots, err := g.partition(in)
	if err != nil {
		return nil, census{}, err
	}
	var met census
	edges := in.takeEdges()
	for _, b := range edges {
		met.Read += int64(len(b.ends) / 2)
	}
	renumber(p.Cores(), edges, slots)
	edges = g.shuffle(edges, in.weighted)
	g.findMirrors(edges)
	met.Loops = g.buildRows(edges)
	met.Arcs, met.Weight = int64(len(g.Out.targets)), total(g.Out.strengths)
	if met = bsp.AllReduce(p, met, census.plus); math.IsInf(met.Weight, 0) {
		// A path's length could overflow, and would pass for no path at all.
		return nil, met, errors.New("the weights add up to more than a 64-bit float can hold; scale them down")
	}

	g.arcs, g.edges = met.Arcs, met.Arcs
	if !options.DropLoops {
		g.edges -= met.Loops
	}
	if options.Undirected {
		g.edges /= 2
	}
	g.edges += met.Loops

	g.keys = allocate[Key](g.mirrors.known())
	for place, v := range g.byKey {
		g.keys[v] = g.names.base + Key(place)
	}
	Mirror(g, g.keys)
	// Programs index their state by vertex, and keep keys in it.
	p.DependOn(raw.Bytes(g.keys), raw.Bytes(g.Out.offsets), raw.Bytes(g.Out.heads), raw.Bytes(g.Out.strengths), raw.Bytes(g.In.offsets))
	return g, met, nil
}
