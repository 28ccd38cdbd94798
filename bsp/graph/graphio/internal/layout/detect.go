package layout

import "github.com/lockstep-bsp/lockstep/bsp/graph/graphio/internal/record"

// Head is the start of a file's text. Data ends with a line end.
type Head struct {
	Data []byte
	// Whole is set if the file has no more.
	Whole bool
}

// Detect gives the layout of a whitespace-separated list.
func Detect(head Head, req Request) (*Layout, error) {
	l := &Layout{
		Syntax:  record.Syntax{Separator: record.Blanks, Limit: MaxRow},
		Columns: Columns{Target: 1, Weight: None, Direction: None, Width: 2, Ragged: true},
		Format:  "edges", Comments: "#%",
	}
	if req.Vertices {
		l.Grammar, l.Target = VertexRows, None
		return l, nil
	}
	splitter := record.NewSplitter(l.Syntax)
	for at := 0; at < len(head.Data); {
		fields, next, _ := splitter.Split(head.Data, at)
		if at = next; len(fields) > 0 && !l.IsComment(fields) {
			l.Width = max(len(fields), 2)
			break
		}
	}
	if req.NeedWeights || req.WantWeights && l.Width > 2 {
		l.Weight = 2
	}
	return l, nil
}
