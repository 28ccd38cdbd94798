package attempt

import (
	"github.com/lockstep-bsp/lockstep/bsp/private/pack"
	"github.com/lockstep-bsp/lockstep/bsp/private/protocol"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
)

// maxStagesSize bounds what a job's stages add to the log.
const maxStagesSize = 32 << 10

// preview joins the tasks' previews as their parts are joined. It is nil until all have finished.
func preview(tasks []*protocol.TaskReport) *wire.Preview {
	var joined wire.Preview
	for rank, task := range tasks {
		switch {
		case task == nil || task.Preview == nil:
			return nil
		case rank == 0:
			joined = *task.Preview
		default:
			text := task.Preview.Text
			joined.Text += text[:min(len(text), max(0, wire.MaxPreviewText-len(joined.Text)))]
			joined.Size += task.Preview.Size
		}
	}
	if !fits(joined, wire.MaxPreviewSize) { // Package bsp sends none so large, but a worker is anyone's program.
		return nil
	}
	return &joined
}

// stages returns as many of a job's stages as the log has room for.
func stages(all []wire.Stage) []wire.Stage {
	for !fits(all, maxStagesSize) {
		all = all[:len(all)/2]
	}
	return all
}

func fits(v any, size int) bool {
	packed, err := pack.Marshal(v)
	return err == nil && len(packed) <= size
}
