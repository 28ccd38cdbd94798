package main

import (
	"bufio"
	"cmp"
	"fmt"
	"hash/crc32"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// answer is a value for each vertex.
type answer struct {
	// cells are in order of id.
	cells []cell
	// summary is that of Lockstep's job.
	summary map[string]string
	// checksum is that of the lines as they were written.
	checksum uint32
}

type cell struct {
	id    int64
	value float64
}

// readAnswer reads the files that match a pattern. Their lines begin with an id and a value.
func readAnswer(pattern string) (*answer, error) { return readSums(pattern, sumsBy{}) }

// sumsBy adds up one column for each id in another, both counted from 0. The zero value is the first two.
type sumsBy struct{ id, value int }

// allRows, for the column of ids, gives every row the id 0.
const allRows = -1

func readSums(pattern string, by sumsBy) (*answer, error) {
	files, _ := filepath.Glob(pattern)
	a := new(answer)
	for _, name := range files {
		if err := a.read(name, sumsBy{by.id, max(by.value, 1)}, by != sumsBy{}); err != nil {
			return nil, err
		}
	}
	if len(a.cells) == 0 {
		return nil, fmt.Errorf("no result in %s", pattern)
	}
	slices.SortFunc(a.cells, func(a, b cell) int { return cmp.Compare(a.id, b.id) })
	return a, nil
}

func (a *answer) read(name string, by sumsBy, addUp bool) error {
	file, err := os.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	lines := bufio.NewScanner(file)
	for n := 1; lines.Scan(); n++ {
		a.checksum = crc32.Update(a.checksum, crc32.IEEETable, lines.Bytes())
		fields := append(strings.Fields(lines.Text()), "")
		id, badID := strconv.ParseInt(fields[max(by.id, 0)], 10, 64)
		value, badValue := strconv.ParseFloat(fields[min(by.value, len(fields)-1)], 64)
		if badID != nil || badValue != nil {
			return fmt.Errorf("%s:%d: %q is not an id and a value", name, n, lines.Text())
		}
		if value == math.MaxInt64 { // libgrape-lite's depth of an unreachable vertex
			value = math.Inf(1)
		}
		if by.id == allRows {
			id = 0
		}
		if last := len(a.cells) - 1; addUp && last >= 0 && a.cells[last].id == id { // An id's rows are together.
			a.cells[last].value += value
		} else {
			a.cells = append(a.cells, cell{id, value})
		}
	}
	return lines.Err()
}

// matches requires the same vertices with the same values, but for the rounding of sums.
func (a *answer) matches(other *answer) error { return a.within(0, other) }

// within also lets values differ by some margin.
func (a *answer) within(margin float64, other *answer) error {
	if err := same("vertices", float64(len(a.cells)), float64(len(other.cells)), 0); err != nil {
		return err
	}
	for i, ours := range a.cells {
		if theirs := other.cells[i]; ours.id != theirs.id || !near(ours.value, theirs.value, 1e-9) && !(math.Abs(ours.value-theirs.value) <= margin) {
			return fmt.Errorf("disagreement: Lockstep gives vertex %d the value %v, against %v for vertex %d", ours.id, ours.value, theirs.value, theirs.id)
		}
	}
	return nil
}

// relabel names each group of vertices with one value after its least id.
func (a *answer) relabel() {
	least := map[float64]int64{}
	for i, c := range a.cells {
		if _, seen := least[c.value]; !seen {
			least[c.value] = c.id
		}
		a.cells[i].value = float64(least[c.value])
	}
}

// value returns that of a vertex, or NaN if there is no such vertex.
func (a *answer) value(id int64) float64 {
	at, found := slices.BinarySearchFunc(a.cells, id, func(c cell, id int64) int { return cmp.Compare(c.id, id) })
	if !found {
		return math.NaN()
	}
	return a.cells[at].value
}

func (a *answer) sum() (sum float64) {
	for _, c := range a.cells {
		sum += c.value
	}
	return sum
}

func (a *answer) greatest() float64 {
	return slices.MaxFunc(a.cells, func(a, b cell) int { return cmp.Compare(a.value, b.value) }).value
}

func (a *answer) reached() (n float64) {
	for _, c := range a.cells {
		if !math.IsInf(c.value, 0) {
			n++
		}
	}
	return n
}

// groups returns the number of different values, and the count of the commonest.
func (a *answer) groups() (count, largest float64) {
	sizes := map[float64]float64{}
	for _, c := range a.cells {
		sizes[c.value]++
		largest = max(largest, sizes[c.value])
	}
	return float64(len(sizes)), largest
}

// triangles returns the count that an answer of clustering coefficients implies.
func (a *answer) triangles(degrees *answer) float64 {
	var corners float64
	for _, c := range a.cells {
		d := degrees.value(c.id)
		corners += math.Round(c.value * d * (d - 1) / 2)
	}
	return corners / 3
}

func same(what string, ours, theirs, tolerance float64) error {
	if !near(ours, theirs, tolerance) {
		return fmt.Errorf("disagreement on %s: Lockstep has %.12g, against %.12g", what, ours, theirs)
	}
	return nil
}

// near allows a relative difference. NaN is near nothing, and infinity only itself.
func near(a, b, tolerance float64) bool {
	return a == b || math.Abs(a-b) <= tolerance*min(math.Abs(a), math.Abs(b))
}
