package graph

import (
	"math"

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
			top := g.bestBy(c, result.PageRows)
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
			preview.Pictures = append(preview.Pictures, g.drawGroups(c)...)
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
		picture, _ := g.groupsIn(c).largest(c.name, result.PreviewRows)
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
