package result

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"

	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
)

// Number is what can be counted in ranges.
type Number interface {
	~int32 | ~uint32 | ~int64 | ~uint64 | ~int | ~float32 | ~float64
}

// mostRanges leaves a printed spread room for a row of infinities.
const mostRanges = PreviewRows - 1

// extent describes the finite values.
type extent struct {
	Least, Greatest float64
	Fractions       bool
}

// Spread counts the values of all tasks in ranges of a round width. If they may be skewed, as degrees are, and do
// span several powers of two, the ranges double in width instead. Values from infinity up are inf. It is collective.
func Spread[T Number](p *bsp.Peer, values []T, infinity float64, skewed bool) wire.Picture {
	e := bsp.AllReduce(p, extentOf(values, infinity), func(a, b extent) extent {
		return extent{min(a.Least, b.Least), max(a.Greatest, b.Greatest), a.Fractions || b.Fractions}
	})
	skewed = skewed && e.Least >= 0 && e.Greatest > 2*mostRanges*max(e.Least, 1) && e.Greatest < 1<<50
	edges := e.edges(skewed)
	// A float32 counts as the decimal that it is written as, so 0.7 is not below 0.7.
	limits := make([]float64, len(edges))
	for i, edge := range edges {
		if limits[i] = edge; reflect.TypeFor[T]().Kind() == reflect.Float32 {
			limits[i] = float64(float32(edge))
		}
	}
	counts := bsp.AllReduce(p, count(values, infinity, limits), func(a, b tally) tally {
		for i := range a {
			a[i] += b[i]
		}
		return a
	})

	picture := wire.Picture{Kind: wire.Spread, Logarithmic: skewed}
	for i, n := range counts {
		picture.Of += n
		switch bar := (wire.Bar{Value: float64(n)}); {
		case i >= mostRanges && n > 0:
			bar.Label = []string{"-inf", "inf", "NaN"}[i-mostRanges]
			picture.Rest = append(picture.Rest, bar)
		case i < len(edges)-1 && (n > 0 || picture.Bars != nil):
			bar.Label, bar.Text = e.label(edges[i], edges[i+1]), briefly(edges[i])
			picture.Bars = append(picture.Bars, bar)
		}
	}
	return picture
}

func extentOf[T Number](values []T, infinity float64) extent {
	least, greatest, fractions := math.Inf(1), math.Inf(-1), false
	for _, value := range values {
		x := float64(value)
		if x < least && x >= -math.MaxFloat64 && x < infinity {
			least = x
		}
		if x > greatest && x < infinity {
			greatest = x
		}
		if T(1)/2 != 0 && !fractions { // The compiler drops this for integers.
			fractions = x > math.Floor(x)
		}
	}
	return extent{least, greatest, fractions}
}

// edges returns where each range begins, and then where the last ends.
func (e extent) edges(skewed bool) (edges []float64) {
	if e.Least > e.Greatest {
		return nil
	}
	if skewed {
		factor := math.Exp2(math.Ceil(math.Log2(e.Greatest+1) / (mostRanges - 2)))
		for edges = []float64{0, 1}; edges[len(edges)-1] <= e.Greatest; {
			edges = append(edges, factor*edges[len(edges)-1])
		}
		return edges
	}
	// No range is so narrow that the digits of its label could not tell its ends apart.
	span, size := e.Greatest/(mostRanges-2)-e.Least/(mostRanges-2), max(e.Greatest, -e.Least)
	width := roundUp(max(span, 1e-13*size, 1))
	if e.Fractions && span > 0 {
		width = roundUp(max(span, 1e-5*size, 1e-300))
	}
	first := math.Floor(e.Least / width)
	edge := func(i int) float64 { // Three times 0.1 is 0.3.
		x, _ := strconv.ParseFloat(strconv.FormatFloat((first+float64(i))*width, 'g', 15, 64), 64)
		return x
	}
	for edges = []float64{edge(0)}; len(edges) == 1 || len(edges) <= mostRanges && edges[len(edges)-1] <= e.Greatest; {
		edges = append(edges, edge(len(edges)))
	}
	return edges
}

func (e extent) label(from, to float64) string {
	switch {
	case e.Fractions:
		return fmt.Sprintf("%s to under %s", briefly(from), briefly(to))
	case to-from == 1:
		return briefly(from)
	}
	return fmt.Sprintf("%s to %s", briefly(from), briefly(to-1))
}

// A tally has a count for each range, and then for -inf, inf and NaN.
type tally [mostRanges + 3]int64

func count[T Number](values []T, infinity float64, edges []float64) (counts tally) {
	last, start, scale := len(edges)-2, 0.0, 0.0
	if last > 0 {
		start, scale = edges[0], float64(last+1)/(edges[last+1]-edges[0])
	}
	for _, value := range values {
		switch x := float64(value); {
		case x < infinity && x >= -math.MaxFloat64:
			// The guess is right for even ranges but for rounding, and otherwise low, where most skewed values are.
			i := max(0, min(int((x-start)*scale), last))
			for i > 0 && x < edges[i] {
				i--
			}
			for i < last && x >= edges[i+1] {
				i++
			}
			counts[i]++
		case x < 0:
			counts[mostRanges]++
		case x > 0:
			counts[mostRanges+1]++
		default:
			counts[mostRanges+2]++
		}
	}
	return counts
}

// roundUp returns the least number that is not below x, and is 1, 2 or 5 times a power of ten.
func roundUp(x float64) float64 {
	power := math.Pow(10, math.Floor(math.Log10(x)))
	for _, digit := range []float64{1, 2, 5} {
		if digit*power >= x {
			return digit * power
		}
	}
	return 10 * power
}

// Counted returns a picture as a table, headings first, without the bars that count nothing.
func Counted(picture wire.Picture) [][]string {
	rows := [][]string{{picture.Column, "vertices"}}
	for _, bar := range slices.Concat(picture.Bars, picture.Rest) {
		if bar.Value > 0 {
			rows = append(rows, []string{bar.Label, briefly(bar.Value)})
		}
	}
	return rows
}
