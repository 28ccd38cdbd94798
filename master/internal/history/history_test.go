package history_test

import (
	"errors"
	"path/filepath"
	"testing"

	"go.etcd.io/bbolt"

	"github.com/lockstep-bsp/lockstep/bsp/wire"
	"github.com/lockstep-bsp/lockstep/master/internal/history"
	"github.com/lockstep-bsp/lockstep/master/internal/state"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// holds checks the users of the jobs a to d.
func holds(t *testing.T, h *history.History, want string) {
	t.Helper()
	got := ""
	for _, id := range []wire.JobID{"a", "b", "c", "d"} {
		job, err := h.Job(id)
		if check(t, err); job != nil {
			got += job.User
		}
	}
	if got != want {
		t.Errorf("the history holds %q, want %q", got, want)
	}
}

func TestChangesShowAtOnceAndOutliveTheProcess(t *testing.T) {
	path := filepath.Join(t.TempDir(), "history.db")
	h, err := history.Open(path)
	check(t, err)
	h.Keep(&state.Job{ID: "a", User: "A"})
	h.Keep(&state.Job{ID: "b", User: "B"})
	check(t, h.Flush())
	h.Keep(&state.Job{ID: "c", User: "C"})
	h.Forget("a")
	holds(t, h, "BC")
	check(t, h.Close())

	h, err = history.Open(path)
	check(t, err)
	defer h.Close()
	holds(t, h, "BC")

	// A snapshot replaces both what is in the file and what is on its way there.
	h.Keep(&state.Job{ID: "a", User: "A"})
	records := map[wire.JobID][]byte{}
	for id, user := range map[wire.JobID]string{"c": "C", "d": "D"} {
		records[id], err = history.Encode(&state.Job{ID: id, User: user})
		check(t, err)
	}
	check(t, h.Replace(records))
	holds(t, h, "CD")
	check(t, h.Flush())
	holds(t, h, "CD")
}

func TestNewerFormatIsRefused(t *testing.T) {
	path := filepath.Join(t.TempDir(), "history.db")
	db, err := bbolt.Open(path, 0o600, nil)
	check(t, err)
	check(t, db.Update(func(tx *bbolt.Tx) error {
		format, err := tx.CreateBucket([]byte("format"))
		check(t, err)
		return format.SetSequence(state.Format + 1)
	}))
	check(t, db.Close())
	if _, err := history.Open(path); !errors.Is(err, state.ErrNewerFormat) {
		t.Errorf("got %v", err)
	}
}
