package dashboard

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/lockstep-bsp/lockstep/bsp/wire"
)

// A picture is a [wire.Picture] laid out. Places and lengths are percentages, so that text keeps its size at any width.
type picture struct {
	Title, Scope string
	// Labels and Values say what the bars stand for, and what their lengths are.
	Labels, Values string
	Bars           []labelledBar
	// Logarithmic is of the ranges that the bars stand for.
	Logarithmic bool
	// Note says what is in no bar.
	Note string
	// Either may be set, and is then drawn.
	Histogram *histogram
	Network   *network
}

type labelledBar struct {
	Label, Text  string
	Start, Width float64
	// Letter stands for it in a network, which has no room for ids.
	Letter string
}

func newPicture(p wire.Picture) picture {
	group := "group"
	for _, known := range []string{"component", "community"} {
		if strings.HasSuffix(p.Column, known) {
			group = known
		}
	}
	groups := english.PluralWord(2, group, "")
	v := picture{Labels: p.Column, Values: "vertices", Bars: newBars(p), Scope: all(p.Of, "vertex", "vertices")}
	switch p.Kind {
	case wire.Ranking:
		v.Title, v.Labels, v.Values = "Highest "+p.Column, "id", p.Column
		v.Scope = chosen(len(p.Bars), p.Of, "vertex", "vertices")
		return v
	case wire.Groups:
		v.Title, v.Scope = "Largest "+groups, chosen(len(p.Bars), p.Of, group, groups)
		for _, rest := range p.Rest {
			v.Note = fmt.Sprintf("%s in %s.", counted(int64(rest.Value), "more vertex is", "more vertices are"),
				counted(p.Of-int64(len(p.Bars)), "other "+group, "other "+groups))
		}
		if len(p.Links) == len(p.Bars) && len(p.Links) > 1 {
			v.Title, v.Network = v.Title+" and their links", newNetwork(p)
			for i := range v.Bars {
				v.Bars[i].Letter = v.Network.Discs[i].Letter
			}
		}
		return v
	case wire.Sizes:
		v.Title, v.Labels, v.Values = "Sizes of "+groups, "vertices in the "+group, groups
		v.Scope = all(p.Of, group, groups)
	case wire.RowSpread:
		v.Title, v.Values, v.Scope = "Rows by "+p.Column, "rows", all(p.Of, "row", "rows")
	default:
		v.Title = "Vertices by " + v.Labels
	}
	var rest []string
	for _, r := range p.Rest {
		if rest = append(rest, fmt.Sprintf("%s with %s", humanize.Comma(int64(r.Value)), r.Label)); r.Label == "inf" && isDistance(p.Column) {
			rest[len(rest)-1] = humanize.Comma(int64(r.Value)) + " not reached (inf)"
		}
	}
	if rest != nil {
		v.Note = "Outside the chart: " + strings.Join(rest, ", ") + "."
	}
	if len(p.Bars) > 0 {
		v.Histogram, v.Logarithmic = newHistogram(p.Bars), p.Logarithmic
	}
	return v
}

// HasLongLabels reports whether they need lines of their own.
func (p picture) HasLongLabels() bool {
	return slices.ContainsFunc(p.Bars, func(b labelledBar) bool { return len(b.Label) > 32 })
}

func isDistance(column string) bool {
	return strings.HasSuffix(column, "depth") || strings.HasSuffix(column, "distance")
}

func counted(n int64, one, many string) string {
	return humanize.Comma(n) + " " + english.PluralWord(int(min(n, 2)), one, many)
}

func all(n int64, one, many string) string {
	if n < 2 {
		return counted(n, one, many)
	}
	return "all " + counted(n, one, many)
}

func chosen(n int, of int64, one, many string) string {
	if int64(n) == of {
		return all(of, one, many)
	}
	return fmt.Sprintf("%d of %s", n, counted(of, one, many))
}

// newBars starts each bar at zero, which is not at the left if a value is negative.
func newBars(p wire.Picture) (bars []labelledBar) {
	var least, most float64
	for _, b := range p.Bars {
		least, most = min(least, b.Value/2), max(most, b.Value/2) // Their difference must not overflow.
	}
	for _, b := range p.Bars {
		if p.Kind != wire.Ranking {
			b.Text = humanize.Comma(int64(b.Value))
		}
		start, width := share(min(b.Value/2, 0)-least, most-least), share(math.Abs(b.Value/2), most-least)
		bars = append(bars, labelledBar{Label: b.Label, Text: b.Text, Start: start, Width: visible(width)})
	}
	return bars
}

// visible keeps a bar that is not empty from looking so.
func visible(length float64) float64 {
	if length > 0 {
		return max(length, 0.8)
	}
	return 0
}

type histogram struct {
	Columns      []histogramColumn
	Levels, Ends []scaleMark
	Logarithmic  bool
}

type histogramColumn struct {
	Label             string
	Count             int64
	X, Y, Width, High float64
}

type scaleMark struct {
	At   float64
	Text string
}

func newHistogram(bars []wire.Bar) *histogram {
	counts, longest := []float64{}, 0
	for _, b := range bars {
		if longest = max(longest, len(b.Text)); b.Value >= 1 {
			counts = append(counts, b.Value)
		}
	}
	if slices.Sort(counts); len(counts) == 0 {
		return nil
	}
	most := counts[len(counts)-1]
	h := &histogram{Logarithmic: most > 50*counts[(len(counts)-1)/2]} // Most columns would be flat.
	height := h.scale(most)

	const fewest, room = 6, 34 // columns that share the width, and digits that fit under them on a phone
	slots := max(len(bars), fewest)
	width, every := 100/float64(slots), (slots*(longest+2)+room-1)/room
	for i, b := range bars {
		x, high := (float64(i)+float64(slots-len(bars))/2)*width, visible(height(b.Value))
		h.Columns = append(h.Columns, histogramColumn{b.Label, int64(b.Value), x + 0.06*width, 100 - high, 0.88 * width, high})
		if !slices.ContainsFunc(bars, func(b wire.Bar) bool { return b.Label != b.Text }) {
			x += width / 2 // Each column is one number, and not a range that begins at its edge.
		}
		if i%every == 0 {
			h.Ends = append(h.Ends, scaleMark{x, b.Text})
		}
	}
	return h
}

// scale sets the levels, and returns the height of a count.
func (h *histogram) scale(most float64) (height func(float64) float64) {
	levels := []float64{0}
	next := func(level float64) float64 { return level * math.Pow(10, math.Ceil(math.Log10(most)/6)) }
	length := func(n float64) float64 { return math.Log10(n) + 0.4 } // so that a count of 1 has a column
	if h.Logarithmic {
		levels[0] = 1
	} else {
		step := math.Pow(10, math.Floor(math.Log10(max(most/5, 1))))
		for _, factor := range []float64{2, 2.5, 2} {
			if most/step > 5 {
				step *= factor
			}
		}
		next, length = func(level float64) float64 { return level + step }, math.Abs
	}
	for levels[len(levels)-1] < most {
		levels = append(levels, next(levels[len(levels)-1]))
	}
	height = func(n float64) float64 { return share(length(n), length(levels[len(levels)-1])) }
	for _, level := range levels {
		h.Levels = append(h.Levels, scaleMark{100 - height(level), strings.ReplaceAll(humanize.SIWithDigits(level, 1, ""), " ", "")})
	}
	return height
}

// network has the groups on a circle around the origin, and the links as chords.
type network struct {
	Discs []disc
	// Chords has the thinnest first, so that the others lie on top.
	Chords []chord
	Most   int64
}

type disc struct {
	Letter, Label string
	Size          int64
	X, Y, R       float64
}

type chord struct {
	From, To disc
	Edges    int64
	Width    float64
}

func newNetwork(p wire.Picture) *network {
	const ring, largestDisc, leastDisc, widestChord = 104, 29, 9, 13
	links := func(i, j int) int64 {
		if row := p.Links[max(i, j)]; min(i, j) < len(row) {
			return row[min(i, j)]
		}
		return 0
	}
	// Each next place on the circle goes to the group with most links to the last, which keeps wide chords short.
	order := make([]int, len(p.Bars))
	for i := range order {
		order[i] = i
	}
	n := &network{Discs: make([]disc, len(order))}
	for place := range order {
		i := order[place]
		slices.SortStableFunc(order[place+1:], func(a, b int) int { return cmp.Compare(links(i, b), links(i, a)) })
		sin, cos := math.Sincos(2 * math.Pi * float64(place) / float64(len(order)))
		r := max(leastDisc, largestDisc*math.Sqrt(share(p.Bars[i].Value, p.Bars[0].Value)/100))
		n.Discs[i] = disc{string(rune('A' + i)), p.Bars[i].Label, int64(p.Bars[i].Value), -ring * cos, -ring * sin, r}
	}
	for i := range order {
		for j := range i {
			if edges := links(i, j); edges > 0 {
				n.Chords, n.Most = append(n.Chords, chord{From: n.Discs[j], To: n.Discs[i], Edges: edges}), max(n.Most, edges)
			}
		}
	}
	slices.SortStableFunc(n.Chords, func(a, b chord) int { return cmp.Compare(a.Edges, b.Edges) })
	for i, c := range n.Chords {
		n.Chords[i].Width = max(0.5, widestChord*float64(c.Edges)/float64(n.Most))
	}
	return n
}

// Path bends a chord towards the centre, so that it passes under no other disc.
func (c chord) Path() string {
	return fmt.Sprintf("M%.1f %.1fQ%.1f %.1f %.1f %.1f", c.From.X, c.From.Y, (c.From.X+c.To.X)/4, (c.From.Y+c.To.Y)/4, c.To.X, c.To.Y)
}
