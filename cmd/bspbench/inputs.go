package main

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// input is an edge list. Its name ends in .el, or .wel if it has weights, because GAP goes by that.
type input struct {
	path  string
	edges float64
	// source is the first vertex in the file: a corner of the grid, or an end of a random edge.
	source string
	// list is a file of sources.
	list string
	// vertices is a file of the ids in order, if libgrape-lite does better with one.
	vertices string
	// known checks an answer that follows from the graph's shape.
	known func(*answer) error
}

func (b *bench) kronecker(scale int, weights bool) (input, error) {
	return b.generated("kronecker", "--scale", scale, weights)
}

// dense is the Kronecker graph with its ids renumbered from 0 without a gap, so that a library which takes ids for
// indices sees the same vertices.
func (b *bench) dense(scale int, weights bool) (input, error) {
	sparse, err := b.kronecker(scale, weights)
	if err != nil {
		return input{}, err
	}
	return b.input("dense-"+filepath.Base(sparse.path), func(path string) error {
		numbers, text := map[int]int{}, []byte(nil)
		number := func(id int) int {
			if _, known := numbers[id]; !known {
				numbers[id] = len(numbers)
			}
			return numbers[id]
		}
		err := sparse.each(func(from, to int, weight string) {
			text = append(bytes.TrimSpace(fmt.Appendln(text, number(from), number(to), weight)), '\n')
		})
		return errors.Join(err, os.WriteFile(path, text, 0o644))
	})
}

// each reads the edges. A weight is empty if there is none.
func (in input) each(visit func(from, to int, weight string)) error {
	file, err := os.Open(in.path)
	if err != nil {
		return err
	}
	defer file.Close()
	lines := bufio.NewScanner(file)
	for n := 1; lines.Scan(); n++ {
		fields := append(strings.Fields(lines.Text()), "", "", "")
		if strings.HasPrefix(fields[0], "#") {
			continue
		}
		from, badFrom := strconv.Atoi(fields[0])
		to, badTo := strconv.Atoi(fields[1])
		if badFrom != nil || badTo != nil {
			return fmt.Errorf("%s:%d: %q is not two integer ids", in.path, n, lines.Text())
		}
		visit(from, to, fields[2])
	}
	return lines.Err()
}

// scaled returns n at scale 20, and doubles with each step of the scale.
func (b *bench) scaled(n float64) int { return int(math.Ldexp(n, b.scale-20)) }

func (b *bench) gridSide() int { return int(math.Sqrt(float64(b.scaled(1e6)))) }

func (b *bench) grid(weights bool) (input, error) {
	side := b.gridSide()
	ids, err := b.input(fmt.Sprint("grid", side, ".v"), func(path string) error {
		var text []byte
		for id := range side * side {
			text = fmt.Appendln(text, id)
		}
		return os.WriteFile(path, text, 0o644)
	})
	if err != nil {
		return input{}, err
	}
	in, err := b.generated("grid", "--side", side, weights)
	in.vertices = ids.path
	return in, err
}

func (b *bench) generated(kind, flag string, size int, weights bool) (input, error) {
	name, args := fmt.Sprint(kind, size, ".el"), []string{b.bspctl(), "generate", kind, flag, strconv.Itoa(size)}
	if weights {
		name, args = fmt.Sprint(kind, size, ".wel"), append(args, "--weights")
	}
	return b.input(name, func(path string) error {
		_, err := execute(b.ctx, nil, append(args, "--output", path)...)
		return err
	})
}

// star has no triangle, so every vertex's clustering is 0.
func (b *bench) star(leaves int) (input, error) {
	return b.tree("star", leaves+1, func(i int) (int, int) { return 0, i })
}

// path has shuffled ids. It is one component, so every vertex's label is 0.
func (b *bench) path(vertices int) (input, error) {
	ids := rand.New(rand.NewPCG(1, 1)).Perm(vertices)
	return b.tree("path", vertices, func(i int) (int, int) { return ids[i-1], ids[i] })
}

// tree returns a graph with an edge for each vertex after the first, whose answer must be all zeros.
func (b *bench) tree(kind string, vertices int, edge func(i int) (int, int)) (input, error) {
	in, err := b.input(fmt.Sprint(kind, vertices, ".el"), func(path string) error {
		var text []byte
		for i := 1; i < vertices; i++ {
			from, to := edge(i)
			text = fmt.Appendln(text, from, to)
		}
		return os.WriteFile(path, text, 0o644)
	})
	in.known = func(a *answer) error {
		return errors.Join(same("vertices", float64(len(a.cells)), float64(vertices), 0), same("the sum of the values", a.sum(), 0, 0))
	}
	return in, err
}

// input makes a file unless an earlier run has. It reads it through, so no engine finds it cold.
func (b *bench) input(name string, write func(path string) error) (input, error) {
	in := input{path: filepath.Join(b.data, name)}
	if _, err := os.Stat(in.path); errors.Is(err, fs.ErrNotExist) {
		fmt.Fprintln(b.progress, "generating", in.path)
		draft := filepath.Join(b.scratch, name)
		if err := write(draft); err != nil {
			return in, err
		}
		if err := os.Rename(draft, in.path); err != nil {
			return in, err
		}
	}
	file, err := os.Open(in.path)
	if err != nil {
		return in, err
	}
	defer file.Close()
	text := bufio.NewReader(file)
	if _, err := fmt.Fscan(text, &in.source); err != nil {
		return in, fmt.Errorf("%s: %w", in.path, err)
	}
	_, err = io.Copy((*lineCounter)(&in.edges), text)
	return in, err
}

type lineCounter float64

func (c *lineCounter) Write(p []byte) (int, error) {
	*c += lineCounter(bytes.Count(p, []byte{'\n'}))
	return len(p), nil
}
