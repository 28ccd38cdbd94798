package algo

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"hash/crc32"
	"slices"
	"strconv"
	"strings"

	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/graph"
	"github.com/lockstep-bsp/lockstep/bsp/graph/graphio"
	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/filter"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
)

// A keep leaves the vertices that pass a condition, or else the largest group with one value in a column.
type keep struct {
	given     wire.Setting
	condition *filter.Expr
	largest   string
	// uses has the column behind each name that it mentions, counted as [visible] lists them.
	uses []int
	// kept is its result, by owned vertex.
	kept []bool
}

// The columns that a keep sees before those of the result.
const (
	idColumn = iota
	kindColumn
	firstResult
)

func isKeep(s wire.Setting) bool { return s.Name == "keep" || s.Name == "keep-largest" }

func readKeep(settings []wire.Setting) (*keep, error) {
	switch other := slices.IndexFunc(settings, func(s wire.Setting) bool { return !isKeep(s) }); {
	case other >= 0:
		return nil, fmt.Errorf("a step starts with run, keep or keep_largest, and only one with run has other keys, such as %.80q", settings[other].Name)
	case len(settings) != 1:
		return nil, errors.New("a step has exactly one of run, keep and keep_largest")
	case settings[0].Name != "keep":
		return &keep{given: settings[0], largest: settings[0].Value}, nil
	}
	condition, err := filter.Parse(settings[0].Value)
	if err != nil {
		return nil, fmt.Errorf("keep: %w", err)
	}
	return &keep{given: settings[0], condition: condition}, nil
}

func (k *keep) mentions() (key string, names []string) {
	if k.condition == nil {
		return "keep_largest", []string{k.largest}
	}
	return "keep", k.condition.Columns()
}

// bind finds the columns that k mentions among those so far. A column that a later one will push to a longer name
// still goes by its own, and a table's column "kind" comes before the kinds of the ids. A stored column
// keeps its name in the result, but has no better claim to it here than a step that wanted the same.
func (k *keep) bind(before []heading) error {
	visible := slices.Concat([]heading{idColumn: {name: "id"}, kindColumn: {name: "kind"}}, before)
	key, names := k.mentions()
	k.uses = nil
	for _, name := range names {
		var all, rivals []string
		var exact, wanted []int
		for i, h := range visible {
			if all = append(all, h.name); h.name == name {
				exact = []int{i}
			} else if h.wanted == name {
				wanted, rivals = append(wanted, i), append(rivals, h.name)
			}
		}
		if exact != nil && visible[exact[0]].stored {
			rivals = append(rivals, "the input's own "+name)
		} else if exact != nil {
			rivals = nil
		}
		if len(rivals) > 1 {
			return fmt.Errorf(`%s: %.80q could be %s; give the step's column a name of its own, with as = "NAME", and use the one that you mean`,
				key, name, strings.Join(rivals, " or "))
		} else if exact == nil && wanted == nil {
			return fmt.Errorf("%s: there is no column %.80q at this step; there are %s", key, name, strings.Join(all, ", "))
		}
		k.uses = append(k.uses, append(exact, wanted...)[0])
	}
	return nil
}

// choose decides which vertices are kept, given the columns so far. It is collective.
func (k *keep) choose(g *graph.Graph, columns []graph.Column, mark byte) error {
	key, names := k.mentions()
	if slices.Contains(k.uses, kindColumn) && len(g.Kinds()) == 0 {
		return fmt.Errorf("%s: the vertices have no kind, since no [[edges]] has kinds", key)
	}
	var used []graph.Column
	for _, use := range k.uses {
		used = append(used, visibleColumn(g, columns, use))
		if c := used[len(used)-1].Cells(g, nil); c.Width > 0 {
			return fmt.Errorf("%s: the column %s holds vectors, which cannot be compared", key, c.Name)
		}
	}
	if k.kept = make([]bool, g.Owned()); k.condition == nil {
		keepLargest(g.Peer(), used[0].Cells(g, allOwned(g)), k.kept)
		return nil
	}
	condition, err := k.condition.Bind(names, mark)
	if err != nil {
		return fmt.Errorf("keep: %w", err)
	}
	const batch = 1 << 16 // vertices, so that a column of ids is never held as text all at once
	rest, cells, row := allOwned(g), make([]graphio.Column, len(used)), make([][]byte, len(used))
	for anyTask(g.Peer(), len(rest) > 0) {
		some := rest[:min(batch, len(rest))]
		for i, c := range used {
			cells[i] = c.Cells(g, some)
		}
		for at, v := range some {
			for i, c := range cells {
				row[i] = appendCell(row[i][:0], c, at, mark)
			}
			if k.kept[v], err = condition.Keeps(row); err != nil {
				return fmt.Errorf("keep, at vertex %q: %w", g.ID(v), err)
			}
		}
		rest = rest[len(some):]
	}
	return nil
}

func visibleColumn(g *graph.Graph, columns []graph.Column, i int) graph.Column {
	switch i {
	case idColumn:
		return graph.Labels("id", ownKeys(g))
	case kindColumn:
		all, kinds := g.Kinds(), make([]string, g.Owned())
		for v := range g.Owned() {
			if kinds[v] = all[0]; len(all) > 1 {
				kinds[v], _, _ = strings.Cut(g.ID(v), ":")
			}
		}
		return graph.Texts("kind", kinds)
	}
	return columns[i-firstResult]
}

// appendCell writes a cell as a file would have it.
func appendCell(text []byte, c graphio.Column, row int, mark byte) []byte {
	switch {
	case c.Nulls != nil && c.Nulls[row]:
		return text
	case c.Ints != nil:
		return strconv.AppendInt(text, c.Ints[row], 10)
	case c.Floats != nil:
		text = strconv.AppendFloat(text, c.Floats[row], 'g', -1, 64)
		if point := bytes.IndexByte(text, '.'); point >= 0 {
			text[point] = mark
		}
		return text
	}
	return append(text, c.Texts[row]...)
}

// keepLargest keeps the rows that have the commonest value, of which the least wins a tie. It is collective.
func keepLargest(p *bsp.Peer, c graphio.Column, kept []bool) {
	switch {
	case c.Ints != nil:
		keepCommonest(p, c.Ints, c.Nulls, kept)
	case c.Floats != nil:
		keepCommonest(p, c.Floats, c.Nulls, kept)
	default:
		keepCommonest(p, c.Texts, c.Nulls, kept)
	}
}

type headcount[T any] struct {
	Value T
	Count int64
}

func keepCommonest[T cmp.Ordered](p *bsp.Peer, values []T, nulls, kept []bool) {
	counts := map[T]int64{}
	for i, value := range values {
		if nulls == nil || !nulls[i] {
			counts[value]++
		}
	}
	// Each value is added up by one task, which every process must agree on.
	out := make([][]headcount[T], p.Size())
	for value, count := range counts {
		task := crc32.ChecksumIEEE(fmt.Append(nil, value)) % uint32(p.Size())
		out[task] = append(out[task], headcount[T]{value, count})
	}
	clear(counts)
	order := func(a, b headcount[T]) int {
		return cmp.Or(cmp.Compare(b.Count, a.Count), cmp.Compare(a.Value, b.Value))
	}
	var best headcount[T]
	for _, t := range slices.Concat(bsp.HandOver(p, out)...) {
		counts[t.Value] += t.Count
		if t.Count = counts[t.Value]; order(t, best) < 0 {
			best = t
		}
	}
	best = slices.MinFunc(bsp.AllGather(p, best), order)
	for i, value := range values {
		kept[i] = value == best.Value && (nulls == nil || !nulls[i])
	}
}
