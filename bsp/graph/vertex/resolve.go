package vertex

import (
	"fmt"

	"github.com/lockstep-bsp/lockstep/bsp/graph"
)

// A ref is an address as a piece records it: a key, or one of the piece's uses of an id.
type ref uint64

const firstIDUse ref = 1 << 32

// An idUse is a use of an id, whose key is found when the superstep ends.
type idUse struct {
	id   ID
	by   graph.Vertex
	want want
	key  *Key // where an envelope waits for it
}

// want says what to do about an id that has no key.
type want uint8

const (
	optional want = iota // nothing
	needed               // as Job.CreateMissing says
	created
)

func (p *piece[V, M]) key(r ref) Key {
	if r >= firstIDUse {
		return p.keys[r-firstIDUse]
	}
	return Key(r)
}

// resolve finds the keys of all the ids that were mentioned, and makes room for the new ones. It is collective.
func (j *Job[V, M]) resolve() error {
	r := j.directory
	var idUses []idUse
	for i := range j.pieces {
		idUses = append(idUses, j.pieces[i].idUses...)
	}
	ids := make([]ID, len(idUses))
	for i, m := range idUses {
		ids[i] = m.id
	}
	keys := r.find(ids)
	var fresh []ID
	for i, m := range idUses {
		if keys[i] == NoKey && (m.want == created || m.want == needed && j.CreateMissing) {
			if m.id == "" {
				return fmt.Errorf("vertex %q would add a vertex with an empty id", r.id(m.by))
			}
			fresh = append(fresh, m.id)
		}
	}
	had := len(r.own)
	r.issue(fresh)
	for i, m := range idUses {
		if keys[i] != NoKey {
			continue
		}
		if key, ok := r.byID[m.id]; ok {
			keys[i] = key
		} else if m.want == needed {
			return fmt.Errorf("vertex %q has a message or an edge for %q, but the graph has no such vertex; "+
				"add it, or set the job's CreateMissing", r.id(m.by), m.id)
		}
	}
	for i, m := range idUses {
		if m.key != nil {
			*m.key = keys[i]
		}
	}
	for i := range j.pieces {
		n := len(j.pieces[i].idUses)
		j.pieces[i].keys, keys = keys[:n], keys[n:]
	}
	for _, key := range r.own[had:] {
		j.values = extend(j.values, r.size())
		j.inbox.extend(r.size())
		j.edges.replace(r.vertex(key), outward, nil)
		j.edges.replace(r.vertex(key), j.edges.back, nil)
	}
	return nil
}
