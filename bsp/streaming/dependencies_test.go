package streaming_test

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/internal/solo"
	"github.com/lockstep-bsp/lockstep/bsp/internal/worker"
	"github.com/lockstep-bsp/lockstep/bsp/private/protocol"
	"github.com/lockstep-bsp/lockstep/bsp/storage"
	"github.com/lockstep-bsp/lockstep/bsp/streaming"
)

func TestOnlyAnInstallThatMayYetWorkIsTriedAgain(t *testing.T) {
	for _, c := range []struct {
		uv       string
		attempts int
		kind     protocol.FailureKind
		want     string
	}{
		{"", 1, protocol.Fatal, "pip install uv"},
		{"echo no solution; exit 1", 2, protocol.Fatal, "no solution"},
		{"echo no answer; exit 2", 1, protocol.Fatal, "no answer"},
		{"echo no answer; exit 2", 2, protocol.Outage, "no answer"},
		{"kill -9 $$", 1, protocol.Crash, "killed"},
	} {
		dir := t.TempDir()
		t.Setenv("PATH", dir)
		script := filepath.Join(dir, "needy.py")
		err := os.WriteFile(script, []byte("\ufeff# /// script\r\n# dependencies = ['numpy']\r\n# ///\r\n"), 0o600)
		if c.uv != "" {
			err = errors.Join(err, os.WriteFile(filepath.Join(dir, "uv"), []byte("#!/bin/sh\n"+c.uv), 0o700))
		}
		if err != nil {
			t.Fatal(err)
		}
		j := &solo.Job{Splits: make([]storage.Split, 1), Store: new(solo.Memory), Log: io.Discard}
		program := worker.Program{Run: func(t *worker.Task) error { return streaming.Script(script)((*bsp.Peer)(t)) }}
		for range c.attempts {
			_, err = j.Attempt(t.Context(), program, "/out")
		}
		if f, ok := errors.AsType[*protocol.Failure](err); !ok || f.Kind != c.kind || !strings.Contains(f.Message, c.want) {
			t.Errorf("%+v gave %#v", c, err)
		}
	}
}
