package display

import (
	"encoding/json"
	"errors"
	"reflect"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/lockstep-bsp/lockstep/bsp/client"
	"github.com/lockstep-bsp/lockstep/bsp/private/terminal"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
)

// hostile has an escape, a carriage return, a one-character escape, its raw byte, and a reversal of direction.
const hostile = "a\x1b[2J\r\u009b\x9b\u202e Zürich 東京\t\n"

func TestJSONIsExactAndHarmless(t *testing.T) {
	want, text := strings.ToValidUTF8(hostile, "")+"\x7f", new(strings.Builder)
	var got string
	if err := errors.Join(JSON(text, want), json.Unmarshal([]byte(text.String()), &got)); err != nil || got != want {
		t.Errorf("got %q, %v", got, err)
	}
	if terminal.Text(text.String()) != text.String() {
		t.Errorf("%q can act on a terminal", text)
	}
}

// poison makes every string within v hostile, and gives every slice, map and pointer one element.
func poison(v reflect.Value) {
	if !v.CanSet() {
		return
	}
	switch v.Kind() {
	case reflect.String:
		v.SetString(hostile)
	case reflect.Struct:
		for i := range v.NumField() {
			poison(v.Field(i))
		}
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		poison(v.Elem())
	case reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		poison(v.Index(0))
	case reflect.Map:
		v.Set(reflect.MakeMap(v.Type()))
		v.SetMapIndex(reflect.ValueOf(hostile).Convert(v.Type().Key()), reflect.Zero(v.Type().Elem()))
	}
}

func TestNoViewLetsAnEscapeThrough(t *testing.T) {
	var all struct {
		Job     wire.JobDetail
		Cluster wire.ClusterStatus
		Log     wire.LogPiece
	}
	poison(reflect.ValueOf(&all).Elem())
	for name, text := range map[string]string{
		"history": History(all.Job), "summary": Summary(all.Job.Status), "jobs": Jobs([]wire.JobStatus{all.Job.Status}),
		"cluster": Cluster(all.Cluster), "log": Log(all.Log, false),
	} {
		if text != terminal.Text(text) || !strings.Contains(text, `a\x1b[2J`) {
			t.Errorf("%s: %q", name, text)
		}
	}
}

func TestProgressTellsOnlyOfLastingWaitsAndRecoveries(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var got strings.Builder
		p := NewProgress(&got)
		during := func(d time.Duration, news client.Progress) {
			for end := time.Now().Add(d); time.Now().Before(end); time.Sleep(100 * time.Millisecond) {
				p.Update(news)
			}
		}
		running := wire.JobStatus{State: wire.Running, Epoch: 1}
		during(300*time.Millisecond, client.Progress{Status: wire.JobStatus{State: wire.Waiting}})
		during(time.Minute, client.Progress{Status: running})
		during(500*time.Millisecond, client.Progress{Status: running, Paused: errors.New("an election")})
		during(time.Second, client.Progress{Status: running})
		during(time.Minute, client.Progress{Status: running, Paused: errors.New("no quorum")})
		during(time.Second, client.Progress{Status: running})
		during(time.Minute, client.Progress{Status: wire.JobStatus{State: wire.Waiting, Reason: "for 2 slots"}})
		during(time.Second, client.Progress{Status: wire.JobStatus{State: wire.Running, Epoch: 2, ResumedFrom: 40}})
		if want := "paused: no quorum\nrunning\nwaiting: for 2 slots\nrunning again from superstep 40, in epoch 2\n"; got.String() != want {
			t.Errorf("got\n%swant\n%s", &got, want)
		}
	})
}

func TestTheLiveLineMakesWayForLogs(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var got strings.Builder
		p := NewProgress(&got)
		p.live = true
		news := client.Progress{Status: wire.JobStatus{Name: "bfs", State: wire.Running, Phase: "compute", Superstep: 7}}
		p.Update(news)
		if _, err := p.Write([]byte("hello\x1b\n")); err != nil {
			t.Fatal(err)
		}
		p.Update(news)
		p.Clear()
		line := eraseLine + wrapOff + "  0.0 s  bfs: superstep 7" + wrapOn
		if want := line + eraseLine + `hello\x1b` + "\n" + line + eraseLine; got.String() != want {
			t.Errorf("got  %q\nwant %q", &got, want)
		}
	})
}

func TestHistoryShowsTheLastOfCheckpointsInARow(t *testing.T) {
	text := History(wire.JobDetail{Events: []wire.Event{
		{Kind: wire.EventCheckpoint, Superstep: 20}, {Kind: wire.EventCheckpoint, Superstep: 40},
		{Kind: wire.EventRecovered, Superstep: 41}, {Kind: wire.EventCheckpoint, Superstep: 60},
	}})
	if strings.Contains(text, " 20\n") || !strings.Contains(text, " 40\n") || !strings.Contains(text, " 60\n") {
		t.Error(text)
	}
}

func TestShellWord(t *testing.T) {
	for word, want := range map[string]string{"/tmp/a-b.toml": "/tmp/a-b.toml", "my cluster": "'my cluster'", "it's$x": `'it'\''s$x'`, "": "''"} {
		if got := ShellWord(word); got != want {
			t.Errorf("%q became %s", word, got)
		}
	}
}

func TestMemoryIsShownUnlessItWasNotRecorded(t *testing.T) {
	job := wire.JobStatus{StartedAt: new(time.Now()), PeakMemory: 283 << 20, Spilled: 3 << 29}
	for _, text := range []string{Summary(job), Status(job), History(wire.JobDetail{Status: job})} {
		if !strings.Contains(text, "peak 283 MiB, spilled 1.5 GiB") {
			t.Errorf("got %s", text)
		}
	}
	if text := Summary(wire.JobStatus{}); strings.Contains(text, "memory") {
		t.Errorf("got %s", text)
	}
}
