package algo

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lockstep-bsp/lockstep/bsp/graph"
)

type echoOptions struct {
	Seeds   []string  `help:"ids"`
	Weights []float64 `weighs:"seeds"`
	Each    bool      `help:"take each id by itself"`
}

// echo tells in the summary what it was given.
var echo = Program{Name: "echo", kernel: kernel[echoOptions, []int]{
	view:    always[echoOptions](graph.Options{}),
	compute: func(g *graph.Graph, _ echoOptions) ([]int, error) { return graph.Fill(g, 0), nil },
	columns: func(_ echoOptions, r []int) []graph.Column { return []graph.Column{graph.Scores("zero", r)} },
	summarize: func(_ *graph.Graph, o echoOptions, _ []int, say func(name, value string)) {
		say("given", fmt.Sprint(strings.Join(o.Seeds, "|"), " ", o.Weights))
	},
}}

func TestIDsTakenOneByOneIgnoreASecondColumn(t *testing.T) {
	job := onText(t, "a b\n")
	job.Files = []string{filepath.Join(t.TempDir(), "f.csv")}
	if err := os.WriteFile(job.Files[0], []byte("a,1\nb,-2\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	result, err := tryJob(t, Job{echo}, job, "seeds=@f.csv", "each=true")
	if err != nil || result.Summary["given"] != "a|b []" || result.Summary["seeds"] != "2 from f.csv" {
		t.Errorf("the summary is %v, %v", result.Summary, err)
	}
}

func TestWhatAListOfIDsStandsFor(t *testing.T) {
	const edges = "from\tto\na\tb\nc\t@jack\nDoe, Jane\tx=1\n7\t007\n7\t#go\nGate 1\tGate 2\nGate\tNew York\nNew Haven\tPier 1\nPier 2\t7 11\n"
	for _, c := range []struct{ word, file, want string }{
		{"a", "", "a []"},
		{"b, a,b", "", "b|a|b []"},
		{"Doe, Jane", "", "Doe, Jane []"},
		{"x=1", "", "x=1 []"},
		{"a=2,b,x=1=0.5", "", "a|b|x=1 [2 1 0.5]"},
		{"a=-1", "", "no weight"},
		{"@jack", "", "@jack []"},
		{"@jack", "a\n", "@jack []"},
		{"@jill", "", `no vertex "@jill", and no file jill`},
		{"@f.txt", "a", "a []"},
		{"c,@f.txt,@jack", "\uFEFFb\r\n\r\n# more\r\n@jack\r\n", "c|b|@jack|@jack []"},
		{"@f.txt", "007\n7\n", "007|7 []"},
		{"@f.txt", "a\n#go\n", "put the id in double quotes"},
		{"@f.txt", "a\n\"#go\"\n", "a|#go []"},
		{"@f.txt", "a 2\nb 1e-1\n", "a|b [2 0.1]"},
		{"@f.csv", "id,name\n\"Doe, Jane\",J\nb,B\n", "Doe, Jane|b []"},
		{"@f.csv", "depot;share;town\na;0,5;X\nb;2;Y\n", "a|b [0.5 2]"},
		{"@f.csv", ",id\n0,b\n1,a\n", "b|a []"},
		{"@f.csv", "a,1\nb,\n", `f.csv: the weight of "b" is ""`},
		{"@f.csv", "a,1\nb,-2\n", `f.csv: the weight of "b" is "-2"`},
		{"@f.csv", "depot\na\nb\n", `no vertex "depot"; if that is a header`},
		{"@f.csv", "a,b,c\n", "--seeds: f.csv has one row of several cells"},
		{"@f.csv", "id\n", "--seeds: f.csv has no ids"},
		{"@f.txt", "Pier 1\nPier 2\n", "Pier 1|Pier 2 []"},
		{"@f.txt", "Pier 1", "Pier 1 []"},
		{"@f.txt", "\uFEFFid\r\nNew York \r\n\r\n# more\r\n\"New Haven\"\r\n", "New York|New Haven []"},
		{"@f.txt", "#towns\nNew York\n# more, and more\nNew Haven\n", "New York|New Haven []"},
		{"@f.txt", "New York\nNew Haven\n", "New York|New Haven []"},
		{"@f.csv", "Doe, Jane\n", "Doe, Jane []"},
		{"@f.txt", "Doe, Jane\nPier 1\na\n", "Doe, Jane|Pier 1|a []"},
		{"@f.txt", "New York\nNew Havn\n", `no vertex "New Havn"`},
		{"@f.txt", "Gate 1\nGate 2\n", `f.txt: "Gate 1" could be one id or`},
		{"@f.txt", "Gate 9\nGate 2\n", `"Gate 2" could be one id or`},
		{"@f.txt", "Gate 1 0.5\nGate 2 3\n", `"Gate 1" could be one id or`},
		{"@f.txt", "7 11\n007 2\n", `"7 11" could be one id or`},
		{"@f.txt", "\"Gate 1\"\n\"Gate 2\"\n", "Gate 1|Gate 2 []"},
		{"@f.txt", "\"Gate 1\" 0.5\n\"Gate 2\" 3\n", "Gate 1|Gate 2 [0.5 3]"},
		{"@f.txt", "\"Gate\" 1\n\"a\" 2\n", "Gate|a [1 2]"},
		{"@f.txt", "Gate\t1\nGate 2\t3\n", "Gate|Gate 2 [1 3]"},
		{"@f.txt", "a\nq\nr\n", `no vertex "q", and lacks 2 of the 3 ids`},
	} {
		job := onText(t, edges)
		if name := strings.TrimSuffix(c.word[strings.Index(c.word, "@")+1:], ",@jack"); c.file != "" {
			job.Files = []string{filepath.Join(t.TempDir(), name)}
			if err := os.WriteFile(job.Files[0], []byte(c.file), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		job.CrashEverySuperstep = true
		result, err := tryJob(t, Job{echo}, job, "seeds="+c.word)
		if got := result.Summary["given"]; err == nil && got != c.want || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s with %q gives %q, %v; want %s", c.word, c.file, got, err, c.want)
		}
	}
}
