package raw

// Sum adds up terms from the first to the last. Whatever must round alike in two places uses it in both.
func Sum(terms []float64) (sum float64) {
	for _, term := range terms {
		sum += term
	}
	return sum
}

// SumAt adds up values[i] for each i in indices, without bounds checks. It keeps four sums, so that an
// addition need not wait for the one before it, and rounds the same way on every processor.
func SumAt[T ~int32 | ~uint32 | ~int64 | ~uint64 | ~int | ~float32 | ~float64, I ~uint32](values []T, indices []I) T {
	var a, b, c, d T
	for ; len(indices) >= 4; indices = indices[4:] {
		a += At(values, indices[0])
		b += At(values, indices[1])
		c += At(values, indices[2])
		d += At(values, indices[3])
	}
	for _, i := range indices {
		a += At(values, i)
	}
	return (a + b) + (c + d)
}

// SumRows sets sums[r] to [SumAt] of indices[offsets[r]:offsets[r+1]], for each r. On amd64 it fetches
// values well before it needs them, which Go cannot express, and saves over a third of the time.
func SumRows[I ~uint32](sums, values []float64, offsets []int64, indices []I) {
	done := sumRowsAhead(sums, values, offsets[:len(sums)+1], indices)
	for r := done; r < len(sums); r++ {
		sums[r] = SumAt(values, indices[offsets[r]:offsets[r+1]])
	}
}
