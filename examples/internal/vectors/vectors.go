// Package vectors reads the rows of numbers that several examples take as input.
package vectors

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/lockstep-bsp/lockstep/bsp"
)

// Read returns this task's rows, and the width that the rows of all tasks have. Numbers are separated by
// commas or by blanks. It skips blank lines, and a first line with no number in it. If check is not nil,
// it may refuse a row.
func Read(p *bsp.Peer, check func(row []float64) error) (rows [][]float64, width int, err error) {
	p.Phase(bsp.Load)
	defer p.Phase(bsp.Compute)
	var first bsp.Line
	for line := range p.Lines() {
		row, err := parse(line.Text)
		if len(row) == 0 && (err == nil || line.First) {
			continue
		}
		if width == 0 {
			first, width = line, len(row)
		}
		if err == nil && len(row) != width {
			err = wrongWidth(len(row), width)
		}
		if err == nil && check != nil {
			err = check(row)
		}
		if err != nil {
			return nil, 0, line.Errorf("%w", err)
		}
		rows = append(rows, row)
	}

	widths := slices.DeleteFunc(bsp.AllGather(p, width), func(width int) bool { return width == 0 })
	switch {
	case len(widths) == 0:
		return nil, 0, errors.New("there are no rows of numbers: name a file of them with --input")
	case width != 0 && width != widths[0]:
		return nil, 0, first.Errorf("%w", wrongWidth(width, widths[0]))
	}
	return rows, widths[0], nil
}

// parse returns the fields that are numbers, with an error if any is not.
func parse(text string) (row []float64, err error) {
	fields := strings.Fields(text)
	if strings.Contains(text, ",") {
		fields = strings.Split(text, ",")
	}
	for _, field := range fields {
		x, bad := strconv.ParseFloat(strings.TrimSpace(field), 64)
		if bad == nil && !math.IsNaN(x) && !math.IsInf(x, 0) {
			row = append(row, x)
		} else if err == nil {
			err = fmt.Errorf("%.40q is not a number", field)
		}
	}
	return row, err
}

func wrongWidth(got, want int) error {
	return fmt.Errorf("the row has %d numbers, and earlier ones have %d", got, want)
}

// Add adds b to a, and returns a. It can combine the values of an aggregator or an all-reduce.
func Add(a, b []float64) []float64 {
	for i := range a {
		a[i] += b[i]
	}
	return a
}
