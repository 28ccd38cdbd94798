package vertex_test

import (
	"context"
	"fmt"
	"hash/crc32"
	"math"
	"slices"
	"strings"

	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/bsptest"
	"github.com/lockstep-bsp/lockstep/bsp/graph"
	"github.com/lockstep-bsp/lockstep/bsp/graph/graphio"
	"github.com/lockstep-bsp/lockstep/bsp/graph/vertex"
)

// onRoads prints what a program makes of five one-way roads.
func onRoads(program func(*bsp.Peer, *graph.Graph) error) {
	show(func(p *bsp.Peer) error {
		g, err := graph.Load(p, graph.Options{Weights: graphio.RequireWeights})
		if err != nil {
			return err
		}
		return program(p, g)
	})
}

func show(run func(*bsp.Peer) error) {
	job := bsptest.Job{Tasks: 2, Inputs: []string{"testdata/roads.txt"}, Format: "csv", CrashEverySuperstep: true}
	result, err := bsptest.Run(context.Background(), run, job)
	if err != nil {
		fmt.Println(err)
	}
	fmt.Print(result.Output)
}

// Shortest paths from one vertex. Only the vertices that hear of a path run in each superstep.
func Example() {
	onRoads(func(_ *bsp.Peer, g *graph.Graph) error {
		job := vertex.New[float64, float64](g)
		vertex.Combine(job, graph.MinPlus)
		err := job.Run(func(v *vertex.Vertex[float64, float64], offers []float64) {
			if v.Superstep() == 0 {
				v.Value = math.Inf(1)
				if v.ID() == "inn" {
					offers = []float64{0}
				}
			}
			if len(offers) > 0 && offers[0] < v.Value {
				v.Value = offers[0]
				v.SendOut(v.Value) // MinPlus adds each edge's weight.
			}
			v.VoteToHalt()
		})
		if err != nil {
			return err
		}
		return job.Write("distance")
	})
	// Output:
	// id,distance
	// ford,3.5
	// inn,0
	// keep,6.5
	// mill,2
	// tower,inf
}

// Each vertex finds the longest road into it, and where that comes from.
func ExampleCombineFunc() {
	onRoads(func(_ *bsp.Peer, g *graph.Graph) error {
		type road struct {
			From   vertex.Key
			Length float64
		}
		job := vertex.New[road, road](g)
		vertex.CombineFunc(job, func(a, b road) road {
			if b.Length > a.Length || b.Length == a.Length && b.From < a.From {
				return b
			}
			return a
		})
		err := job.Run(func(v *vertex.Vertex[road, road], longest []road) {
			if v.Superstep() == 0 {
				v.Value.From = vertex.NoKey
				for to, length := range v.Out() {
					v.Send(to, road{v.Key(), length})
				}
			} else {
				v.Value = longest[0]
			}
			v.VoteToHalt()
		})
		if err != nil {
			return err
		}
		return job.Write("road")
	})
	// Output:
	// id,From,Length
	// ford,inn,4
	// inn,tower,1
	// keep,ford,3
	// mill,inn,2
	// tower,,0
}

// Two phases: labels spread until they settle, and then each vertex tells its label's vertex that it is there.
func ExampleMaster() {
	onRoads(func(p *bsp.Peer, g *graph.Graph) error {
		type place struct {
			Label   vertex.Key
			Members int
		}
		job := vertex.New[place, vertex.Key](g)
		settled := 0 // the superstep in which no label changed any more
		p.Keep(&settled)
		job.Master = func(m *vertex.Master) {
			if m.Active() == 0 && settled == 0 {
				settled = m.Superstep()
				m.WakeAll()
			}
		}
		err := job.Run(func(v *vertex.Vertex[place, vertex.Key], labels []vertex.Key) {
			switch {
			case v.Superstep() == 0:
				v.Value.Label = v.Key()
				v.SendOut(v.Value.Label)
			case settled == 0 && slices.Min(labels) < v.Value.Label:
				v.Value.Label = slices.Min(labels)
				v.SendOut(v.Value.Label)
			case v.Superstep() == settled:
				v.Send(v.Value.Label, v.Key())
			case settled > 0:
				v.Value.Members = len(labels)
			}
			v.VoteToHalt()
		})
		if err != nil {
			return err
		}
		return job.Write("place")
	})
	// Output:
	// id,Label,Members
	// ford,ford,2
	// inn,inn,2
	// keep,ford,0
	// mill,inn,0
	// tower,tower,1
}

// A stop is put halfway along each long road.
func ExampleVertex_AddVertex() {
	onRoads(func(_ *bsp.Peer, g *graph.Graph) error {
		job := vertex.New[[]vertex.Key, struct{}](g)
		err := job.Run(func(v *vertex.Vertex[[]vertex.Key, struct{}], _ []struct{}) {
			v.Value = nil
			for to, length := range v.Out() {
				v.Value = append(v.Value, to)
				if length > 2 {
					stop := vertex.ID(fmt.Sprintf("%s-%d", v.ID(), len(v.Value)))
					v.RemoveEdge(v.Key(), to)
					v.AddVertex(stop, nil)
					v.AddEdge(v.Key(), stop, length/2)
					v.AddEdge(stop, to, length/2)
				}
			}
			if v.Superstep() > 0 {
				v.VoteToHalt()
			}
		})
		if err != nil {
			return err
		}
		return job.Write("next")
	})
	// Output:
	// id,next
	// ford,[ford-1]
	// ford-1,[keep]
	// inn,[mill inn-1]
	// inn-1,[ford]
	// keep,[]
	// mill,[ford]
	// tower,[inn]
}

// A reader, a partitioner and a writer of the program's own.
func ExampleJob_All() {
	show(func(p *bsp.Peer) error {
		var lines []string
		if p.Rank() == 0 {
			lines = []string{"de/bonn 330 > fr/lyon", "fr/lyon 520 > fr/nice", "fr/nice 350 > fr/lyon"}
		}
		var edges graphio.Batch
		sizes := make([]int, len(lines))
		for i, line := range lines {
			var from, to []byte
			if _, err := fmt.Sscanf(line, "%s %d > %s", &from, &sizes[i], &to); err != nil {
				return fmt.Errorf("%q: %w", line, err)
			}
			edges.Src, edges.Dst = append(edges.Src, int64(2*i)), append(edges.Dst, int64(2*i+1))
			edges.Names = append(edges.Names, from, to)
		}
		byCountry := func(id string, tasks int) int {
			country, _, _ := strings.Cut(id, "/")
			return int(crc32.ChecksumIEEE([]byte(country))) % tasks
		}
		g, err := graph.Build(p, graph.Options{Partition: byCountry}, func(add func(*graphio.Batch) error) error {
			return add(&edges)
		})
		if err != nil {
			return err
		}
		job := vertex.New[int, int](g)
		for i, size := range sizes {
			job.Set(vertex.ID(edges.Names[2*i]), size)
		}

		err = job.Run(func(v *vertex.Vertex[int, int], sizes []int) {
			if v.Superstep() == 0 {
				v.SendOut(v.Value)
			}
			for _, size := range sizes {
				v.Value += size
			}
			v.VoteToHalt()
		})
		if err != nil {
			return err
		}

		for id, total := range job.All() {
			fmt.Fprintf(p.Output(), "%s serves %d\n", id, total)
		}
		return p.Err()
	})
	// Output:
	// de/bonn serves 330
	// fr/lyon serves 1200
	// fr/nice serves 870
}
