package scan

import (
	"bytes"
	"fmt"
	"math"

	"github.com/lockstep-bsp/lockstep/bsp/graph/graphio/internal/layout"
	"github.com/lockstep-bsp/lockstep/bsp/internal/record"
)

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
	for _, id := range fields[1:] {
		if string(id) == "#" {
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
	step := 1
	if s.Lists.Weighted {
		step = 2
	}
	if len(fields) < s.Lists.Skip || (len(fields)-s.Lists.Skip)%step != 0 {
		return fmt.Errorf("the line has %d numbers, which does not fit the weights that the first line declares", len(fields))
	}
	b := s.batch
	for i := s.Lists.Skip; i < len(fields); i += step {
		neighbour, err := s.vertexNumber(fields[i], vertices)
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
