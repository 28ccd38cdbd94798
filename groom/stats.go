package groom

import (
	"errors"

	"github.com/lockstep-bsp/lockstep/bsp/private/protocol"
)

// Stats are a groom's figures for monitoring.
type Stats struct {
	Slots int
	// Workers and Tasks are those running now.
	Workers, Tasks int
	// Launched and Failed count workers since the groom started.
	Launched, Failed int64
}

// Stats returns the current figures.
func (g *GroomServer) Stats() Stats {
	g.mu.Lock()
	defer g.mu.Unlock()
	s := g.stats
	s.Slots = g.info.Slots
	for _, a := range g.attempts {
		if a.status().State < protocol.Done {
			s.Workers++
			s.Tasks += len(a.Splits)
		}
	}
	return s
}

// Health returns why the groom cannot be given work, or nil.
func (g *GroomServer) Health() error {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.contact.trouble == nil && !g.contact.registered {
		return errors.New("no leader has answered yet")
	}
	return g.contact.trouble
}
