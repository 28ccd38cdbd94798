package vertex_test

import (
	"fmt"
	"testing"

	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/bsptest"
	"github.com/lockstep-bsp/lockstep/bsp/graph"
	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/sample"
	"github.com/lockstep-bsp/lockstep/bsp/graph/vertex"
)

func TestPropertiesFollowAChangingGraph(t *testing.T) {
	type edge struct{ At int }
	type own struct{ Name string }
	backwards := func(id string, tasks int) int { return int('z'-id[0]) % tasks }
	job := input(t, "src,dst,at\na,d,1\na,b,3\na,c,4\na,b,-2\nd,a,5\nd,c,6\nd,b,7\nb,e,8\n")
	job.Vertices = sample.File(t, "id,name\na,Ann\nd,Dan\n")
	for _, options := range []graph.Options{{}, {Partition: backwards}} {
		bsptest.Check(t, func(p *bsp.Peer) error {
			g, properties, err := graph.LoadProperties[edge, own](p, options)
			if err != nil {
				return err
			}
			job := vertex.New[string, int](g)
			err = job.Run(func(v *vertex.Vertex[string, int], _ []int) {
				if v.Superstep() == 0 {
					v.RemoveEdge(vertex.ID("a"), vertex.ID("c"))
					v.RemoveVertex(vertex.ID("e"))
					v.AddVertex("f", "")
					v.AddEdge(vertex.ID("a"), vertex.ID("f"), 1)
					return
				}
				v.Value = vertex.Properties(v, properties).Name
				for to, e := range vertex.Out(v, properties) {
					v.Value += fmt.Sprintf(">%d@%d", to, e.At)
				}
				for from, e := range vertex.In(v, properties) {
					v.Value += fmt.Sprintf("<%d@%d", from, e.At)
				}
				v.VoteToHalt()
			})
			if err != nil {
				return err
			}
			return job.Write("seen")
		}, job, wants("id,seen\na,Ann>1@-2>1@3>3@1<3@5\nb,<0@-2<0@3<3@7\nc,<3@6\nd,Dan>0@5>1@7>2@6<0@1\nf,\n"))
	}
}
