package algo_test

import (
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"

	"github.com/lockstep-bsp/lockstep/bsp/bsptest"
	"github.com/lockstep-bsp/lockstep/bsp/graph/algo"
	_ "github.com/lockstep-bsp/lockstep/bsp/graph/graphio/parquet"
)

// A target that cannot be reached has no parent, which makes that column text.
func TestThePartsOfARouteHaveOneSchema(t *testing.T) {
	bfs, _ := algo.Find("bfs")
	result, err := bsptest.Run(t.Context(), bfs.Program().Run, bsptest.Job{
		Tasks: 3, Inputs: bsptest.Input(t, "1 2\n2 3\n4 3\n"), Format: "parquet",
		Settings: map[string]string{"source": "1", "target": "4", "parents": "true"},
	})
	if err != nil {
		t.Fatal(err)
	}
	var first string
	for rank, part := range result.Parts {
		file, err := parquet.OpenFile(strings.NewReader(part), int64(len(part)))
		if err != nil {
			t.Fatal(err)
		}
		if schema := file.Schema().String(); rank == 0 {
			first = schema
		} else if schema != first {
			t.Errorf("part %d has\n%s\nbut part 0 has\n%s", rank, schema, first)
		}
	}
}
