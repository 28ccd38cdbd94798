package layout_test

import (
	"strings"
	"testing"
)

// plain has files that leave no doubt. See read for the settings and the notation.
var plain = map[string]struct{ name, text, settings, want string }{
	// Edge lists.
	"words, tabs and spaces":  {"e.txt", "a b\nc\td\ne\tf\n", "", "a>b c>d e>f"},
	"aligned with tabs":       {"e.txt", "1\t\t2\n1000000000\t3\n", "", "1>2 1000000000>3"},
	"a time after the weight": {"e.txt", "1 2 3 1700000000\n", "weights", "1>2:3"},
	"decimal comma in a list": {"e.txt", "a b 1,5\nb c 2,25\n", "weights", "a>b:1.5 b>c:2.25"},
	"commas inside some ids":  {"e.txt", "a b\nc d\ne,f g\n", "", "a>b c>d e,f>g"},
	"arrows":                  {"e.txt", "a -> b\nb -> c\n", "", "a>b b>c"},
	"NetworkX, no attributes": {"e.txt", "1 2 {}\n2 3 {}\n", "weights?", "1>2:1 2>3:1"},
	"words are an edge":       {"e.txt", "teacher student\nfir yew\n", "", "teacher>student fir>yew"},
	"words over numbers":      {"e.txt", "left right\n1 2\n", "", "1>2"},
	"a title over numbers":    {"e.txt", "A small test graph\n1 2\n", "", "1>2"},
	"known names as words":    {"e.txt", "go from\nfrom to\nto go\n", "", "go>from from>to to>go"},
	"a series of names":       {"e.txt", "node1 node2\nnode3 node4\n", "", "node1>node2 node3>node4"},
	"the same as a header":    {"e.txt", "node1 node2\nfir yew\n", "", "fir>yew"},
	"known names, a weight":   {"e.txt", "source target 5\na b 2\n", "weights", "source>target:5 a>b:2"},
	"a root among numbers":    {"e.txt", "root 1\n1 2\n", "", "root>1 1>2"},
	"a gene, not Parquet":     {"e.txt", "PAR1 PAR2\n", "", "PAR1>PAR2"},
	"dashes":                  {"e.txt", "1 - 2\n2 -- 3\n", "weights?", "1>2:1 2>3:1"},
	"a verb between the ids":  {"e.txt", "a knows b\nb knows c\n", "columns=1,3", "a>b b>c"},
	"a printed data frame":    {"e.txt", "   u  v\n0  7  8\n1  8  9\n2  9  7\n", "", "7>8 8>9 9>7"},
	"floats at both ends":     {"e.txt", "1.0 2.0\n2.0 3.0\n", "", "1.0>2.0 2.0>3.0"},
	"counts that do not fit":  {"e.txt", "2 9\n1 2\n2 1\n", "", "2>9 1>2 2>1"},
	"SNAP, counted both ways": {"e.txt", "# Undirected graph: x\n# Nodes: 3 Edges: 4\n1\t2\n2\t3\n", "", "undirected 1>2 2>3"},
	"SNAP, listed both ways":  {"e.txt", "# Undirected graph: x\n# Nodes: 2 Edges: 1\n1\t2\n2\t1\n", "", "undirected 1>2 2>1"},
	"SNAP":                    {"e.txt", "# Undirected graph: x\n# Nodes: 3 Edges: 2\n# FromNodeId\tToNodeId\n1\t2\n2\t3\n", "", "undirected 1>2 2>3"},
	"SNAP banner overridden":  {"e.txt", "# Undirected graph: x\n# Nodes: 3 Edges: 9\n1\t2\n", "format=edges", "1>2"},

	// Tables.
	"three decimal places":    {"e.csv", "from;to;weight\na;b;1,250\n", "weights", "a>b:1.25"},
	"stated decimal mark":     {"e.tsv", "from\tto\tweight\na\tb\t1,250\n", "weights decimal=point", "a>b:1250"},
	"names with commas":       {"e.csv", "Doe, J;Roe, R\nRoe, R;Poe, E\n", "header=false", "Doe, J>Roe, R Roe, R>Poe, E"},
	"pipes in an extra field": {"e.csv", "a,b,x|y\nb,c,y|z\n", "header=false columns=1,2", "a>b b>c"},
	"pipes":                   {"e.csv", "Person.id|Person.id|since\n1|2|2020-01-01T10:00\n", "", "1>2"},
	"commas in a .tsv":        {"e.tsv", "src,dst\n1,2\n", "", "1>2"},
	"commas in a .txt":        {"e.txt", "Red Hill,Blue Lake\nBlue Lake,Dale\n", "", "Red Hill>Blue Lake Blue Lake>Dale"},
	"separator line":          {"e.csv", "sep=;\r\nfrom;to\r\na,1;b,2\r\n", "", "a,1>b,2"},
	"metadata above":          {"e.csv", "Exported,2024-01-01\nBy,analyst\n\nsource,target\na,b\n", "", "a>b"},
	"Gephi":                   {"e.csv", "Source,Target,Type,Id,Weight\rx,y,Directed,7,2\ry,z,Directed,8,5\r", "weights", "x>y:2 y>z:5"},
	"Gephi, undirected":       {"e.csv", "Source,Target,Type\nx,y,Undirected\n", "", "undirected x>y"},
	"index column":            {"e.csv", ",a,b\n0,10,20\n1,20,30\n", "weights?", "10>20:1 20>30:1"},
	"index, numbered columns": {"e.csv", ",0,1\n0,10,20\n1,20,30\n", "", "10>20 20>30"},
	"index over words":        {"e.csv", ",a,b\n0,x,y\n", "", "x>y"},
	"index saved twice":       {"e.csv", ",Unnamed: 0,a,b,km\n0,0,x,y,3\n", "weights", "x>y:3"},
	"odd ids as written":      {"e.csv", "src,dst\n1,NA\n1.0,2\n", "format=edges", "1>NA 1.0>2"},
	"R row names":             {"e.txt", "\"from\" \"to\"\n\"1\" \"a\" \"b\"\n\"2\" \"b\" \"c\"\n", "", "a>b b>c"},
	"target first":            {"e.csv", "weight,Target ID,source_id\n3,b,a\n", "weights", "a>b:3"},
	"Neo4j":                   {"e.csv", ":START_ID(P),since,:END_ID(P)\na,1999,b\n", "", "a>b"},
	"times are not ends":      {"e.csv", "caller,callee,start,end\n1,2,100,200\n", "", "1>2"},
	"a time is no weight":     {"e.csv", "src,dst,timestamp\n1,2,100\n", "weights?", "1>2:1"},
	"columns by name":         {"e.csv", "day,Arrive,leave,km\n1,OSL,CPH,480\n", "weights columns=leave,arrive,km", "CPH>OSL:480"},
	"columns by number":       {"e.txt", "9 1 2\n8 3 4\n", "columns=3,2", "2>1 4>3"},
	"unknown over numbers":    {"e.csv", "buyer,seller\n1,2\n", "", "1>2"},
	"unknown over weights":    {"e.csv", "buyer,seller,sum\na,b,3\n", "weights", "a>b:3"},
	"stated header":           {"e.csv", "teacher,student\nfir,yew\n", "header=true", "fir>yew"},
	"stated no header":        {"e.csv", "from,to\nfir,yew\n", "header=false", "from>to fir>yew"},
	"commented header":        {"e.csv", "# target, source\n1,2\n", "", "2>1"},
	"an edge from 0 to 1":     {"e.csv", "0,1\n1,2\n", "", "0>1 1>2"},
	"a path from 0":           {"e.csv", "0,1,5\n1,2,5\n2,3,1\n3,0,2\n", "weights", "0>1:5 1>2:5 2>3:1 3>0:2"},
	"stated column numbers":   {"e.csv", "0,1,2\n7,8,0.5\n", "weights header=true", "7>8:0.5"},

	// Compound names, and columns by position.
	"a key before the ends": {"e.csv", "transaction_id,sender_id,receiver_id,amount\n1,10,20,5\n", "weights", "10>20:5"},
	"stations":              {"e.csv", "trip_id,start_station_id,end_station_id\n901,1,2\n", "", "1>2"},
	"ids beside names":      {"e.csv", "ride,start_station_name,start_station_id,end_station_name,end_station_id\nr,a,1,b,2\n", "", "1>2"},
	"addresses":             {"e.csv", "hash,nonce,from_address,to_address,value\n0x9,4,0xa,0xb,3\n", "weights", "0xa>0xb:3"},
	"names beside types":    {"e.csv", "source_name,source_type,target_name,target_type,weight\nann,person,acme,firm,2\n", "weights", "ann>acme:2"},
	"compounds reversed":    {"e.csv", "target_user,source_user\n1,2\n", "", "2>1"},
	"compounds over words":  {"e.txt", "toCity fromCity\nUlm Bonn\n", "", "Bonn>Ulm"},
	"receiver first":        {"e.csv", "receiver,sender,amount\na,b,1\n", "", "b>a"},
	"the pair in front":     {"e.csv", "from_user,to_user,from_dept,to_dept\n10,20,1,2\n", "", "10>20"},
	"a span is no pair":     {"e.csv", "boss,clerk,valid_from,valid_to\na,b,1999,2004\n", "", "a>b"},
	"twins before a pair":   {"e.csv", "u,v,from_name,to_name\n1,2,a,b\n", "", "1>2"},
	"paths as ids":          {"e.txt", "src/main.c dst/main.c\n", "", "src/main.c>dst/main.c"},
	"ends that share ids":   {"e.csv", "caller,callee,calls\n7,8,9\n8,9,7\n", "", "7>8 8>9"},
	"readr's row numbers":   {"e.csv", "...1,a,b\n1,10,20\n2,20,30\n", "weights?", "10>20:1 20>30:1"},
	"row numbers weigh nil": {"e.csv", "X,from,to\n1,a,b\n2,b,c\n3,c,a\n", "weights?", "a>b:1 b>c:1 c>a:1"},
	"a parent for each":     {"e.txt", "1 3 3\n2 3 1\n3 4 4\n4 1 3\n", "weights", "1>3:3 2>3:1 3>4:4 4>1:3"},
	"all numbers quoted":    {"e.txt", "\"1\" \"5\" \"2\"\n\"2\" \"5\" \"3\"\n", "", "1>5 2>5"},
	"Neo4j, distinct ids":   {"e.csv", ":START_ID(Actor),:END_ID(Film)\nkeanu,tt01\n", "", "keanu>tt01"},
	"Neo4j, as stated":      {"e.csv", ":START_ID(User),:END_ID(Film)\n1,900\n", "columns=1,2", "1>900"},

	// What could be taken for something else.
	"thousands, as stated":    {"e.csv", "src;dst;weight\n1;2;1.250\n2;3;800\n", "weights decimal=comma", "1>2:1250 2>3:800"},
	"points among semicolons": {"e.csv", "src;dst;weight\n1;2;1.250\n2;3;0.5\n", "weights", "1>2:1.25 2>3:0.5"},
	"three places among tabs": {"e.txt", "1\t2\t1.250\n2\t3\t8.000\n", "weights", "1>2:1.25 2>3:8"},
	"NetworkX with tabs":      {"e.txt", "Ann Lee\tE1\t{'weight': 2}\nBo\tE1\t{'weight': 3}\n", "weights", "Ann Lee>E1:2 Bo>E1:3"},
	"ids in braces":           {"e.txt", "{0A-1} {0B-2}\n", "", "{0A-1}>{0B-2}"},
	"ids with brackets":       {"e.txt", "f(x) g(y)\n", "", "f(x)>g(y)"},
	"a path that counts down": {"e.txt", "4 3\n3 2\n2 1\n1 0\n", "", "4>3 3>2 2>1 1>0"},
	"counts, as an edge":      {"e.txt", "4 3\n1 2\n2 3\n2 4\n", "header=false", "4>3 1>2 2>3 2>4"},
	"names among numbers":     {"e.txt", "1 2\n\nann bob\n2 NA\n", "", "1>2 ann>bob 2>NA"},
	"a list, as written":      {"e.txt", "1 2\n2 NA\n", "format=edges", "1>2 2>NA"},
	"a Markdown table":        {"e.txt", "| boss | clerk |\n|:---|---:|\n| a | b |\n| b | c |\n", "", "a>b b>c"},
	"a ruler among commas":    {"e.csv", "src,dst\n---,---\na,b\n", "", "a>b"},
	"a ruler among blanks":    {"e.txt", "boss  clerk\n----  -----\na     b\n", "", "a>b"},
	"a ruler with crosses":    {"e.txt", " src | dst\n-----+-----\n a   | b\n b   | c\n", "", "a>b b>c"},
	"vertices called V1":      {"e.txt", "V1 V2\nV2 V3\n", "", "V1>V2 V2>V3"},
	"groups of rows":          {"e.csv", "from,to\na,b\n\nstart,end\n", "", "a>b start>end"},
	"two ids and a number":    {"e.csv", "user_id,item_id,clicks\n7,50,3\n8,60,4\n", "", "7>50 8>60"},

	// Adjacency lists.
	"neighbours":            {"g.adj", "1 2 3\n4\n", "", "1>2 1>3 +4"},
	"Hama weights":          {"g.txt", "1\t2:4\t3:0.5\n4\n", "format=adjacency weights", "1>2:4 1>3:0.5 +4"},
	"Hama names":            {"g.txt", "Red Hill\tDale:4\tBlue Lake:2\nDale\n", "format=adjacency", "Red Hill>Dale Red Hill>Blue Lake"},
	"colons in ids":         {"g.adj", "u:1 u:2\nu:2 u:3\n", "", "u:1>u:2 u:2>u:3"},
	"a colon after the id":  {"g.adj", "1: 2 3\n2:\n", "", "1>2 1>3"},
	"neighbours and commas": {"g.adj", "1,2,3\n2,3\n", "", "1>2 1>3 2>3"},

	// Lists of vertices.
	"vertices":            {"v.txt", "1 7\n2 9\n", "vertices", "+1 +2"},
	"vertices with names": {"v.txt", "Red Hill\nDale\n", "vertices", "+Dale +Red Hill"},
	"vertex table":        {"v.csv", "Id,Label\na,\"x, y\"\nb,z\n", "vertices", "+a +b"},
	"one vertex column":   {"v.csv", "name\nRed Hill\n", "vertices", "+Red Hill"},
	"vertex index":        {"v.csv", ",who\n0,17\n", "vertices", "+17"},

	// Ids that are like names of columns.
	"a series under a header": {"e.txt", "source target\nnode1 node2\n", "", "node1>node2"},
	"known names at the end":  {"e.txt", "a,b\nb,c\nstart,end\n", "", "a>b b>c start>end"},
	"a title over tabs":       {"e.txt", "Report 2024\nu\tv\n12\t17\n11\t16\n", "", "12>17 11>16"},

	// Skipped lines, folders and missing ends.
	"skipped lines":                {"e.txt", "a \"b\n\n7 7\n1 2\n", "skip=3", "1>2"},
	"skipped above a banner":       {"g.txt", "x\n%%MatrixMarket matrix coordinate pattern general\n2 2 1\n1 2\n", "skip=1", "1>2"},
	"skipped past the head":        {"e.txt", strings.Repeat("a note\n", 20000) + "1 2\n", "skip=20000", "1>2"},
	"a known name in a folder":     {"src=1/e.csv", "dst,country\n2,31\n", "", "1>2"},
	"one column and a folder":      {"dst=a/e.csv", "src\nb\nc\n", "", "b>a c>a"},
	"folders named like ends":      {"from=2024/to=2025/e.csv", "u,v\n1,2\n", "", "1>2"},
	"the same without a header":    {"from=2024/to=2025/e.txt", "1 2\n", "", "1>2"},
	"a folder named like a weight": {"w=5/e.csv", "from,to,km\n1,2,10\n", "weights", "1>2:10"},
	"a weight only in a folder":    {"weight=5/e.csv", "from,to\n1,2\n", "weights", "1>2:5"},
	"a folder by name":             {"user=1/e.csv", "film,rating\n7,5\n", "weights columns=user,film,rating", "1>7:5"},
	"a folder is no weight":        {"part=7/e.csv", "src,dst\n1,2\n", "weights?", "1>2:1"},
	"a folder and no header":       {"day=7/e.csv", "1,2\n", "weights? where=day==7", "1>2:1"},
	"a condition shows a header":   {"e.csv", "boss,clerk\na,b\nc,d\n", "where=boss!='c'", "a>b"},
	"missing ends under words":     {"e.csv", "buyer,seller\n1,NULL\n2,\n3,NULL\n4,5\n", "missing=NULL", "4>5 +1 +2 +3"},
	"a missing end on top":         {"e.csv", "1,\n2,3\n4,?\n", "missing=?", "2>3 +1 +4"},
	"a missing source on top":      {"e.csv", ",4,5\n1,2,3\n", "missing=", "1>2 +4"},
	"whole floats":                 {"e.csv", "u,v,hops\n1,2.0,5\n2,3.0,6\n", "weights", "1>2:5 2>3:6"},
	"the payee first":              {"e.csv", "payee,payer,amount\nshop,ash,10\n", "weights", "ash>shop:10"},
	"a header a name short":        {"e.tsv", "from\tto\n1\t10\t20\n2\t20\t30\n3\t30\t10\n", "", "10>20 20>30 30>10"},
	"a rating and a timestamp":     {"e.csv", "userId,movieId,rating,timestamp\n1,7,4.5,964982703\n", "weights", "1>7:4.5"},
	"sources that count from 0":    {"e.csv", "0,1,5\n1,2,6\n2,3,4\n3,0,9\n", "weights", "0>1:5 1>2:6 2>3:4 3>0:9"},
}

func TestFilesThatLeaveNoDoubt(t *testing.T) {
	for name, c := range plain {
		if got, err := read(t, c.name, c.text, c.settings); err != nil || got != c.want {
			t.Errorf("%s: got %q, %v; want %q", name, got, err, c.want)
		}
	}
}
