package raw

import (
	"math/rand/v2"
	"testing"
)

func TestSumRowsRoundsAsSumAtDoes(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	values := make([]float64, 100)
	for i := range values {
		values[i] = r.NormFloat64()
	}
	for rows := range 60 {
		var indices []uint32
		offsets := []int64{0}
		for range rows + 1 {
			for range r.IntN(23) {
				indices = append(indices, r.Uint32N(100))
			}
			offsets = append(offsets, int64(len(indices)))
		}
		sums := make([]float64, rows)
		SumRows(sums, values, offsets[1:], indices)
		for row, sum := range sums {
			if want := SumAt(values, indices[offsets[row+1]:offsets[row+2]]); sum != want {
				t.Fatalf("row %d of %d sums to %v, want %v", row, rows, sum, want)
			}
		}
	}
}
