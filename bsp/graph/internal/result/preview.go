package result

import (
	"fmt"
	"iter"
	"math"
	"strconv"
	"strings"
	"text/tabwriter"
	"unicode/utf8"

	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/graph/graphio"
)

// PreviewRows is the most rows that a preview has.
const PreviewRows = 20

// Histogram counts the values of all tasks in ranges of a round width. It is collective.
func Histogram(p *bsp.Peer, name string, values iter.Seq[float64]) [][]string {
	least, greatest, fraction := math.Inf(1), math.Inf(-1), 0.0
	for x := range values {
		if isFinite(x) {
			least, greatest, fraction = min(least, x), max(greatest, x), max(fraction, x-math.Floor(x))
		}
	}
	least, greatest = bsp.AllReduce(p, least, bsp.Min), bsp.AllReduce(p, greatest, bsp.Max)
	whole := bsp.AllReduce(p, fraction, bsp.Max) == 0
	width := 1.0
	if span := (greatest - least) / (PreviewRows - 3); span > 1 || span > 0 && !whole {
		width = roundUp(span)
	}
	start := math.Floor(least/width) * width

	var counts [PreviewRows]int64 // the last is for values that are not finite
	for x := range values {
		if isFinite(x) {
			counts[min(max(0, int((x-start)/width)), PreviewRows-2)]++
		} else {
			counts[PreviewRows-1]++
		}
	}
	all := bsp.AllGather(p, counts)
	rows := [][]string{{name, "vertices"}}
	for bin := range counts {
		var count int64
		for task := range all {
			count += all[task][bin]
		}
		from, to := start+float64(bin)*width, start+float64(bin+1)*width
		label := fmt.Sprintf("%s to under %s", briefly(from), briefly(to))
		switch {
		case count == 0:
			continue
		case bin == PreviewRows-1:
			label = "inf"
		case whole && width == 1:
			label = briefly(from)
		case whole:
			label = fmt.Sprintf("%s to %s", briefly(from), briefly(to-1))
		}
		rows = append(rows, []string{label, strconv.FormatInt(count, 10)})
	}
	return rows
}

func isFinite(x float64) bool { return !math.IsInf(x, 0) && !math.IsNaN(x) }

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

// briefly writes a whole number in full, and any other to six digits.
func briefly(x float64) string {
	switch {
	case math.IsInf(x, 1):
		return "inf"
	case math.Abs(x) < 1e15 && (x == math.Floor(x) || math.Abs(x) >= 1e5):
		return strconv.FormatFloat(x, 'f', 0, 64)
	}
	return strconv.FormatFloat(x, 'g', 6, 64)
}

// Text returns the rows of a table as a person is shown them, headings first.
func Text(table []graphio.Column) [][]string {
	all := make([][]string, 1+table[0].Len())
	for _, column := range table {
		all[0] = append(all[0], column.Name)
		for row := range column.Len() {
			all[1+row] = append(all[1+row], shown(&column, row))
		}
	}
	return all
}

// shownNumbers is how much of a vector a person is shown.
const shownNumbers = 4

func shown(c *graphio.Column, row int) string {
	switch {
	case c.Null(row) && c.Infinite:
		return "inf"
	case c.Null(row):
		return ""
	case len(c.Ints) > 0:
		return string(c.AppendInt(nil, row))
	case len(c.Floats) > 0:
		return briefly(c.Floats[row])
	case c.Width > shownNumbers:
		return fmt.Sprintf("%.4g and %d more", c.Vector(row)[:shownNumbers], c.Width-shownNumbers)
	case c.Width > 0:
		return fmt.Sprintf("%.4g", c.Vector(row))
	}
	// An id must not be able to send commands to a terminal.
	text := c.Texts[row]
	if !utf8.ValidString(text) || strings.ContainsFunc(text, func(r rune) bool { return !strconv.IsGraphic(r) }) {
		return strconv.QuoteToGraphic(text)
	}
	return text
}

// Print has the first task write rows in aligned columns.
func Print(p *bsp.Peer, rows [][]string) error {
	if p.Rank() != 0 {
		return nil
	}
	w := tabwriter.NewWriter(p.Output(), 0, 0, 2, ' ', 0)
	for _, row := range rows {
		fmt.Fprintln(w, strings.Join(row, "\t"))
	}
	return w.Flush()
}
