package main

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/lockstep-bsp/lockstep/bsp/bsptest"
)

func TestProductMatchesADenseOne(t *testing.T) {
	const rows, columns = 23, 17
	random := rand.New(rand.NewPCG(1, 2))
	a, x := mat.NewDense(rows, columns, nil), mat.NewVecDense(columns, nil)
	var matrix, vector, want strings.Builder
	// Quarters add up exactly, in any order. An entry that is repeated counts twice.
	for i := range 4 * rows {
		row, column, value := i%rows, random.IntN(columns), float64(random.IntN(99)-49)/4
		a.Set(row, column, a.At(row, column)+value)
		fmt.Fprintln(&matrix, row, column, value)
	}
	for i := range columns {
		x.SetVec(i, float64(random.IntN(99)+1))
		fmt.Fprintln(&vector, x.AtVec(i))
	}
	var y mat.VecDense
	y.MulVec(a, x)
	for row := range rows {
		fmt.Fprintf(&want, "%d\t%v\n", row, y.AtVec(row))
	}

	job := bsptest.Job{Inputs: bsptest.Input(t, matrix.String()), Files: bsptest.Input(t, vector.String()), Args: []string{"--vector", "input"}}
	bsptest.Check(t, run, job, func(t *testing.T, result bsptest.Result) {
		if result.Output != want.String() {
			t.Errorf("got\n%swant\n%s", result.Output, &want)
		}
	})

	job.Inputs = bsptest.Input(t, "0 0 1\n0 17 1\n")
	if _, err := bsptest.Run(t.Context(), run, job); err == nil || !strings.Contains(err.Error(), ":2: want a row, a column below") {
		t.Errorf("got %v for a column past the vector's end", err)
	}
}
