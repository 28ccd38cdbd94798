package groom

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/private/machine"
	"github.com/lockstep-bsp/lockstep/bsp/private/must"
	"github.com/lockstep-bsp/lockstep/bsp/private/protocol"
	"github.com/lockstep-bsp/lockstep/bsp/private/rpc"
	"github.com/lockstep-bsp/lockstep/bsp/storage"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
)

const mib = 1 << 20

func init() {
	// It holds so many MiB, or has a child that does, or maps a file.
	programs["hold"] = func(p *bsp.Peer) error {
		var held []byte
		switch how, what := p.Args()[0], p.Args()[1]; how {
		case "itself":
			held = []byte(strings.Repeat("x", must.Get(strconv.Atoi(what))*mib))
		case "child":
			must.Get(0, exec.Command("sh", "-c", fmt.Sprintf("x=$(head -c $((%s<<20)) /dev/zero | tr '\\0' x); sleep 600; echo $x", what)).Start())
		case "file":
			held = must.Get(syscall.Mmap(int(must.Get(os.Open(what)).Fd()), 0, 128*mib, syscall.PROT_READ, syscall.MAP_SHARED))
			p.Count("sum", int64(slices.Max(held)))
		}
		p.Count("collector", debug.SetMemoryLimit(-1))
		<-p.Context().Done()
		runtime.KeepAlive(held)
		return nil
	}
	programs["starve"] = func(p *bsp.Peer) error {
		_, err := p.Output().Write(make([]byte, 1<<47))
		return err
	}
}

func holding(a protocol.AttemptReport) bool {
	return len(a.Tasks) > 0 && a.Tasks[0].Counters["collector"] > 0
}

func TestWhoEndsWhenMemoryIsShort(t *testing.T) {
	free := func(used, share int64) load { return load{used: used, allowance: allowance{share: share}} }
	asked := func(used, share int64) load { return load{used: used, allowance: allowance{share, true}} }
	for name, c := range map[string]struct{ loads, want []load }{
		"past its share, with room":      {[]load{free(90, 25), free(10, 25)}, nil},
		"furthest over, not the largest": {[]load{free(60, 50), free(45, 25)}, []load{free(45, 25)}},
		"past what it asked for":         {[]load{asked(30, 25)}, []load{asked(30, 25)}},
		"whose end makes room":           {[]load{asked(30, 25), free(80, 25)}, []load{asked(30, 25)}},
		"a promise is kept":              {[]load{asked(89, 90), free(20, 50)}, []load{free(20, 50)}},
		"one is not enough":              {[]load{free(70, 25), free(60, 25), free(50, 25)}, []load{free(70, 25), free(60, 25)}},
	} {
		if got := overloads(c.loads, 100); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}

func TestAWorkersBudget(t *testing.T) {
	for name, c := range map[string]struct {
		asked        int64
		slots        int
		limits       machine.Limits
		embedded     *Embedded
		most, budget int64
	}{
		"its share by slots":      {most: 800, budget: 200},
		"its one slot, if packed": {slots: 1, most: 800, budget: 100},
		"what it asked for":       {asked: 300, most: 600, budget: 600},
		"all, when embedded":      {embedded: new(Embedded), most: 800, budget: 800},
		"no more than exists":     {asked: 300, limits: machine.Limits{Shared: 700, Process: 500}, most: 500, budget: 500},
	} {
		g := &GroomServer{info: protocol.GroomInfo{Slots: 8, Memory: 800}, limits: c.limits, embedded: c.embedded}
		most, budget := g.grant(g.allowanceOf(&protocol.Assignment{Spec: wire.JobSpec{Memory: c.asked}, Slots: c.slots, Splits: make([]storage.Split, 2)}))
		if most != c.most || budget != c.budget {
			t.Errorf("%s: got %d within %d, want %d within %d", name, budget, most, c.budget, c.most)
		}
	}
}

func TestAGroomsMemoryHoldsAllItsWorkersButNotTheirMappedFiles(t *testing.T) {
	if runtime.GOOS != "linux" || raceDetector() {
		t.Skip("the figures are those of Linux, without the race detector's own memory")
	}
	r := newRig(t, func(c *Config) { c.Memory, c.Slots = 96*mib, 4 })
	file := filepath.Join(r.dir, "sparse")
	must.Get(0, errors.Join(os.WriteFile(file, nil, 0o600), os.Truncate(file, 128*mib)))
	mapper, large := r.assign("hold", "file", file), r.assign("hold", "itself", "56")
	got := r.launch(mapper, func(a protocol.AttemptReport) bool { return holding(a) && a.PeakMemory > 128*mib })
	if got.Failure != nil || got.Tasks[0].Counters["collector"] != 21*mib {
		t.Fatalf("with a mapped file, got %+v", got)
	}
	if got := r.launch(large, holding); got.Failure != nil {
		t.Fatalf("past its share while there is room: %v", got.Failure)
	}
	modest := r.assign("hold", "itself", "36")
	r.launch(modest, holding)
	wantFailure(t, r.launch(large, ended), protocol.Fatal, "where its share is 24 MiB, and the groom has only 96 MiB for all its workers")
	if stats := r.groom.Stats(); stats.Workers != 2 {
		t.Errorf("got %+v", stats)
	}
	got = r.launch(r.assign("hold", "child", "80"), ended)
	if wantFailure(t, got, protocol.Fatal, "only 96 MiB"); got.PeakMemory < 48*mib {
		t.Errorf("with its child, the peak was %d", got.PeakMemory)
	}
}

func raceDetector() bool {
	info, _ := debug.ReadBuildInfo()
	return slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}

func TestAWorkerThatIsRefusedMemoryEndsItsJobInOneLine(t *testing.T) {
	if raceDetector() {
		t.Skip("the race detector dies in words of its own")
	}
	r := newRig(t, nil)
	got := r.launch(r.assign("starve"), ended)
	if wantFailure(t, got, protocol.Fatal, "ran out of memory"); got.Failure.Stack != "" {
		t.Errorf("got the stack %s", got.Failure.Stack)
	}
}

// bucket serves local files under another scheme, and counts the bytes that are read.
type bucket struct {
	storage.Local
	read *atomic.Int64
}

func (b bucket) Open(ctx context.Context, file storage.File) (storage.Reader, error) {
	b.read.Add(file.Size)
	return b.Local.Open(ctx, storage.File{URL: strings.TrimPrefix(file.URL, "s3:/")})
}

func TestAWorkerFetchesOnlyItsOwnInputsAndASecondDownloadsNothing(t *testing.T) {
	r, remote := newRig(t, nil), bucket{read: new(atomic.Int64)}
	path := filepath.Join(r.dir, "part")
	must.Get(0, os.WriteFile(path, []byte("oak"), 0o600))
	part := storage.File{URL: "s3:/" + path, Size: 3, Version: "1"}
	fetch := func(split storage.Split) (string, error) {
		return newAttemptFiles(t.Context(), remote, &protocol.Assignment{Splits: []storage.Split{split}}).fetch(part.URL, r.groom.work.cache, t.TempDir())
	}
	for range 2 {
		if got := must.Get(os.ReadFile(must.Get(fetch(storage.Split{Ranges: []storage.Range{{File: part}}})))); string(got) != "oak" || remote.read.Load() != 3 {
			t.Errorf("got %q, after %d bytes were read", got, remote.read.Load())
		}
	}
	if _, err := fetch(storage.Split{}); rpc.CodeOf(err) != rpc.Denied {
		t.Errorf("another job's input gave %v", err)
	}
}
