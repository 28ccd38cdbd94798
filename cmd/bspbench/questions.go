package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// questionsSuite compares one job of several programs with a job for each.
func (b *bench) questionsSuite() error {
	const programs = "wcc,kcore,degree,pagerank"
	in, err := b.kronecker(b.scale, false)
	if err != nil {
		return err
	}
	for _, direction := range []string{"directed", "undirected"} {
		flags := []string{"--input", in.path, fmt.Sprint("--undirected=", direction == "undirected")}
		one, each := series{engine: embedded.name}, series{engine: "a job for each"}
		for range b.repeats {
			together, got, err := b.columnsOf(flags, programs)
			if err != nil {
				return err
			}
			apart, want, err := b.columnsOf(flags, strings.Split(programs, ",")...)
			if err != nil {
				return err
			}
			if !slices.EqualFunc(got, want, slices.Equal) {
				return fmt.Errorf("%s, %s: one job gives other values than a job for each", programs, direction)
			}
			one.runs, each.runs = append(one.runs, together), append(each.runs, apart)
		}
		b.compare(programs+", "+direction, total, one, each, 0.55)
	}
	return nil
}

// columnsOf runs some jobs. It returns their time in all, and the columns of their results after the ids.
func (b *bench) columnsOf(flags []string, jobs ...string) (sum outcome, columns [][]string, err error) {
	output := filepath.Join(b.scratch, "questions")
	for _, job := range jobs {
		e, _, err := b.submit(embedded, output, job, flags...)
		if err != nil {
			return sum, nil, err
		}
		text, err := os.ReadFile(filepath.Join(output, "part-00000"))
		if err := errors.Join(err, os.RemoveAll(output)); err != nil {
			return sum, nil, err
		}
		sum.total += e.seconds
		first := len(columns)
		for line := range strings.Lines(string(text)) {
			for i, cell := range strings.Fields(line)[1:] {
				if first+i == len(columns) {
					columns = append(columns, nil)
				}
				columns[first+i] = append(columns[first+i], cell)
			}
		}
	}
	return sum, columns, nil
}
