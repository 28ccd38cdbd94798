package vertex

import (
	"fmt"

	"github.com/lockstep-bsp/lockstep/bsp/graph"
)

// A ref is an address as a piece records it: a key, or one of the piece's uses of an id.
type ref uint64

const firstIDUse ref = 1 << 32

// An idUse is a use of an id that the task has not met before. Its key is found when the superstep ends.
type idUse struct {
	id   ID
	by   graph.Vertex
	want want
	key  Key
	to   *Key // of an envelope that waits for the key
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
		return p.idUses[r-firstIDUse].key
	}
	return Key(r)
}

func (j *Job[V, M]) idUses(yield func(*idUse) bool) {
	for i := range j.pieces {
		for k := range j.pieces[i].idUses {
			if !yield(&j.pieces[i].idUses[k]) {
				return
			}
		}
	}
}

// resolve finds the keys of all the ids that were mentioned, and makes room for the new ones. It is collective.
func (j *Job[V, M]) resolve() error {
	r := j.directory
	var ids []ID
	numbers := map[ID]Key{} // in ids, which stand in for the uses' keys until those are known
	for use := range j.idUses {
		var seen bool
		if use.key, seen = numbers[use.id]; !seen {
			use.key, numbers[use.id], ids = Key(len(ids)), Key(len(ids)), append(ids, use.id)
		}
	}
	keys := r.find(ids)
	var fresh []ID
	for use := range j.idUses {
		if keys[use.key] == NoKey && (use.want == created || use.want == needed && j.CreateMissing) {
			if use.id == "" {
				return fmt.Errorf("vertex %q would add a vertex with an empty id", r.id(use.by))
			}
			fresh = append(fresh, use.id)
		}
	}
	had := len(r.own)
	r.issue(fresh)
	for i, id := range ids {
		if keys[i] != NoKey {
			r.byID[id] = keys[i]
		} else if key, added := r.byID[id]; added {
			keys[i] = key
		}
	}
	for use := range j.idUses {
		if use.key = keys[use.key]; use.key == NoKey && use.want == needed {
			return fmt.Errorf("vertex %q has a message or an edge for %q, but the graph has no such vertex; "+
				"add it, or set the job's CreateMissing", r.id(use.by), use.id)
		} else if use.to != nil {
			*use.to = use.key
		}
	}
	for i := range j.pieces {
		if p := &j.pieces[i]; len(p.requests)+len(p.additions) == 0 {
			p.idUses = nil // There may have been one for each edge, and those ids will not be looked up again.
		}
	}
	for _, key := range r.own[had:] {
		j.values = extend(j.values, r.size())
		j.inbox.extend(r.size())
		j.edges.replace(r.vertex(key), outward, nil)
		j.edges.replace(r.vertex(key), j.edges.back, nil)
	}
	return nil
}
