package algo

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/graph/internal/sample"
	"github.com/lockstep-bsp/lockstep/bsp/internal/checkpoint"
	"github.com/lockstep-bsp/lockstep/bsp/internal/solo"
	"github.com/lockstep-bsp/lockstep/bsp/internal/value"
	"github.com/lockstep-bsp/lockstep/bsp/internal/worker"
	"github.com/lockstep-bsp/lockstep/bsp/private/protocol"
	"github.com/lockstep-bsp/lockstep/bsp/storage"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
	"github.com/lockstep-bsp/lockstep/sync/group"
)

// saving runs a job on two tasks with a checkpoint at every superstep. Released may end an attempt.
type saving struct {
	solo.Job
	program worker.Program
}

func newSaving(t *testing.T, names string, random bool) *saving {
	job, err := Find(names)
	if err != nil {
		t.Fatal(err)
	}
	// A grid with every other row and column turned round, and a dense band, which SCC has to split.
	var edges strings.Builder
	ids := shuffled(400)
	for v := range 144 {
		for _, u := range []int{v/12*12 + (v+1+10*(v/12%2))%12, (v + 12 + 120*(v%2)) % 144, v * v % 144} {
			fmt.Fprintln(&edges, ids[v], ids[u], 1+(v+u)%9)
		}
	}
	for v := 144; v < 400; v++ {
		for u := v + 1; u < min(v+25, 400); u++ {
			fmt.Fprintln(&edges, ids[v], ids[u], 1)
		}
	}
	s := &saving{program: worker.Program{Run: func(t *worker.Task) error { return job.Program().Run((*bsp.Peer)(t)) }, Random: random}}
	s.Job = solo.Job{Store: new(solo.Memory), CheckpointFolder: "/c", Log: io.Discard, Spec: wire.JobSpec{
		Tasks: 2, CheckpointEvery: 1, OutputFormat: "tsv", Inputs: []storage.Input{{URL: sample.File(t, edges.String())}},
		Settings: []wire.Setting{{Name: "source", Value: "0"}, {Name: "iterations", Value: "3"}},
	}}
	s.Spec.Settings = slices.DeleteFunc(s.Spec.Settings, func(s wire.Setting) bool { return !heeds(job, s.Name) })
	if s.Splits, err = solo.Plan(t.Context(), s.Spec); err != nil {
		t.Fatal(err)
	}
	return s
}

func (s *saving) file(url string) []byte {
	data, _ := s.Store.(*solo.Memory).Files.Load(url)
	content, _ := data.([]byte) // A task that wrote nothing has no part.
	return content
}

func TestAKillInAnyStageResumesInThatStage(t *testing.T) {
	const names = "wcc,louvain,scc,kcore,pagerank"
	calm := newSaving(t, names, true)
	reports, err := calm.Attempt(t.Context(), calm.program, "/out")
	if err != nil {
		t.Fatal(err)
	}
	for kill := int64(1); kill <= reports[0].Superstep; kill++ {
		if testing.Short() && kill%16 != 0 {
			continue
		}
		s := newSaving(t, names, true)
		var redone []int64
		s.Released = func(r group.Release) error {
			if r.Epoch == 1 && r.Barrier == (group.Barrier{Superstep: kill, Kind: group.Save}) {
				return io.EOF
			} else if r.Epoch == 2 && r.Barrier.Kind == group.Step && r.Barrier.Superstep <= kill {
				redone = append(redone, r.Barrier.Superstep)
			}
			return nil
		}
		if _, err := s.Attempt(t.Context(), s.program, "/out"); !errors.Is(err, io.EOF) {
			t.Fatalf("got %v, want a kill after superstep %d", err, kill)
		}
		_, err := s.Attempt(t.Context(), s.program, "/out")
		if err != nil || len(redone) > 0 || !bytes.Equal(s.file("/out/part-00001"), calm.file("/out/part-00001")) {
			t.Fatalf("killed after superstep %d, it did %v again or gave other bytes: %v", kill, redone, err)
		}
	}
}

var record = flag.Bool("record", false, "record the state of new revisions in testdata/revisions")

// A release must never read the checkpoint of one whose state meant something else.
func TestARevisionStandsForOneKindOfState(t *testing.T) {
	for _, program := range algorithms() {
		// A program after it puts its result in a checkpoint too.
		names := program.Name + map[bool]string{false: ",degree", true: ",wcc"}[program.Name == "degree"]
		if hasRows(program.kernel.newStep()) {
			names = program.Name
		}
		s, sum := newSaving(t, names, false), uint64(0)
		s.Released = func(r group.Release) error {
			if r.Barrier.Kind != group.Save {
				return nil
			}
			part := r.Parts[0]
			f, err := checkpoint.Open(s.file("/c/"+protocol.CheckpointPrefix(1, r.Barrier.Superstep)+"t0"), checkpoint.Digest{Size: part.Size, Checksum: part.Checksum})
			if err == nil {
				sum = value.Mix(sum, value.Digest(&f.Loop, &f.Turn, new(f.Digests["its state"])))
			}
			return err
		}
		if _, err := s.Attempt(t.Context(), s.program, "/out"); err != nil {
			t.Fatalf("%s: %v", program.Name, err)
		}
		path, revision := "testdata/revisions/"+program.Name, fmt.Sprint(program.revision, " ")
		known, _ := os.ReadFile(path) // A new program has none.
		switch now := fmt.Sprintf("%s%#x\n", revision, sum); {
		case now == string(known):
		case strings.HasPrefix(string(known), revision):
			t.Errorf("the checkpoints of %s have changed: raise its revision, and run this test with -record", program.Name)
		case !*record:
			t.Errorf("%s has a new revision: run this test with -record", program.Name)
		default:
			if err := os.WriteFile(path, []byte(now), 0o644); err != nil {
				t.Error(err)
			}
		}
	}
}
