package vertex_test

import (
	"cmp"
	"iter"
	"maps"
	"slices"

	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/sample"
	"github.com/lockstep-bsp/lockstep/bsp/graph/vertex"
)

// model is Pregel at its plainest: one goroutine, maps, and a message for each edge. It shares no code
// with the package, and follows the rules as the documentation states them.
type model[M any] struct {
	undirected, textIDs, createMissing bool
	combine                            func(a, b M) M
	weigh                              func(M, float64) M

	ids      []vertex.ID // by key
	keys     map[vertex.ID]vertex.Key
	vertices map[vertex.ID]*modelVertex[M]
	step     int

	sent                 []modelMessage[M]
	edgeRemovals, edges  []modelEdge
	removals             []vertex.ID
	additions            []modelMessage[int64]
	total, previousTotal int64
}

type modelMessage[M any] struct {
	to    vertex.ID
	value M
}

type modelEdge struct {
	from, to vertex.ID
	weight   float64
}

type modelVertex[M any] struct {
	*model[M]
	id      vertex.ID
	value   int64
	halted  bool
	out, in map[vertex.ID]float64
	inbox   []M
}

func (m *model[M]) load(g sample.Graph) {
	m.undirected, m.keys, m.vertices = g.Undirected, map[vertex.ID]vertex.Key{}, map[vertex.ID]*modelVertex[M]{}
	for _, id := range g.IDs {
		_, isInt := vertex.ID(id).Int()
		m.textIDs = m.textIDs || !isInt
		m.add(vertex.ID(id), 0)
	}
	m.number(len(g.IDs))
	out, _ := g.Rows(sample.Least)
	for from, row := range out {
		for to, weight := range row {
			m.link(modelEdge{m.ids[from], m.ids[to], weight})
		}
	}
}

func (m *model[M]) add(id vertex.ID, value int64) {
	if m.vertices[id] != nil {
		return
	}
	v := &modelVertex[M]{model: m, id: id, value: value, out: map[vertex.ID]float64{}, in: map[vertex.ID]float64{}}
	if m.vertices[id] = v; m.undirected {
		v.in = v.out
	}
	if _, known := m.keys[id]; !known {
		m.ids = append(m.ids, id)
	}
}

// number gives keys to the last n ids.
func (m *model[M]) number(n int) {
	first := len(m.ids) - n
	slices.SortFunc(m.ids[first:], func(a, b vertex.ID) int { return compareIDs(a, b, m.textIDs) })
	for i, id := range m.ids[first:] {
		m.keys[id] = vertex.Key(first + i)
	}
}

func compareIDs(a, b vertex.ID, text bool) int {
	x, aIsInt := a.Int()
	y, bIsInt := b.Int()
	switch {
	case text || !aIsInt && !bIsInt:
		return cmp.Compare(a, b)
	case aIsInt && bIsInt:
		return cmp.Compare(x, y)
	case aIsInt:
		return -1
	}
	return 1
}

func (m *model[M]) link(e modelEdge) {
	if from, to := m.vertices[e.from], m.vertices[e.to]; from != nil && to != nil {
		from.out[e.to], to.in[e.from] = e.weight, e.weight
	}
}

func (m *model[M]) active() (active []*modelVertex[M]) {
	for _, id := range m.ids {
		if v := m.vertices[id]; v != nil && (!v.halted || len(v.inbox) > 0) {
			active = append(active, v)
		}
	}
	return active
}

func (m *model[M]) superstep(compute func(v *modelVertex[M], messages []M)) {
	for _, v := range m.active() {
		messages := v.inbox
		v.halted, v.inbox = false, nil
		compute(v, messages)
	}
	m.mutate()
	for _, message := range m.sent {
		if v := m.vertices[message.to]; v != nil && m.combine != nil && len(v.inbox) > 0 {
			v.inbox[0] = m.combine(v.inbox[0], message.value)
		} else if v != nil {
			v.inbox = append(v.inbox, message.value)
		}
	}
	m.sent, m.edgeRemovals, m.edges, m.removals, m.additions = nil, nil, nil, nil, nil
	m.step, m.previousTotal, m.total = m.step+1, m.total, 0
}

func (m *model[M]) mutate() {
	for _, e := range m.edgeRemovals {
		if from, to := m.vertices[e.from], m.vertices[e.to]; from != nil && to != nil {
			delete(from.out, e.to)
			delete(to.in, e.from)
		}
	}
	for _, id := range m.removals {
		if v := m.vertices[id]; v != nil {
			for to := range v.out {
				delete(m.vertices[to].in, id)
			}
			for from := range v.in {
				delete(m.vertices[from].out, id)
			}
			delete(m.vertices, id)
		}
	}
	known := len(m.ids)
	for _, a := range m.additions {
		m.add(a.to, a.value)
	}
	if m.createMissing {
		for _, message := range m.sent {
			m.add(message.to, 0)
		}
		for _, e := range m.edges {
			m.add(e.from, 0)
			m.add(e.to, 0)
		}
	}
	m.number(len(m.ids) - known)
	for _, e := range slices.Backward(m.edges) {
		m.link(e)
	}
}

func (m *model[M]) idOf(a vertex.Address) vertex.ID {
	if key, ok := a.(vertex.Key); ok {
		return m.ids[key]
	}
	return a.(vertex.ID)
}

func (m *model[M]) inKeyOrder(row map[vertex.ID]float64) iter.Seq2[vertex.Key, float64] {
	return func(yield func(vertex.Key, float64) bool) {
		for _, id := range slices.SortedFunc(maps.Keys(row), func(a, b vertex.ID) int { return cmp.Compare(m.keys[a], m.keys[b]) }) {
			if !yield(m.keys[id], row[id]) {
				return
			}
		}
	}
}

func (m *model[M]) sendAlong(row map[vertex.ID]float64, message M) {
	for id, weight := range row {
		if m.weigh != nil {
			m.Send(id, m.weigh(message, weight))
		} else {
			m.Send(id, message)
		}
	}
}

func (m *model[M]) Superstep() int { return m.step }
func (m *model[M]) Vertices() int  { return len(m.vertices) }

func (m *model[M]) Send(to vertex.Address, message M) {
	m.sent = append(m.sent, modelMessage[M]{m.idOf(to), message})
}

func (m *model[M]) AddVertex(id vertex.ID, value int64) {
	m.additions = append(m.additions, modelMessage[int64]{id, value})
}

func (m *model[M]) RemoveVertex(a vertex.Address) { m.removals = append(m.removals, m.idOf(a)) }

func (m *model[M]) AddEdge(from, to vertex.Address, weight float64) {
	m.edges = append(m.edges, modelEdge{m.idOf(from), m.idOf(to), weight})
}

func (m *model[M]) RemoveEdge(from, to vertex.Address) {
	m.edgeRemovals = append(m.edgeRemovals, modelEdge{from: m.idOf(from), to: m.idOf(to)})
}

func (v *modelVertex[M]) ID() vertex.ID                       { return v.id }
func (v *modelVertex[M]) Key() vertex.Key                     { return v.keys[v.id] }
func (v *modelVertex[M]) VoteToHalt()                         { v.halted = true }
func (v *modelVertex[M]) OutDegree() int                      { return len(v.out) }
func (v *modelVertex[M]) InDegree() int                       { return len(v.in) }
func (v *modelVertex[M]) Out() iter.Seq2[vertex.Key, float64] { return v.inKeyOrder(v.out) }
func (v *modelVertex[M]) In() iter.Seq2[vertex.Key, float64]  { return v.inKeyOrder(v.in) }
func (v *modelVertex[M]) SendOut(message M)                   { v.sendAlong(v.out, message) }
func (v *modelVertex[M]) SendIn(message M)                    { v.sendAlong(v.in, message) }
