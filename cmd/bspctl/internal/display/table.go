package display

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/lockstep-bsp/lockstep/bsp/private/terminal"
)

// Table lines up rows of cells.
type Table struct{ rows strings.Builder }

// NewTable starts a table, with a row of headings if any are given.
func NewTable(headings ...any) *Table {
	t := new(Table)
	if len(headings) > 0 {
		t.Row(headings...)
	}
	return t
}

// Row adds a row. Each cell is printed as by [fmt.Sprint], and then goes through [terminal.Line].
func (t *Table) Row(cells ...any) {
	texts := make([]string, len(cells))
	for i, cell := range cells {
		texts[i] = terminal.Line(fmt.Sprint(cell))
	}
	t.rows.WriteString(strings.Join(texts, "\t") + "\n")
}

// Fact adds a row of a name and its value, unless the value is empty.
func (t *Table) Fact(name, value string) {
	if value != "" {
		t.Row(name, value)
	}
}

// String returns the table's lines.
func (t *Table) String() string {
	var padded, trimmed strings.Builder
	w := tabwriter.NewWriter(&padded, 0, 0, 2, ' ', 0)
	_, _ = io.WriteString(w, t.rows.String()) // A builder takes anything.
	_ = w.Flush()
	for line := range strings.Lines(padded.String()) {
		trimmed.WriteString(strings.TrimRight(line, " \n") + "\n")
	}
	return trimmed.String()
}

// Duration writes a time with about three digits, such as 12 ms, 3.40 s or 2m5s.
func Duration(d time.Duration) string {
	switch {
	case d < time.Second:
		return fmt.Sprintf("%d ms", max(d, 0).Round(time.Millisecond).Milliseconds())
	case d < 10*time.Second:
		return fmt.Sprintf("%.2f s", d.Seconds())
	case d < time.Minute:
		return fmt.Sprintf("%.1f s", d.Seconds())
	}
	return d.Round(time.Second).String()
}

// Moment writes a time in the local zone.
func Moment(t time.Time) string { return t.Local().Format(time.DateTime) }

// Count writes a number with its noun, such as "1 task" or "3 tasks".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

func indent(text string) string {
	var b strings.Builder
	for line := range strings.Lines(text) {
		b.WriteString("  " + line)
	}
	return b.String()
}

// ShellWord quotes s if a shell would not take it as one plain word.
func ShellWord(s string) string {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789/._-:=@,+"
	if s != "" && strings.Trim(s, plain) == "" {
		return s
	}
	return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'"
}
