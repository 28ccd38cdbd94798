package parquet

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"

	"github.com/lockstep-bsp/lockstep/bsp/graph/graphio"
)

// A number among the missing words sends every row through the rules, and nulls are not copied in bulk.
func TestPlainRowsReadAsByTheRulesInEveryEncoding(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	kinds := []struct {
		node  parquet.Node
		value func(n int) any
	}{
		{parquet.Int(64), func(n int) any { return int64(n) << 33 }},
		{parquet.Int(32), func(n int) any { return int32(n) }},
		{parquet.Uint(32), func(n int) any { return uint32(1<<31 - 20 + n) }},
		{parquet.Encoded(parquet.Int(64), &parquet.DeltaBinaryPacked), func(n int) any { return int64(n) }},
		{parquet.Encoded(parquet.Int(64), &parquet.RLEDictionary), func(n int) any { return int64(n) }},
		{parquet.Encoded(parquet.Leaf(parquet.FloatType), &parquet.RLEDictionary), func(n int) any { return float32(n) }},
		{parquet.Leaf(parquet.DoubleType), func(n int) any { return float64(n) }},
		{parquet.Uint(64), func(n int) any { return 1<<63 - 48 + uint64(n) }},
		{parquet.String(), func(n int) any { return fmt.Sprint(n) }},
	}
	for range 100 {
		fields, nulls := []field{{name: "source"}, {name: "target"}, {name: "weight"}, {name: "amount"}}, r.IntN(2) == 0
		for i := range fields {
			kind := kinds[r.IntN(len(kinds))]
			for fields[i].node = kind.node; len(fields[i].values) < 200; {
				value := kind.value(r.IntN(50))
				if nulls && r.IntN(60) == 0 {
					value = nil
				}
				fields[i].values = append(fields[i].values, value)
			}
		}
		data := tableOf(t, fields, parquet.PageBufferSize(128), parquet.DataPageVersion(1+r.IntN(2)))
		opts := graphio.Options{Weights: graphio.RequireWeights, Missing: []string{"NULL"}}
		opts.Where = []string{"", "weight is not null", "weight is not null and amount > 10"}[r.IntN(3)]
		got := shown(t, "", data, opts)
		opts.Missing = append(opts.Missing, "-7")
		want := shown(t, "", data, opts)
		if _, cause, stops := strings.Cut(want, "part.parquet"); stops {
			want = "stop: " + cause
		}
		expect(t, got, want)
	}
}

func TestNumbersAreCopiedFromPagesAndDictionaries(t *testing.T) {
	fields := []field{
		col("source", parquet.Encoded(parquet.Int(32), &parquet.RLEDictionary)),
		col("target", parquet.Uint(32)),
		col("weight", parquet.Encoded(parquet.Leaf(parquet.FloatType), &parquet.RLEDictionary)),
	}
	var want []string
	for i := range batchRows + 100 {
		for k, value := range []any{int32(i%7 - 3), uint32(1<<32 - 1 - i), float32(i%5) / 4} {
			fields[k].values = append(fields[k].values, value)
		}
		want = append(want, fmt.Sprint(i%7-3, ">", 1<<32-1-i, ":", float64(i%5)/4))
	}
	expect(t, shown(t, "", tableOf(t, fields, parquet.PageBufferSize(3000)), graphio.Options{Weights: graphio.RequireWeights}), strings.Join(want, " "))
}
