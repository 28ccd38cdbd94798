package vertex_test

import (
	"time"

	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/graph"
	"github.com/lockstep-bsp/lockstep/bsp/graph/vertex"
)

// This adds up what each account of one branch has paid.
func ExampleOut() {
	bsp.Main(func(p *bsp.Peer) error {
		type payment struct {
			At     time.Time `column:"timestamp"`
			Amount float64
			Fee    *float64 // nil where the cell is empty
		}
		type account struct{ Branch string }

		g, properties, err := graph.LoadProperties[payment, account](p, graph.Options{})
		if err != nil {
			return err
		}
		job := vertex.New[float64, float64](g)
		err = job.Run(func(v *vertex.Vertex[float64, float64], _ []float64) {
			if vertex.Properties(v, properties).Branch == "north" {
				for _, paid := range vertex.Out(v, properties) {
					v.Value += paid.Amount
				}
			}
			v.VoteToHalt()
		})
		if err != nil {
			return err
		}
		return job.Write("paid")
	})
}
