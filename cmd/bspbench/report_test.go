package main

import (
	"encoding/xml"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestRowsAreJudgedByTheirMedians(t *testing.T) {
	ours := newFigure("Lockstep", 9, 1, 2)
	for want, r := range map[string]row{
		"2.00 s|GAP|4.00 s|0.500|≤ 0.5|yes|3, 2":    {Ours: ours, Theirs: newFigure("GAP", 5, 3), Target: 0.5},
		"2.00 s|GAP|4.00 s|0.500|≤ 0.4|**no**|3, 1": {Ours: ours, Theirs: newFigure("GAP", 4), Target: 0.4},
		"2.00 s|TLS|4.00 s|0.500|≥ 0.4|yes|3, 1":    {Ours: ours, Theirs: newFigure("TLS", 4), Target: 0.4, AtLeast: true},
		"2.00 s|TLS|1234 s|0.00162|≥ 1|**no**|3, 1": {Ours: ours, Theirs: newFigure("TLS", 1234), Target: 1, AtLeast: true},
		"2.00 s|GAP|4.00 s|0.500|||3, 1":            {Ours: ours, Theirs: newFigure("GAP", 4)},
		"2.00 s|GAP|||≤ 3|not measured|3, 0":        {Ours: ours, Theirs: newFigure("GAP"), Target: 3},
		"–|GAP|4.00 s||≤ 3|not measured|0, 1":       {Theirs: newFigure("GAP", 4), Target: 3},
		"2.00 s||||≤ 1.5 s|**no**|3":                {Ours: ours, Target: 1.5},
	} {
		r.Unit = "s"
		if got := strings.Join(r.judged().cells()[2:], "|"); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestTheSummaryGivesRangesAndEveryMiss(t *testing.T) {
	against := func(name, engine string, seconds, target float64) row {
		return row{Name: name, Measure: "load", Unit: "s", Ours: newFigure("Lockstep", seconds), Theirs: newFigure(engine, 10), Target: target}.judged()
	}
	r := report{Setting: setting{Scale: 9, Cores: 2, Platform: "p"}, Suites: []suiteResult{{Title: "Title", Failures: []string{"no `file`"}, Rows: []row{
		against("a", "GAP", 5, 1), against("b", "", 2, 1.5), against("c", "GAP", 12, 1), against("d", "GAP", 1, 1), against("no target", "GAP", 99, 0),
	}}}}
	want := `At scale 9 on 2 cores (p), the medians meet 2 of the 4 targets that were measured.

| Suite | Measure | Figures |
| --- | --- | ---: |
| Title | load over GAP | 0.100 to 1.20 |
|  | load | 2.00 s |

These miss their targets:

| Task | Measure | Figure | Target |
| --- | --- | ---: | ---: |
| c | load over GAP | 1.20 | ≤ 1 |
| b | load | 2.00 s | ≤ 1.5 s |

**Failed:** ` + "`no 'file'`\n"
	if got := r.summary(); got != want {
		t.Errorf("got\n%s", got)
	}
}

func TestARaceAlternatesAndRunsASlowEngineOnce(t *testing.T) {
	var order []string
	taking := func(name string, seconds float64) engine {
		return engine{name, func(task, string) (outcome, error) {
			order = append(order, name)
			return outcome{total: seconds, agrees: values(1).matches, answer: func() (*answer, error) { return values(1), nil }}, nil
		}}
	}
	b := bench{options: options{slow: time.Minute}, scratch: t.TempDir(), progress: io.Discard, races: map[string][]series{}}
	all := b.race(task{}, 2, taking("ours", 1), taking("slow", 61), engine{name: "absent"}, taking("quick", 2))
	if want := []string{"ours", "slow", "quick", "ours", "quick"}; !slices.Equal(order, want) || len(all[1].runs) != 1 || len(all[3].runs) != 2 {
		t.Errorf("got %v and %v, want %v", order, all, want)
	}
}

func TestALaterRunReplacesOnlyItsOwnSuitesAndTheMarkedPart(t *testing.T) {
	o := options{report: t.TempDir(), scale: 20, suites: suites}
	page := filepath.Join(o.report, "performance.md")
	must(t, os.WriteFile(page, []byte("above\n"+beginMark+"stale\n"+endMark+"below\n"), 0o644))
	for i, name := range []string{"cluster", "embedded", "cluster"} {
		r, err := openReport(o)
		must(t, err)
		result := row{Name: "<BFS>", Measure: total.name, Unit: "s", Ours: newFigure("Lockstep", float64(i+1)), Theirs: newFigure("GAP", 8), Target: 0.3}
		r.put(suiteResult{Name: name, Title: name, Rows: []row{result.judged()}})
		must(t, r.save(o.report))
	}
	text, err := os.ReadFile(page)
	must(t, err)
	rest := string(text)
	for _, want := range []string{"above\n", "(performance.svg)", "1 of the 2", "| embedded |", "0.250", "| cluster |", "0.375", endMark + "below\n"} {
		var found bool
		if _, rest, found = strings.Cut(rest, want); !found || strings.Contains(rest, "stale") || strings.Contains(string(text), "0.125") {
			t.Fatalf("no %q in its place, or an old figure, in\n%s", want, text)
		}
	}

	text, err = os.ReadFile(filepath.Join(o.report, "performance.svg"))
	must(t, err)
	var svg struct {
		Bars []struct {
			Width int `xml:"width,attr"`
		} `xml:"rect"`
	}
	must(t, xml.Unmarshal(text, &svg))
	if bars := svg.Bars[len(legend):]; len(bars) != 2 || bars[0].Width != bars[1].Width*3/8 {
		t.Errorf("got the bars %v for 3 and 8 seconds", bars)
	}

	o.scale = 12
	_, err = openReport(o)
	wantError(t, err, "remove it to start afresh")
}
