// Spmv multiplies a sparse matrix by a vector. A task may hold any of the matrix's entries: it sums their
// products by row, and sends each sum to the task that owns the row. The vector is a side file.
//
//	bspctl submit ./spmv --input matrix.txt --file vector.txt
//
// The matrix has lines of "row column value", counted from 0, and the vector has a number on each line.
// The output has "row<TAB>value", in order, for each row that has entries.
package main

import (
	"flag"
	"fmt"
	"maps"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/examples/internal/vectors"
)

func main() { bsp.Main(run) }

type partial struct {
	Row int
	Sum float64
}

func run(p *bsp.Peer) error {
	var flags flag.FlagSet
	name := flags.String("vector", "vector.txt", "the name of the side file")
	if err := p.ParseFlags(&flags); err != nil {
		return err
	}
	x, err := readVector(p, *name)
	if err != nil {
		return err
	}
	entries, _, err := vectors.Read(p, func(entry []float64) error {
		if len(entry) != 3 || !isIndex(entry[0], 1<<53) || !isIndex(entry[1], len(x)) {
			return fmt.Errorf("want a row, a column below the vector's length of %d, and a value", len(x))
		}
		return nil
	})
	if err != nil {
		return err
	}

	sums, last := map[int]float64{}, 0
	for _, entry := range entries {
		row, column := int(entry[0]), int(entry[1])
		sums[row] += entry[2] * x[column]
		last = max(last, row)
	}
	rowsPerTask := bsp.AllReduce(p, last, bsp.Max)/p.Size() + 1
	partials := bsp.NewQueue[partial](p, "partials")
	for row, sum := range sums { // A row gets one sum from each task, so the map's order changes nothing.
		partials.Send(row/rowsPerTask, partial{row, sum})
	}
	if err := p.Sync(); err != nil {
		return err
	}

	y := map[int]float64{}
	for _, part := range partials.All() {
		y[part.Row] += part.Sum
	}
	for _, row := range slices.Sorted(maps.Keys(y)) {
		fmt.Fprintf(p.Output(), "%d\t%v\n", row, y[row])
	}
	return nil
}

func isIndex(x float64, limit int) bool { return x >= 0 && x < float64(limit) && x == math.Trunc(x) }

func readVector(p *bsp.Peer, name string) (x []float64, err error) {
	path, err := p.SideFile(name)
	if err != nil {
		return nil, err
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	for word := range strings.FieldsSeq(strings.TrimPrefix(string(text), "\ufeff")) {
		number, err := strconv.ParseFloat(word, 64)
		if err != nil {
			return nil, fmt.Errorf("%s: element %d is %.40q, which is not a number", name, len(x), word)
		}
		x = append(x, number)
	}
	return x, nil
}
