// Package generate makes synthetic graphs. The same parameters always give the same bytes.
package generate

import (
	"context"
	"io"
	"iter"
	"math/rand/v2"
	"strconv"
)

// Edge joins two vertices, in no particular direction.
type Edge struct{ From, To uint32 }

// MaxSide is the side of the largest grid whose ids fit an [Edge].
const MaxSide = 1<<16 - 1

// Grid returns the edges of a square grid whose vertices are numbered row by row.
func Grid(side uint32) iter.Seq[Edge] {
	return func(yield func(Edge) bool) {
		for v := range side * side {
			if v%side < side-1 && !yield(Edge{v, v + 1}) || v/side < side-1 && !yield(Edge{v, v + side}) {
				return
			}
		}
	}
}

// Write writes one edge a line and returns their number. There is no header, and weights are whole numbers
// from 1 to 255, so that other engines read the file as it is.
func Write(ctx context.Context, w io.Writer, edges iter.Seq[Edge], weights bool, seed uint64) (count int64, err error) {
	const batch = 1 << 20
	random := rand.NewPCG(seed, weightStream)
	text := make([]byte, 0, batch+64)
	flush := func() error {
		if err := ctx.Err(); err != nil {
			return err
		}
		_, err := w.Write(text)
		text = text[:0]
		return err
	}
	for edge := range edges {
		text = append(strconv.AppendUint(text, uint64(edge.From), 10), ' ')
		text = strconv.AppendUint(text, uint64(edge.To), 10)
		if weights {
			text = strconv.AppendUint(append(text, ' '), 1+random.Uint64()%255, 10)
		}
		text = append(text, '\n')
		if count++; len(text) >= batch {
			if err := flush(); err != nil {
				return count, err
			}
		}
	}
	return count, flush()
}

// One seed feeds separate streams, so that asking for weights changes no edge.
const (
	edgeStream = iota + 1
	shuffleStream
	weightStream
	sizeStream
)
