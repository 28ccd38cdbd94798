package parquet

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"

	"github.com/lockstep-bsp/lockstep/bsp/graph/graphio"
	"github.com/lockstep-bsp/lockstep/bsp/private/splitter"
	"github.com/lockstep-bsp/lockstep/bsp/storage"
)

// fileOf writes rows in groups of two.
func fileOf[Row any](t testing.TB, rows ...Row) []byte {
	var b bytes.Buffer
	if err := parquet.Write(&b, rows, parquet.MaxRowsPerRowGroup(2)); err != nil {
		t.Fatal(err)
	}
	return b.Bytes()
}

// edgesOf reads a file as the given number of tasks would.
func edgesOf(t testing.TB, data []byte, role string, weights graphio.Weights, tasks int) (string, error) {
	path := filepath.Join(t.TempDir(), "part-00000")
	if err := os.WriteFile(path, data, 0o600); err != nil {
		t.Fatal(err)
	}
	files, err := splitter.Expand(t.Context(), storage.Local{}, []storage.Input{{URL: path, Role: role}})
	if err != nil {
		t.Fatal(err)
	}
	var words []string
	for _, split := range splitter.Cut(files, tasks) {
		_, err := graphio.Read(t.Context(), storage.Local{}, split, graphio.Options{Weights: weights}, 1, func(_ int, b *graphio.Batch) error {
			name := func(id int64) string {
				if b.Names != nil {
					return string(b.Names[id])
				}
				return fmt.Sprint(id)
			}
			for i := range b.Src {
				words = append(words, fmt.Sprintf("%s>%s:%v", name(b.Src[i]), name(b.Dst[i]), b.Weights[i]))
			}
			for _, id := range b.Vertices {
				words = append(words, "+"+name(id))
			}
			return nil
		})
		if err != nil {
			return "", err
		}
	}
	return strings.Join(words, " "), nil
}

type edge[S, T, W any] struct {
	Weight W
	Dst    T
	Src    S
}

func TestRead(t *testing.T) {
	type plain = edge[int64, int32, float64]
	type nested struct {
		Tags     []string
		From, To string `parquet:",dict"`
	}
	type decimals struct {
		Src, Dst int64
		Cost     int64 `parquet:",decimal(2:10)"`
	}
	for want, data := range map[string][]byte{
		"9007199254740993>-2:0.5 3>4:1 5>6:2 7>8:3 9>1:4": fileOf(t, plain{0.5, -2, 1<<53 + 1}, plain{1, 4, 3}, plain{2, 6, 5}, plain{3, 8, 7}, plain{4, 1, 9}),
		"007>7:2":                              fileOf(t, edge[string, int64, int32]{2, 7, "007"}),
		"18446744073709551615>4294967295:0.25": fileOf(t, edge[uint64, uint32, float32]{0.25, math.MaxUint32, math.MaxUint64}),
		"1>2:3":                                fileOf(t, edge[float64, *int64, string]{"3", new(int64(2)), 1}),
		"a>b:1 b>a:1 a>c:1":                    fileOf(t, nested{[]string{"x", "y"}, "a", "b"}, nested{nil, "b", "a"}, nested{nil, "a", "c"}),
		"1>2:12.34":                            fileOf(t, decimals{1, 2, 1234}),
		"":                                     fileOf[plain](t),
	} {
		for _, tasks := range []int{1, 2, 7} {
			if got, err := edgesOf(t, data, "", graphio.OptionalWeights, tasks); err != nil || got != want {
				t.Errorf("%d tasks: got %q, %v; want %q", tasks, got, err, want)
			}
		}
	}
	if got, err := edgesOf(t, fileOf(t, struct{ ID string }{"a"}), storage.RoleVertices, graphio.IgnoreWeights, 2); err != nil || got != "+a" {
		t.Errorf("vertices: got %q, %v", got, err)
	}
}

func TestRefusals(t *testing.T) {
	type nullable = edge[*int64, int64, float64]
	good := nullable{1, 2, new(int64(1))}
	whole := fileOf(t, good)
	for want, data := range map[string][]byte{
		"row 3: an id is empty or null; pass --missing=": fileOf(t, good, good, nullable{}),
		"is negative":              fileOf(t, nullable{-1, 2, good.Src}),
		"the edge has no weight":   fileOf(t, nullable{math.NaN(), 2, good.Src}),
		"may have been rounded":    fileOf(t, edge[float64, int64, int64]{1, 2, 1 << 53}),
		"neither numbers nor text": fileOf(t, edge[bool, int64, int64]{1, 2, true}),
		"an id is empty":           fileOf(t, edge[string, string, int64]{1, "a", ""}),
		"cut short":                whole[:len(whole)-9],
	} {
		if _, err := edgesOf(t, data, "", graphio.RequireWeights, 3); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

func TestPandasIndex(t *testing.T) {
	type counted struct{ N, A, B int64 }
	type labelled struct{ Caller, Callee, ID int64 }
	type calls struct{ Caller, Callee, Calls int64 }
	type orders struct{ Order, Buyer, Seller int64 }
	type aged struct{ Age, ID int64 }
	frame := func(index string, rows ...any) []byte {
		var b bytes.Buffer
		w := parquet.NewWriter(&b, parquet.KeyValueMetadata("pandas", `{"index_columns": [`+index+`]}`))
		for _, row := range rows {
			if err := w.Write(row); err != nil {
				t.Fatal(err)
			}
		}
		if err := w.Close(); err != nil {
			t.Fatal(err)
		}
		return b.Bytes()
	}
	for _, c := range []struct {
		data             []byte
		role, want, stop string
	}{
		{data: frame(`"A", "B"`, counted{2, 10, 20}), want: "10>20:2"},
		{data: frame(`"ID"`, labelled{10, 20, 7}), want: "10>20:1"},
		{data: frame(`"ID"`, aged{40, 7}), role: storage.RoleVertices, want: "+7"},
		{data: frame(`{"kind": "range", "name": null}`, calls{10, 20, 5}, calls{20, 30, 6}), want: "10>20:5 20>30:6"},
		{data: frame(``, orders{7, 10, 20}, orders{9, 20, 30}), stop: "--columns"},
		{data: frame(`{"kind": "range", "name": "vertex"}`, struct{ Age int64 }{40}), role: storage.RoleVertices, stop: "reset_index"},
	} {
		got, err := edgesOf(t, c.data, c.role, graphio.OptionalWeights, 1)
		if got != c.want || (err == nil) != (c.stop == "") || err != nil && !strings.Contains(err.Error(), c.stop) {
			t.Errorf("got %q, %v; want %q or an error with %q", got, err, c.want, c.stop)
		}
	}
}

func part(t *testing.T, workers int, columns ...graphio.Column) []byte {
	var b bytes.Buffer
	w, err := graphio.NewTableWriter(&b, "parquet", false, workers)
	if err == nil {
		err = errors.Join(w.Write(columns), w.Close())
	}
	if err != nil {
		t.Fatal(err)
	}
	return b.Bytes()
}

func TestPartsMerge(t *testing.T) {
	type row struct {
		Vertex   int64   `parquet:"vertex"`
		Label    string  `parquet:"label"`
		Distance float64 `parquet:"distance"`
	}
	want := make([]row, groupRows+10)
	for i := range want {
		want[i] = row{math.MaxInt64 - int64(i), fmt.Sprint("=", i), 1 / float64(i)}
	}
	write := func(rows []row, workers int) []byte {
		columns := []graphio.Column{{Name: "vertex"}, {Name: "label"}, {Name: "distance"}}
		for _, r := range rows {
			columns[0].Ints, columns[1].Texts = append(columns[0].Ints, r.Vertex), append(columns[1].Texts, r.Label)
			columns[2].Floats = append(columns[2].Floats, r.Distance)
		}
		return part(t, workers, columns...)
	}
	parts := [][]byte{write(nil, 1), write(want[:5], 1), nil, write(want[5:], 3)}
	if !bytes.Equal(parts[3], write(want[5:], 1)) {
		t.Error("the bytes depend on the number of workers")
	}
	var readers []*io.SectionReader
	for _, data := range parts {
		readers = append(readers, io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data))))
	}
	end, err := footer(readers)
	if err != nil {
		t.Fatal(err)
	}
	data := bytes.NewReader(slices.Concat(append(parts, end)...))
	if got, err := parquet.Read[row](data, data.Size()); err != nil || !slices.Equal(got, want) {
		t.Fatalf("got %d rows, %v; want the %d that were written", len(got), err, len(want))
	}
	file, _ := parquet.OpenFile(data, data.Size())
	if got := file.Schema().Columns(); !reflect.DeepEqual(got, [][]string{{"vertex"}, {"label"}, {"distance"}}) {
		t.Errorf("the columns are %v", got)
	}
	reader, got := parquet.NewGenericReader[row](data), make([]row, 1)
	if err := reader.SeekToRow(groupRows); err != nil { // by the offset index
		t.Fatal(err)
	}
	if _, err := reader.Read(got); err != nil || got[0] != want[groupRows] {
		t.Errorf("after a seek, got %v and %v; want %v", got[0], err, want[groupRows])
	}
	other := part(t, 1, graphio.Column{Name: "vertex", Ints: []int64{1}})
	_, err = footer(append(readers, io.NewSectionReader(bytes.NewReader(other), 0, int64(len(other)))))
	if err == nil || !strings.Contains(err.Error(), "task 4: its columns differ") {
		t.Errorf("got %v for a part with other columns", err)
	}
}

// A file with any one byte spoiled must give edges or an error, and no panic.
func FuzzDamage(f *testing.F) {
	whole := fileOf(f, edge[string, int64, float64]{1, 2, "a"})
	for at := 5; at < len(whole); at += 23 {
		f.Add(uint16(at), byte(at))
	}
	f.Fuzz(func(t *testing.T, at uint16, value byte) {
		data := slices.Clone(whole)
		data[int(at)%len(data)] = value
		if got, err := edgesOf(t, data, "", graphio.OptionalWeights, 1); err == nil && strings.Count(got, " ") > 0 {
			t.Errorf("one row became %q", got)
		}
	})
}
