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
	"pairs":                   {"e.txt", "1 2\n30 4\n", "", "1>2 30>4"},
	"no last line end":        {"e.txt", "1 2", "", "1>2"},
	"every line end":          {"e.txt", "1 2\r\n3 4\r5 6\n\r\r\n7 8\r", "", "1>2 3>4 5>6 7>8"},
	"padding":                 {"e.txt", "  1   2 \n\t3\t 4\t\n \n", "", "1>2 3>4"},
	"tabs and spaces mixed":   {"e.txt", "1 2\n3\t4\n5\t6\n", "", "1>2 3>4 5>6"},
	"words, tabs and spaces":  {"e.txt", "a b\nc\td\ne\tf\n", "", "a>b c>d e>f"},
	"aligned with tabs":       {"e.txt", "1\t\t2\n1000000000\t3\n", "", "1>2 1000000000>3"},
	"comments":                {"e.txt", "# a\n% b, \"c\n1 2\n#3 4\n5 6 # why\n", "", "1>2 5>6"},
	"remark after a tab row":  {"e.txt", "1\t2\n3\t4\n5\t6 # why\n", "", "1>2 3>4 5>6"},
	"hash inside an id":       {"e.txt", "p#1\tp#2\np#2\t#3\n", "", "p#1>p#2 p#2>#3"},
	"integer limits":          {"e.txt", "-9223372036854775808 9223372036854775807\n0 -1\n", "", "-9223372036854775808>9223372036854775807 0>-1"},
	"not quite integers":      {"e.txt", "7 007\n+7 -0\n9223372036854775808 7.0\n", "", "7>007 +7>-0 9223372036854775808>7.0"},
	"weights":                 {"e.txt", "1 2 3\n1 3 .5\n1 4 1e-3\n1 5 0.30000000000000004\n1 6 -0\n", "weights", "1>2:3 1>3:0.5 1>4:0.001 1>5:0.30000000000000004 1>6:0"},
	"weights ignored":         {"e.txt", "1 2 x\n2 3 -1\n3 4\n", "", "1>2 2>3 3>4"},
	"weights absent":          {"e.txt", "1 2\n", "weights?", "1>2:1"},
	"a time after the weight": {"e.txt", "1 2 3 1700000000\n", "weights", "1>2:3"},
	"decimal comma in a list": {"e.txt", "a b 1,5\nb c 2,25\n", "weights", "a>b:1.5 b>c:2.25"},
	"commas inside some ids":  {"e.txt", "a b\nc d\ne,f g\n", "", "a>b c>d e,f>g"},
	"quoted words":            {"e.txt", "\"Red Hill\" Dale\nDale \"5\n", "", "Red Hill>Dale Dale>\"5"},
	"arrows":                  {"e.txt", "a -> b\nb -> c\n", "", "a>b b>c"},
	"NetworkX attributes":     {"e.txt", "a b {'weight': 2.5, 'c': 1}\nb c {'c': 1, 'weight': 4}\n", "weights", "a>b:2.5 b>c:4"},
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
	"a label after the ids":   {"e.txt", "a b likes\nb c knows\n", "", "a>b b>c"},
	"a verb between the ids":  {"e.txt", "a knows b\nb knows c\n", "columns=1,3", "a>b b>c"},
	"a printed data frame":    {"e.txt", "   u  v\n0  7  8\n1  8  9\n2  9  7\n", "", "7>8 8>9 9>7"},
	"floats at both ends":     {"e.txt", "1.0 2.0\n2.0 3.0\n", "", "1.0>2.0 2.0>3.0"},
	"counts that do not fit":  {"e.txt", "2 9\n1 2\n2 1\n", "", "2>9 1>2 2>1"},
	"SNAP, counted both ways": {"e.txt", "# Undirected graph: x\n# Nodes: 3 Edges: 4\n1\t2\n2\t3\n", "", "undirected 1>2 2>3"},
	"SNAP, listed both ways":  {"e.txt", "# Undirected graph: x\n# Nodes: 2 Edges: 1\n1\t2\n2\t1\n", "", "undirected 1>2 2>1"},
	"SNAP":                    {"e.txt", "# Undirected graph: x\n# Nodes: 3 Edges: 2\n# FromNodeId\tToNodeId\n1\t2\n2\t3\n", "", "undirected 1>2 2>3"},
	"SNAP banner overridden":  {"e.txt", "# Undirected graph: x\n# Nodes: 3 Edges: 9\n1\t2\n", "format=edges", "1>2"},

	// Tables.
	"mark, quotes, CRLF":      {"e.csv", "\ufeffSOURCE,Target\r\n\"Fir, West\",Yew\r\n\"Yew\",Ök\r\n", "", "Fir, West>Yew Yew>Ök"},
	"line breaks in quotes":   {"e.csv", "src,dst\n\"a\n1,2\nb\",c\nc,\"\"\"x\"\",\r\ny\"\n\"\n\",\",\"\n", "", "a\n1,2\nb>c c>\"x\",\ny \n>,"},
	"a bare quote":            {"e.csv", "src,dst\n5\" disk,a\nb,c\n", "", "5\" disk>a b>c"},
	"literal quotes":          {"e.tsv", "src\tdst\n\"Big\" Al\tb\n", "literal-quotes=true", "\"Big\" Al>b"},
	"spaces around fields":    {"e.csv", "from , to\n a ,\u00a0b\u00a0\n \"c\" , \" d\" \n", "", "a>b c> d"},
	"semicolons and a title":  {"e.csv", "Pipes;;\n;;\nVon;Nach;Meter\n1;2;0,5\n;;\n2;3;1.200,75\n", "weights", "1>2:0.5 2>3:1200.75"},
	"three decimal places":    {"e.csv", "from;to;weight\na;b;1,250\n", "weights", "a>b:1.25"},
	"stated decimal mark":     {"e.tsv", "from\tto\tweight\na\tb\t1,250\n", "weights decimal=point", "a>b:1250"},
	"names with commas":       {"e.csv", "Doe, J;Roe, R\nRoe, R;Poe, E\n", "header=false", "Doe, J>Roe, R Roe, R>Poe, E"},
	"pipes in an extra field": {"e.csv", "a,b,x|y\nb,c,y|z\n", "header=false", "a>b b>c"},
	"pipes":                   {"e.csv", "Person.id|Person.id|since\n1|2|2020-01-01T10:00\n", "", "1>2"},
	"commas in a .tsv":        {"e.tsv", "src,dst\n1,2\n", "", "1>2"},
	"commas in a .txt":        {"e.txt", "Red Hill,Blue Lake\nBlue Lake,Dale\n", "", "Red Hill>Blue Lake Blue Lake>Dale"},
	"separator line":          {"e.csv", "sep=;\r\nfrom;to\r\na,1;b,2\r\n", "", "a,1>b,2"},
	"metadata above":          {"e.csv", "Exported,2024-01-01\nBy,analyst\n\nsource,target\na,b\n", "", "a>b"},
	"Gephi":                   {"e.csv", "Source,Target,Type,Id,Weight\rx,y,Directed,7,2\ry,z,Directed,8,5\r", "weights", "x>y:2 y>z:5"},
	"Gephi, undirected":       {"e.csv", "Source,Target,Type\nx,y,Undirected\n", "", "undirected x>y"},
	"Gephi, mixed":            {"e.csv", "Source,Target,Type\nx,y,Undirected\ny,z,Directed\n", "", "x>y y>x y>z"},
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
	"Spark's escapes":         {"e.csv", "src,dst\n" + `"a\",b","\"c\""` + "\n" + `"d,\\",e\f` + "\n\"g\\\"\nh\",i", "backslash-quotes", `a",b>"c" d,\>e\f g"` + "\nh>i"},
	"a backslash at the end":  {"e.csv", "src,dst\n" + `"C:\","D:\"`, "", `C:\>D:\`},
	"joined files":            {"e.csv", "\ufeffsrc,dst\na,b\n\ufeffsrc,dst\nc,d\nsrc,dst\ne,f\n", "", "a>b c>d e>f"},
	"hashtags":                {"e.csv", "source,target\n#go,#zig\n# a note\n#zig,c\n", "", "#go>#zig #zig>c"},
	"a row commented out":     {"e.csv", "source,target\n1,2\n#3,4\n", "", "1>2"},
	"trailing separators":     {"e.csv", "source,target,\n1,2,\n3,4,,\n", "weights?", "1>2:1 3>4:1"},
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
	"compounds as ids":      {"e.txt", "src_web dst_web\nsrc_mail dst_mail\n", "", "src_web>dst_web src_mail>dst_mail"},
	"paths as ids":          {"e.txt", "src/main.c dst/main.c\n", "", "src/main.c>dst/main.c"},
	"ends that share ids":   {"e.csv", "caller,callee,calls\n7,8,9\n8,9,7\n", "", "7>8 8>9"},
	"two sides":             {"e.csv", "user,film,plays\n1,50,3\n1,60,4\n", "", "1>50 1>60"},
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
	"a nested weight":         {"e.txt", "c d {'meta': {'weight': 9}, 'note': \"it's {'weight': 8\", 'weight': 4}\n", "weights", "c>d:4"},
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

	// Adjacency lists.
	"neighbours":            {"g.adj", "1 2 3\n4\n", "", "1>2 1>3 +4"},
	"Hama weights":          {"g.txt", "1\t2:4\t3:0.5\n4\n", "format=adjacency weights", "1>2:4 1>3:0.5 +4"},
	"Hama names":            {"g.txt", "Red Hill\tDale:4\tBlue Lake:2\nDale\n", "format=adjacency", "Red Hill>Dale Red Hill>Blue Lake"},
	"a tab, then spaces":    {"g.adj", "a\tb c\nb\tc\n", "", "a>b a>c b>c"},
	"colons in ids":         {"g.adj", "u:1 u:2\nu:2 u:3\n", "", "u:1>u:2 u:2>u:3"},
	"a colon after the id":  {"g.adj", "1: 2 3\n2:\n", "", "1>2 1>3"},
	"neighbours and commas": {"g.adj", "1,2,3\n2,3\n", "", "1>2 1>3 2>3"},

	// Lists of vertices.
	"vertices":            {"v.txt", "1 7\n2 9\n", "vertices", "+1 +2"},
	"vertices with names": {"v.txt", "Red Hill\nDale\n", "vertices", "+Dale +Red Hill"},
	"vertex table":        {"v.csv", "Id,Label\na,\"x, y\"\nb,z\n", "vertices", "+a +b"},
	"one vertex column":   {"v.csv", "name\nRed Hill\n", "vertices", "+Red Hill"},
	"vertex index":        {"v.csv", ",who\n0,17\n", "vertices", "+17"},
}

// Here want lists what the message must hold, with | between.
var refused = map[string]fileCase{
	"short line":                 {"e.txt", "1 2\r\n\r\n3 4\r5\n6 7\n8\n", "", "e.txt:4: |too short"},
	"short first line":           {"e.txt", "a\nb c\nd e\n", "", "e.txt:1: "},
	"short row":                  {"e.csv", "src,dst\n\"a\nb\",c\nd\n", "", "e.csv:4: |comma"},
	"negative weight":            {"e.txt", "1 2 1\n2 3 -4\n", "weights", "e.txt:2: |negative"},
	"infinite weight":            {"e.txt", "1 2 1e999\n", "weights", "e.txt:1: |finite"},
	"NaN weight":                 {"e.txt", "a b NaN\nb c 1\n", "weights", "e.txt:1: |not a number"},
	"hexadecimal weight":         {"e.txt", "1 2 0x1p2\n", "weights", "not a number"},
	"no weights":                 {"e.txt", "1 2\n", "weights", "e.txt:1: |no weight"},
	"one weight missing":         {"e.txt", "1 2 3\n2 3 4\n3 4\n", "weights?", "e.txt:3: |no weight"},
	"one weight too many":        {"e.txt", "1 2\n2 3\n3 4 5\n", "weights?", "e.txt:3: |weight"},
	"unquoted blank":             {"e.txt", "a b\nb c\nRed Hill c\n", "", "e.txt:3: |3 fields"},
	"lists read as edges":        {"e.txt", "1 2\n2 3\n3 1 2 4\n", "", "e.txt:3: |--format adjacency"},
	"counts on top":              {"e.txt", "3 2\n1 2 5\n2 3 6\n", "", "e.txt:1: |--no-header"},
	"header or edge":             {"e.csv", "teacher,student\nfir,yew\n", "", "e.csv:1: |--header|--no-header"},
	"names that recur":           {"e.txt", "start end\nend a\n", "", "--header"},
	"known names or an edge":     {"e.csv", "start,end,5\na,b,2\n", "", "--header"},
	"row of units":               {"e.csv", "src,dst\nid,id\n1,2\n2,3\n", "", "e.csv:2: |second header"},
	"unclear ends":               {"e.csv", "year,a,b\n2020,x,y\n", "", "--columns"},
	"two sources":                {"e.csv", "source,source_id,target\n1,2,3\n", "", "--columns"},
	"unclear weight":             {"e.csv", "src,dst,km,minutes\n1,2,3,4\n", "weights", "weight|--columns"},
	"unknown column":             {"e.csv", "a,b\n1,2\n", "columns=a,c", `"c"|"a", "b"`},
	"unclear separator":          {"e.txt", "0,0 0,1\n0,1 1,1\n", "", "--separator"},
	"decimal comma unquoted":     {"e.csv", "src,dst,weight\n1,2,1,5\n", "weights", "e.csv:2: |4 fields"},
	"fraction or thousands":      {"e.tsv", "src\tdst\tweight\n1\t2\t1,250\n", "weights", "e.tsv:2: |--decimal"},
	"point among commas":         {"e.csv", "src;dst;weight\n1;2;0,5\n1;3;1.250\n", "weights", "e.csv:3: |--decimal"},
	"empty id":                   {"e.csv", "src,dst,w\n1,2,3\n,4,5\n", "", "e.csv:3: |empty"},
	"empty cell among tabs":      {"e.txt", "1\t2\t3\n2\t3\t4\n3\t\t5\n", "", "e.txt:3: |empty"},
	"missing value":              {"e.csv", "src,dst\n1,2\n3,NA\n", "", "e.csv:3: |missing"},
	"spreadsheet error":          {"e.csv", "src,dst\n1,2\n#N/A,4\n", "", "e.csv:3: |error value"},
	"ids turned to floats":       {"e.csv", "src,dst\n1,2.0\n2,3.0\n", "", "e.csv:2: |reformatted"},
	"printed tuples":             {"e.txt", "(1, 2)\n(2, 3)\n", "", "e.txt:1: |bracket"},
	"lists between tabs":         {"e.txt", "1\t2\t3\t4\n2\t1\t3\t4\n3\t1\n", "", "e.txt:3: |--format adjacency"},
	"backslash escapes":          {"e.csv", `src,dst` + "\n" + `"a \"b\" c",d`, "", "e.csv:2: |--backslash-quotes"},
	"an escape at the end":       {"e.csv", "src,dst\n" + `"5\"",a`, "", "e.csv:2: |--backslash-quotes"},
	"only comments":              {"e.txt", "# nothing\n\n", "", "no edge"},
	"only a header":              {"e.csv", "source,target", "", "no edge"},
	"column numbers":             {"e.csv", "0,1\n7,8\n8,9\n", "", "e.csv:1: |pandas|--header"},
	"three column numbers":       {"e.csv", "0,1,2\n1,2,0.5\n", "", "e.csv:1: |pandas|--header"},
	"an index and no header":     {"e.csv", "0,7,8\n1,8,9\n2,9,7\n3,9,1\n", "", "e.csv:1: |--columns 2,3"},
	"counts over pairs":          {"e.txt", "3 4\n1 2\n2 3\n3 1\n1 3\n", "", "e.txt: |--no-header"},
	"a verb between the ids":     {"e.txt", "a knows b\nb knows c\n", "", "e.txt:1: |--columns"},
	"a blank in every row":       {"e.txt", "Red Hill Dale\nDale Blue Lake\n", "", "e.txt:1: |quote"},
	"a relation between ids":     {"e.tsv", "head\trelation\ttail\n1\t7\t2\n", "", "--columns"},
	"an arrow both ways":         {"e.txt", "a -> b\nc <-> d\n", "", "e.txt:1: |as an id"},
	"an arrow backwards":         {"e.txt", "a <- b\n", "", "e.txt:1: |as an id"},
	"a comment after slashes":    {"e.txt", "// edges\na b\n", "", "e.txt:1: |as an id"},
	"commas after the rows":      {"e.txt", "1 2,\n2 3,\n3 1\n", "", "e.txt:1: |punctuation"},
	"a colon after the source":   {"e.txt", "1: 2 3\n2: 3 1\n", "", "e.txt:1: |punctuation"},
	"floats at one end":          {"e.txt", "1 2.0\n2 3.0\n", "", "e.txt:1: |reformatted"},
	"a matrix of numbers":        {"e.txt", "0 1 0\n0 0 1\n1 0 0\n", "", "adjacency matrix"},
	"a matrix under a header":    {"e.csv", "a,b,c\n0,1,0\n0,0,1\n1,0,0\n", "", "adjacency matrix"},
	"nested tuples":              {"part-00000", "(1,(2,0.5))\n", "", "bracket"},
	"a matrix with names":        {"e.csv", ",7,8,9\n7,0,1,0\n8,0,0,1\n9,1,0,0\n", "", "adjacency matrix"},
	"vertices read as edges":     {"e.csv", "Id,Label\n1,a\n", "", "--vertices"},
	"two pairs":                  {"e.csv", "from_user,from_dept,to_user,to_dept\n10,1,20,2\n", "", "e.csv:1: |--columns"},
	"reversed, with two stems":   {"e.csv", "target_gene,source_factor\n1,2\n", "", "e.csv:1: |--columns"},
	"a key and unknown ends":     {"e.csv", "order,buyer,seller\n70,1,2\n75,3,4\n", "", "e.csv:1: |--columns"},
	"a group and unknown ends":   {"e.csv", "league,home,away,goals\nA,x,y,1\nA,y,z,2\n", "", "e.csv:1: |--columns"},
	"row numbers among ids":      {"e.csv", "deal,buyer,seller\n1,3,1\n2,1,2\n3,2,3\n", "", "e.csv:1: |--columns"},
	"R's X":                      {"e.csv", "X,V1,V2\n1,10,20\n2,20,30\n3,30,10\n", "", "e.csv:1: |--columns"},
	"R's row names":              {"e.txt", "\"1\" 1 2\n\"4\" 2 4\n", "", "e.txt:1: |--columns 2,3"},
	"row numbers from 1":         {"e.txt", "1 10 20\n2 20 30\n3 30 10\n", "", "e.txt:1: |--columns 2,3"},
	"Neo4j, two id spaces":       {"e.csv", ":START_ID(User),:END_ID(Movie),stars:int,:TYPE\n1,1,5,RATED\n", "", "e.csv:1: |\"Movie\"|--columns 1,2"},
	"thousands among semicolons": {"e.csv", "source;target;weight\n1;2;1.250\n2;3;800\n", "weights", "e.csv:2: |--decimal"},
	"thousands past the head":    {"e.csv", "a;b;weight\n" + strings.Repeat("1;2;800\n", 300) + "2;3;1.251\n", "weights", "e.csv:302: |--decimal"},
	"thousands among tabs":       {"e.txt", "1\t2\t800\n2\t3\t1.250\n", "weights", "e.txt:2: |--decimal"},
	"NetworkX names with blanks": {"e.txt", "Evelyn Jefferson E1 {}\nLaura Mandeville E1 {}\n", "", "e.txt:1: |delimiter"},
	"only a nested weight":       {"e.txt", "c d {'meta': {'weight': 9}}\n", "weights", "e.txt:1: |no weight"},
	"counts over a tree":         {"e.txt", "4 3\n1 2\n2 3\n2 4\n", "", "e.txt: |--no-header"},
	"counts over a ring":         {"e.txt", "5 5\n1 2\n2 3\n3 4\n4 5\n5 1\n", "", "e.txt: |--no-header"},
	"counts and a start":         {"e.txt", "4 5 1\n1 2 5\n2 3 5\n3 4 6\n4 1 9\n1 3 2\n", "", "e.txt: |--no-header"},
	"counts of a matrix":         {"e.txt", "5 5 3\n1 2 1\n2 3 1\n4 5 1\n", "", "e.txt: |--no-header"},
	"an exponent in a list":      {"e.txt", "10 20\n20 1e+05\n100000 10\n", "", "e.txt:2: |reformatted|--format edges"},
	"missing values in a list":   {"e.txt", "10 20\n20 NA\n30 NA\n", "", "e.txt:2: |missing"},
	"multiline lists":            {"m.adjlist", "0 2\n1 {}\n2 {}\n1 1\n2 {}\n2 0\n", "", "m.adjlist:2: |write_edgelist"},
	"multiline lists as edges":   {"m.txt", "0 1\n1 {}\n1 0\n", "", "m.txt:2: |as an id"},
	"LGL":                        {"g.lgl", "# a\nb 1\n", "", "LGL"},
	"Spark's rows":               {"part-00000", "Row(src=1, dst=2)\nRow(src=2, dst=3)\n", "", ":1: |bracket"},
	"GraphX's edges":             {"part-00000", "Edge(1,2,1)\nEdge(2,3,1)\n", "", ":1: |bracket"},
	"Hadoop's lists":             {"e.txt", "1\t2,3\n2\t3,4\n3\t1\n", "", "e.txt:1: |--format adjacency"},
	"lists after a blank":        {"e.txt", "1 2,3\n2 3,4\n", "", "e.txt:1: |--format adjacency"},
	"a ruler under two edges":    {"e.txt", "a b\nc d\n--- ---\ne f\n", "", "e.txt:3: |ruler"},
	"Hadoop's lists of names":    {"e.txt", "a\tb,c\nb\tc\nc\ta\n", "", "e.txt:1: |--format adjacency"},
	"lists in a column":          {"e.csv", "source,target\na,\"['b', 'c']\"\n", "", "e.csv:2: |a list"},
	"R's names for columns":      {"e.txt", "\"V1\" \"V2\"\n\"a\" \"b\"\n", "", "e.txt:1: |--header"},
	"a ruler among the rows":     {"e.csv", "src,dst\na,b\nb,c\n---,---\n", "", "e.csv:4: |ruler"},
	"a second table":             {"e.csv", "src,dst\n1,2\n2,3\n\nperson,town\n1,Ulm\n", "", "e.csv:5: |another table"},
	"a second table of words":    {"e.csv", "src,dst\na,b\n\nid,label\na,Ann\n", "", "e.csv:4: |another table"},
	"a table past the head":      {"e.csv", "src,dst\n" + strings.Repeat("1,2\n", 300) + "\nid,label\n1,Ann\n", "", "e.csv:303: |another table"},
	"a header in another order":  {"e.csv", "Source,Target,Weight\n1,2,5\n2,3,4\nSource,Weight,Target\n3,9,4\n", "", "e.csv:4: |another table"},
	"the same, with --header":    {"e.csv", "Source,Target,Weight\n1,2,5\nSource,Weight,Target\n3,9,4\n", "header", "e.csv:3: |another table"},
	"the same, in capitals":      {"e.csv", "src,dst\na,b\nSRC,DST\nc,d\n", "", "e.csv:3: |another table"},
	"the same, among words":      {"e.csv", "src,dst\n" + strings.Repeat("a,b\n", 300) + "dst,src\nc,d\n", "", "e.csv:302: |another table"},
	"lists after a tab":          {"e.txt", "1\t2 3\n2\t3 4\n3\t1\n", "", "e.txt:1: |--format adjacency"},
	"a document":                 {"README.txt", "Small graph\n", "", "document"},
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
	"METIS cut short":            {"g.graph", "4 2\n2\n1\n", "", "4 vertices"},
	"METIS one way":              {"g.graph", "3 1\n2\n3\n\n", "", "both its ends"},
	"edges named as METIS":       {"g.graph", "1 2\n1 1\n2 3\n", "", "--format edges"},
	"some neighbours weighed":    {"g.adj", "1 2:3 4\n", "", "g.adj:1: |no weight"},
	"vertex header or id":        {"v.csv", "fir\nyew\n", "vertices", "--header"},
	"one name or two":            {"v.txt", "Red Hill\nBlue Lake\n", "vertices", "quote the ids"},
}

func TestReadableFiles(t *testing.T) {
	for name, c := range readable {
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
