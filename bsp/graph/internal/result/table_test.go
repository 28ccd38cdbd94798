package result_test

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"

	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/bsptest"
	"github.com/lockstep-bsp/lockstep/bsp/graph"
	"github.com/lockstep-bsp/lockstep/bsp/graph/graphio"
	_ "github.com/lockstep-bsp/lockstep/bsp/graph/graphio/parquet"
)

// writeRows gives task i counts[i] rows. Row r has a label that cycles through the four vertices, and a vector of r+0.5.
func writeRows(t *testing.T, format string, width int, counts ...int) bsptest.Result {
	t.Helper()
	result, err := bsptest.Run(t.Context(), func(p *bsp.Peer) error {
		g, err := graph.Load(p, graph.Options{})
		if err != nil {
			return err
		}
		n := counts[p.Rank()]
		labels, vectors := make([]graph.Key, n), make([]float32, n*width)
		for i := range vectors {
			labels[i/width], vectors[i] = graph.Key(i/width%4), float32(i/width)+0.5
		}
		return g.WriteRows(n, graph.Labels("to", labels), graph.Vectors("vector", vectors, width))
	}, bsptest.Job{Tasks: len(counts), Inputs: bsptest.Input(t, "a b\nc d\n"), Format: format})
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func TestVectorsInEachFormat(t *testing.T) {
	for format, want := range map[string]string{
		"tsv":   "a\t[0.5,0.5]\nb\t[1.5,1.5]\na\t[0.5,0.5]\n",
		"csv":   "to,vector\na,\"[0.5,0.5]\"\nb,\"[1.5,1.5]\"\na,\"[0.5,0.5]\"\n",
		"jsonl": `{"to":"a","vector":[0.5,0.5]}` + "\n" + `{"to":"b","vector":[1.5,1.5]}` + "\n" + `{"to":"a","vector":[0.5,0.5]}` + "\n",
		"":      "to  vector\na   [0.5 0.5]\nb   [1.5 1.5]\na   [0.5 0.5]\n",
	} {
		if got := writeRows(t, format, 2, 0, 2, 1).Output; got != want {
			t.Errorf("%q gives\n%s\nwant\n%s", format, got, want)
		}
	}
	if got := writeRows(t, "", 6, 15, 15).Output; strings.Count(got, "\n") != 21 || !strings.HasSuffix(got, "a   [4.5 4.5 4.5 4.5] and 2 more\n") {
		t.Errorf("a person is shown\n%s", got)
	}
}

// Wide rows make short batches. A task that has run out must still answer for the ids in the batches of the others.
func TestTasksWithUnlikeNumbersOfBatches(t *testing.T) {
	const width = 2048
	counts := []int{0, 1100, 3}
	for rank, part := range writeRows(t, "parquet", width, counts...).Parts {
		rows, err := parquet.Read[struct {
			To     *string   `parquet:"to"`
			Vector []float32 `parquet:"vector,list"`
		}](strings.NewReader(part), int64(len(part)))
		if err != nil || len(rows) != counts[rank] {
			t.Fatalf("part %d has %d rows: %v", rank, len(rows), err)
		}
		for i, row := range rows {
			if *row.To != fmt.Sprintf("%c", 'a'+i%4) || len(row.Vector) != width || row.Vector[width-1] != float32(i)+0.5 {
				t.Fatalf("row %d of part %d has %s and %d numbers", i, rank, *row.To, len(row.Vector))
			}
		}
	}
}

func TestVectorsThatMayBeNull(t *testing.T) {
	var file bytes.Buffer
	w, _ := graphio.NewTableWriter(&file, "parquet", true, 1)
	column := graphio.Column{Name: "vector", Vectors: []float32{1, 2, 0, 0, 5, 6}, Width: 2, Nulls: []bool{false, true, false}}
	if err := errors.Join(w.Write([]graphio.Column{column}), w.Close()); err != nil {
		t.Fatal(err)
	}
	rows, err := parquet.Read[struct {
		Vector []float32 `parquet:"vector,list,optional"`
	}](bytes.NewReader(file.Bytes()), int64(file.Len()))
	if got := fmt.Sprint(rows); err != nil || got != "[{[1 2]} {[]} {[5 6]}]" {
		t.Errorf("got %s, %v", got, err)
	}
}
