package load

import (
	"fmt"

	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/data"
	"github.com/lockstep-bsp/lockstep/bsp/internal/memory"
	"github.com/lockstep-bsp/lockstep/bsp/internal/worker"
)

// What a worker needs when all edges are on disk, in bytes. The figures are measured, with room for garbage.
const (
	workerBytes = 24 << 20
	taskBytes   = 8 << 20
	// While ids are numbered: for each possible code of dense integers, and for each distinct id by its coding.
	// Each letter of a text comes on top.
	codeBytes, denseBytes, hashedBytes, textBytes = 8, 24, 80, 200
	// Once the graph stands: for each owned vertex by its id, and for each known one beside the program's values.
	ownedIntBytes, ownedTextBytes, knownBytes = 16, 24, 8
	// defaultValueBytes is what a program is taken to keep for each vertex unless it says.
	defaultValueBytes = 24
)

// limit returns the bytes past which a task's worker is stopped, or 0.
func limit(p *bsp.Peer) int64 { return (*worker.Task)(p).Config().Memory }

// farOver reports whether an estimate is so far over a limit that the job would only be stopped later, with less to say.
func farOver(need, limit int64) bool { return limit > 0 && need/4*3 > limit }

// requireVertices refuses a graph whose vertices do not fit in memory, given what the program keeps for each. It is collective.
func requireVertices(p *bsp.Peer, v *data.Vertices, valueBytes int) error {
	owned := int64(v.Owned()) * ownedIntBytes
	if v.Textual {
		owned = int64(v.Owned()) * ownedTextBytes
		for _, id := range v.Texts.IDs {
			owned += int64(len(id))
		}
	}
	return require(p, owned+int64(v.Known())*int64(knownBytes+valueBytes), false)
}

// RequireMapped is requireVertices before a saved graph is opened. Its integer ids stay in the file, but any letters are
// copied. It is collective.
func RequireMapped(p *bsp.Peer, owned, known, letters int64, valueBytes int) error {
	if letters > 0 {
		letters += owned * ownedTextBytes
	}
	return require(p, letters+known*int64(knownBytes+valueBytes), false)
}

// require adds up what the tasks of each worker need. Failed says that one has run out already. It is collective.
func require(p *bsp.Peer, need int64, failed bool) error {
	type claim struct {
		Need, Limit, Tasks int64
		Failed             bool
	}
	placement := (*worker.Task)(p).Config().Assignment.Placement
	workers := make([]claim, p.Size())
	for task, c := range bsp.AllGather(p, claim{Need: need, Limit: limit(p), Failed: failed}) {
		w := &workers[placement[task]]
		*w = claim{max(w.Need, workerBytes) + taskBytes + c.Need, c.Limit, w.Tasks + 1, w.Failed || c.Failed}
	}
	var most, has int64
	for _, w := range workers {
		if w.Failed {
			w.Need = max(w.Need, w.Limit+w.Limit/2)
		}
		if w.Tasks > 0 {
			most = max(most, w.Need/w.Tasks)
		}
		if w.Failed || farOver(w.Need, w.Limit) {
			has = w.Limit / w.Tasks
		}
	}
	if has == 0 {
		return nil
	}
	return memory.Shortage(fmt.Errorf("even with its edges on disk, the graph needs about %d MiB of memory for each task, and a task has %d MiB: "+
		"raise --memory, or use larger or more machines", most>>20+1, has>>20))
}

// survey counts the distinct ids that the task has read, and refuses a graph with too many. Integers that are
// dense enough index a table or a bitmap themselves, and the others are hashed. It is collective.
func (in *Intake) survey(p *bsp.Peer) error {
	blocks, cores := in.blocks(plain), p.Cores()
	size := 0
	for i := range in.scratch {
		size = max(size, int(in.scratch[i].greatest)+1)
	}
	dense := len(in.blocks(internedInt)) == 0 && size <= 2*countEnds(blocks)+leastBlock
	tables := int64(size) * codeBytes
	var ints int64
	if fits := limit(p) == 0 || tables < limit(p)/2; fits && dense {
		in.counts = countCodes(cores, blocks, size)
		for _, count := range in.counts {
			ints += int64(min(count, 1))
		}
	} else if fits && len(in.blocks(internedInt)) == 0 && size <= sparsest*countEnds(blocks) {
		in.sparse = new(listSparse(cores, blocks, size))
		ints = int64(len(in.sparse.ids))
	} else {
		in.internPlain(cores)
		ints, _ = in.ints.estimate()
	}
	numbering := ints * hashedBytes
	if dense {
		numbering = min(numbering, max(tables+ints*denseBytes, 2*tables-workerBytes))
	}
	texts, letters := in.texts.estimate()
	running := ints * (ownedIntBytes + knownBytes + int64(in.ValueBytes))
	if texts > 0 || in.kinds.bits > 0 {
		texts, letters = texts+ints, letters+ints*digits
		numbering, running = texts*textBytes+letters, texts*(ownedTextBytes+knownBytes+int64(in.ValueBytes))+letters
	}
	return require(p, max(numbering, running), in.overflowed())
}

// digits is about the length of an integer as text, with its kind.
const digits = 16

// outgrown returns the test of whether an interner's ids, at some bytes each, are far too many for the worker's memory.
func outgrown(p *bsp.Peer, each int64) func(ids, letters int64) bool {
	return func(ids, letters int64) bool {
		return farOver((ids*each+letters)*int64(tasksInWorker(p)), limit(p)) && memory.Own().Anonymous > limit(p)/2
	}
}

// overflowed reports whether the intake has given up, and only estimates how many ids there are.
func (in *Intake) overflowed() bool { return in.ints.sampling.Load() || in.texts.sampling.Load() }
