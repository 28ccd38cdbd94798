package graph

import (
	"math"
	"slices"

	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/result"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
)

// A look is what tells a person most about a column.
type look uint8

const (
	plain    look = iota
	ranked        // its highest values
	measured      // those, and its spread
	levelled      // its spread
	grouped       // the sizes of its groups
	linked        // those, and the edges between the groups
)

// Show chooses what the job's page has of a result with a row for each vertex: a few rows of the table, if any, and a
// picture of each of the drawn columns, of the sort that its constructor finds telling. A page has one result, so only the
// first call counts, and [Graph.Write] makes it for a program that has not. It is collective, and does nothing in
// a job without a page.
func (g *Graph) Show(table []Column, drawn ...Column) {
	if !g.beginsToShow() {
		return
	}
	preview, keys := g.draw(drawn)
	if len(table) == 0 {
		preview.By = ""
		result.SetPreview(g.peer, preview)
		return
	}
	if preview.By == "" {
		for key := range min(result.PageRows, g.Vertices()) {
			keys = append(keys, Key(key))
		}
	}
	preview.Rows, preview.Size = result.Text(gather(g, keys, table)), int64(g.Vertices())
	result.SetPreview(g.peer, preview)
}

// ShowPath is [Graph.Show] for the rows that [Graph.WritePath] writes. The pictures are still of all vertices.
func (g *Graph) ShowPath(path []Key, table []Column, drawn ...Column) {
	if !g.beginsToShow() {
		return
	}
	preview, _ := g.draw(drawn)
	preview.Rows = result.Text(gather(g, path[:min(len(path), result.PageRows)], table))
	preview.Size, preview.By = int64(len(path)), ""
	result.SetPreview(g.peer, preview)
}

// showRows is for rows that are not vertices. What they measure, if anything, is in their last column.
func (g *Graph) showRows(rows result.Table, last Column) {
	if !g.beginsToShow() {
		return
	}
	preview := wire.Preview{Rows: result.Head(g.peer, rows, result.PageRows), Size: bsp.AllReduce(g.peer, int64(rows.Rows), bsp.Sum)}
	if last.spread != nil {
		picture := last.spread(g.peer, rows.Rows, nil, false)
		picture.Kind, picture.Column = wire.RowSpread, last.name
		preview.Pictures = append(preview.Pictures, picture)
	}
	result.SetPreview(g.peer, preview)
}

func (g *Graph) beginsToShow() bool {
	g.peer.Phase(bsp.Write)
	return g.peer.Err() == nil && result.WantsPreview(g.peer)
}

// draw also returns the best vertices by the first column that ranks them, which it names in the preview.
func (g *Graph) draw(columns []Column) (preview wire.Preview, leaders []Key) {
	for _, c := range columns {
		g.budget().Pace()
		if c.look == ranked || c.look == measured && preview.By == "" {
			top := best(g, c.merit(g), result.PageRows)
			if preview.By == "" {
				preview.By, leaders = c.name, keysOf(top)
			}
			if c.look == ranked {
				preview.Pictures = append(preview.Pictures, g.ranking(c, top))
			}
		}
		switch c.look {
		case measured, levelled:
			preview.Pictures = append(preview.Pictures, g.spreadOf(c))
		case grouped, linked:
			preview.Pictures = append(preview.Pictures, g.groupsOf(c)...)
		}
	}
	return preview, leaders
}

// brief gives the first task the lines that a person is shown in place of a table. It is collective.
func (g *Graph) brief(columns []Column) [][]string {
	switch c := columns[0]; {
	case c.look == levelled && g.Vertices() > result.PreviewRows:
		return result.Counted(g.spreadOf(c))
	case c.look == grouped || c.look == linked:
		home, sizes := g.sizesOf(c)
		picture, _ := home.largest(c.name, sizes, result.PreviewRows)
		return result.Counted(picture)
	}
	return result.Text(gather(g, Top(g, columns[0], result.PreviewRows), columns))
}

func (g *Graph) ranking(c Column, top []rival) wire.Picture {
	picture := wire.Picture{Kind: wire.Ranking, Column: c.name, Of: int64(g.Vertices())}
	for i, row := range result.Text(gather(g, keysOf(top), []Column{c}))[1:] {
		bar := wire.Bar{Label: row[0], Text: row[1]}
		if math.Abs(top[i].Merit) <= math.MaxFloat64 {
			bar.Value = top[i].Merit
		}
		picture.Bars = append(picture.Bars, bar)
	}
	return picture
}

func (g *Graph) spreadOf(c Column) wire.Picture {
	picture := c.spread(g.peer, int(g.Owned()), c.origin, c.look == measured)
	picture.Column = c.name
	return picture
}

// groupsOf draws the largest groups of a column of labels, and either their links or the sizes of all groups.
func (g *Graph) groupsOf(c Column) []wire.Picture {
	home, sizes := g.sizesOf(c)
	largest, labels := home.largest(c.name, sizes, result.PageRows)
	sizes = slices.DeleteFunc(sizes, func(size int64) bool { return size == 0 })
	all := result.Spread(g.peer, sizes, math.Inf(1), true)
	all.Kind, all.Column, largest.Of = wire.Sizes, c.name, all.Of
	rest := bsp.AllReduce(g.peer, sumOf(sizes), bsp.Sum)
	for _, bar := range largest.Bars {
		rest -= int64(bar.Value)
	}
	if rest > 0 {
		largest.Rest = []wire.Bar{{Label: "others", Value: float64(rest)}}
	}
	if c.look == linked && len(labels) > 1 {
		largest.Links = g.linksAmong(labels, c)
	} else if rest > 0 {
		return []wire.Picture{largest, all}
	}
	return []wire.Picture{largest}
}

func sumOf(sizes []int64) (total int64) {
	for _, size := range sizes {
		total += size
	}
	return total
}

// sizesOf returns the graph whose vertices a column's labels are, and how many of g's vertices have each as theirs.
func (g *Graph) sizesOf(c Column) (home *Graph, sizes []int64) {
	if c.home == nil {
		return g, g.GroupSizes(c.labels)
	}
	counted := Fill(c.home, NoKey)
	for _, v := range c.origin {
		counted[v] = c.labels[v]
	}
	return c.home, c.home.GroupSizes(counted)
}

// largest draws the n largest groups for the first task, and gives every task their labels.
func (g *Graph) largest(name string, sizes []int64, n int) (wire.Picture, []Key) {
	top := best(g, func(v Vertex) float64 { return float64(sizes[v]) }, n)
	top = slices.DeleteFunc(top, func(r rival) bool { return r.Merit == 0 })
	picture := wire.Picture{Kind: wire.Groups, Column: name}
	for i, row := range result.Text(gather(g, keysOf(top), nil))[1:] {
		picture.Bars = append(picture.Bars, wire.Bar{Label: row[0], Value: top[i].Merit})
	}
	return picture, keysOf(top)
}

// linksAmong counts the edges between the groups with some labels, largest first; see [wire.Picture.Links]. Each
// is counted from its end in the smaller group, so the largest group, which often has most edges, is never read.
func (g *Graph) linksAmong(labels []Key, c Column) [][]int64 {
	const none = result.PageRows
	type counts [none][none + 1]int64
	group := make([]uint8, g.Known())
	g.Chunks(func(_ int, from, to Vertex) {
		for v := from; v < to; v++ {
			at := v
			if c.home != nil {
				at = c.origin[v]
			}
			group[v] = min(uint8(slices.Index(labels, c.labels[at])), none) // -1 becomes 255
		}
	})
	Mirror(g, group)
	perCore, ways := make([]counts, g.Cores()), slices.Compact([]*Rows{g.Out, g.In})
	g.Chunks(func(core int, from, to Vertex) {
		for _, rows := range ways {
			for v := from; v < to; v++ {
				if own := group[v]; own != 0 && own != none {
					links := &perCore[core][own]
					for _, u := range rows.Of(v) {
						links[group[u]]++
					}
				}
			}
		}
	})
	add := func(a, b counts) counts {
		for i := range a {
			for j := range a[i] {
				a[i][j] += b[i][j]
			}
		}
		return a
	}
	for _, other := range perCore[1:] {
		perCore[0] = add(perCore[0], other)
	}
	all, links := bsp.AllReduce(g.peer, perCore[0], add), make([][]int64, len(labels))
	for i := range links {
		links[i] = all[i][:i]
	}
	return links
}
