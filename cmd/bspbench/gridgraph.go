package main

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strconv"
)

// gridGraphEngine is GridGraph's PageRank of one input, which is first cut into a grid of files in a folder.
func (b *bench) gridGraphEngine(in input, grid string, mebibytes int) (engine, error) {
	pairs := grid + ".bin"
	defer os.Remove(pairs)
	vertices, err := writeBothWays(in, pairs)
	if err == nil {
		// Four partitions is what its manual gives a graph of this size.
		_, err = execute(b.ctx, nil, filepath.Join(b.gridgraph, "preprocess"), "-i", pairs, "-o", grid, "-v", strconv.Itoa(vertices), "-p", "4", "-t", "0")
	}
	return engine{"GridGraph", func(task, string) (outcome, error) {
		e, err := execute(b.ctx, nil, filepath.Join(b.gridgraph, "pagerank"), grid, "20", fmt.Sprint(float64(mebibytes)/1024))
		if err != nil {
			return outcome{}, err
		}
		o := outcome{total: e.seconds, peak: e.peak, agrees: func(ours *answer) error { return gridGraphAgrees(grid, vertices, ours) }}
		o.compute, err = number(`pagerank took (\S+) seconds`, e.stdout)
		return o, err
	}}, err
}

// writeBothWays writes each edge, and its reverse, as two numbers of 32 bits. It returns the number after the last id.
func writeBothWays(in input, path string) (vertices int, err error) {
	file, err := os.Create(path)
	if err != nil {
		return 0, err
	}
	w := bufio.NewWriter(file)
	err = in.each(func(from, to int, _ string) {
		vertices = max(vertices, from+1, to+1)
		pair := binary.NativeEndian.AppendUint32(binary.NativeEndian.AppendUint32(w.AvailableBuffer(), uint32(from)), uint32(to))
		_, _ = w.Write(append(append(pair, pair[4:]...), pair[:4]...)) // Flush reports it.
	})
	return vertices, cmp.Or(err, w.Flush(), file.Close())
}

// gridGraphAgrees compares every rank. GridGraph's are float32, and have the mean 1.
func gridGraphAgrees(grid string, vertices int, ours *answer) error {
	ranks, err := os.ReadFile(filepath.Join(grid, "pagerank"))
	if err != nil || len(ranks) < 4*vertices {
		return cmp.Or(err, fmt.Errorf("%d bytes are too few for %d ranks", len(ranks), vertices))
	}
	for _, c := range ours.cells {
		theirs := float64(math.Float32frombits(binary.NativeEndian.Uint32(ranks[4*c.id:]))) / float64(len(ours.cells))
		if !near(c.value, theirs, 1e-2) {
			return same(fmt.Sprint("the rank of ", c.id), c.value, theirs, 0)
		}
	}
	return nil
}
