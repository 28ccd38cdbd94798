package parquet

import (
	"bytes"
	"math"
	"reflect"
	"testing"

	"github.com/parquet-go/parquet-go"

	"github.com/lockstep-bsp/lockstep/bsp/graph/graphio"
)

func TestNullsAndUnsignedNumbersAreWritten(t *testing.T) {
	columns := []graphio.Column{
		{Name: "parent", Ints: []int64{0, 7}, Nulls: []bool{true, false}},
		{Name: "name", Texts: []string{"", ""}, Nulls: []bool{false, true}},
		{Name: "hash", Ints: []int64{1, -1}, Unsigned: true},
	}
	const schema = "message results {\n\toptional int64 parent (INT(64,true));\n\toptional binary name (STRING);\n\trequired int64 hash (INT(64,false));\n}"
	full, empty := part(t, 1, columns...), part(t, 1, columns[0].Empty(), columns[1].Empty(), columns[2].Empty())
	for _, data := range [][]byte{full, empty} {
		file, err := parquet.OpenFile(bytes.NewReader(data), int64(len(data)))
		if err != nil {
			t.Fatal(err)
		}
		if got := file.Schema().String(); got != schema {
			t.Errorf("got %s, want %s", got, schema)
		}
	}
	type row struct {
		Parent *int64  `parquet:"parent"`
		Name   *string `parquet:"name"`
		Hash   uint64  `parquet:"hash"`
	}
	rows, err := parquet.Read[row](bytes.NewReader(full), int64(len(full)))
	if err != nil || !reflect.DeepEqual(rows, []row{{nil, new(""), 1}, {new(int64(7)), nil, math.MaxUint64}}) {
		t.Errorf("got %+v, %v", rows, err)
	}
}
