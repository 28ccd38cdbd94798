package graphio

import (
	"strings"
	"testing"
)

// A file and what must come of it, wherever it is cut. See graph.String for the notation.
type fileCase struct {
	name, text string
	// settings are flags without their dashes. "weights" and "weights?" require and allow weights, and
	// "vertices" makes the file a list of vertices.
	settings string
	want     string
}

var readable = map[string]fileCase{
	// Edge lists.
	"pairs":                  {"e.txt", "1 2\n30 4\n", "", "1>2 30>4"},
	"no last line end":       {"e.txt", "1 2", "", "1>2"},
	"every line end":         {"e.txt", "1 2\r\n3 4\r5 6\n\r\r\n7 8\r", "", "1>2 3>4 5>6 7>8"},
	"padding":                {"e.txt", "  1   2 \n\t3\t 4\t\n \n", "", "1>2 3>4"},
	"tabs and spaces mixed":  {"e.txt", "1 2\n3\t4\n5\t6\n", "", "1>2 3>4 5>6"},
	"comments":               {"e.txt", "# a\n% b, \"c\n1 2\n#3 4\n5 6 # why\n", "", "1>2 5>6"},
	"remark after a tab row": {"e.txt", "1\t2\n3\t4\n5\t6 # why\n", "", "1>2 3>4 5>6"},
	"hash inside an id":      {"e.txt", "p#1\tp#2\np#2\t#3\n", "", "p#1>p#2 p#2>#3"},
	"integer limits":         {"e.txt", "-9223372036854775808 9223372036854775807\n0 -1\n", "", "-9223372036854775808>9223372036854775807 0>-1"},
	"not quite integers":     {"e.txt", "7 007\n+7 -0\n9223372036854775808 7.0\n", "", "7>007 +7>-0 9223372036854775808>7.0"},
	"weights":                {"e.txt", "1 2 3\n1 3 .5\n1 4 1e-3\n1 5 0.30000000000000004\n1 6 -0\n", "weights", "1>2:3 1>3:0.5 1>4:0.001 1>5:0.30000000000000004 1>6:0"},
	"weights ignored":        {"e.txt", "1 2 x\n2 3 -1\n3 4\n", "", "1>2 2>3 3>4"},
	"weights absent":         {"e.txt", "1 2\n", "weights?", "1>2:1"},
	"quoted words":           {"e.txt", "\"Red Hill\" Dale\nDale \"5\n", "", "Red Hill>Dale Dale>\"5"},
	"NetworkX attributes":    {"e.txt", "a b {'weight': 2.5, 'c': 1}\nb c {'c': 1, 'weight': 4}\n", "weights", "a>b:2.5 b>c:4"},

	// Tables.
	"mark, quotes, CRLF":     {"e.csv", "\ufeffSOURCE,Target\r\n\"Fir, West\",Yew\r\n\"Yew\",Ök\r\n", "", "Fir, West>Yew Yew>Ök"},
	"line breaks in quotes":  {"e.csv", "src,dst\n\"a\n1,2\nb\",c\nc,\"\"\"x\"\",\r\ny\"\n\"\n\",\",\"\n", "", "a\n1,2\nb>c c>\"x\",\ny \n>,"},
	"a bare quote":           {"e.csv", "src,dst\n5\" disk,a\nb,c\n", "", "5\" disk>a b>c"},
	"literal quotes":         {"e.tsv", "src\tdst\n\"Big\" Al\tb\n", "literal-quotes=true", "\"Big\" Al>b"},
	"spaces around fields":   {"e.csv", "from , to\n a ,\u00a0b\u00a0\n \"c\" , \" d\" \n", "", "a>b c> d"},
	"semicolons and a title": {"e.csv", "Pipes;;\n;;\nVon;Nach;Meter\n1;2;0,5\n;;\n2;3;1.200,75\n", "weights", "1>2:0.5 2>3:1200.75"},
	"Gephi, mixed":           {"e.csv", "Source,Target,Type\nx,y,Undirected\ny,z,Directed\n", "", "x>y y>x y>z"},
	"Spark's escapes":        {"e.csv", "src,dst\n" + `"a\",b","\"c\""` + "\n" + `"d,\\",e\f` + "\n\"g\\\"\nh\",i", "backslash-quotes", `a",b>"c" d,\>e\f g"` + "\nh>i"},
	"a backslash at the end": {"e.csv", "src,dst\n" + `"C:\","D:\"`, "", `C:\>D:\`},
	"joined files":           {"e.csv", "\ufeffsrc,dst\na,b\n\ufeffsrc,dst\nc,d\nsrc,dst\ne,f\n", "", "a>b c>d e>f"},
	"hashtags":               {"e.csv", "source,target\n#go,#zig\n# a note\n#zig,c\n", "", "#go>#zig #zig>c"},
	"a row commented out":    {"e.csv", "source,target\n1,2\n#3,4\n", "", "1>2"},
	"trailing separators":    {"e.csv", "source,target,\n1,2,\n3,4,,\n", "weights?", "1>2:1 3>4:1"},
	"a nested weight":        {"e.txt", "c d {'meta': {'weight': 9}, 'note': \"it's {'weight': 8\", 'weight': 4}\n", "weights", "c>d:4"},

	// Formats that declare their size.
	"symmetric matrix":   {"g.mtx", "%%MatrixMarket matrix coordinate pattern symmetric\n%\n\n3 3 1\n2 1\n", "", "undirected 2>1 +3"},
	"matrix by banner":   {"g.txt", "%MatrixMarket Matrix Coordinate Real General\n2 2 1\n1 2 1.5e1\n", "weights", "1>2:15"},
	"unsigned matrix":    {"g.mtx", "%%MatrixMarket matrix coordinate unsigned-integer general\n2 2 1\n1 2 3\n", "weights", "1>2:3"},
	"rectangular matrix": {"g.mtx", "%%MatrixMarket matrix coordinate pattern general\n1 2 1\n1 1\n", "", "row:1>column:1 +column:2"},
	"DIMACS arcs":        {"g.gr", "c x\np sp 3 2\na 1 2 4\nc y\na 1 2 3\n", "weights", "1>2:4 1>2:3 +3"},
	"DIMACS edges":       {"g.col", "c x\np edge 2 1\ne 1 2\n", "", "undirected 1>2"},
	"KONECT":             {"out.x", "% sym unweighted\n% 1 3 3\n1 2\n", "", "undirected 1>2 +3"},
	"KONECT, directed":   {"out.x", "% asym posweighted\n1 2  0.5 99\n", "weights", "1>2:0.5"},
	"KONECT, bipartite":  {"out.x", "% bip unweighted\n% 1 1 2\n1 1\n", "", "undirected left:1>right:1 +right:2"},
	"METIS":              {"g.graph", "% x\n4 2\n3\n\n% y\n1 4 \n3\n\n", "", "undirected 1>3 3>4 +2"},
	"METIS, CRLF":        {"g.graph", "3 1\r\n\r\n3\r\n2", "", "undirected 2>3 +1"},
	"METIS weights":      {"g.graph", "2 1 011 2\n5 6 2 9\n7 8 1 9\n", "weights", "undirected 1>2:9"},
}

// Here want lists what the message must hold, with | between.
var refused = map[string]fileCase{
	"short line":                 {"e.txt", "1 2\r\n\r\n3 4\r5\n6 7\n8\n", "", "e.txt:4: |too short"},
	"short row":                  {"e.csv", "src,dst\n\"a\nb\",c\nd\n", "", "e.csv:4: |comma"},
	"negative weight":            {"e.txt", "1 2 1\n2 3 -4\n", "weights", "e.txt:2: |negative"},
	"infinite weight":            {"e.txt", "1 2 1e999\n", "weights", "e.txt:1: |finite"},
	"NaN weight":                 {"e.txt", "a b NaN\nb c 1\n", "weights", "e.txt:1: |not a number"},
	"hexadecimal weight":         {"e.txt", "1 2 0x1p2\n", "weights", "not a number"},
	"no weights":                 {"e.txt", "1 2\n", "weights", "e.txt:1: |no weight"},
	"one weight missing":         {"e.txt", "1 2 3\n2 3 4\n3 4\n", "weights?", "e.txt:3: |no weight"},
	"one weight too many":        {"e.txt", "1 2\n2 3\n3 4 5\n", "weights?", "e.txt:3: |weight"},
	"unquoted blank":             {"e.txt", "a b\nb c\nRed Hill c\n", "", "e.txt:3: |3 fields"},
	"decimal comma unquoted":     {"e.csv", "src,dst,weight\n1,2,1,5\n", "weights", "e.csv:2: |4 fields"},
	"fraction or thousands":      {"e.tsv", "src\tdst\tweight\n1\t2\t1,250\n", "weights", "e.tsv:2: |--decimal"},
	"point among commas":         {"e.csv", "src;dst;weight\n1;2;0,5\n1;3;1.250\n", "weights", "e.csv:3: |--decimal"},
	"empty id":                   {"e.csv", "src,dst,w\n1,2,3\n,4,5\n", "", "e.csv:3: |empty"},
	"empty cell among tabs":      {"e.txt", "1\t2\t3\n2\t3\t4\n3\t\t5\n", "", "e.txt:3: |empty"},
	"missing value":              {"e.csv", "src,dst\n1,2\n3,NA\n", "", "e.csv:3: |missing"},
	"spreadsheet error":          {"e.csv", "src,dst\n1,2\n#N/A,4\n", "", "e.csv:3: |error value"},
	"backslash escapes":          {"e.csv", `src,dst` + "\n" + `"a \"b\" c",d`, "", "e.csv:2: |--backslash-quotes"},
	"an escape at the end":       {"e.csv", "src,dst\n" + `"5\"",a`, "", "e.csv:2: |--backslash-quotes"},
	"only comments":              {"e.txt", "# nothing\n\n", "", "no edge"},
	"only a header":              {"e.csv", "source,target", "", "no edge"},
	"an arrow both ways":         {"e.txt", "a -> b\nc <-> d\n", "", "e.txt:1: |--columns"},
	"a colon after the source":   {"e.txt", "1: 2 3\n2: 3 1\n", "", "e.txt:1: |a row for each edge"},
	"floats at one end":          {"e.txt", "1 2.0\n2 3.0\n", "", "e.txt:1: |reformatted"},
	"thousands among semicolons": {"e.csv", "source;target;weight\n1;2;1.250\n2;3;800\n", "weights", "e.csv:2: |--decimal"},
	"thousands past the head":    {"e.csv", "a;b;weight\n" + strings.Repeat("1;2;800\n", 300) + "2;3;1.251\n", "weights", "e.csv:302: |--decimal"},
	"thousands among tabs":       {"e.txt", "1\t2\t800\n2\t3\t1.250\n", "weights", "e.txt:2: |--decimal"},
	"only a nested weight":       {"e.txt", "c d {'meta': {'weight': 9}}\n", "weights", "e.txt:1: |no weight"},
	"an exponent in a list":      {"e.txt", "10 20\n20 1e+05\n100000 10\n", "", "e.txt:2: |reformatted|--format edges"},
	"missing values in a list":   {"e.txt", "10 20\n20 NA\n30 NA\n", "", "e.txt:2: |missing"},
	"multiline lists":            {"m.adjlist", "0 2\n1 {}\n2 {}\n1 1\n2 {}\n2 0\n", "", "m.adjlist:2: |write_edgelist"},
	"GraphX's edges":             {"part-00000", "Edge(1,2,1)\nEdge(2,3,1)\n", "", ":1: |quote it"},
	"Hadoop's lists":             {"e.txt", "1\t2,3\n2\t3,4\n3\t1\n", "", "e.txt:1: |list of neighbours"},
	"lists after a blank":        {"e.txt", "1 2,3\n2 3,4\n", "", "e.txt:1: |--format adjacency"},
	"a ruler under two edges":    {"e.txt", "a b\nc d\n--- ---\ne f\n", "", "e.txt:3: |ruler"},
	"a table past the head":      {"e.csv", "src,dst\n" + strings.Repeat("1,2\n", 300) + "\nid,label\n1,Ann\n", "", "e.csv:303: |another table"},
	"a header in another order":  {"e.csv", "Source,Target,Weight\n1,2,5\n2,3,4\nSource,Weight,Target\n3,9,4\n", "", "e.csv:4: |another table"},
	"the same, with --header":    {"e.csv", "Source,Target,Weight\n1,2,5\nSource,Weight,Target\n3,9,4\n", "header", "e.csv:3: |another table"},
	"the same, among words":      {"e.csv", "src,dst\n" + strings.Repeat("a,b\n", 300) + "dst,src\nc,d\n", "", "e.csv:302: |another table"},
	"undirected SNAP sample":     {"e.txt", "# Undirected graph\n# Nodes: 9 Edges: 40\n1 2\n", "", "--format edges --undirected"},
	"matrix entry cut short":     {"g.mtx", "%%MatrixMarket matrix coordinate real general\n22 22 1\n1 2", "", "g.mtx:3: "},
	"open quote":                 {"e.csv", "src,dst\na,b\n\"c,d\ne,f\n", "", "e.csv:3: |never closed"},
	"text after a quote":         {"e.tsv", "src\tdst\n\"Big\" Al\tb\n", "", "e.tsv:2: |--literal-quotes"},
	"Latin-1":                    {"e.csv", "src,dst\na,b\nb,S\xe3o\n", "", "e.csv:3: |UTF-8"},
	"UTF-16 without a mark":      {"e.txt", "1\x00 \x002\x00\n\x00", "", "UTF-16"},
	"workbook":                   {"e.xls", "\xd0\xcf\x11\xe0\xa1\xb1", "", "save the sheet as CSV"},
	"JSON":                       {"e.txt", "{\"source\": 1, \"target\": 2}\n", "", "JSON"},
	"Parquet not linked":         {"e.parquet", "PAR1\x15\x04", "", "graphio/parquet"},
	"SNAP cut short":             {"e.txt", "# Nodes: 9 Edges: 40\n1 2\n", "", "e.txt|40|--format edges"},
	"matrix cut short":           {"g.mtx", "%%MatrixMarket matrix coordinate pattern general\n9 9 33\n2 1\n", "", "g.mtx|33"},
	"matrix too long":            {"g.mtx", "%%MatrixMarket matrix coordinate pattern general\n2 2 1\n2 1\n1 2\n", "", "declares 1"},
	"matrix from zero":           {"g.mtx", "%%MatrixMarket matrix coordinate pattern general\n2 2 1\n0 1\n", "", "g.mtx:3: |1 to 2"},
	"matrix without values":      {"g.mtx", "%%MatrixMarket matrix coordinate pattern general\n2 2 1\n2 1\n", "weights", "weight"},
	"dense matrix":               {"g.mtx", "%%MatrixMarket matrix array real general\n1 1\n5\n", "", "coordinate"},
	"vast matrix":                {"g.mtx", "%%MatrixMarket matrix coordinate pattern general\n99999999999 99999999999 0\n", "", "limit"},
	"DIMACS stray line":          {"g.gr", "p sp 2 1\nx 1 2 3\n", "", "g.gr:2: "},
	"KONECT with removals":       {"out.x", "% asym dynamic\n1 2 -1\n", "", "removals"},
	"a long line, cut whole":     {"e.csv", "from,to\n1,2\nx" + strings.Repeat("東", 70) + "\n", "", `東"... is too short`},
	"METIS cut short":            {"g.graph", "4 2\n2\n1\n", "", "4 vertices"},
	"METIS one way":              {"g.graph", "3 1\n2\n3\n\n", "", "both its ends"},
	"edges named as METIS":       {"g.graph", "1 2\n1 1\n2 3\n", "", "--format edges"},
	"some neighbours weighed":    {"g.adj", "1 2:3 4\n", "", "g.adj:1: |no weight"},
}

func TestReadableFiles(t *testing.T) { wantGraphs(t, readable) }

func TestFilesThatLeaveNoDoubt(t *testing.T) { wantGraphs(t, unambiguous) }

func wantGraphs(t *testing.T, cases map[string]fileCase) {
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			for _, cuts := range someCuts(len(c.text)) {
				g, err := c.read(t, cuts)
				if err != nil || g.String() != c.want {
					t.Fatalf("cut at %v: got %q, %v; want %q", cuts, g, err, c.want)
				}
			}
		})
	}
}

func TestRefusedFiles(t *testing.T) {
	for name, c := range refused {
		t.Run(name, func(t *testing.T) {
			for _, cuts := range someCuts(len(c.text)) {
				g, err := c.read(t, cuts)
				if err == nil {
					t.Fatalf("cut at %v: read as %q, want an error", cuts, g)
				}
				wantError(t, err, strings.Split(c.want, "|")...)
			}
		})
	}
}

// someCuts gives no cut, one in the middle, and a cut after every few bytes.
func someCuts(size int) [][]int64 {
	var many []int64
	for at := 1; at < size; at += 1 + size/16 {
		many = append(many, int64(at))
	}
	return [][]int64{nil, {int64(size / 2)}, many}
}
