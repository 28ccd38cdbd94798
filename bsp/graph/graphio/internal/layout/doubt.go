package layout

import (
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/lockstep-bsp/lockstep/bsp/internal/record"
)

const shownRows, shownColumns = 4, 12

// answer is one thing that a file may mean, and the flags that say so. Without flags, it says what to do instead.
type answer struct{ meaning, flags string }

// doubt is the one way to stop at a file that could mean two things. It shows the first rows as they were
// understood, under the numbers by which --columns knows their cells.
func doubt(question string, shown [][]string, answers ...answer) error {
	var lines, text strings.Builder
	width := 0
	for _, cells := range shown[:min(len(shown), shownRows)] {
		width = max(width, min(len(cells), shownColumns))
		for _, cell := range cells[:min(len(cells), shownColumns)] {
			lines.WriteString("\t" + record.Quote(cell))
		}
		if len(cells) > shownColumns {
			fmt.Fprintf(&lines, "\tand %d more", len(cells)-shownColumns)
		}
		lines.WriteByte('\n')
	}
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for column := range width {
		fmt.Fprint(table, "\t", column+1)
	}
	fmt.Fprint(table, "\n", lines.String())
	_ = table.Flush() // a Builder takes every write
	for _, a := range answers {
		if text.WriteString(a.meaning); a.flags != "" {
			text.WriteString(", pass " + a.flags)
		}
		text.WriteByte('\n')
	}
	return fmt.Errorf("%s\n%s", question, strings.TrimSuffix(text.String(), "\n"))
}

// doubt stops at the first of the rows.
func (r rows) doubt(question string, answers ...answer) error {
	shown := make([][]string, len(r))
	for i, one := range r {
		shown[i] = one.text
	}
	return &record.Error{Offset: int64(r[0].start), Cause: doubt(question, shown, answers...)}
}

// skip is the flag that passes over all that comes before a row.
func (d *detector) skip(r row) string {
	lines := 0
	for at := 0; at < r.start; at = record.NextLine(d.Data, at) {
		lines++
	}
	return fmt.Sprint("--skip ", lines)
}
