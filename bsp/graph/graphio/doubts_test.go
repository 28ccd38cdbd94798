package graphio

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// settled has, for each flag that a message advises, the graph that it must give. That is "" if the flag's meaning
// does not fit the file, which must then stop again.
type settled map[string]string

var doubtful = map[string]struct {
	name, text, settings string
	// want starts the message.
	want string
	settled
}{
	// The separator.
	"points on a grid":   {"e.txt", "0,0 0,1\n0,1 1,1\n", "", "e.txt:1: the separator", settled{"--separator comma": "", "--separator space": "0,0>0,1 0,1>1,1"}},
	"a tab, then spaces": {"g.adj", "a\tb c\nb\tc\n", "", "g.adj:1: the separator", settled{"--separator tab": "a>b c b>c", "--separator space": "a>b a>c b>c"}},
	"lists of tuples":    {"g.adjlist", "(0, 0) (1, 0)\n(1, 0)\n", "", "g.adjlist:1: the ids open", settled{"--separator space": "(0,>0) (0,>(1, (0,>0) (1,>0)"}},

	// The first row.
	"words over words":          {"e.csv", "teacher,student\nfir,yew\n", "", "e.csv:1: the first row", settled{"--header": "fir>yew", "--no-header": "teacher>student fir>yew"}},
	"words under a title":       {"e.csv", "Trees\nash,elm\nfir,yew\n", "", "e.csv:2: the first row", settled{"--header": "fir>yew", "--skip 1 --no-header": "ash>elm fir>yew"}},
	"known names that recur":    {"e.txt", "start end\nend a\n", "", "e.txt:1: the first row", settled{"--header": "end>a", "--no-header": "start>end end>a"}},
	"known names, a number":     {"e.csv", "start,end,5\na,b,2\n", "", "e.csv:1: the first row", settled{"--header": "a>b", "--no-header": "start>end a>b"}},
	"known names twice":         {"e.txt", "src_a1 dst_a1\nsrc_b1 dst_b1\n", "", "e.txt:1: the first row", settled{"--header": "src_b1>dst_b1", "--no-header": "src_a1>dst_a1 src_b1>dst_b1"}},
	"R's names for columns":     {"e.txt", "\"V1\" \"V2\"\n\"a\" \"b\"\n", "", "e.txt:1: the first row", settled{"--header": "a>b", "--no-header": "V1>V2 a>b"}},
	"column numbers":            {"e.csv", "0,1\n7,8\n8,9\n", "", "e.csv:1: the first row", settled{"--header": "7>8 8>9", "--no-header": "0>1 7>8 8>9"}},
	"three column numbers":      {"e.csv", "0,1,2\n1,2,0.5\n", "weights", "e.csv:1: the first row", settled{"--header": "1>2:0.5", "--no-header": "0>1:2 1>2:0.5"}},
	"a matrix of numbered rows": {"e.csv", ",7,8,9\n7,0,1,0\n8,0,0,1\n9,1,0,0\n", "", "e.csv:1: the first row", settled{"--header": "", "--no-header": ""}},
	"a vertex or a header":      {"v.csv", "fir\nyew\n", "vertices", "v.csv:1: the first row", settled{"--header": "+yew", "--no-header": "+fir +yew"}},
	"one name or two":           {"v.txt", "Red Hill\nBlue Lake\n", "vertices", "v.txt:1: each row", nil},

	// Titles and counts.
	"one word on top":      {"e.txt", "a\nb c\nd e\n", "", "e.txt:1: the top", settled{"--skip 1": "b>c d>e"}},
	"a sentence on top":    {"e.txt", "A small graph\na b\nb c\n", "", "e.txt:1: the top", settled{"--skip 1": "a>b b>c", "--no-header": ""}},
	"a title set apart":    {"e.txt", "Spring report\t\n\t\nash\telm\nelm\toak\n", "", "e.txt:1: the top", settled{"--skip 2": "ash>elm elm>oak", "--header": "ash>elm elm>oak", "--no-header": "Spring>report ash>elm elm>oak"}},
	"a title like an edge": {"e.txt", "Road map\nfrom to\na b\n", "", "e.txt:1: the top", settled{"--skip 1": "a>b", "--no-header": "Road>map from>to a>b"}},
	"a title with a year":  {"e.txt", "Report 2024\nv u\n1 2\n2 3\n", "", "e.txt:1: the top", settled{"--skip 1": "1>2 2>3", "--no-header": "Report>2024 v>u 1>2 2>3"}},
	"counts on two lines":  {"e.txt", "# c\n3\n2\n0 1 0.3\n1 2 0.2\n", "", "e.txt:2: the top", settled{"--skip 3": "0>1 1>2"}},
	"too few skipped":      {"e.txt", "3\r\n2\r\n0 1\r\n1 2\r\n", "skip=1", "e.txt:2: the top", settled{"--skip 2": "0>1 1>2"}},
	"counts over weights":  {"e.txt", "3 2\n1 2 5\n2 3 6\n", "", "e.txt:1: the first row", settled{"--skip 1": "1>2 2>3", "--no-header": "3>2 1>2 2>3"}},
	"counts over a tree":   {"e.txt", "4 3\n1 2\n2 3\n2 4\n", "", "e.txt: the first row", settled{"--skip 1": "1>2 2>3 2>4", "--no-header": "4>3 1>2 2>3 2>4"}},
	"counts and a start":   {"e.txt", "2 3 1\n1 2 5\n2 1 5\n2 2 6\n", "", "e.txt: the first row", settled{"--skip 1": "1>2 2>1 2>2", "--no-header": "2>3 1>2 2>1 2>2"}},
	"counts of a matrix":   {"e.txt", "5 5 3\n1 2 1\n2 3 1\n4 5 1\n", "", "e.txt: the first row", settled{"--skip 1": "1>2 2>3 4>5", "--no-header": "5>5 1>2 2>3 4>5"}},

	// The ends.
	"a year in front":        {"e.csv", "year,a,b\n2020,x,y\n", "", "e.csv:1: nothing shows", settled{"--columns a,b": "x>y"}},
	"two sources":            {"e.csv", "source,source_id,target\n1,2,3\n", "", "e.csv:1: more than one pair", settled{"--columns source_id,target": "2>3"}},
	"two pairs":              {"e.csv", "from_user,from_dept,to_user,to_dept\n10,1,20,2\n", "", "e.csv:1: more than one pair", settled{"--columns 1,3": "10>20"}},
	"a late pair":            {"e.csv", "boss,clerk,from_floor,to_floor\na,b,1,2\n", "", "e.csv:1: more than one pair", settled{"--columns 1,2": "a>b"}},
	"reversed, two stems":    {"e.csv", "target_gene,source_factor\n1,2\n", "", "e.csv:1: nothing shows", settled{"--columns 2,1": "2>1"}},
	"a relation between":     {"e.tsv", "head\trelation\ttail\n1\t7\t2\n", "", "e.tsv:1: nothing shows", settled{"--columns head,tail": "1>2"}},
	"a key in front":         {"e.csv", "order,buyer,seller\n70,1,2\n75,3,4\n", "", "e.csv:1: nothing shows", settled{"--columns 2,3": "1>2 3>4"}},
	"a group in front":       {"e.csv", "league,home,away,goals\nA,x,y,1\nA,y,z,2\n", "weights", "e.csv:1: nothing shows", settled{"--columns home,away,goals": "x>y:1 y>z:2"}},
	"three unknown names":    {"e.csv", "user,film,plays\n1,50,3\n1,60,4\n", "", "e.csv:1: nothing shows", settled{"--columns user,film": "1>50 1>60"}},
	"row numbers among ids":  {"e.csv", "deal,buyer,seller\n1,3,1\n2,1,2\n3,2,3\n", "kinds=a,a", "e.csv:1: nothing shows", settled{"--columns 2,3": "3>1 1>2 2>3"}},
	"R's X":                  {"e.csv", "X,V1,V2\n1,10,20\n2,20,30\n3,30,10\n", "", "e.csv:1: nothing shows", settled{"--columns V1,V2": "10>20 20>30 30>10"}},
	"vertices as edges":      {"e.csv", "Id,Label\n1,a\n", "", "e.csv:1: the header is that", settled{"--columns 1,2": "1>a"}},
	"an unknown column":      {"e.csv", "a,b\n1,2\n", "columns=a,c", `e.csv:1: no column is "c"`, settled{"--columns a,b": "1>2"}},
	"a folder and a measure": {"user=1/e.csv", "film,rating\n7,5\n", "", "user=1/e.csv:1: nothing shows", settled{"--columns user,film": "1>7"}},
	"a folder or a column":   {"source=web/e.csv", "user,target\na,b\n", "", "source=web/e.csv:1: an end could", settled{"--columns user,target": "a>b"}},
	"a wide table":           {"e.dat", "XA,11,AAA,501,BBB,502,,0\nXA,11,BBB,502,CCC,503,,0\n", "", "e.dat:1: nothing shows", settled{"--columns 3,5": "AAA>BBB BBB>CCC"}},
	"a day in front":         {"e.txt", "2020-01-01 7 8\n2020-01-02 8 9\n", "", "e.txt:1: nothing shows", settled{"--columns 2,3": "7>8 8>9"}},
	"a label after the ids":  {"e.txt", "a b likes\nb c knows\n", "", "e.txt:1: nothing shows", settled{"--columns 1,2": "a>b b>c"}},
	"a verb between":         {"e.txt", "a knows b\nb knows c\n", "", "e.txt:1: nothing shows", settled{"--columns 1,3": "a>b b>c"}},
	"a blank in every row":   {"e.txt", "Red Hill Dale\nDale Blue Lake\n", "", "e.txt:1: nothing shows", settled{"--columns 1,3": "Red>Dale Dale>Lake"}},
	"NetworkX and blanks":    {"e.txt", "Ann Lee E1 {}\nBo Ek E1 {}\n", "", "e.txt:1: nothing shows", settled{"--columns 2,3": "Lee>E1 Ek>E1"}},
	"sources over targets":   {"e.txt", "0 1 2 3 4\n1 2 3 4 0\n", "", "e.txt:1: nothing shows", settled{"--columns 1,2": "0>1 1>2"}},
	"a matrix of numbers":    {"e.txt", "0 1 0\n0 0 1\n1 0 0\n", "", "e.txt:1: nothing shows", settled{"--columns 1,2": "0>1 0>0 1>0"}},
	"a matrix with a header": {"e.csv", "a,b,c\n0,1,0\n0,0,1\n1,0,0\n", "", "e.csv:1: nothing shows", settled{"--columns a,b": "0>1 0>0 1>0"}},
	"who attended what":      {"e.csv", ",E1,E2\nash,1,0\nelm,0,1\n", "", "e.csv:1: nothing shows", settled{"--columns 1,2": "ash>1 elm>0"}},
	"row numbers from 0":     {"e.csv", "0,7,8\n1,8,9\n2,9,7\n3,9,1\n", "", "e.csv:1: ", settled{"--columns 2,3": "7>8 8>9 9>7 9>1"}},
	"row numbers from 1":     {"e.txt", "1 10 20\n2 20 30\n3 30 10\n", "", "e.txt:1: nothing shows", settled{"--columns 2,3": "10>20 20>30 30>10"}},
	"R's row names":          {"e.txt", "\"1\" 1 2\n\"4\" 2 4\n", "", "e.txt:1: the first column", settled{"--columns 2,3": "1>2 2>4"}},
	"a header a name short":  {"e.tsv", "from\tto\n1\t2\t5\n2\t3\t6\n3\t1\t4\n", "", "e.tsv:1: the header is a name short", settled{"--columns 1,2": "1>2 2>3 3>1", "--columns 2,3": "2>5 3>6 1>4"}},

	// The weight.
	"two measures":      {"e.csv", "src,dst,km,minutes\n1,2,3,4\n", "weights", "e.csv:1: more than one column", settled{"--columns src,dst,km": "1>2:3"}},
	"a line and a time": {"e.csv", "from,to,line,time\n1,2,7,3\n", "weights?", "e.csv:1: more than one column", settled{"--columns from,to,time": "1>2:3", "--columns from,to": "1>2:1"}},
	"only a time":       {"e.csv", "from,to,time\n1,2,3\n", "weights", "e.csv:1: this algorithm needs", settled{"--columns 1,2,3": "1>2:3"}},
	"two without names": {"e.txt", "1 2 7 3\n", "weights", "e.txt:1: more than one column", settled{"--columns 1,2,4": "1>2:3"}},

	// Kinds.
	"users and films":    {"e.csv", "userId,movieId\n1,2\n2,3\n", "", "e.csv: some ids", settled{"--kinds user,item": "user:1>item:2 user:2>item:3", "--kinds person,person": "1>2 2>3"}},
	"chosen columns":     {"e.csv", "day,uid,vid\nmon,1,2\ntue,2,3\n", "columns=uid,vid", "e.csv: some ids", settled{"--kinds user,item": "user:1>item:2 user:2>item:3", "--kinds person,person": "1>2 2>3"}},
	"id spaces of words": {"e.csv", ":START_ID(User),:END_ID(Movie)\nu,u\n", "", "e.csv:1: some ids", settled{"--kinds user,item": "user:u>item:u", "--kinds person,person": "u>u"}},
	"Neo4j's id spaces":  {"e.csv", ":START_ID(User),:END_ID(Movie),:TYPE\n1,1,RATED\n", "", "e.csv: some ids", settled{"--kinds user,item": "user:1>item:1", "--kinds person,person": "1>1"}},

	// Rows that are no edges.
	"lists of neighbours":    {"e.txt", "1 2\n2 3\n3 1 2 4\n", "", "e.txt:3: this row", settled{"--format adjacency": "1>2 2>3 3>1 3>2 3>4", "--columns 1,2": "1>2 2>3 3>1"}},
	"lists after a tab":      {"e.txt", "1\t2 3\n2\t3 4\n3\t1\n", "", "e.txt:3: this row", settled{"--format adjacency": "1>2 1>3 2>3 2>4 3>1", "--columns 1,2": "1>2 2>3 3>1"}},
	"lists with commas":      {"e.txt", "a\tb,c\nb\tc\nc\ta\n", "", "e.txt:1: the target", settled{"--format edges": "a>b,c b>c c>a"}},
	"lists in a column":      {"e.csv", "source,target\na,\"['b', 'c']\"\n", "", "e.csv:2: the ids have", settled{"--format edges": "a>['b', 'c']"}},
	"printed tuples":         {"e.txt", "(1, 2)\n(2, 3)\n", "", "e.txt:1: the ids have", settled{"--format edges": "(1>2) (2>3)"}},
	"nested tuples":          {"part-0", "(1,(2,0.5))\n", "", "part-0:1: nothing shows", settled{"--columns 1,2": ""}},
	"Spark's rows":           {"part-0", "Row(src=1, dst=2)\nRow(src=2, dst=3)\n", "", "part-0:1: the ids have", settled{"--format edges": "Row(src=1>dst=2) Row(src=2>dst=3)"}},
	"commas after the rows":  {"e.txt", "1 2,\n2 3,\n3 1\n", "", "e.txt:1: the ids have", settled{"--format edges": "1>2, 2>3, 3>1"}},
	"a colon after a source": {"e.txt", "1: 2\n2: 3\n", "", "e.txt:1: the ids have", settled{"--format edges": "1:>2 2:>3"}},
	"an arrow backwards":     {"e.txt", "a <-\n", "", "e.txt:1: a ruler", settled{"--format edges": "a><-"}},
	"slashes for a comment":  {"e.txt", "// edges\na b\n", "", "e.txt:1: a ruler", settled{"--format edges": "//>edges a>b"}},
	"multiline lists":        {"m.txt", "0 1\n1 {}\n1 0\n", "", "m.txt:2: a ruler", settled{"--format edges": "0>1 1>{} 1>0"}},
	"a ruler among the rows": {"e.csv", "src,dst\na,b\n---,---\n", "", "e.csv:3: a ruler", settled{"--format edges": "a>b --->---"}},
	"a row of units":         {"e.csv", "src,dst\nid,id\n1,2\n2,3\n", "", "e.csv:2: the row", settled{"--format edges": "id>id 1>2 2>3"}},
	"a second table":         {"e.csv", "src,dst\n1,2\n\nperson,town\n1,Ulm\n", "", "e.csv:4: the row", settled{"--format edges": "1>2 person>town 1>Ulm"}},
	"a second one of words":  {"e.csv", "src,dst\na,b\n\nid,label\na,Ann\n", "", "e.csv:4: the row", settled{"--format edges": "a>b id>label a>Ann"}},
	"the header, rearranged": {"e.csv", "src,dst\na,b\nDST,SRC\nc,d\n", "", "e.csv:3: the row", settled{"--format edges": "a>b DST>SRC c>d"}},
}

// readWhole also stops, as a job would, at an integer that is at both ends and may be of two kinds.
func readWhole(t *testing.T, name, text, settings string) (string, error) {
	g, err := fileCase{name: name, text: text, settings: settings}.read(t, nil)
	for id, ends := range g.ends {
		if _, text := strconv.Atoi(id); text == nil && ends == atSource|atTarget {
			err = cmp.Or(err, g.Overlap)
		}
	}
	return g.String(), err
}

var advice = regexp.MustCompile(`(?m), pass (--.*)$`)

func TestEveryAdvisedFlagGivesTheRightGraph(t *testing.T) {
	for name, c := range doubtful {
		t.Run(name, func(t *testing.T) {
			got, err := readWhole(t, c.name, c.text, c.settings)
			if err == nil || !strings.HasPrefix(err.Error(), c.want) {
				t.Fatalf("got %q, %v; want an error that starts %q", got, err, c.want)
			}
			// The user fills in the columns.
			kind := func(flags string) string { return regexp.MustCompile(`^(--columns) .*`).ReplaceAllString(flags, "$1") }
			var advised, tried []string
			for _, found := range advice.FindAllStringSubmatch(err.Error(), -1) {
				advised = append(advised, kind(found[1]))
			}
			for flags, want := range c.settled {
				tried = append(tried, kind(flags))
				settings := strings.NewReplacer("--no-header", "header=false", " --no-header", " header=false", "--", "", " ", "=").Replace(flags)
				if flag, _, _ := strings.Cut(settings, "="); !strings.HasPrefix(c.settings, flag+"=") { // else it is the flag's new value
					settings = c.settings + " " + settings
				}
				if got, err := readWhole(t, c.name, c.text, settings); (err != nil) != (want == "") || err == nil && got != want {
					t.Errorf("with %s: got %q, %v; want %q", flags, got, err, want)
				}
			}
			slices.Sort(advised)
			slices.Sort(tried)
			if !slices.Equal(advised, slices.Compact(tried)) {
				t.Errorf("the message advises %q, not %q:\n%v", advised, tried, err)
			}
		})
	}
}

func TestADoubtShowsTheRowsAsUnderstood(t *testing.T) {
	_, err := readWhole(t, "e.csv", "from;to;line;time\n1;2;7;3\n2;3;7;4\n1;3;1;20\n9;9;9;9\n", "weights")
	want := `e.csv:1: more than one column could be the weight
  1       2     3       4
  "from"  "to"  "line"  "time"
  "1"     "2"   "7"     "3"
  "2"     "3"   "7"     "4"
  "1"     "3"   "1"     "20"
To choose the columns by number or name, pass --columns SOURCE,TARGET,WEIGHT`
	if err == nil || err.Error() != want {
		t.Fatalf("got\n%v\nwant\n%s", err, want)
	}
}

func TestWhichNamesNeedKinds(t *testing.T) {
	for header, need := range map[string]bool{
		"userId,movieId": true, "employee_id,manager_id": true, "u,i": true, "sid,tid": true, "product_id,producer_id": true, "src,film": true,
		"follower,followee": false, "user_a,user_b": false, "station1,station2": false, "u,v": false, "payer,payee": false,
		"mentor,mentee": false, "user1_id,user2_id": false, "Person.id,Person.id": false, "from_user,to_user": false, "start,end": false,
		":START_ID(User),:END_ID(User)": false,
	} {
		if _, err := readWhole(t, "e.csv", header+"\n1,2\n2,1\n", ""); (err != nil) != need || need && !strings.Contains(err.Error(), "--kinds") {
			t.Errorf("%s: got %v, want a call for --kinds: %v", header, err, need)
		}
	}
}

func TestRefusedFormatsAreNamed(t *testing.T) {
	for _, c := range [][3]string{
		{"g.txt", "digraph G {\na -> b\n}\n", "DOT"}, {"g.txt", "{\"from\": 1, \"to\": 2}\n{\"from\": 2, \"to\": 3}\n", "JSON Lines"},
		{"g.csv", "<!DOCTYPE html>\n<p>Not found</p>\n", "HTML"}, {"g.txt", "<?xml version=\"1.0\"?>\n<a/>\n", "XML"},
		{"g.lgl", "# a\nb 1\n", "LGL"}, {"g.tgf", "1 a\n#\n1 1\n", "TGF"}, {"README.txt", "Small graph\n", "document"},
	} {
		if _, err := readWhole(t, c[0], c[1], ""); err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("%q: got %v, want an error that names %s", c[1], err, c[2])
		}
	}
}
