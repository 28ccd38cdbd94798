package algo

import (
	"strings"
	"testing"

	"github.com/lockstep-bsp/lockstep/bsp/bsptest"
	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/sample"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
)

func TestSeveralProgramsGiveTheColumnsOfEach(t *testing.T) {
	sample.Each(t, 10, func(t *testing.T, g sample.Graph, job bsptest.Job) {
		flags := []string{"source", g.IDs[0], "weighted", "true", "iterations", "4", "sizes", "true", "samples", "3"}
		var names []string
		var want [][]string
		for i, program := range algorithms() {
			if (i+len(g.Edges))%3 != 0 || hasRows(program.kernel.newStep()) {
				continue
			}
			if alone, err := try(t, program.Name, job, flags...); err == nil { // Not all converge on every graph.
				names, want = append(names, program.Name), append(want, split(alone.Output)[1:]...)
			}
		}
		for i, got := range columns(t, strings.Join(names, ","), g, job, flags...) {
			wantTexts(t, got, want[i])
		}
	})
}

const twoParts = "1 2\n2 3\n3 1\n3 4\n4 5\n5 4\n2 1\n7 8\n"

func TestTheTableOfAJob(t *testing.T) {
	for line, want := range map[string]string{
		"wcc,scc sizes true top 3":        "id,wcc_component,wcc_component_size,scc_component,scc_component_size 1,1,5,1,3 2,1,5,1,3 3,1,5,1,3",
		"degree,kcore top 3":              "id,in,out,core 1,2,1,2 4,2,1,1 2,1,2,2",
		"kcore top 4":                     "id,core 1,2 2,2 3,2 4,1",
		"bfs source 3 top 99":             "id,depth 3,0 1,1 4,1 2,2 5,2 7,inf 8,inf",
		"scc top 5":                       "id,component 1,1 2,1 3,1 4,4 5,4",
		"triangles,bfs source 2 target 5": "id,triangles,depth 2,1,0 3,1,1 4,0,2 5,0,3",
	} {
		for _, tasks := range []int{1, 3} {
			job, words := onText(t, twoParts), strings.Fields(line)
			job.Tasks, job.Format, job.SingleFile = tasks, "csv", true
			if got := strings.Join(strings.Fields(run(t, words[0], job, words[1:]...).Output), " "); got != want {
				t.Errorf("%s on %d tasks:\ngot  %s\nwant %s", line, tasks, got, want)
			}
		}
	}
}

func TestAPersonIsShownEachProgramsResultAndSummary(t *testing.T) {
	job := onText(t, twoParts)
	job.Format = ""
	result := run(t, "wcc,scc", job)
	const want = "wcc_component  vertices\n1              5\n7              2\n\nscc_component  vertices\n1              3\n4              2\n7              1\n8              1\n"
	if result.Output != want || result.Summary["wcc components"] != "2" || result.Summary["scc largest"] != "3" {
		t.Errorf("got\n%s%v", result.Output, result.Summary)
	}
}

func TestSettingsThatAJobWouldNotHeedAreRefused(t *testing.T) {
	for line, want := range map[string]string{
		"pagernk":                        `no built-in program "pagernk"; choose from pagerank,`,
		"wcc,":                           `no built-in program ""`,
		"wcc,wcc":                        "named twice",
		"bfs source=1 undirectd=true":    `bfs has no setting "undirectd"`,
		"wcc damping=0.5":                `wcc has no setting "damping"`,
		"wcc,bfs":                        "wcc,bfs needs --source",
		"wcc undirected=maybe":           "--undirected",
		"wcc format=xls":                 "--format",
		"wcc top=0":                      "1 or more",
		"cdlp,hits iterations=0":         "1 or more",
		"betweenness seed=2":             "--seed has no effect without --samples",
		"bfs,sssp source=1 target=2":     "its paths",
		"bfs source=1 target=2 top=1":    "its paths",
		"betweenness,louvain seed=2":     "",
		"sssp source=1 columns=a,b,cost": "",
	} {
		words := strings.Fields(line)
		var settings []wire.Setting
		for _, word := range words[1:] {
			name, value, _ := strings.Cut(word, "=")
			settings = append(settings, wire.Setting{Name: name, Value: value})
		}
		job, err := Find(words[0])
		if err == nil {
			err = job.Check(settings, nil)
		}
		if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", line, err, want)
		}
	}
}
