package main

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/lockstep-bsp/lockstep/cmd/internal/bspctltest"
)

// graphCase is a job with its right result.
type graphCase struct {
	name, run string
	// edges is the content of e.txt, and files holds any other input.
	edges string
	files map[string]string
	// want holds an id and its value for every vertex. Numbers may differ by tolerance, relatively.
	want      string
	tolerance float64
	// fails holds the parts of the message of a job that must fail.
	fails []string
}

// The ranks solve PageRank's equations by hand, for a damping of one half.
var smallCases = []graphCase{
	{name: "a dead end shares its rank out", run: "pagerank --damping 0.5", edges: "4 7\n",
		want: "4 0.4  7 0.6", tolerance: 1e-7},
	{name: "a repeated edge counts once", run: "pagerank --damping 0.5", edges: "1 2\n1 2\n1 3\n2 1\n3 1\n1 2\n",
		want: "1 0.44444444  2 0.27777778  3 0.27777778", tolerance: 1e-7},
	{name: "an isolated vertex has a rank", run: "pagerank --damping 0.5 --vertices v.txt", edges: "5 6\n6 5\n",
		files: map[string]string{"v.txt": "5\n6\n20\n"}, want: "5 0.4  6 0.4  20 0.2", tolerance: 1e-7},
	{name: "loops and repeats close no triangle", run: "lcc --undirected", edges: "1 2\n2 1\n2 3\n3 1\n3 3\n3 4\n4 4\n",
		want: "1 1  2 1  3 0.3333333333  4 0", tolerance: 1e-9},
	{name: "components ignore direction", run: "wcc", edges: "9 4\n9 6\n5 6\n12 11\n", want: "4 4  5 4  6 4  9 4  11 11  12 11"},
	{name: "one unfinished line for many tasks", run: "wcc", edges: "8 3", want: "3 3  8 3"},
	{name: "negative ids order as numbers", run: "wcc", edges: "-9223372036854775808 5\n-2 -10\n",
		want: "-9223372036854775808 -9223372036854775808  5 -9223372036854775808  -2 -10  -10 -10"},
	{name: "ids past float64 stay apart", run: "wcc", edges: "9007199254740997 9007199254740999\n9007199254740996 9007199254740998\n",
		want: "9007199254740997 9007199254740997  9007199254740999 9007199254740997  9007199254740996 9007199254740996  9007199254740998 9007199254740996"},
	{name: "an id past int64 makes all text", run: "wcc", edges: "9 18446744073709551617\n", want: "9 18446744073709551617  18446744073709551617 18446744073709551617"},
	{name: "text ids never merge", run: "wcc", edges: "01 x\n1 y\ndeclinate z\nmacallums w\n",
		want: "01 01  x 01  1 1  y 1  declinate declinate  z declinate  macallums macallums  w macallums"},
	{name: "a hash sign inside an id", run: "bfs --source p#1", edges: "# pages\r\np#1\tp#2\r\n\r\np#0\tp#1\r\n", want: "p#1 0  p#2 1  p#0 inf"},
	{name: "the lightest repeat wins", run: "sssp --source 1", edges: "1 2 8\n1 2 0.5\n1 2 3\n2 3 0\n4 1 1\n", want: "1 0  2 0.5  3 0.5  4 inf"},
	{name: "labels spread", run: "cdlp --undirected --iterations 3", edges: "1 2\n2 3\n3 1\n7 8\n8 9\n9 7\n", want: "1 1  2 1  3 1  7 7  8 7  9 7"},
	{name: "a folder of parts", run: "wcc --input d", edges: "1 2\n",
		files: map[string]string{"d/part-0": "2 3\n", "d/part-1": "", "d/part-2": "7 8\n", "d/_SUCCESS": "no", "d/.crc": "no"},
		want:  "1 1  2 1  3 1  7 7  8 7"},
	{name: "a short line", run: "wcc", edges: "1 2\n3 4\n5 6\n7\n8 9\n", fails: []string{"e.txt:4"}},
	{name: "a negative weight", run: "sssp --source 1", edges: "1 2 3\n2 3 1\n3 4 -0.5\n", fails: []string{"e.txt:3", "negative"}},
	{name: "no weights", run: "sssp --source 1", edges: "1 2\n", fails: []string{"weight"}},
	{name: "an unknown source", run: "bfs --source 808", edges: "1 2\n", fails: []string{"808"}},
	{name: "a missing input", run: "wcc --input absent.txt", edges: "1 2\n", fails: []string{"absent.txt"}},
}

func TestGraphJobs(t *testing.T) {
	t.Parallel()
	cluster := bspctltest.StartCluster(t, 3, 2, 4)
	everywhere := func(t *testing.T, c graphCase, embeddedTasks ...int) {
		for _, tasks := range embeddedTasks {
			t.Run(fmt.Sprintf("%s/embedded/%d", c.name, tasks), func(t *testing.T) { c.check(t, bspctltest.NewShell(t), tasks) })
		}
		t.Run(c.name+"/cluster", func(t *testing.T) { c.check(t, cluster.With(t), 3) })
	}
	t.Run("small", func(t *testing.T) {
		for _, c := range smallCases {
			c.run += " --input e.txt"
			everywhere(t, c, 1, 8)
		}
	})
	t.Run("published", func(t *testing.T) {
		for _, c := range publishedCases(t) {
			everywhere(t, c, 2)
		}
	})
}

// publishedCases are the LDBC Graphalytics examples and the Gnutella network, with their published results.
func publishedCases(t *testing.T) (cases []graphCase) {
	shared := filepath.Join(bspctltest.Root(t), "..", "shared")
	read := func(name string) string {
		content, err := os.ReadFile(filepath.Join(shared, "graphs", name))
		if _, absent := os.Stat(shared); errors.Is(err, fs.ErrNotExist) && (absent != nil || os.Getenv("CI") == "") {
			t.Skipf("the public graph %s is absent", name)
		}
		if err == nil && strings.HasSuffix(name, ".gz") {
			var r io.Reader
			if r, err = gzip.NewReader(bytes.NewReader(content)); err == nil {
				content, err = io.ReadAll(r)
			}
		}
		if err != nil {
			t.Fatal(err)
		}
		return string(content)
	}
	unreachable := strings.NewReplacer("9223372036854775807", "inf", "infinity", "inf", "Infinity", "inf")
	for _, g := range []struct{ name, flags, source, iterations, suffix string }{
		{"ldbc/example-directed", "", "1", "2", ""},
		{"ldbc/example-undirected", "--undirected", "2", "2", ""},
		{"p2p-31/p2p-31", "--undirected", "6", "10", ".gz"},
	} {
		edges, vertices := read(g.name+".e"), map[string]string{"v.txt": read(g.name + ".v")}
		for kernel, run := range map[string]string{
			"PR": "pagerank --iterations " + g.iterations, "CDLP": "cdlp --iterations " + g.iterations,
			"BFS": "bfs --source " + g.source, "SSSP": "sssp --source " + g.source, "WCC": "wcc", "LCC": "lcc",
		} {
			want := unreachable.Replace(read(g.name + "-" + kernel + g.suffix))
			if kernel == "WCC" {
				want = labelByLeastID(t, want)
			}
			cases = append(cases, graphCase{
				name: g.name + "-" + kernel, run: run + " --input e.txt --vertices v.txt " + g.flags, edges: edges, files: vertices,
				want: want, tolerance: 1e-6,
			})
		}
	}
	return cases
}

// labelByLeastID relabels groups of integer ids, since a published result may use any labels.
func labelByLeastID(t *testing.T, text string) string {
	labels, least := pairs(t, text), map[string]string{}
	for id, label := range labels {
		if other, seen := least[label]; !seen || cmp.Or(len(id)-len(other), strings.Compare(id, other)) < 0 {
			least[label] = id
		}
	}
	var relabelled strings.Builder
	for id, label := range labels {
		fmt.Fprintln(&relabelled, id, least[label])
	}
	return relabelled.String()
}

func (c graphCase) check(t *testing.T, shell *bspctltest.Shell, tasks int) {
	shell.Write("e.txt", c.edges)
	for name, content := range c.files {
		shell.Write(name, content)
	}
	result := shell.Try(strings.Fields("submit " + c.run + " --output out --tasks " + strconv.Itoa(tasks))...)
	if c.fails != nil {
		_, err := os.Stat(filepath.Join(shell.Dir, "out"))
		for _, part := range c.fails {
			if result.Status != 1 || err == nil || !strings.Contains(result.Stderr, part) || strings.Contains(result.Stderr, "goroutine") {
				t.Errorf("want status 1, no output and a message with %q; got %+v", part, result)
			}
		}
		return
	}
	if result.Status != 0 {
		t.Fatalf("%+v", result)
	}
	got, want := pairs(t, shell.Output("out")), pairs(t, c.want)
	if len(got) != len(want) {
		t.Errorf("%d vertices, want %d", len(got), len(want))
	}
	for id, value := range want {
		x, errX := strconv.ParseFloat(got[id], 64)
		y, errY := strconv.ParseFloat(value, 64)
		near := c.tolerance > 0 && errX == nil && errY == nil && !math.IsInf(y, 0) && math.Abs(x-y) <= c.tolerance*math.Abs(y)
		if got[id] != value && !near {
			t.Fatalf("vertex %s has %q, want %s", id, got[id], value)
		}
	}
}

func pairs(t *testing.T, text string) map[string]string {
	values, words := map[string]string{}, strings.Fields(text)
	for i := 0; i+1 < len(words); i += 2 {
		values[words[i]] = words[i+1]
	}
	if 2*len(values) != len(words) {
		t.Fatalf("a vertex is repeated or has no value in %.200q", text)
	}
	return values
}
