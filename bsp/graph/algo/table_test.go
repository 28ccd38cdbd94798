package algo

import (
	"flag"
	"io"
	"strings"
	"testing"
)

func flagsOf(job Job) *flag.FlagSet {
	flags, _ := job.Flags()
	flags.SetOutput(io.Discard)
	return flags
}

func TestEveryBuiltinDescribesItself(t *testing.T) {
	for _, b := range Programs() {
		if b.Summary == "" || b.Help == "" || !strings.HasPrefix(b.Example, "bspctl submit "+b.Name+" ") {
			t.Errorf("%s lacks a summary, help or an example", b.Name)
		}
		flags, required := Job{b}.Flags()
		flags.VisitAll(func(f *flag.Flag) {
			if strings.Count(f.Usage, "`")%2 != 0 {
				t.Errorf("%s --%s has an apostrophe in its help, which would be taken to start the name of its value", b.Name, f.Name)
			}
			if f.Usage == "" || f.DefValue != "" && flags.Set(f.Name, f.DefValue) != nil {
				t.Errorf("%s --%s lacks help, or has a bad default", b.Name, f.Name)
			}
		})
		for _, name := range required {
			if !strings.Contains(b.Example, "--"+name) {
				t.Errorf("%s requires --%s, but does not show it", b.Name, name)
			}
		}
	}
}

func TestBadFlagValuesAreRefusedWhenSet(t *testing.T) {
	for _, line := range []string{
		"pagerank --damping=2", "pagerank --damping=-0.1", "pagerank --damping=NaN", "pagerank --iterations=-1",
		"pagerank --iterations=2.5", "pagerank --tolerance=inf", "cdlp --iterations=-1", "bfs --source=", "bfs --target=",
	} {
		words := strings.Fields(line)
		b, _ := Find(words[0])
		if err := flagsOf(b).Parse(words[1:]); err == nil || !strings.Contains(err.Error(), "want") {
			t.Errorf("%s gives %v", line, err)
		}
	}
}

func TestBadInputNamesItsCause(t *testing.T) {
	for _, test := range []struct{ run, edges, cause string }{
		{"wcc", "1 2\n2 3\n4\n5 6\n", "graph.txt:3"},
		{"sssp source 1", "1 2 1\n2 3 -4\n", "negative"},
		{"sssp source 1", "1 2\n2 3\n", "weight"},
		{"sssp source 1", "1 2 1e308\n2 3 1e308\n", "add up to more"},
		{"pagerank weighted true", "1 2 1e-320\n", "too small"},
		{"wcc", "# nothing yet\n", "no edge"},
		{"bfs", "1 2\n", "--source"},
		{"bfs source 1,4711", "1 2\n", `no vertex "4711"`},
		{"bfs source 01", "1 2\n", `no vertex "01"`},
		{"bfs source 1 target x", "1 2\n", `--target: the graph has no vertex "x"`},
		{"pagerank personalize 3", "1 2\n", `--personalize: the graph has no vertex "3"`},
	} {
		words := strings.Fields(test.run)
		if _, err := try(t, words[0], onText(t, test.edges), words[1:]...); err == nil || !strings.Contains(err.Error(), test.cause) {
			t.Errorf("%s on %q gives %v, want %q", test.run, test.edges, err, test.cause)
		}
	}
}

func TestSmallGraphs(t *testing.T) {
	for _, test := range []struct{ name, run, edges, want string }{
		{"loops and repeats do not inflate clustering", "lcc undirected true", "5 6\n6 7\n7 5\n6 5\n5 6\n7 7\n", "5 1,6 1,7 1"},
		{"components ignore direction", "wcc", "2 1\n2 3\n4 3\n8 9\n", "1 1,2 1,3 1,4 1,8 8,9 8"},
		{"no last line end", "wcc", "1 2", "1 1,2 1"},
		{"negative ids", "wcc", "-1 -9223372036854775808\n7 -7\n", "-9223372036854775808 -9223372036854775808,-7 -7,-1 -9223372036854775808,7 -7"},
		{"an id beyond 64 bits makes all text", "wcc", "9223372036854775808 10\n9 2\n", "10 10,2 2,9 2,9223372036854775808 10"},
		{"text ids never merge", "wcc", "007 t\n7 u\n", "007 007,7 7,t 007,u 7"},
		{"a hash sign inside an id", "bfs source d#a", "# links\r\nd#a\td#b\r\n\r\nd#c\td#a\r\n", "d#a 0,d#b 1,d#c inf"},
		{"the lightest repeat wins", "sssp source 1", "1 2 9\n1 2 2.5\n2 3 0\n1 2 4\n", "1 0,2 2.5,3 2.5"},
		{"a repeat counts once", "pagerank damping 0.5 iterations 1", "1 2\n1 2\n1 3\n2 4\n3 4\n4 4\n", "1 0.125,2 0.1875,3 0.1875,4 0.5"},
	} {
		for _, tasks := range []int{1, 3, 8} {
			job, words := onText(t, test.edges), strings.Fields(test.run)
			job.Tasks = tasks
			got := strings.NewReplacer("\t", " ", "\n", ",").Replace(run(t, words[0], job, words[1:]...).Output)
			if got != test.want+"," {
				t.Errorf("%s, %d tasks: got %s want %s", test.name, tasks, got, test.want)
			}
		}
	}
}
