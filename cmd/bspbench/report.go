package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
)

const reportFormat = 1

// report is all that was measured on one kind of machine at one scale.
type report struct {
	Setting setting       `json:"setting"`
	Suites  []suiteResult `json:"suites"`
}

type setting struct {
	Format   int    `json:"format"`
	Scale    int    `json:"scale"`
	Cores    int    `json:"cores"`
	Platform string `json:"platform"`
}

type suiteResult struct {
	Name     string   `json:"name"`
	Title    string   `json:"title"`
	Rows     []row    `json:"rows"`
	Failures []string `json:"failures,omitempty"`
}

// row compares one of Lockstep's figures with another engine's, or with a fixed target if it names none.
type row struct {
	Name    string  `json:"name"`
	Measure string  `json:"measure"`
	Unit    string  `json:"unit"`
	Ours    figure  `json:"ours"`
	Theirs  figure  `json:"theirs,omitzero"`
	Ratio   float64 `json:"ratio,omitzero"`
	// Target is the most that the ratio or the figure may be, or the least if AtLeast is set. 0 is none.
	Target  float64 `json:"target,omitzero"`
	AtLeast bool    `json:"at_least,omitzero"`
	// Met is nil if there is no target, or nothing to hold to it.
	Met *bool `json:"met,omitempty"`
}

// figure has the median 0 if nothing was measured.
type figure struct {
	Engine  string    `json:"engine"`
	Median  float64   `json:"median,omitzero"`
	Samples []float64 `json:"samples,omitempty"`
}

func newFigure(engine string, samples ...float64) figure {
	f := figure{Engine: engine, Samples: samples}
	if sorted, n := slices.Sorted(slices.Values(samples)), len(samples); n > 0 {
		f.Median = (sorted[(n-1)/2] + sorted[n/2]) / 2
	}
	return f
}

// judged fills in Ratio and Met.
func (r row) judged() row {
	if r.Theirs.Median > 0 {
		r.Ratio = r.Ours.Median / r.Theirs.Median
	}
	value := r.Ratio
	if r.Theirs.Engine == "" {
		value = r.Ours.Median
	}
	if value > 0 && r.Target > 0 {
		r.Met = new(value == r.Target || value > r.Target == r.AtLeast)
	}
	return r
}

// openReport returns the report in the folder of -report, so that a run of some suites keeps the others.
func openReport(o options) (*report, error) {
	now := setting{reportFormat, o.scale, runtime.NumCPU(), runtime.GOOS + "/" + runtime.GOARCH}
	r, path := &report{Setting: now}, filepath.Join(o.report, "performance.json")
	if o.report == "" {
		return r, nil
	}
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return r, os.MkdirAll(o.report, 0o755)
	}
	if err == nil {
		err = json.Unmarshal(text, r)
	}
	if err == nil && r.Setting != now && len(o.suites) > 0 {
		err = fmt.Errorf("its setting is %+v and this run's is %+v; remove it to start afresh", r.Setting, now)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return r, nil
}

func (r *report) put(s suiteResult) {
	r.Suites = append(slices.DeleteFunc(r.Suites, func(old suiteResult) bool { return old.Name == s.Name }), s)
	slices.SortFunc(r.Suites, func(a, b suiteResult) int { return suiteIndex(a.Name) - suiteIndex(b.Name) })
}

// The part of the page between these marks is replaced.
const beginMark, endMark = "<!-- bspbench: begin -->\n", "<!-- bspbench: end -->\n"

// save writes the JSON, the chart and the page, unless folder is empty.
func (r *report) save(folder string) error {
	if folder == "" {
		return nil
	}
	base := filepath.Join(folder, "performance")
	if err := os.WriteFile(base+".json", []byte(r.json()), 0o644); err != nil {
		return err
	}
	page, err := os.ReadFile(base + ".md")
	if errors.Is(err, fs.ErrNotExist) {
		page = []byte(beginMark + endMark)
	} else if err != nil {
		return err
	}
	before, rest, _ := strings.Cut(string(page), beginMark)
	_, after, marked := strings.Cut(rest, endMark)
	if !marked {
		return fmt.Errorf("%s.md lacks the lines %q and %q", base, beginMark, endMark)
	}
	results := r.markdown()
	if chart := r.chart(); chart != "" {
		results = "![Seconds for each kernel and engine, as in the first two tables](performance.svg)\n\n" + results
		if err := os.WriteFile(base+".svg", []byte(chart), 0o644); err != nil {
			return err
		}
	}
	return os.WriteFile(base+".md", []byte(before+beginMark+results+endMark+after), 0o644)
}

func (r *report) json() string {
	text, err := json.MarshalIndent(r, "", "  ")
	if err != nil {
		panic(err) // Every figure is finite.
	}
	return string(text) + "\n"
}

func (r *report) markdown() string {
	var tables strings.Builder
	var met, judged int
	for _, s := range r.Suites {
		fmt.Fprintf(&tables, "\n### %s\n\n| Task | Measure | Lockstep | Against | Theirs | Ratio | Target | Met | Runs |\n", s.Title)
		tables.WriteString("| --- | --- | ---: | --- | ---: | ---: | ---: | --- | --- |\n")
		for _, row := range s.Rows {
			fmt.Fprintf(&tables, "| %s |\n", strings.Join(row.cells(), " | "))
			if row.Met != nil {
				if judged++; *row.Met {
					met++
				}
			}
		}
		for _, failure := range s.Failures {
			fmt.Fprintf(&tables, "\n**Failed:** `%s`\n", strings.ReplaceAll(strings.Join(strings.Fields(failure), " "), "`", "'"))
		}
	}
	return fmt.Sprintf("Scale %d on %d cores (%s), medians. Targets met: %d of the %d measured.\n%s",
		r.Setting.Scale, r.Setting.Cores, r.Setting.Platform, met, judged, &tables)
}

func (r row) cells() []string {
	target, verdict, runs := "", "", strconv.Itoa(len(r.Ours.Samples))
	if r.Target > 0 {
		if target = fmt.Sprint("≤ ", r.Target); r.AtLeast {
			target = fmt.Sprint("≥ ", r.Target)
		}
		switch {
		case r.Met == nil:
			verdict = "not measured"
		case *r.Met:
			verdict = "yes"
		default:
			verdict = "**no**"
		}
	}
	if r.Theirs.Engine == "" {
		target += " " + r.Unit
	} else {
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
