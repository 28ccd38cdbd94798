package graph

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"unicode/utf8"

	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/graph/graphio"
)

// previewRows is the most rows that a preview has.
const previewRows = 20

// bestRows returns the rows of the vertices with the highest scores, those with lower ids first.
func (g *Graph) bestRows(columns []Column, score func(Vertex) float64) [][]string {
	var best []Vertex
	for _, v := range g.byKey {
		at := len(best)
		for at > 0 && score(v) > score(best[at-1]) {
			at--
		}
		if at < previewRows {
			best = slices.Insert(best[:min(len(best), previewRows-1)], at, v)
		}
	}
	type scored struct {
		Score float64
		Row   []string
	}
	table := g.table(columns, best)
	own := make([]scored, len(best))
	for i, row := range textRows(table) {
		own[i] = scored{score(best[i]), row}
	}
	all := slices.Concat(bsp.AllGather(g.peer, own)...)
	slices.SortStableFunc(all, func(a, b scored) int { return cmp.Compare(b.Score, a.Score) })
	rows := [][]string{headings(table)}
	for _, s := range all[:min(len(all), previewRows)] {
		rows = append(rows, s.Row)
	}
	return rows
}

// histogram counts the values of all tasks in ranges of a round width.
func (g *Graph) histogram(name string, values []float64) [][]string {
	least, greatest, fraction := math.Inf(1), math.Inf(-1), 0.0
	for _, x := range values {
		if isFinite(x) {
			least, greatest, fraction = min(least, x), max(greatest, x), max(fraction, x-math.Floor(x))
		}
	}
	least, greatest = bsp.AllReduce(g.peer, least, bsp.Min), bsp.AllReduce(g.peer, greatest, bsp.Max)
	whole := bsp.AllReduce(g.peer, fraction, bsp.Max) == 0
	width := 1.0
	if span := (greatest - least) / (previewRows - 3); span > 1 || span > 0 && !whole {
		width = roundUp(span)
	}
	start := math.Floor(least/width) * width

	var counts [previewRows]int64 // the last is for values that are not finite
	for _, x := range values {
		if isFinite(x) {
			counts[min(max(0, int((x-start)/width)), previewRows-2)]++
		} else {
			counts[previewRows-1]++
		}
	}
	all := bsp.AllGather(g.peer, counts)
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
		case bin == previewRows-1:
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

func headings(table []graphio.Column) []string {
	names := make([]string, len(table))
	for i, column := range table {
		names[i] = column.Name
	}
	return names
}

func textRows(table []graphio.Column) [][]string {
	rows := make([][]string, table[0].Len())
	for _, column := range table {
		for i, n := range column.Ints {
			rows[i] = append(rows[i], strconv.FormatInt(n, 10))
		}
		for i, x := range column.Floats {
			rows[i] = append(rows[i], briefly(x))
		}
		for i, text := range column.Texts {
			// An id must not be able to send commands to a terminal.
			if !utf8.ValidString(text) || strings.ContainsFunc(text, func(r rune) bool { return !strconv.IsGraphic(r) }) {
				text = strconv.QuoteToGraphic(text)
			}
			rows[i] = append(rows[i], text)
		}
	}
	return rows
}

// printTable has the first task write rows in aligned columns.
func (g *Graph) printTable(rows [][]string) error {
	if g.peer.Rank() != 0 {
		return nil
	}
	w := tabwriter.NewWriter(g.peer.Output(), 0, 0, 2, ' ', 0)
	for _, row := range rows {
		fmt.Fprintln(w, strings.Join(row, "\t"))
	}
	return w.Flush()
}
