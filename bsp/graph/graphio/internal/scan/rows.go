package scan

import (
	"errors"

	"github.com/lockstep-bsp/lockstep/bsp/graph/graphio/internal/layout"
)

func (s *Scanner) row(fields [][]byte) error {
	if err := s.checkID(fields[0]); err != nil {
		return err
	}
	if s.Grammar == layout.VertexRows {
		s.batch.Vertex(fields[0])
		return nil
	}
	if len(fields) < 2 {
		return errors.New("an edge needs two ids, but the line has one")
	}
	if s.Weight != layout.None {
		if len(fields) <= s.Weight {
			return errors.New("the edge has no weight")
		}
		if err := s.addWeight(fields[s.Weight]); err != nil {
			return err
		}
	}
	s.batch.Edge(fields[0], fields[1])
	s.tally.Edges++
	return s.checkID(fields[1])
}
