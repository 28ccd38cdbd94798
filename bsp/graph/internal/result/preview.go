package result

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"text/tabwriter"
	"unicode/utf8"

	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/graph/graphio"
	"github.com/lockstep-bsp/lockstep/bsp/internal/worker"
	"github.com/lockstep-bsp/lockstep/bsp/private/pack"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
)

// PreviewRows is the most rows that are printed for a person, and PageRows the most on a job's page.
const (
	PreviewRows = 20
	PageRows    = 10
)

// WantsPreview reports whether the job has a page, which has yet to be given a result.
func WantsPreview(p *bsp.Peer) bool { return (*worker.Task)(p).WantsPreview() }

// SetPreview gives the job's page the first task's preview, cut down to the size that a master keeps.
func SetPreview(p *bsp.Peer, preview wire.Preview) {
	const mostColumns = 12
	for i, row := range preview.Rows {
		preview.Rows[i], preview.LeftOut = row[:min(len(row), mostColumns)], max(0, len(row)-mostColumns)
		for k, cell := range preview.Rows[i] {
			row[k] = abridge(cell)
		}
	}
	preview.By = abridge(preview.By)
	for i, picture := range preview.Pictures {
		preview.Pictures[i].Column = abridge(picture.Column)
		for k, bar := range picture.Bars {
			picture.Bars[k].Label = abridge(bar.Label)
		}
	}
	for len(preview.Pictures) > 0 {
		if packed, _ := pack.Marshal(preview); len(packed) < wire.MaxPreviewSize-64 { // It is plain data.
			break
		}
		preview.Pictures, preview.LeftOut = preview.Pictures[:len(preview.Pictures)-1], preview.LeftOut+1
	}
	(*worker.Task)(p).SetPreview(&preview)
}

// abridge takes the middle out of a long text, since ids such as URLs and paths may differ at either end.
func abridge(text string) string {
	const half = 50
	if len(text) <= 2*half+len("…") {
		return text
	}
	return strings.ToValidUTF8(text[:half], "") + "…" + strings.ToValidUTF8(text[len(text)-half:], "")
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
