package main

import (
	"bufio"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/parquet-go/parquet-go"
)

// A storedForm is another way to store a list of integer edges.
type storedForm struct {
	name, ending string
	// id is what the form has for an integer.
	id      func(int) string
	write   func(to io.Writer, from input, id func(int) string) error
	measure measure
	target  float64
}

var textIDs = storedForm{"Text ids of 17 bytes", ".names.el", func(id int) string { return fmt.Sprintf("u%016x", scrambled(id)) }, writeEdges, loading, 2.5}

var storedForms = []storedForm{
	textIDs,
	{"Random 64-bit ids", ".hashes.el", func(id int) string { return strconv.FormatInt(int64(scrambled(id)), 10) }, writeEdges, loading, 1.7},
	{"One gzip file", ".el.gz", strconv.Itoa, writeGzip, loading, 2.2},
	{"Adjacency lists", ".adj", strconv.Itoa, writeLists, total, 1.3},
	{"Parquet", ".parquet", strconv.Itoa, writeParquet, loading, 1},
}

// scrambled gives no two ids the same bits.
func scrambled(id int) uint64 {
	x := uint64(id+1) * 0x9e3779b97f4a7c15
	return (x ^ x>>29) * 0xbf58476d1ce4e5b9
}

// loadingSuite compares each form with the integer text, whose degrees it must give.
func (b *bench) loadingSuite() error {
	plain, err := b.kronecker(b.scale, false)
	if err != nil {
		return err
	}
	for _, form := range storedForms {
		in, err := b.stored(plain, form)
		if err != nil {
			return err
		}
		ours, theirs := series{engine: embedded.name}, series{engine: "integer text"}
		var got, want string
		for range b.repeats {
			if err := errors.Join(b.timeDegrees(&ours, in, &got), b.timeDegrees(&theirs, plain, &want)); err != nil {
				return err
			}
		}
		if !form.agrees(got, want) {
			return fmt.Errorf("%s: the degrees differ from those of the integer text", form.name)
		}
		b.compare(form.name, form.measure, ours, theirs, form.target)
	}
	return nil
}

func (b *bench) stored(plain input, form storedForm) (input, error) {
	return b.input(strings.TrimSuffix(filepath.Base(plain.path), ".el")+form.ending, func(path string) error {
		file, err := os.Create(path)
		if err != nil {
			return err
		}
		buffered := bufio.NewWriter(file) // It keeps its first error for Flush.
		return errors.Join(form.write(buffered, plain, form.id), buffered.Flush(), file.Close())
	})
}

// timeDegrees adds a run to a series. Its result must be that of the runs before.
func (b *bench) timeDegrees(to *series, in input, result *string) error {
	output := filepath.Join(b.scratch, "loading")
	e, job, err := b.submit(venue{tasks: 1}, output, "degree", "--input", in.path)
	if err != nil {
		return err
	}
	text, err := os.ReadFile(filepath.Join(output, "part-00000"))
	if err == nil && len(to.runs) > 0 && string(text) != *result {
		err = fmt.Errorf("two runs on %s give different degrees", in.path)
	}
	to.runs, *result = append(to.runs, outcome{total: e.seconds, load: job.Seconds.Load}), string(text)
	return errors.Join(err, os.RemoveAll(output))
}

// agrees reports whether a result has the rows of the integer text's, in any order and with the form's ids.
func (f storedForm) agrees(result, integers string) bool {
	var want []string
	for line := range strings.Lines(integers) {
		id, values, _ := strings.Cut(line, "\t")
		number, err := strconv.Atoi(id)
		if err != nil {
			return false
		}
		want = append(want, f.id(number)+"\t"+values)
	}
	slices.Sort(want)
	return len(want) > 0 && slices.Equal(slices.Sorted(strings.Lines(result)), want)
}

func writeEdges(to io.Writer, from input, id func(int) string) error {
	return from.each(func(source, target int, _ string) { fmt.Fprintln(to, id(source), id(target)) })
}

func writeGzip(to io.Writer, from input, id func(int) string) error {
	packed := gzip.NewWriter(to)
	return errors.Join(writeEdges(packed, from, id), packed.Close())
}

func writeLists(to io.Writer, from input, id func(int) string) error {
	lists := map[int][]byte{}
	err := from.each(func(source, target int, _ string) { lists[source] = append(append(lists[source], ' '), id(target)...) })
	for _, source := range slices.Sorted(maps.Keys(lists)) {
		fmt.Fprintf(to, "%s%s\n", id(source), lists[source])
	}
	return err
}

// writeParquet has the defaults of pyarrow: Snappy, groups of 2^20 rows, and dictionaries of up to 1 MiB.
func writeParquet(to io.Writer, from input, _ func(int) string) error {
	type edge struct {
		Source *int64 `parquet:"source,dict"`
		Target *int64 `parquet:"target,dict"`
	}
	w := parquet.NewGenericWriter[edge](to, parquet.Compression(&parquet.Snappy), parquet.MaxRowsPerRowGroup(1<<20), parquet.DictionaryMaxBytes(1<<20))
	var rows []edge
	var failed error
	flush := func() {
		_, err := w.Write(rows)
		rows, failed = rows[:0], errors.Join(failed, err)
	}
	err := from.each(func(source, target int, _ string) {
		if rows = append(rows, edge{new(int64(source)), new(int64(target))}); len(rows) == 1024 {
			flush()
		}
	})
	flush()
	return errors.Join(err, failed, w.Close())
}
