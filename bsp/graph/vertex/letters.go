package vertex

import (
	"cmp"
	"slices"

	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/graph"
)

// A post is a send that no carrier takes. It becomes a letter for each receiver.
type post[M any] struct {
	from    graph.Vertex
	to      ref
	message M
}

type letter[M any] struct {
	From, To Key
	Message  M
}

// leastShare is the number of letters that are worth waking another core for.
const leastShare = 1 << 12

// A bundle is the posts of one vertex.
type bundle[V, M any] struct {
	from  Key
	posts []post[M]
	piece *piece[V, M]
}

// exchangeLetters returns the letters for this task, in order of their senders' keys unless there is a
// combiner. They are good until the next collective, which this is too.
func (j *Job[V, M]) exchangeLetters() []letter[M] {
	p := j.roster.g.Peer()
	j.fillOutbox(j.bundles())
	lists := bsp.AllToAll(p, j.outbox)
	if j.inbox.combine != nil && len(lists) > 1 {
		return slices.Concat(lists...)
	}
	return merge(lists)
}

// bundles sorts the senders rather than the letters, of which there are many more.
func (j *Job[V, M]) bundles() (bundles []bundle[V, M]) {
	for i := range j.pieces {
		for posts := j.pieces[i].posts; len(posts) > 0; {
			n := 1
			for n < len(posts) && posts[n].from == posts[0].from {
				n++
			}
			bundles, posts = append(bundles, bundle[V, M]{j.roster.key(posts[0].from), posts[:n], &j.pieces[i]}), posts[n:]
		}
	}
	if j.inbox.combine == nil {
		slices.SortFunc(bundles, func(a, b bundle[V, M]) int { return cmp.Compare(a.from, b.from) })
	}
	return bundles
}

// fillOutbox goes over shares of the bundles twice: to count each share's letters for each task, and then
// to write them in their places.
func (j *Job[V, M]) fillOutbox(bundles []bundle[V, M]) {
	r, tasks := j.roster, j.roster.g.Peer().Size()
	next := make([][]int, min(16*r.g.Cores(), 1+len(bundles)/64))
	inShares := func(write bool) {
		r.g.Parallel(len(next), func(_, i int) {
			counts, row := extend(slices.Clone(next[i]), tasks), []edge(nil)
			for _, b := range bundles[i*len(bundles)/len(next) : (i+1)*len(bundles)/len(next)] {
				row = j.unbundle(b, row, func(to Key, message M) {
					task := r.owner(to)
					if write {
						j.outbox[task][counts[task]] = letter[M]{b.from, to, message}
					}
					counts[task]++
				})
			}
			next[i] = counts
		})
	}
	inShares(false)
	j.outbox = extend(j.outbox, tasks)
	for task, list := range j.outbox {
		size := 0
		for _, counts := range next {
			counts[task], size = size, size+counts[task]
		}
		j.outbox[task] = slices.Grow(list[:0], size)[:size]
		r.g.Peer().Activity(0, int64(size))
	}
	inShares(true)
}

// unbundle calls send for each receiver of each post. Row is scratch space, which it returns.
func (j *Job[V, M]) unbundle(b bundle[V, M], row []edge, send func(Key, M)) []edge {
	for _, post := range b.posts {
		if post.to < alongEdges || post.to >= firstMention {
			send(b.piece.key(post.to), post.message)
			continue
		}
		row = j.edges.appendRow(row[:0], post.from, direction(post.to-alongEdges))
		for _, e := range row {
			if weigh := j.inbox.weigh; weigh != nil {
				send(e.Other, weigh(post.message, e.Weight))
			} else {
				send(e.Other, post.message)
			}
		}
	}
	return row
}

// merge joins lists that are each in order of sender. No sender is in two of them.
func merge[M any](lists [][]letter[M]) []letter[M] {
	if len(lists) == 1 {
		return lists[0]
	}
	a, b := merge(lists[:len(lists)/2]), merge(lists[len(lists)/2:])
	if len(a) == 0 {
		return b
	} else if len(b) == 0 {
		return a
	}
	both := make([]letter[M], 0, len(a)+len(b))
	for len(a) > 0 && len(b) > 0 && a[len(a)-1].From > b[0].From {
		if a[0].From < b[0].From {
			both, a = append(both, a[0]), a[1:]
		} else {
			both, b = append(both, b[0]), b[1:]
		}
	}
	return append(append(both, a...), b...)
}
