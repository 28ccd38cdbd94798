package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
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
	if value := r.held(); value > 0 && r.Target > 0 {
		r.Met = new(value == r.Target || value > r.Target == r.AtLeast)
	}
	return r
}

// absolute reports whether the row has nothing to compare with but its target.
func (r row) absolute() bool { return r.Theirs.Engine == "" }

// held returns the figure that is held to the target.
func (r row) held() float64 {
	if r.absolute() {
		return r.Ours.Median
	}
	return r.Ratio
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

// save writes the JSON, the chart and the page, unless folder is empty.
func (r *report) save(folder string) error {
	if folder == "" {
		return nil
	}
	base := filepath.Join(folder, "performance")
	if err := os.WriteFile(base+".json", []byte(r.json()), 0o644); err != nil {
		return err
	}
	results := r.summary()
	if chart := r.chart(); chart != "" {
		results = "![Seconds for each of the six kernels and each engine](performance.svg)\n\n" + results
		if err := os.WriteFile(base+".svg", []byte(chart), 0o644); err != nil {
			return err
		}
	}
	return replaceMarked(base+".md", results)
}

// The part of the page between these marks is replaced.
const beginMark, endMark = "<!-- bspbench: begin -->\n", "<!-- bspbench: end -->\n"

func replaceMarked(path, text string) error {
	page, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		page = []byte(beginMark + endMark)
	} else if err != nil {
		return err
	}
	before, rest, _ := strings.Cut(string(page), beginMark)
	_, after, marked := strings.Cut(rest, endMark)
	if !marked {
		return fmt.Errorf("%s lacks the lines %q and %q", path, beginMark, endMark)
	}
	return os.WriteFile(path, []byte(before+beginMark+text+endMark+after), 0o644)
}

func (r *report) json() string {
	text, err := json.MarshalIndent(r, "", "  ")
	if err != nil {
		panic(err) // Every figure is finite.
	}
	return string(text) + "\n"
}
