package streaming_test

import (
	"strings"
	"testing"

	"github.com/lockstep-bsp/lockstep/bsp/bsptest"
	"github.com/lockstep-bsp/lockstep/bsp/streaming"
)

func TestAShellCanSpeakTheProtocol(t *testing.T) {
	result, err := bsptest.Run(t.Context(), streaming.Script("testdata/hello.sh"), bsptest.Job{Tasks: 2})
	if want := "hello from task 0\nhello from task 1\n"; err != nil || result.Output != want {
		t.Errorf("got %q and %v, want %q", result.Output, err, want)
	}
}

func TestABadFrameFailsTheJobAndSaysWhy(t *testing.T) {
	const hello = `{"op": "hello", "version": 1}` + "\n"
	for frames, want := range map[string]string{
		`{"op": "hello", "version": 2}`:                "speaks version 2 of the streaming protocol",
		`{"op": "sync"}`:                               `it began with "sync"`,
		hello + "good morning":                         `"good morning\n" is not a header`,
		hello + strings.Repeat("x", 70_000):            "longer than the limit of 64 KiB",
		hello + `{"op": "write", "bytes": -1}`:         "a body of -1 bytes",
		hello + `{"op": "write", "bytes": 2000000000}`: "the limit is 1 GiB",
		hello + `{"op": "send", "to": 1}`:              "no task has rank 1",
		hello + `{"op": "next"}`:                       `"next" is unknown or out of place`,
		hello + `{"op": "phase", "name": "nap"}`:       `"nap" is not a phase`,
		hello + `{"op": "blame", "line": 0}`:           "it blamed line 0 of a batch of 0",
	} {
		script := bsptest.Input(t, "#!/bin/sh\ncat >&4 <<'END'\n"+frames+"\nEND\nexec cat <&3")[0]
		if _, err := bsptest.Run(t.Context(), streaming.Script(script), bsptest.Job{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestExitStatusCountsAfterDone(t *testing.T) {
	script := bsptest.Input(t, `#!/bin/sh
echo '{"op": "hello", "version": 1}' >&4; read -r _ <&3
echo '{"op": "done"}' >&4; read -r _ <&3
exit 3`)[0]
	_, err := bsptest.Run(t.Context(), streaming.Script(script), bsptest.Job{})
	if want := "(exit status 3) after its program had returned"; err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want %q", err, want)
	}
}
