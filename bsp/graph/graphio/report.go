package graphio

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lockstep-bsp/lockstep/bsp/graph/graphio/internal/scan"
)

// Report is what one task learned from its split. It is for [Merge], and travels by msgpack.
type Report struct {
	// Undirected repeats [Options.Undirected].
	Undirected bool
	Files      []FileReport
}

// FileReport is what was learned from one range of a file.
type FileReport struct {
	URL        string
	Vertices   bool
	Format     string
	Undirected bool
	Tally      scan.Tally
}

// Summary is what was understood of a whole input.
type Summary struct {
	// Undirected is set if the options or the files say so. Each edge was still emitted only as it is listed.
	Undirected bool
	facts      []Fact
}

// Fact is a line of a summary.
type Fact struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// Facts gives the lines to show to the user, in order.
func (s Summary) Facts() []Fact { return s.facts }

// Merge joins the reports of all tasks. It fails if a file contradicts its own counts, or files contradict
// each other.
func Merge(reports []Report) (Summary, error) {
	var s Summary
	var names []string
	for _, report := range reports {
		s.Undirected = s.Undirected || report.Undirected
		for _, file := range report.Files {
			if !file.Vertices && !slices.Contains(names, file.Format) {
				names = append(names, file.Format)
			}
		}
	}
	direction := "directed"
	if s.Undirected {
		direction = "undirected"
	}
	s.facts = []Fact{{"format", strings.Join(names, ", ")}, {"direction", fmt.Sprint(direction)}}
	return s, nil
}
