package main

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// markdown has every row, in a table for each suite.
func (r *report) markdown() string {
	var text strings.Builder
	text.WriteString(r.tally())
	for _, s := range r.Suites {
		fmt.Fprintf(&text, "\n### %s\n\n", s.Title)
		text.WriteString(line("Task", "Measure", "Lockstep", "Against", "Theirs", "Ratio", "Target", "Met", "Runs"))
		text.WriteString(line("---", "---", "---:", "---", "---:", "---:", "---:", "---", "---"))
		for _, row := range s.Rows {
			text.WriteString(line(row.cells()...))
		}
		text.WriteString(s.failures())
	}
	return text.String()
}

// summary is for the manual. It has the range of the figures that are held to a target, and each miss by itself.
func (r *report) summary() string {
	var ranges, misses, failures string
	for _, s := range r.Suites {
		title := s.Title
		for _, rows := range s.comparisons() {
			least, most := slices.MinFunc(rows, byFigure), slices.MaxFunc(rows, byFigure)
			span := slices.Compact([]string{least.shown(), most.shown()})
			ranges += line(title, least.comparison(), strings.Join(span, " to "))
			title = ""
			for _, row := range rows {
				if !*row.Met {
					misses += line(row.Name, row.comparison(), row.shown(), row.target())
				}
			}
		}
		failures += s.failures()
	}
	text := r.tally() + "\n" + line("Suite", "Measure", "Figures") + line("---", "---", "---:") + ranges
	if misses != "" {
		text += "\nThese miss their targets:\n\n" + line("Task", "Measure", "Figure", "Target") + line("---", "---", "---:", "---:") + misses
	}
	return text + failures
}

func line(cells ...string) string { return "| " + strings.Join(cells, " | ") + " |\n" }

func (r *report) tally() string {
	var met, judged int
	for _, s := range r.Suites {
		for _, row := range slices.Concat(s.comparisons()...) {
			if judged++; *row.Met {
				met++
			}
		}
	}
	return fmt.Sprintf("At scale %d on %d cores (%s), the medians meet %d of the %d targets that were measured.\n",
		r.Setting.Scale, r.Setting.Cores, r.Setting.Platform, met, judged)
}

// comparisons returns the rows that have a verdict, grouped by what they compare.
func (s suiteResult) comparisons() (groups [][]row) {
	for _, r := range s.Rows {
		if r.Met == nil {
			continue
		}
		at := slices.IndexFunc(groups, func(g []row) bool { return g[0].comparison() == r.comparison() })
		if at < 0 {
			at, groups = len(groups), append(groups, nil)
		}
		groups[at] = append(groups[at], r)
	}
	return groups
}

func (s suiteResult) failures() (text string) {
	for _, failure := range s.Failures {
		text += fmt.Sprintf("\n**Failed:** `%s`\n", strings.ReplaceAll(strings.Join(strings.Fields(failure), " "), "`", "'"))
	}
	return text
}

func (r row) comparison() string {
	if r.absolute() {
		return r.Measure
	}
	return r.Measure + " over " + r.Theirs.Engine
}

func byFigure(a, b row) int { return cmp.Compare(a.held(), b.held()) }

// shown is the figure that is held to the target.
func (r row) shown() string { return quantity(r.held(), r.heldUnit()) }

func (r row) heldUnit() string {
	if r.absolute() {
		return r.Unit
	}
	return ""
}

func (r row) target() string {
	sign := "≤"
	if r.AtLeast {
		sign = "≥"
	}
	return strings.TrimSpace(fmt.Sprintln(sign, r.Target, r.heldUnit()))
}

func (r row) cells() []string {
	target, verdict, runs := r.target(), "", strconv.Itoa(len(r.Ours.Samples))
	switch {
	case r.Target == 0:
		target = ""
	case r.Met == nil:
		verdict = "not measured"
	case *r.Met:
		verdict = "yes"
	default:
		verdict = "**no**"
	}
	if !r.absolute() {
		runs += fmt.Sprint(", ", len(r.Theirs.Samples))
	}
	return []string{r.Name, r.Measure, cmp.Or(quantity(r.Ours.Median, r.Unit), "–"), r.Theirs.Engine,
		quantity(r.Theirs.Median, r.Unit), quantity(r.Ratio, ""), target, verdict, runs}
}

// quantity shows three digits, or all those before the point. It shows nothing for 0.
func quantity(value float64, unit string) string {
	if value <= 0 {
		return ""
	}
	decimals := max(0, 2-int(math.Floor(math.Log10(value))))
	return strings.TrimSpace(strconv.FormatFloat(value, 'f', decimals, 64) + " " + unit)
}
