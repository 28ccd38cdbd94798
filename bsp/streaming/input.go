package streaming

import (
	"iter"

	"github.com/lockstep-bsp/lockstep/bsp"
)

// batchSize is about how many bytes of lines go in a frame.
const batchSize = 64 << 10

// input reads a task's lines in batches.
type input struct {
	pull func() (bsp.Line, bool)
	stop func()
	// batch is the last one sent, whose lines the child may name in an error.
	batch []bsp.Line
}

// next returns a batch, with a line feed after each line. It is empty at the end of the input.
func (in *input) next(p *bsp.Peer, restart bool) (text []byte) {
	if restart || in.pull == nil {
		in.close()
		in.pull, in.stop = iter.Pull(p.Lines())
	}
	in.batch = in.batch[:0]
	for len(text) < batchSize {
		line, ok := in.pull()
		if !ok {
			break
		}
		in.batch, text = append(in.batch, line), append(append(text, line.Text...), '\n')
	}
	return text
}

// firsts lists the lines of the batch that begin a file.
func (in *input) firsts() []int {
	indices := []int{}
	for i, line := range in.batch {
		if line.First {
			indices = append(indices, i)
		}
	}
	return indices
}

func (in *input) close() {
	if in.stop != nil {
		in.stop()
	}
}
