package scan

import (
	"bytes"
	"fmt"
	"math"

	"github.com/lockstep-bsp/lockstep/bsp/graph/graphio/internal/layout"
	"github.com/lockstep-bsp/lockstep/bsp/internal/record"
)

const (
	// runFields is how many fields of a line are held at once. It is even, so that a weight stays with its neighbour.
	runFields = 4 << 10
	// fullBatch is the edges and vertices at which a batch goes out before its block ends.
	fullBatch = 64 << 10
	// MaxFlushes bounds how often that happens in a block, since each takes two bytes or more.
	MaxFlushes = layout.MaxList / fullBatch
)

// runs gives use the fields that have been cut from a line, and then the rest of it, a run at a time.
func (s *Scanner) runs(fields [][]byte, use func(fields [][]byte) error) error {
	for {
		err := use(fields)
		if b := s.batch; err == nil && len(b.Src)+len(b.Vertices)+len(b.Targets) >= fullBatch {
			err = s.flush(s.Finish(b))
		}
		if err != nil || !s.more {
			return err
		}
		if fields, s.next, s.more, err = s.splitter.SplitSome(s.data, s.next, runFields); err != nil {
			return err
		}
	}
}

func (s *Scanner) adjacencyLine(fields [][]byte) error {
	vertex := fields[0]
	if s.Lists.Colon {
		vertex = bytes.TrimSuffix(vertex, []byte(":"))
	}
	orphaned := s.missing.has(vertex)
	if !orphaned {
		if err := s.checkID(vertex); err != nil {
			return err
		}
		s.batch.Vertex(vertex)
	}
	return s.runs(fields[1:], func(ids [][]byte) error { return s.neighbours(vertex, orphaned, ids) })
}

func (s *Scanner) neighbours(vertex []byte, orphaned bool, ids [][]byte) error {
	for _, id := range ids {
		if string(id) == "#" {
			if s.more {
				s.next, s.more = record.NextLine(s.data, s.next), false
			}
			break
		}
		if len(id) == 0 {
			continue
		}
		var weight float64
		var err error
		if s.Lists.Weighted {
			colon := bytes.LastIndexByte(id, ':')
			if colon < 0 {
				return fmt.Errorf("the neighbour %s has no weight, but others are written as id:weight", record.Quote(id))
			}
			if s.Weight != layout.None {
				weight, err = s.weight(id[colon+1:])
			}
			id = id[:colon]
		}
		if s.missing.has(id) {
			s.tally.Missing++
			continue
		}
		if err == nil {
			err = s.checkID(id)
		}
		if err == nil && s.Numeric && !isInt(id) && bytes.ContainsAny(id, ",;:|[(") {
			err = fmt.Errorf("%s is not one neighbour; put blanks between them, and give a weight to all or none", record.Quote(id))
		}
		if err != nil {
			return err
		}
		if orphaned {
			s.tally.Missing++
			s.batch.Target(id)
			continue
		}
		if s.batch.Edge(vertex, id); s.Weight != layout.None {
			s.batch.Weights = append(s.batch.Weights, weight)
		}
	}
	return nil
}

// metisLine reads the neighbours of the next vertex. An edge is on the lines of both its ends: the lesser
// end emits it, and the two listings cancel out in the balance.
func (s *Scanner) metisLine(fields [][]byte) error {
	s.lists++
	vertex, vertices := s.lists, s.Declared.Sources
	if vertex > vertices {
		if len(fields) == 0 {
			return nil
		}
		return fmt.Errorf("the file declares %d vertices, but has more lines; for a plain list, pass --format edges", vertices)
	}
	s.tally.Lists++
	skip, numbers := s.Lists.Skip, 0
	return s.runs(fields, func(fields [][]byte) error {
		if numbers += len(fields); len(fields) < skip || s.Lists.Weighted && (len(fields)-skip)%2 != 0 {
			return fmt.Errorf("the line has %d numbers, which does not fit the weights that the first line declares", numbers)
		}
		fields, skip = fields[skip:], 0
		return s.metisNeighbours(vertex, fields)
	})
}

func (s *Scanner) metisNeighbours(vertex int64, fields [][]byte) error {
	b, step := s.batch, 1
	if s.Lists.Weighted {
		step = 2
	}
	for i := 0; i < len(fields); i += step {
		neighbour, err := s.vertexNumber(fields[i], s.Declared.Sources)
		if err != nil {
			return err
		}
		var weight float64
		if s.Weight != layout.None {
			if weight, err = s.weight(fields[i+1]); err != nil {
				return err
			}
		}
		switch {
		case neighbour < vertex:
			s.tally.Edges++
			s.tally.Balance -= fingerprint(neighbour, vertex, weight)
			continue
		case neighbour > vertex:
			s.tally.Balance += fingerprint(vertex, neighbour, weight)
		default:
			s.tally.Loops++
		}
		b.Src, b.Dst = append(b.Src, vertex), append(b.Dst, neighbour)
		if s.Weight != layout.None {
			b.Weights = append(b.Weights, weight)
		}
	}
	return nil
}

// fingerprint mixes an edge into 64 bits, the same on every machine.
func fingerprint(low, high int64, weight float64) uint64 {
	var h uint64
	for _, part := range [...]uint64{uint64(low), uint64(high), math.Float64bits(weight)} {
		h = (h ^ part) * 0x9e3779b97f4a7c15
		h ^= h >> 29
	}
	return h
}

// MetisLists counts the lines of a block that stand for a vertex, which are all but the comments.
func MetisLists(data []byte) int64 {
	if !bytes.ContainsRune(data, '%') && !bytes.ContainsRune(data, '\r') {
		return int64(bytes.Count(data, []byte("\n")))
	}
	var lists int64
	for at := 0; at < len(data); at = record.NextLine(data, at) {
		if !isMetisComment(data[at:]) {
			lists++
		}
	}
	return lists
}

func isMetisComment(line []byte) bool { return bytes.TrimLeft(line, " \t")[0] == '%' }
