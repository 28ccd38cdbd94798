package vertex_test

import (
	"context"
	"fmt"
	"time"

	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/bsptest"
	"github.com/lockstep-bsp/lockstep/bsp/graph"
	"github.com/lockstep-bsp/lockstep/bsp/graph/vertex"
)

// This adds up what each account of one branch has paid.
func ExampleOut() {
	payments := func(p *bsp.Peer) error {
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
	}

	job := bsptest.Job{Tasks: 2, Inputs: []string{"testdata/payments.csv"}, Vertices: "testdata/accounts.csv", Format: "csv"}
	result, err := bsptest.Run(context.Background(), payments, job)
	if err != nil {
		fmt.Println(err)
	}
	fmt.Print(result.Output)
	// Output:
	// id,paid
	// ann,42.5
	// bo,0
}
