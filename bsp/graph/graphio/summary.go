package graphio

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/lockstep-bsp/lockstep/bsp/graph/graphio/internal/scan"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
)

// Summary is what was understood of a whole input.
type Summary struct {
	// Undirected is set if the options or the files say so. [Read] still emits an edge only as it is listed.
	Undirected bool
	// Weighted is set if weights were read from some file, and Unweighted if they were not from one that has edges.
	Weighted, Unweighted bool
	// Overlap, if set, is the error to give if the ids are integers and one of them is both a source and a target:
	// nothing says that the two ends are of one kind.
	Overlap error
	// Sides has the names, such as left and right, that files give the two ends of their edges.
	Sides []string
	facts []Fact
}

// Fact is a line of a summary.
type Fact = wire.Fact

// Facts gives the lines to show to the user, in order: format, columns, direction, and any doubt or rows passed over.
func (s Summary) Facts() []Fact { return s.facts }

// Merge joins the reports of all tasks. It fails if a file contradicts its own counts, files contradict
// each other, or there is no graph in them at all.
func Merge(reports []Report) (Summary, error) {
	forced := slices.ContainsFunc(reports, func(r Report) bool { return r.Undirected })
	var edgeFiles []fileReport
	var all scan.Tally
	files := wholeFiles(reports)
	for _, f := range files {
		if err := f.check(); err != nil {
			return Summary{}, err
		}
		all.Add(f.Tally)
		if all.Skipped += int64(f.Titles); !f.Vertices {
			edgeFiles = append(edgeFiles, f)
		}
	}
	if !slices.ContainsFunc(reports, func(r Report) bool { return r.Found }) {
		if all.Filtered+all.Missing > 0 {
			return Summary{}, fmt.Errorf("the input has no edge and no vertex: --where dropped %d rows, and %d had no id", all.Filtered, all.Missing)
		}
		return Summary{}, errors.New("the input has no edge and no vertex: its files are empty, or hold only comments or a header")
	}
	if err := agreeOnIDs(files); err != nil {
		return Summary{}, err
	}
	if filled := slices.DeleteFunc(slices.Clone(edgeFiles), func(f fileReport) bool { return f.Empty }); len(filled) > 0 {
		edgeFiles = filled
		if err := agree(edgeFiles, forced); err != nil {
			return Summary{}, err
		}
	}

	s := Summary{Undirected: forced, Weighted: slices.ContainsFunc(edgeFiles, func(f fileReport) bool { return f.Weighted })}
	s.Unweighted = slices.ContainsFunc(edgeFiles, func(f fileReport) bool { return !f.Weighted && !f.Empty })
	if i := slices.IndexFunc(edgeFiles, func(f fileReport) bool { return f.Overlap != "" }); i >= 0 {
		s.Overlap = fmt.Errorf("%s: %s", edgeFiles[i].URL, edgeFiles[i].Overlap)
	}
	direction := "directed"
	if forced {
		direction = "undirected"
	} else if len(edgeFiles) > 0 && edgeFiles[0].Undirected {
		s.Undirected, direction = true, "undirected, as the file says"
	}
	s.add("format", distinct(edgeFiles, func(f fileReport) string { return f.Format }))
	s.add("columns", distinct(edgeFiles, func(f fileReport) string { return f.Columns }))
	s.add("direction", direction)
	if i := slices.IndexFunc(edgeFiles, func(f fileReport) bool { return f.Declared != nil && f.Declared.Sides[0] != "" }); i >= 0 {
		sides := edgeFiles[i].Declared.Sides
		s.Sides = []string{strings.TrimSuffix(sides[0], ":"), strings.TrimSuffix(sides[1], ":")}
		s.add("sides", fmt.Sprintf("each side has its own numbers, so ids are written %sN and %sN", sides[0], sides[1]))
	}
	s.add("first row", distinct(files, fileReport.firstRow))
	s.count("passed over", all.Skipped, " (titles, comments among the rows, repeated headers)")
	s.count("rows filtered out", all.Filtered, "")
	s.count("rows missing an id", all.Missing, "")
	s.count("ids that look missing", all.Suspects, " (such as NULL or NA; pass those that stand for no value to --missing)")
	return s, nil
}

func (s *Summary) add(name, value string) {
	if value != "" {
		s.facts = append(s.facts, Fact{Name: name, Value: value})
	}
}

func (s *Summary) count(name string, n int64, remark string) {
	if n > 0 {
		s.add(name, strconv.FormatInt(n, 10)+remark)
	}
}

// wholeFiles adds up the ranges of each file, in the order of the input.
func wholeFiles(reports []Report) []fileReport {
	type key struct {
		url      string
		vertices bool
	}
	var files []fileReport
	places := map[key]int{}
	for _, report := range reports {
		for _, f := range report.Files {
			if i, ok := places[key{f.URL, f.Vertices}]; ok {
				files[i].Tally.Add(f.Tally)
			} else {
				places[key{f.URL, f.Vertices}], files = len(files), append(files, f)
			}
		}
	}
	return files
}

// agree checks that files can be parts of one graph.
func agree(files []fileReport, forcedUndirected bool) error {
	both := slices.IndexFunc(files, func(f fileReport) bool { return f.Undirected })
	one := slices.IndexFunc(files, func(f fileReport) bool { return !f.Undirected })
	if both >= 0 && one >= 0 && !forcedUndirected {
		return fmt.Errorf("%s says that the graph is undirected, but %s does not; pass --undirected to read both that way", files[both].URL, files[one].URL)
	}
	// A table of edges often shares its folder with one of vertices.
	if guessed := slices.IndexFunc(files, func(f fileReport) bool { return f.Guessed }); guessed >= 0 {
		for _, f := range files {
			if f.Named && f.Columns != files[guessed].Columns {
				return fmt.Errorf("%s and %s have different headers, and the second may not list edges; "+
					"choose the edges' files in --input, or pass --columns by number", f.URL, files[guessed].URL)
			}
		}
	}
	// When a table is cut into parts, only the first keeps the header.
	if bare := slices.IndexFunc(files, func(f fileReport) bool { return !f.Named && f.Columns != "" }); bare >= 0 {
		for _, f := range files {
			if f.Named && f.Ends != files[bare].Ends {
				return fmt.Errorf("%s has no header, and the header of %s puts the ids in columns %d and %d; "+
					"give each file a header, or pass --columns by number", files[bare].URL, f.URL, f.Ends[0]+1, f.Ends[1]+1)
			}
		}
	}
	return nil
}

// SameIDs checks that two tables, which are merged one by one, write the ids that they share alike. Shared says
// whether an end of the first and one of the second, 0 for the source and 1 for the target, hold the same kind.
func SameIDs(a, b []Report, shared func(endA, endB int) bool) error {
	return cmp.Or(agreeOnNumbers(wholeFiles(a), wholeFiles(b), shared),
		agreeOnNumbers(wholeFiles(b), wholeFiles(a), func(endB, endA int) bool { return shared(endA, endB) }))
}

// ReportOfIDs stands for edges that come from no table, so that [SameIDs] can compare tables with them.
func ReportOfIDs(url string, integers bool) Report {
	return Report{Found: true, Files: []fileReport{{URL: url, Integers: integers}}}
}

// agreeOnNumbers refuses integers at an end of some files, and decimal points at the same end of others.
func agreeOnNumbers(some, others []fileReport, same func(end, other int) bool) error {
	for _, ends := range [][2]int{{0, 0}, {0, 1}, {1, 0}, {1, 1}} {
		integers := slices.IndexFunc(some, func(f fileReport) bool { return f.Integers || f.IntegerEnds[ends[0]] })
		fractions := slices.IndexFunc(others, func(f fileReport) bool { return f.Fractional || f.FloatEnds[ends[1]] })
		if integers >= 0 && fractions >= 0 && same(ends[0], ends[1]) {
			return fmt.Errorf("the ids in %s are integers, but those in %s have a decimal point, so they may be reformatted or no ids at all; "+
				"correct that file or leave it out, or, if 1 and 1.0 are two vertices, pass --format edges", some[integers].URL, others[fractions].URL)
		}
	}
	return nil
}

// agreeOnIDs checks that the lists of edges and of vertices were read alike.
func agreeOnIDs(files []fileReport) error {
	if err := agreeOnNumbers(files, files, func(end, other int) bool { return end == other }); err != nil {
		return err
	}
	vertices := slices.IndexFunc(files, func(f fileReport) bool { return f.Overruled && f.Vertices })
	edges := slices.IndexFunc(files, func(f fileReport) bool { return f.Overruled && !f.Vertices })
	if vertices >= 0 && edges >= 0 {
		return fmt.Errorf("--no-header would also make an edge of the header of %s; drop the flag, and put a line \"id\" at the top of %s",
			files[edges].URL, files[vertices].URL)
	}
	return nil
}

// distinct lists the different things that the files say.
func distinct(files []fileReport, says func(fileReport) string) string {
	const most = 4
	var said []string
	for _, f := range files {
		if text := says(f); text != "" && !slices.Contains(said, text) {
			if len(said) == most {
				return strings.Join(said, "; ") + "; and more"
			}
			said = append(said, text)
		}
	}
	return strings.Join(said, "; ")
}
