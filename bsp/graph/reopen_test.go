package graph_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/graph"
	"github.com/lockstep-bsp/lockstep/bsp/internal/solo"
	"github.com/lockstep-bsp/lockstep/bsp/internal/worker"
	"github.com/lockstep-bsp/lockstep/bsp/storage"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
	"github.com/lockstep-bsp/lockstep/sync/group"
)

// crashed is a job on two tasks whose first attempt has ended with its first checkpoint.
type crashed struct {
	solo.Job
	store solo.Memory
}

// attempt returns the output, and whether the graph was reopened. The partitioner makes the load take some time.
func (c *crashed) attempt(t *testing.T, load time.Duration) (output string, reopened bool, err error) {
	views, once := allViews(), sync.OnceFunc(func() { time.Sleep(load) })
	views = []graph.Options{views[6], views[9], views[1]}
	views[0].Partition = func(id string, tasks int) int { once(); return int(id[0]) % tasks }
	reports, err := c.Attempt(t.Context(), worker.Program{Random: true, Run: func(task *worker.Task) error {
		p := (*bsp.Peer)(task)
		tables := []graph.Table{{}, {Role: storage.RoleVertices, Vertices: true}}
		tables[1].Options.AllProperties = true
		loaded, err := graph.LoadTables(p, tables, views...)
		if err != nil {
			return err
		}
		for turn := range p.Supersteps() {
			g, err := loaded.View(turn)
			if err != nil {
				return err
			}
			if printLayout(g); turn == len(views)-1 {
				return g.Write(loaded.Columns[0])
			}
		}
		return p.Err()
	}}, "/out")
	if err != nil {
		return "", false, err
	}
	for rank := range reports {
		part, _ := c.store.Files.Load(fmt.Sprintf("/out/part-%05d", rank))
		output += string(part.([]byte))
	}
	return output, slices.ContainsFunc(reports[0].Summary, func(f wire.Fact) bool { return f.Name == worker.ReopenedNote }), nil
}

func (c *crashed) copies() (names []string) {
	for name := range c.store.Files.Range {
		if name := name.(string); strings.HasPrefix(name, "/checkpoints/graph-") {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

func newCrashed(t *testing.T, every int) *crashed {
	c := new(crashed)
	c.Job = solo.Job{Store: &c.store, CheckpointFolder: "/checkpoints", Log: io.Discard, Spec: wire.JobSpec{
		Tasks: 2, CheckpointEvery: every, OutputFormat: "tsv", Inputs: []storage.Input{
			{URL: csvFile(t, "1,2,0.1 2,1,0.2 1,2,0.3 2,3,1 3,3,2 4,1,5")}, {URL: csvFile(t, "id,name 1,one 5,five"), Role: storage.RoleVertices},
		},
	}}
	var err error
	if c.Splits, err = solo.Plan(t.Context(), c.Spec); err != nil {
		t.Fatal(err)
	}
	return c
}

func TestARecoveryReopensTheGraph(t *testing.T) {
	want, _, err := newCrashed(t, wire.NoCheckpoints).attempt(t, 0)
	if err != nil {
		t.Fatal(err)
	}
	damage := func(name int, at func(size int) int) func(*crashed) {
		return func(c *crashed) {
			content, _ := c.store.Files.Load(c.copies()[name])
			content.([]byte)[at(len(content.([]byte)))]++
		}
	}
	for name, test := range map[string]struct {
		meanwhile func(*crashed)
		reopens   bool
		err       error
	}{
		"untouched":        {meanwhile: func(*crashed) {}, reopens: true},
		"on disk":          {meanwhile: func(c *crashed) { c.Budget = 1 }, reopens: true},
		"a part is gone":   {meanwhile: func(c *crashed) { c.store.Files.Delete(c.copies()[2]) }},
		"a damaged body":   {meanwhile: damage(2, func(int) int { return 64 })},
		"a damaged header": {meanwhile: damage(0, func(size int) int { return size - 50 })},
		"a damaged size":   {meanwhile: damage(1, func(int) int { return 5 })},
		"another input": {err: storage.ErrChanged, meanwhile: func(c *crashed) {
			path := c.Spec.Inputs[0].URL
			before, _ := os.Stat(path)
			text, err := os.ReadFile(path)
			text[0]++
			if err := cmp.Or(err, os.WriteFile(path, text, 0o600), os.Chtimes(path, before.ModTime(), before.ModTime())); err != nil {
				t.Error(err)
			}
		}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c, crash := newCrashed(t, 1), errors.New("crash")
			c.Released = func(r group.Release) error {
				if r.Barrier.Kind == group.Save {
					return crash
				}
				return nil
			}
			if _, _, err := c.attempt(t, 200*time.Millisecond); !errors.Is(err, crash) || len(c.copies()) != 4 {
				t.Fatalf("the first attempt left %q, and ended with %v", c.copies(), err)
			}
			c.Released = nil
			test.meanwhile(c)
			got, reopened, err := c.attempt(t, 0)
			if test.err != nil && (err == nil || !strings.Contains(err.Error(), test.err.Error())) {
				t.Errorf("the error is %v, want %v", err, test.err)
			} else if test.err == nil && (err != nil || got != want || reopened != test.reopens) {
				t.Errorf("reopened %t, error %v, output\n%s\nwant\n%s", reopened, err, got, want)
			}
		})
	}
}

// refusing is a store that has no room for checkpoints.
type refusing struct{ storage.FS }

func (r refusing) Create(ctx context.Context, url string) (storage.Writer, error) {
	if strings.Contains(url, "/state-") {
		return nil, syscall.ENOSPC
	}
	return r.FS.Create(ctx, url)
}

func TestACopyGivesWayToCheckpoints(t *testing.T) {
	t.Parallel()
	c := newCrashed(t, 1)
	c.Store = refusing{c.Store}
	if _, _, err := c.attempt(t, 200*time.Millisecond); err != nil || len(c.copies()) != 4 {
		t.Fatalf("the job left %q, and ended with %v", c.copies(), err)
	}
	for _, name := range c.copies() {
		if content, _ := c.store.Files.Load(name); len(content.([]byte)) > 16 {
			t.Errorf("%s still has %d bytes", name, len(content.([]byte)))
		}
	}
}
