package graphio

import (
	"errors"
	"fmt"
	"io"
	"math"
	"strings"
	"testing"
)

func written(t *testing.T, format string, first bool, columns ...Column) (text string, guarded int64) {
	var b strings.Builder
	w, err := NewTableWriter(&b, format, first, 3)
	if err == nil {
		err = errors.Join(w.Write(columns), w.Close())
	}
	if err != nil {
		t.Fatal(err)
	}
	return b.String(), w.Guarded()
}

func TestTextFormats(t *testing.T) {
	ids := Column{Name: "id", Texts: []string{"a,b", "c\td", "\"e\"\n", "=1+1", "'=1+1", "-5"}}
	values := Column{Name: "value", Floats: []float64{1e21, 3, 0.1, 1.5e-7, math.Inf(1), 0}}
	for format, want := range map[string]string{
		"tsv": "id\tvalue\na,b\t1000000000000000000000\n\"c\td\"\t3\n\"\"\"e\"\"\n\"\t0.1\n=1+1\t1.5e-07\n'=1+1\tinf\n-5\t0\n",
		"csv": "id,value\n\"a,b\",1000000000000000000000\n\"c\td\",3\n\"\"\"e\"\"\n\",0.1\n'=1+1,1.5e-07\n''=1+1,inf\n-5,0\n",
		"jsonl": `{"id":"a,b","value":1e+21}
{"id":"c\td","value":3}
{"id":"\"e\"\n","value":0.1}
{"id":"=1+1","value":1.5e-07}
{"id":"'=1+1","value":1e999}
{"id":"-5","value":0}
`,
	} {
		got, guarded := written(t, format, true, ids, values)
		if got != want || guarded != map[string]int64{"csv": 2}[format] {
			t.Errorf("%s: got %q with %d cells guarded\nwant %q", format, got, guarded, want)
		}
	}
}

func TestSignedNumbersAreNoFormulas(t *testing.T) {
	got, _ := written(t, "csv", false, Column{Texts: []string{"+4471", "+1.5", "+", "+1+1", "+A1", "+44 71", "-1-1"}})
	if want := "+4471\n+1.5\n'+\n'+1+1\n'+A1\n'+44 71\n'-1-1\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestRowsKeepTheirOrder(t *testing.T) {
	ids := make([]int64, 100_000)
	var want strings.Builder
	for i := range ids {
		ids[i] = math.MaxInt64 - int64(i)
		fmt.Fprintf(&want, "%d\t%[1]d\n", ids[i])
	}
	if got, _ := written(t, "tsv", false, Column{Ints: ids}, Column{Ints: ids}); got != want.String() {
		t.Error("the part differs from its rows in order, without a header")
	}
}

func TestWrittenIDsReadBack(t *testing.T) {
	ids := Column{Name: "source", Texts: []string{" a", "b ", "c\td", "e\nf", `"`, `5" disk`, "007"}}
	text, _ := written(t, "tsv", true, ids, Column{Name: "target", Texts: ids.Texts})
	g, err := fileCase{name: "e.tsv", text: text}.read(t, nil)
	if err != nil || len(g.edges) != ids.Len() {
		t.Fatalf("got %q, %v", g, err)
	}
	for i, id := range ids.Texts {
		if g.edges[i] != id+">"+id {
			t.Errorf("%q came back as %q", id, g.edges[i])
		}
	}
}

func TestWriterErrors(t *testing.T) {
	_, err := NewTableWriter(io.Discard, "parquet", false, 1)
	wantError(t, err, "graphio/parquet")
	closed, pipe := io.Pipe()
	closed.Close()
	w, _ := NewTableWriter(pipe, "tsv", false, 2)
	wantError(t, w.Write([]Column{{Ints: make([]int64, 50_000)}}), io.ErrClosedPipe.Error())
	wantError(t, w.Write([]Column{{Ints: []int64{1}}, {Name: "short"}}), "short has 0 rows")
}
