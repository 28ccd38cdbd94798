package solo

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/lockstep-bsp/lockstep/bsp/internal/worker"
	"github.com/lockstep-bsp/lockstep/bsp/storage"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
)

func TestAMappedInputThatChangesFailsTheJob(t *testing.T) {
	then := time.Unix(1e9, 0)
	for want, change := range map[string]func(path string) error{
		"":                            func(string) error { return nil },
		"changed since the job began": func(path string) error { return os.Truncate(path, 0) },
		"moved, replaced or touched": func(path string) error {
			return errors.Join(os.WriteFile(path+".new", []byte("ash"), 0o600), os.Chtimes(path+".new", then, then), os.Rename(path+".new", path))
		},
	} {
		path := filepath.Join(t.TempDir(), "input")
		j := &Job{Spec: wire.JobSpec{Tasks: 1, Inputs: []storage.Input{{URL: path}}, CheckpointEvery: wire.NoCheckpoints}, Store: new(Memory), Log: io.Discard}
		err := errors.Join(os.WriteFile(path, []byte("oak"), 0o600), os.Chtimes(path, then, then))
		if err == nil {
			j.Splits, err = Plan(t.Context(), j.Spec)
		}
		if err != nil {
			t.Fatal(err)
		}
		_, err = j.Attempt(t.Context(), worker.Program{Run: func(task *worker.Task) error {
			bytes, err := task.Map(task.Split().Ranges[0].File)
			if err = errors.Join(err, change(path)); err == nil && string(bytes) != "oak" {
				return errors.New("other bytes were mapped")
			}
			return err
		}}, "/out")
		if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
