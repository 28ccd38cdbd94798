package load

import (
	"slices"

	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/data"
)

// Link gives vertices that have their Directory and ByKey the rest, given the global numbers of their mirrors. So
// a saved graph need not store what its parts would have to agree on. It is collective.
func Link(p *bsp.Peer, v *data.Vertices, mirrors []uint32) {
	l := newLoader(p, v)
	l.findMirrors([]*block{{ends: slices.Clone(mirrors)}})
	l.findKeys()
}

// Strength adds up the weights of a row as building it does.
func Strength(weights []float64) float64 { return total(weights) }

// RequireMapped is [Require] before a saved graph is opened. Its integer ids stay in the file, but any letters are
// copied. It is collective.
func RequireMapped(p *bsp.Peer, owned, known, letters int64, valueBytes int) error {
	if letters > 0 {
		letters += owned * ownedTextBytes
	}
	return require(p, letters+known*int64(knownBytes+valueBytes), false)
}
