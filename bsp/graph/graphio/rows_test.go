package graphio

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/lockstep-bsp/lockstep/bsp/storage"
)

const transfers = "src,dst,amount,type\na,b,120,T\nb,c,99.5,T\nc,a,300,F\n\"a\",c,\"100\", T\nc,d,,T\n"

// Each case gives its edges, or an error with the parts after "error: ".
var chosenRows = map[string]fileCase{
	"a condition":                 {"e.csv", transfers, "where=type=='T' where=amount>=100", "a>b a>c"},
	"a condition, and weights":    {"e.csv", transfers, "where=amount>=100 columns=src,dst,amount weights", "a>b:120 c>a:300 a>c:100"},
	"a condition on an end":       {"e.csv", "src,dst\n1,2\n2,2\n3,1\n", "where=src!=dst", "1>2 3>1"},
	"a condition by number":       {"e.txt", "1 2 5\n2 3 6\n", "where=`3`>5", "2>3"},
	"a name without a header":     {"e.txt", "1 2 5\n2 3 6\n", "where=weight>5", "error: no header|`3`"},
	"a dropped row is not read":   {"e.csv", "src,dst,ok\na,NULL,0\na,,0\na,b,1\n", "where=ok==1", "a>b"},
	"a condition on a matrix":     {"m.mtx", "%%MatrixMarket matrix coordinate real general\n3 3 2\n1 2 5\n2 3 6\n", "where=`3`>5", "2>3 +1"},
	"a condition on commas":       {"e.csv", "src;dst;km\na;b;1,5\nb;c;2,5\n", "where=km>2", "b>c"},
	"a condition on no column":    {"e.csv", transfers, "where=amuont>5", `error: "amuont"|"amount"`},
	"a condition on a bad cell":   {"e.csv", "src,dst,n\n1,2,3\n2,3,4\n3,4,x\n", "where=n>0", `error: e.csv:4: |"x"`},
	"a condition on neighbours":   {"g.adj", "a b c\n", "where=n>0", "error: lists of neighbours"},
	"a condition that keeps none": {"e.csv", transfers, "where=amount<0", "error: --where|5 rows"},
	"a missing word is no value":  {"e.csv", "src,dst,n\n1,2,-9\n2,3,4\n3,4,NA\n", "where=n<5 missing=-9 missing=NA", "2>3"},

	"counted repeats":            {"e.csv", "src,dst,weight,cost\na,b,7,x\na,b,-1,x\n", "count-repeats weights", "a>b:1 a>b:1"},
	"counted repeats, not asked": {"e.txt", "a b\n", "count-repeats", "a>b"},
	"counted repeats of lists":   {"g.adj", "a b:5 b:6\n", "count-repeats weights", "a>b:1 a>b:1"},
	"skipped lines":              {"e.txt", "3\n2\n0 1\n1 2\n", "skip=2", "0>1 1>2"},

	"NULL":                    {"e.csv", "src,dst\na,b\nb,NULL\n", "", `error: e.csv:3: |"NULL"|--missing NULL|--missing=`},
	"a backslash":             {"e.tsv", "src\tdst\na\tb\n\\N\tb\n", "", `error: e.tsv:3: |--missing '\N'`},
	"NULL under a header":     {"e.txt", "src\tdst\na\tb\nb\tNULL\n", "", "error: --missing NULL"},
	"NA among integers":       {"e.csv", "src,dst\n1,2\n3,NA\n", "missing=NULL", "error: e.csv:3: |--missing NA"},
	"an empty end":            {"e.csv", "src,dst\na,b\nb,\n", "", "error: e.csv:3: |--missing="},
	"names that are not null": {"e.csv", "src,dst\nNa,Nan\nnone,Nullarbor\n", "", "Na>Nan none>Nullarbor"},
	"null in a list of words": {"e.txt", "null void\nNA ZA\n", "", "null>void NA>ZA"},
	"missing ends":            {"e.csv", "src,dst,x\na,NULL,1\n?,b,1\nc,\n,d\n,,1\ne,f,1\ng,null,1\n", "missing=NULL missing=?", "e>f +a +b +c +d +g"},
	"no missing word":         {"e.csv", "src,dst\nZA,NA\nAO,\n", "missing=", "ZA>NA +AO"},
	"a number for no parent":  {"e.csv", "src,dst\n1,-1\n2,1\n3,0\n4,-1.0\n", "missing=-1 missing=0", "2>1 +3 +4"},
	"a short line":            {"e.csv", "src,dst\na,b\nb,c\nc;d\n", "missing=", "error: e.csv:4: |too short"},
	"missing neighbours":      {"g.adj", "a b -\n- c\n", "missing=-", "a>b +c"},
	"missing vertices":        {"v.csv", "id,n\na,1\nNA,2\n,3\n", "vertices missing=NA", "+a"},
	"a missing weight":        {"e.csv", "src,dst,weight\n1,2,1\n2,3,999\n", "weights missing=999", `error: e.csv:3: |no weight|"weight" is not null`},
	"no end and no weight":    {"e.csv", "src,dst,weight\n1,2,1\n3,,\n", "weights missing=", "1>2:1 +3"},

	"whole floats":             {"e.csv", "src,dst\n1,2.0\n2,-30.00\n3,0.0\n4,\n", "missing=", "1>2 2>-30 3>0 +4"},
	"floats that lost digits":  {"e.csv", "src,dst\n1,2.0\n2,9007199254740992.0\n", "", "error: e.csv:3: |reformatted"},
	"floats beside names":      {"e.csv", "src,dst\na,2.0\nb,2.10\n", "", "a>2.0 b>2.10"},
	"floats and missing words": {"e.csv", "src,dst\n1,2.0\n3,?\n", "missing=?", "1>2 +3"},

	"kinds":            {"e.csv", "src,dst\n1,1\n2,\n,2\n", "kinds=u,f missing=", "u:1>f:1 +f:2 +u:2"},
	"kinds of names":   {"e.csv", "src,dst\n1,2\na,a\nb,\n", "kinds=u,f missing=", "u:1>f:2 u:a>f:a +u:b"},
	"one kind":         {"e.csv", "src,dst\n1,2\n,3\n", "kinds=u,u missing=", "1>2 +3"},
	"sides renamed":    {"out.x", "% bip unweighted\n% 1 2 2\n1 1\n", "kinds=u,f", "undirected u:1>f:1 +f:2 +u:2"},
	"a list beside":    {"v.txt", "u:1\n", "vertices kinds=u,f where=n>1 skip=1", "+u:1"},
	"mixed directions": {"e.csv", "source,target,type,n\na,b,Directed,1\nb,c,Undirected,2\nc,d,Undirected,1\n", "where=n==2", "b>c c>b"},
}

func TestChosenRows(t *testing.T) {
	for name, c := range chosenRows {
		t.Run(name, func(t *testing.T) {
			for _, cuts := range [][]int64{nil, {int64(len(c.text) / 2)}} {
				g, err := c.read(t, cuts)
				if parts, refused := strings.CutPrefix(c.want, "error: "); refused {
					wantError(t, err, strings.Split(parts, "|")...)
				} else if err != nil || g.String() != c.want {
					t.Fatalf("got %q, %v; want %q", g, err, c.want)
				}
			}
		})
	}
}

func TestSummaryCountsRowsThatGaveNoEdge(t *testing.T) {
	g, err := fileCase{name: "e.csv", text: "src,dst,n\na,b,1\na,,1\n,,1\nb,c,0\nb,c,1\nc,NULL,1\n", settings: "missing= where=n>0"}.read(t, []int64{18})
	for _, want := range []Fact{{Name: "rows filtered out", Value: "1"}, {Name: "rows missing an id", Value: "2"}, {Name: "ids that look missing", Value: "1 ("}} {
		if err != nil || !slices.ContainsFunc(g.Facts(), func(f Fact) bool { return f.Name == want.Name && strings.HasPrefix(f.Value, want.Value) }) {
			t.Errorf("got %v, %v; want %v", g.Facts(), err, want)
		}
	}
}

// shown reads a file that makes one batch of rows, and gives all that is in its batches.
func shown(t *testing.T, part storage.Range, text string, opts Options) (string, error) {
	part.File.Size, part.Length = int64(len(text)), int64(len(text))
	var words []string
	fs := memory{files: map[string]string{part.File.URL: text}}
	_, err := Read(t.Context(), fs, storage.Split{Ranges: []storage.Range{part}}, opts, 1, func(_ int, b *Batch) error {
		if len(b.Src)+len(b.Vertices)+len(b.Targets) == 0 {
			return nil // It only names the columns.
		}
		for i := range b.Src {
			words = append(words, b.name(b.Src[i])+">"+b.name(b.Dst[i]))
		}
		for side, ids := range [][]int64{b.Vertices, b.Targets} {
			for _, id := range ids {
				words = append(words, "+-"[side:side+1]+b.name(id))
			}
		}
		if b.Names == nil {
			words = append(words, "integers")
		}
		for _, c := range b.Properties {
			cells := strings.Fields(strings.NewReplacer("[", "", "]", "").Replace(fmt.Sprintf("%d %.2f %q", c.Ints, c.Floats, c.Texts)))
			for row, null := range c.Nulls {
				if null {
					cells[row] = "null"
				}
			}
			words = append(words, c.Name+"="+strings.Join(cells, ","))
		}
		return nil
	})
	return strings.Join(words, " "), err
}

func TestWhatABatchHolds(t *testing.T) {
	one := func(name string, as Type) Options { return Options{Properties: []Property{{Name: name, Type: as}}} }
	all, kinds := Options{AllProperties: true}, [2]string{"u", "f"}
	for _, c := range []struct {
		url, text string
		opts      Options
		want      string
	}{
		{"e.csv", "src,dst\n1,1\n2,\n,3\n", Options{Kinds: kinds, BareIDs: true, Missing: []string{}}, "1>1 +2 -3 integers"},
		{"out.x", "% bip unweighted\n% 1 1 2\n1 1\n", Options{Kinds: kinds, BareIDs: true}, "1>1 integers +1 integers -1 -2 integers"},
		{"out.x", "% bip unweighted\n1 1\n", Options{BareIDs: true}, "left:1>right:1"},

		{"e.csv", "src,dst,n\na,b,-9007199254740993\na,b,\na,b,2.0\n", one("n", Int), "a>b a>b a>b n=-9007199254740993,null,2"},
		{"e.csv", "src;dst;Unit Price\na;b;-1,5\nb;c;inf\n", one("UnitPrice", Float), "a>b b>c UnitPrice=-1.50,+Inf"},
		{"e.csv", "src,dst,ok\na,b,TRUE\nb,c,0\n", one("ok", Bool), "a>b b>c ok=1,0"},
		{"e.csv", "src,dst,at\na,b,1970-01-02\nb,c,1970-01-01T01:00:01+01:00\n", one("at", Time), "a>b b>c at=86400000000,1000000"},
		{"e.csv", "src,dst,n\na,b,007\nb,c,\"x,\"\"y\"\n", one("n", Stored), `a>b b>c n="007","x,\"y"`},
		{"e.txt", "1 2 -5\n2 3 6\n", one("3", Int), "1>2 2>3 integers 3=-5,6"},
		{"e.csv", "source,target,type,n\na,b,Directed,1\nb,c,Undirected,2\n", one("n", Int), "a>b b>c c>b n=1,2,2"},
		{"e.csv", "src,dst,n\n1,2,NA\n3,,5\n4,5,6\n5,6,7\n", Options{Properties: one("n", Int).Properties, Missing: []string{"NA"}, Where: "src != 4"}, "1>2 5>6 +3 integers n=null,7"},
		{"e.csv", "src,dst,n\n1,2,3\n2,3,1.5\n", one("n", Int), `error: e.csv:3: |"1.5" in the column "n"|whole number`},
		{"e.csv", "src,dst,n\n1,2,3\n2,3,NaN\n", one("n", Float), "error: e.csv:3: |--missing NaN"},
		{"e.csv", "src,dst,n\n1,2,caf\xe9\n", one("n", Text), "error: e.csv:2: |UTF-8"},
		{"e.csv", "src,dst,n\n", one("m", Text), `error: no column "m", only "n", "src", "dst"`},
		{"e.txt", "1 2 3\n", one("m", Text), "error: no header|from 1 to 3"},

		{"v.csv", ",id,age,town,\n0,a,31,Oslo,\n1,b,,,\n", all, `+a +b age="31",null town="Oslo",null`},
		{"v.txt", "a\nb\n", all, "+a +b"},
		{"v.txt", "made today\nid|age\n1|31\n2|9\n", Options{AllProperties: true, Skip: 1, Separator: '|', Where: "age > 18", Kinds: kinds}, `+u:1 age="31"`},
		{"v.csv", "1,31\n2,9\n", all, "error: no header"},
		{"v.csv", "id,n,n\n1,2,3\n", all, `error: two columns are named "n"`},
		{"v.csv", "id,town\n1,Oslo\n2,Paris\n3,Paris, Texas\n", all, "error: v.csv:4: |3 fields"},

		{"/t/src=a%2Fb/e.csv", "dst,n\nc,1\n", Options{}, "a/b>c"},
		{"/t/src=50%/e.csv", "dst\nc\n", Options{Columns: []string{"src", "dst"}}, "50%>c"},
		{"/t/src=__HIVE_DEFAULT_PARTITION__/e.csv", "dst,n\nc,1\n", Options{}, "error: e.csv:2: |--missing="},
		{"/t/src=__HIVE_DEFAULT_PARTITION__/e.csv", "dst,n\nc,1\n", Options{Missing: []string{}}, "+c"},
		{"/t/n=5/e.csv", "src,dst,n\na,b,1\n", one("n", Int), "a>b n=1"},
		{"/t/n=5/e.txt", "a b\n", one("n", Int), "a>b n=5"},
		{"/t/n=5/e.txt", "a b\n", Options{Weights: RequireWeights}, "error: weight"},
		{"/n=4/n=5/e.csv", "src,dst\na,b\n", one("n", Int), "a>b n=5"},
		{"/run=3/day=1/v.csv", "id,day\na,2\n", all, `+a day="2"`},
		{"/run=3/day=1/v.csv", "id\na\n", all, `+a day="1"`},
		{"/src=3/t/e.txt", "a b\n", Options{}, "a>b"},
		{"/year=2020/t/e.csv", "src,dst\na,b\n", Options{Where: "year == 2020"}, "a>b"},
		{"/year=2020/t/e.csv", "src,dst\na,b\n", Options{Where: "year == 2021"}, ""},
	} {
		part := storage.Range{File: storage.File{URL: c.url}, Depth: 1}
		if strings.HasPrefix(storage.Base(c.url), "v.") {
			part.Role = storage.RoleVertices
		}
		t.Run(c.url, func(t *testing.T) {
			got, err := shown(t, part, c.text, c.opts)
			if parts, refused := strings.CutPrefix(c.want, "error: "); refused {
				wantError(t, err, strings.Split(parts, "|")...)
			} else if err != nil || got != c.want {
				t.Errorf("%q: got %s, %v; want %s", c.text, got, err, c.want)
			}
		})
	}
}
