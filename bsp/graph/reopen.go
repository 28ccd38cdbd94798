package graph

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/data"
	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/load"
	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/saved"
	"github.com/lockstep-bsp/lockstep/bsp/internal/worker"
)

// A job that takes checkpoints may keep what it has built beside them, as the parts of a saved graph. A recovery opens
// those if it can, and otherwise reads the tables again.

// copyKey tells the loads of one program apart, but for their partitioners.
func (in *input) copyKey() []byte {
	key, _ := json.Marshal(in.given) // Tables are plain data.
	for _, o := range in.views {
		key = fmt.Append(key, o.Weights, o.form(), o.Partition != nil)
	}
	return fmt.Append(key, in.saving(), in.withColumns)
}

// offerCopy leaves it to the worker whether and when a copy pays. It is collective.
func (in *input) offerCopy(took time.Duration) {
	content, size := saved.Content{Source: in.Source, Columns: in.columns}, 12*int64(in.bases[0].Owned())
	for _, g := range in.bases {
		content.Rows = append(content.Rows, saved.RowsOf(g))
		for _, r := range slices.Compact([]*data.Rows{g.Out, g.In}) {
			size += int64(8*len(r.Offsets) + 4*len(r.Targets) + 8*len(r.Weights))
		}
	}
	p := in.p
	(*worker.Task)(p).OfferCopy(in.copyKey(), bsp.AllReduce(p, size, bsp.Max), bsp.AllReduce(p, took, bsp.Max),
		func(w io.Writer, identity string) error { return saved.WriteAs(p, w, content, identity) })
}

// reopen reports whether every task has opened its copy. It is collective.
func (in *input) reopen() bool {
	task, before := (*worker.Task)(in.p), in.Source
	content, release := task.ReadCopy(in.copyKey())
	if onAnyTask(in.p, content == nil) {
		release()
		return false
	}
	if err := in.openCopy(content); err != nil {
		in.Source, in.bases, in.columns = before, nil, nil
		if in.p.Rank() == 0 {
			task.Log("reading the input again, since the copy of the graph is of no use: " + err.Error())
		}
		release()
		return false
	}
	task.NoteReopened()
	dependOnLayout(in.p, in.bases)
	return true
}

func (in *input) openCopy(content []byte) error {
	g, err := saved.Open(in.p, []saved.Piece{{URL: fmt.Sprint("that of task ", in.p.Rank()), Bytes: content, To: 1}})
	if err != nil {
		return err
	}
	in.Source = g.Source
	forms, fits := load.Bases(in.forms()), g.InPlace
	for i, form := range forms {
		fits = fits && len(forms) == len(g.Rows) && g.Yields(i, form)
	}
	if !fits {
		return errOtherLoad
	}
	v, err := g.Vertices(in.ValueBytes)
	if err != nil {
		return err
	}
	if partition := in.partition(); partition != nil {
		v.Ints.Partition, v.Texts.Partition = partition, partition
		for u := data.Vertex(0); u < v.Owned() && fits; u++ {
			fits = partition(v.ID(u), in.p.Size()) == in.p.Rank()
		}
		if onAnyTask(in.p, !fits) {
			return errOtherLoad
		}
	}
	return in.useInPlace(g, v, func(base int) int { return base })
}

var errOtherLoad = errors.New("it has another layout")
