package algo

import (
	"slices"

	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/graph"
)

// An inquiry has the owners of some vertices answer questions about them. It holds its buffers between calls.
type inquiry[Q, A any] struct {
	questions [][]Q
	replies   [][]A
	owners    []int
	answers   []A
}

// ask returns an answer to each question, good until the next call. The owner of the vertex that a question is about
// calls answer, on all its cores. It is collective.
func (q *inquiry[Q, A]) ask(g *graph.Graph, questions []Q, about func(Q) graph.Key, answer func([]Q, []A)) []A {
	p := g.Peer()
	reply := func(questions []Q, answers []A) []A {
		answers = slices.Grow(answers[:0], len(questions))[:len(questions)]
		g.Parallel((len(questions)+piece-1)/piece, func(_, i int) {
			from, to := i*piece, min((i+1)*piece, len(questions))
			answer(questions[from:to], answers[from:to])
		})
		return answers
	}
	if p.Size() == 1 {
		q.answers = reply(questions, q.answers)
		return q.answers
	}
	if q.questions == nil {
		q.questions, q.replies = make([][]Q, p.Size()), make([][]A, p.Size())
	}
	for task := range q.questions {
		q.questions[task] = q.questions[task][:0]
	}
	q.owners, q.answers = q.owners[:0], q.answers[:0]
	for _, question := range questions {
		task := g.Owner(about(question))
		q.questions[task], q.owners = append(q.questions[task], question), append(q.owners, task)
	}
	for task, asked := range bsp.AllToAll(p, q.questions) {
		q.replies[task] = reply(asked, q.replies[task])
	}
	replies, read := bsp.AllToAll(p, q.replies), make([]int, p.Size())
	for _, task := range q.owners {
		q.answers = append(q.answers, replies[task][read[task]])
		read[task]++
	}
	return q.answers
}
