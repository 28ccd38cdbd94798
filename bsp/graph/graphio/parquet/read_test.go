package parquet

import (
	"bytes"
	"fmt"
	"math"
	"math/big"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/format"

	"github.com/lockstep-bsp/lockstep/bsp/graph/graphio"
	"github.com/lockstep-bsp/lockstep/bsp/private/splitter"
	"github.com/lockstep-bsp/lockstep/bsp/storage"
)

// field is a column to write. A nil value is a null.
type field struct {
	name   string
	node   parquet.Node
	values []any
}

func col(name string, node parquet.Node, values ...any) field { return field{name, node, values} }

func ints(name string, values ...any) field { return col(name, parquet.Int(64), values...) }

func texts(name string, values ...any) field { return col(name, parquet.String(), values...) }

func doubles(name string, values ...any) field {
	return col(name, parquet.Leaf(parquet.DoubleType), values...)
}

func tableOf(t *testing.T, fields []field, options ...parquet.WriterOption) []byte {
	root, rows := ordered{Group: parquet.Group{}}, make([]parquet.Row, len(fields[0].values))
	for i, f := range fields {
		root.Group[f.name] = parquet.Optional(f.node)
		root.fields = append(root.fields, parquet.Group{f.name: root.Group[f.name]}.Fields()...)
		for k, value := range f.values {
			v := parquet.ValueOf(value).Level(0, 1, i)
			if value == nil {
				v = v.Level(0, 0, i)
			}
			rows[k] = append(rows[k], v)
		}
	}
	var b bytes.Buffer
	w := parquet.NewWriter(&b, append(options, parquet.NewSchema("table", root))...)
	if _, err := w.WriteRows(rows); err != nil {
		t.Fatal(err)
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return b.Bytes()
}

// shown reads a file below some folders. It quotes the ids that are text, and gives an error as "stop: ...".
func shown(t *testing.T, folders string, data []byte, opts graphio.Options) string {
	root := t.TempDir()
	if err := os.MkdirAll(filepath.Join(root, folders), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(root, folders, "part.parquet"), data, 0o600); err != nil {
		t.Fatal(err)
	}
	input := storage.Input{URL: root}
	if opts.AllProperties {
		input.Role = storage.RoleVertices
	}
	files, err := splitter.Expand(t.Context(), storage.Local{}, []storage.Input{input})
	if err != nil {
		t.Fatal(err)
	}
	var words []string
	_, err = graphio.Read(t.Context(), storage.Local{}, splitter.Cut(files, 1)[0], opts, 1, func(_ int, b *graphio.Batch) error {
		name := func(id int64) string {
			if b.Names != nil {
				return "'" + string(b.Names[id]) + "'"
			}
			return fmt.Sprint(id)
		}
		for i := range b.Src {
			if words = append(words, name(b.Src[i])+">"+name(b.Dst[i])); len(b.Weights) > 0 {
				words[len(words)-1] += fmt.Sprint(":", b.Weights[i])
			}
		}
		for _, id := range b.Vertices {
			words = append(words, "+"+name(id))
		}
		for _, c := range b.Properties {
			words = append(words, c.Name+"="+shownCells(c))
		}
		return nil
	})
	if err != nil {
		return "stop: " + err.Error()
	}
	return strings.Join(words, " ")
}

func shownCells(c graphio.Column) string {
	cells := make([]string, c.Len())
	for i := range cells {
		switch {
		case c.Nulls != nil && c.Nulls[i]:
			cells[i] = "null"
		case len(c.Ints) > 0:
			cells[i] = fmt.Sprint(c.Ints[i])
		case len(c.Floats) > 0:
			cells[i] = fmt.Sprint(c.Floats[i], "f")
		default:
			cells[i] = "'" + c.Texts[i] + "'"
		}
	}
	return strings.Join(cells, ",")
}

func expect(t *testing.T, got, want string) {
	t.Helper()
	if part, stops := strings.CutPrefix(want, "stop: "); got != want && (!stops || !strings.Contains(got, part)) {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

// bytes16 gives an integer in big-endian two's complement.
func bytes16(digits string) (b [16]byte) {
	n, _ := new(big.Int).SetString(digits, 10)
	n.Mod(n, new(big.Int).Lsh(big.NewInt(1), 128)).FillBytes(b[:])
	return b
}

// halfType is one that the library does not offer.
type halfType struct{ parquet.Type }

func (halfType) LogicalType() *format.LogicalType {
	return &format.LogicalType{Value: &format.Float16Type{}}
}

func halves(name string, bits ...uint16) field {
	f := col(name, parquet.Leaf(halfType{parquet.FixedLenByteArrayType(2)}))
	for _, b := range bits {
		f.values = append(f.values, [2]byte{byte(b), byte(b >> 8)})
	}
	return f
}

var fixed16 = parquet.FixedLenByteArrayType(16)

func TestTypesOfIDsAndWeights(t *testing.T) {
	const nines = "99999999999999999999999999999999999999"
	cents, huge := parquet.Decimal(2, 9, parquet.Int32Type), parquet.Decimal(0, 38, fixed16)
	for want, fields := range map[string][]field{
		"'10'>'20':1":  {texts("src", "10"), texts("dst", "20")},
		"'10'>'7':1":   {texts("src", "10"), ints("dst", 7)},
		"10>0:0.05":    {col("src", cents, int32(1000)), col("dst", cents, int32(0)), col("weight", cents, int32(5))},
		"-3>200:1.5":   {col("src", huge, bytes16("-3")), col("dst", parquet.Decimal(1, 9, parquet.ByteArrayType), []byte{7, 0xd0}), texts("weight", "1.5")},
		"7>1:2.5":      {col("src", parquet.Decimal(20, 38, fixed16), bytes16("7"+strings.Repeat("0", 20))), ints("dst", 1), doubles("weight", 2.5)},
		"258>1:1":      {col("src", parquet.Leaf(fixed16), bytes16("258")), ints("dst", 1)},
		"1>2047:65504": {halves("src", 0x3c00), halves("dst", 0x67ff), halves("weight", 0x7bff)},

		"1>2:5.960464477539063e-08": {ints("src", 1), ints("dst", 2), halves("weight", 1)},
		"1>2:0.10000000149011612":   {ints("src", 1), ints("dst", 2), col("weight", parquet.Leaf(parquet.FloatType), float32(0.1))},
		"'sixteen letters!'>'1':1":  {col("src", parquet.Leaf(fixed16), [16]byte([]byte("sixteen letters!"))), ints("dst", 1)},

		"'" + nines + "'>'-9223372036854775809':1": {col("src", huge, bytes16(nines)), col("dst", huge, bytes16("-9223372036854775809"))},

		`stop: the id "-0.05" in the column "dst" is a fraction`: {col("src", cents, int32(100)), col("dst", cents, int32(-5))},
		`stop: the id "2048" in the column "src"`:                {halves("src", 0x6800), ints("dst", 1)},
		`stop: the weight "+Inf"`:                                {ints("src", 1), ints("dst", 2), halves("weight", 0x7c00)},
		"stop: row 2: an id is empty":                            {doubles("src", 1.0, math.NaN()), ints("dst", 2, 3)},
		"stop: row 2: the edge has no":                           {ints("src", 1, 2), ints("dst", 2, 3), ints("weight", 1, nil)},
		"stop: pass --missing NULL":                              {texts("src", "a"), texts("dst", "NULL")},
		"stop: is not UTF-8":                                     {texts("src", "a\xc3", "\xa9"), texts("dst", "b", "c")},
		"stop: neither numbers nor tex":                          {col("src", parquet.Date(), int32(1)), ints("dst", 1)},
	} {
		// A condition that always holds takes the rows off the fast path.
		for _, where := range []string{"", "src is null or src is not null"} {
			expect(t, shown(t, "", tableOf(t, fields), graphio.Options{Weights: graphio.OptionalWeights, Where: where}), want)
		}
	}
}

func TestPolarsWideIntegers(t *testing.T) {
	const schema = "/////6wAAAAEAAAA8v///xQAAAAEAAEAAAAKAAsACAAKAAQA+P///wwAAAAIAAgAAAAEAAIAAAA4AAAABAAAALz///8kAAAAEAAAAAgAAAABAgAAAAAAAPb///+AAAAAAAAGAAgABAADAAAAZHN0AOz///84AAAAIAAAABgAAAABAgAAEAASAAQAEAARAAgAAAAMAAAAAAD0////gAAAAAEAAAAIAAkABAAIAAMAAABzcmMA" // src: Int128, dst: UInt128
	b := bytes16("-2")
	slices.Reverse(b[:])
	data := tableOf(t, []field{col("src", parquet.Leaf(fixed16), b), col("dst", parquet.Leaf(fixed16), b)}, parquet.KeyValueMetadata("ARROW:schema", schema))
	expect(t, shown(t, "", data, graphio.Options{}), "'-2'>'340282366920938463463374607431768211454'")
}

func TestChoosingRows(t *testing.T) {
	const day = 19727 // 2024-01-05
	data := tableOf(t, []field{
		ints("src", 1, 2, 3, nil), doubles("dst", 2.0, 3.0, 0.5, 4.0), doubles("weight", 1.5, 2.5, nil, 1.0),
		texts("type", "FEE", "PAY", "bad", nil), col("day", parquet.Date(), int32(day), int32(day+1), nil, nil),
		col("score", parquet.Leaf(parquet.FloatType), float32(0.7), float32(0.1), nil, nil), texts("fee", "1,5", "2", nil, nil),
	})
	const good = "src < 3"
	for want, opts := range map[string]graphio.Options{
		"2>3:2.5":         {Where: "type == 'PAY'", Weights: graphio.RequireWeights},
		"2>3":             {Where: "day > 2024-01-05"},
		"1>2":             {Where: "score >= 0.7"},
		"1>2:1.5":         {Where: "fee == 1.5 and score > 0.5", Decimal: ',', Weights: graphio.RequireWeights},
		"1>2 2>3 +4":      {Where: "weight is not null", Missing: []string{}},
		"1>2 +2":          {Where: good, Missing: []string{"3"}},
		"1>2:1 2>3:1":     {Where: good, CountRepeats: true, Weights: graphio.OptionalWeights},
		"'user:1'>'ad:2'": {Where: "src == 1", Kinds: [2]string{"user", "ad"}},

		"1>2 day=1704412800000000 type='FEE'": {Where: "src == 1", Properties: []graphio.Property{{Name: "day", Type: graphio.Time}, {Name: "type"}}},

		`stop: row 3: the id "0.5"`:         {},
		"stop: row 4: an id is empty":       {Where: "weight > 0"},
		`stop: row 1: "FEE" in the column`:  {Where: "type > 5"},
		`stop: no column "tpye", only "typ`: {Where: "tpye == 'x'"},
	} {
		expect(t, shown(t, "", data, opts), want)
	}
}

func TestFolders(t *testing.T) {
	data := tableOf(t, []field{ints("dst", 2), texts("note", "x")})
	expect(t, shown(t, "src=1/year=2024", data, graphio.Options{Where: "year > 2023"}), "1>2")
	expect(t, shown(t, "src=1/year=2023", data, graphio.Options{Where: "year > 2023"}), "")
	expect(t, shown(t, "src=ann/km=2.5", data, graphio.Options{Columns: []string{"src", "dst", "km"}, Weights: graphio.RequireWeights}), "'ann'>'2':2.5")
	expect(t, shown(t, "src=1.0", tableOf(t, []field{ints("dst", 2)}), graphio.Options{}), "1>2")
	expect(t, shown(t, "city=Oslo", data, graphio.Options{AllProperties: true}), "+2 note='x' city='Oslo'")
}

func TestTablesOfVertices(t *testing.T) {
	all := graphio.Options{AllProperties: true}
	for want, f := range map[string]field{
		"-7":                          col("x", parquet.Int(8), int32(-7)),
		"4294967295":                  col("x", parquet.Uint(32), int32(-1)),
		"'18446744073709551615'":      col("x", parquet.Uint(64), -1),
		"2f":                          doubles("x", 2.0),
		"-12.5f":                      col("x", parquet.Decimal(2, 18, parquet.Int64Type), -1250),
		"12":                          col("x", parquet.Decimal(0, 18, parquet.Int64Type), 12),
		"'007'":                       texts("x", "007"),
		"'true'":                      col("x", parquet.Leaf(parquet.BooleanType), true),
		"'0xff00'":                    col("x", parquet.Leaf(parquet.ByteArrayType), []byte{0xff, 0}),
		"'1969-12-31'":                col("x", parquet.Date(), int32(-1)),
		"'01:00:00.5'":                col("x", parquet.Time(parquet.Millisecond), int32(3600500)),
		"'1969-12-31T23:59:59.999Z'":  col("x", parquet.Timestamp(parquet.Millisecond), -1),
		"'2024-01-05T10:00:00'":       col("x", parquet.TimestampAdjusted(parquet.Nanosecond, false), 1704448800_000_000_000),
		"'1970-01-02T00:00:00.00025'": col("x", parquet.Leaf(parquet.Int96Type), deprecated.Int96{250000, 0, 2440589}),
	} {
		f.values = append(f.values, nil)
		expect(t, shown(t, "", tableOf(t, []field{ints("id", 1, 2), f}), all), "+1 +2 x="+want+",null")
	}
	type nested struct {
		ID    string
		Tags  []string
		Place struct{ X, Y int64 }
		Age   int32
		Row   int64 `parquet:"__index_level_0__"`
	}
	data := fileOf(t, nested{ID: "10", Tags: []string{"a", "b"}, Age: 40})
	expect(t, shown(t, "", data, all), "+'10' Age=40")
	all.Where = "Tags == 'a'"
	expect(t, shown(t, "", data, all), `stop: the column "Tags" is nested`)
}

func TestNullsInALaterBatch(t *testing.T) {
	src, dst := ints("src"), ints("dst")
	for i := range 2*batchRows + 10 {
		src.values, dst.values = append(src.values, i), append(dst.values, i+1)
	}
	dst.values[batchRows+600] = nil
	data := tableOf(t, []field{src, dst})
	expect(t, shown(t, "", data, graphio.Options{}), fmt.Sprintf("stop: row %d: ", batchRows+601))
	got := shown(t, "", data, graphio.Options{Missing: []string{}})
	if strings.Count(got, ">") != len(src.values)-1 || !strings.Contains(got, fmt.Sprintf(" +%d ", batchRows+600)) {
		t.Errorf("got %d edges and %d lone vertices", strings.Count(got, ">"), strings.Count(got, "+"))
	}
}
