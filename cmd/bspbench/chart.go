package main

import (
	"fmt"
	"html"
	"slices"
	"strings"
)

// The chart has no background. Its grey and its colours are mid-tones, which show on light and dark pages.
const (
	chartWidth, titleWidth, panelWidth = 860, 110, 375
	longestBar, barPitch, groupGap     = 305.0, 15, 16
	ink                                = "#7d8590"
)

// legend gives the engines in the order of their bars.
var legend = []struct{ engine, colour string }{
	{"Lockstep", "#2f81f7"},
	{"GAP", "#8b949e"},
	{"libgrape-lite", "#d9730d"},
	{"Lockstep, 2 grooms", "#1fa8a0"},
	{"libgrape-lite, 2 processes", "#c9a227"},
}

// chart draws the times of the six kernels as SVG. It returns nothing if none was measured.
func (r *report) chart() string {
	type bar struct{ kernel, measure, engine string }
	seconds := map[bar]float64{}
	var kernels []string
	for _, s := range r.Suites {
		if s.Name != "embedded" && s.Name != "cluster" {
			continue
		}
		for _, row := range s.Rows {
			for _, f := range []figure{row.Ours, row.Theirs} {
				seconds[bar{row.Name, row.Measure, f.Engine}] = f.Median
			}
			if !slices.Contains(kernels, row.Name) {
				kernels = append(kernels, row.Name)
			}
		}
	}
	if len(kernels) == 0 {
		return ""
	}

	var svg drawing
	x := titleWidth
	for _, l := range legend {
		svg.bar(x, 10, 11, l.colour)
		svg.text(x+16, 20, "", l.engine)
		x += 42 + 6*len(l.engine)
	}
	y := 64
	for panel, m := range []measure{total, compute} {
		left := titleWidth + panel*panelWidth
		svg.text(left, 52, bold, "Seconds, "+m.name)
		y = 64
		for _, kernel := range kernels {
			if panel == 0 {
				svg.text(8, y+10, bold, kernel)
			}
			var longest float64
			for _, l := range legend {
				longest = max(longest, seconds[bar{kernel, m.name, l.engine}])
			}
			for _, l := range legend {
				if value := seconds[bar{kernel, m.name, l.engine}]; value > 0 {
					width := max(1, int(longestBar*value/longest))
					svg.bar(left, y, width, l.colour)
					svg.text(left+width+5, y+10, "", quantity(value, ""))
					y += barPitch
				}
			}
			y += groupGap
		}
	}
	svg.text(titleWidth, y+4, "", fmt.Sprintf("Kronecker graph of scale %d, %d cores. Shorter is better; each group has its own scale.", r.Setting.Scale, r.Setting.Cores))
	return fmt.Sprintf(`<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 %d %d" width="%[1]d" font-family="Helvetica, Arial, sans-serif" font-size="12" fill="%[3]s">`+"\n%s</svg>\n",
		chartWidth, y+16, ink, svg.String())
}

const bold = ` font-weight="bold" font-size="13"`

type drawing struct{ strings.Builder }

func (d *drawing) bar(x, y, width int, colour string) {
	fmt.Fprintf(d, `<rect x="%d" y="%d" width="%d" height="11" rx="1.5" fill="%s"/>`+"\n", x, y, width, colour)
}

func (d *drawing) text(x, y int, style, text string) {
	fmt.Fprintf(d, `<text x="%d" y="%d"%s>%s</text>`+"\n", x, y, style, html.EscapeString(text))
}
