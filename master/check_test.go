package master_test

import (
	"context"
	"io/fs"
	"reflect"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/lockstep-bsp/lockstep/bsp/private/rpc"
	"github.com/lockstep-bsp/lockstep/bsp/storage"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func must[T any](v T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		check(t, err)
		return v
	}
}

func errorOf[T any](_ T, err error) error { return err }

func equal[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s: got %+v, want %+v", what, got, want)
	}
}

func contains(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q does not say %q", text, part)
		}
	}
}

// refused checks that a call failed with a code, and said why.
func refused(t testing.TB, err error, code rpc.Code, parts ...string) {
	t.Helper()
	if err == nil || rpc.CodeOf(err) != code {
		t.Errorf("got %v with the code %q, want the code %q", err, rpc.CodeOf(err), code)
		return
	}
	contains(t, err.Error(), parts...)
}

// hookedFS is the local file system with a hook that can fail or hold up what the masters do.
type hookedFS struct {
	storage.Local
	hook atomic.Pointer[func(ctx context.Context, op, url string) error]
}

// fail makes every operation of a kind on a matching URL fail, until the hook is changed.
func (h *hookedFS) fail(op, part string, err error) {
	h.hook.Store(new(func(_ context.Context, o, url string) error {
		if o == op && strings.Contains(url, part) {
			return err
		}
		return nil
	}))
}

// hold stops the first operation of a kind on a matching URL until release is called. If it is stubborn it
// then goes on whatever became of its context, as a frozen process would.
func (h *hookedFS) hold(op, part string, stubborn bool) (reached <-chan struct{}, release func()) {
	arrived, released := make(chan struct{}), make(chan struct{})
	var taken atomic.Bool
	h.hook.Store(new(func(ctx context.Context, o, url string) error {
		if o != op || !strings.Contains(url, part) || taken.Swap(true) {
			return nil
		}
		if close(arrived); stubborn {
			ctx = context.Background()
		}
		select {
		case <-released:
		case <-ctx.Done():
		}
		return ctx.Err()
	}))
	return arrived, sync.OnceFunc(func() { close(released) })
}

func (h *hookedFS) before(ctx context.Context, op, url string) error {
	if hook := h.hook.Load(); hook != nil {
		return (*hook)(ctx, op, url)
	}
	return nil
}

func (h *hookedFS) Stat(ctx context.Context, url string) (storage.File, error) {
	if err := h.before(ctx, "stat", url); err != nil {
		return storage.File{}, err
	}
	return h.Local.Stat(ctx, url)
}

func (h *hookedFS) Mkdir(ctx context.Context, url string, perm fs.FileMode) error {
	if err := h.before(ctx, "mkdir", url); err != nil {
		return err
	}
	return h.Local.Mkdir(ctx, url, perm)
}

func (h *hookedFS) Move(ctx context.Context, from, to string) error {
	if err := h.before(ctx, "move", to); err != nil {
		return err
	}
	return h.Local.Move(ctx, from, to)
}

func (h *hookedFS) Remove(ctx context.Context, url string) error {
	if err := h.before(ctx, "remove", url); err != nil {
		return err
	}
	return h.Local.Remove(ctx, url)
}

func receive[T any](c *cluster, what string, from <-chan T) T {
	c.Helper()
	select {
	case v := <-from:
		return v
	case <-c.ctx.Done():
		c.Fatalf("waited in vain for %s", what)
		panic("unreachable")
	}
}
