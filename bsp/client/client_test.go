package client_test

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/lockstep-bsp/lockstep/bsp/client"
	"github.com/lockstep-bsp/lockstep/bsp/private/creds"
	"github.com/lockstep-bsp/lockstep/bsp/private/must"
	"github.com/lockstep-bsp/lockstep/bsp/private/protocol"
	"github.com/lockstep-bsp/lockstep/bsp/private/remote"
	"github.com/lockstep-bsp/lockstep/bsp/private/rpc"
	"github.com/lockstep-bsp/lockstep/bsp/storage"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
)

func write(t *testing.T, dir, name, content string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// serve serves mux as a master on loopback, and returns a client of it, opened from a profile.
func serve(t *testing.T, mux *rpc.Mux) (c *client.Client, stop func()) {
	authority, listener := must.Get(creds.NewAuthority()), must.Get(net.Listen("tcp", "127.0.0.1:0"))
	server := rpc.Server{Credential: must.Get(authority.Issue(creds.Master, "m1", time.Hour)), Mux: mux, Log: slog.New(slog.DiscardHandler)}
	ctx, cancel := context.WithCancel(t.Context())
	var serving sync.WaitGroup
	serving.Go(func() { server.Serve(ctx, listener) })
	t.Cleanup(serving.Wait)

	dir := t.TempDir()
	write(t, dir, "analyst.pem", string(must.Get(authority.Issue(creds.User, "analyst", time.Hour)).PEM()))
	// As Notepad saves it.
	profile := fmt.Sprintf("\ufeffmasters = [%q]\r\ncredential = 'analyst.pem'\r\n", listener.Addr())
	c = must.Get(client.Open(write(t, dir, "profile.toml", profile)))
	t.Cleanup(func() { c.Close() })
	return c, func() { cancel(); serving.Wait() }
}

func inProcess(mux *rpc.Mux) *client.Client {
	return (*client.Client)(remote.New(mux.As(creds.Identity{Role: creds.User, Name: "analyst"})))
}

func TestSubmitRepeatsOneRequest(t *testing.T) {
	mux, requests := rpc.NewMux(), make(chan protocol.SubmitRequest, 3)
	protocol.Submit.Handle(mux, func(_ context.Context, r protocol.SubmitRequest) (wire.JobID, error) {
		if requests <- r; len(requests) == 1 {
			return "", rpc.Errorf(rpc.Unavailable, "leadership lost")
		}
		return "job-1", nil
	})
	c, _ := serve(t, mux)
	spec := wire.JobSpec{Inputs: []storage.Input{{URL: "edges.txt"}}, Output: "ranks.csv"}
	for range 2 {
		if id, err := c.Submit(t.Context(), spec); id != "job-1" || err != nil {
			t.Fatal(id, err)
		}
	}
	first, repeat, second := <-requests, <-requests, <-requests
	if first.RequestID != repeat.RequestID || first.RequestID == second.RequestID {
		t.Errorf("a request, its repeat and the next have the IDs %q, %q and %q", first.RequestID, repeat.RequestID, second.RequestID)
	}
	sent, here := first.Spec, must.Get(os.Getwd())
	if sent.Inputs[0].URL != filepath.Join(here, "edges.txt") || sent.Output != filepath.Join(here, "ranks.csv") || sent.OutputFormat != "csv" {
		t.Errorf("sent %+v", sent)
	}
	if spec.Inputs[0].URL != "edges.txt" {
		t.Error("the caller's spec was changed")
	}
}

func TestSubmitGivesUpOnAnUnreachableCluster(t *testing.T) {
	t.Parallel()
	c, stop := serve(t, rpc.NewMux())
	stop()
	_, err := c.Submit(t.Context(), wire.JobSpec{})
	if _, ok := errors.AsType[*wire.NoLeaderError](err); !ok || !strings.Contains(err.Error(), "cannot reach the cluster") {
		t.Errorf("got %v", err)
	}
}

func TestWaitSaysWhyItPauses(t *testing.T) {
	mux, states := rpc.NewMux(), make(chan wire.JobState, 1)
	protocol.Job.Handle(mux, func(_ context.Context, r protocol.JobRequest) (protocol.JobReply, error) {
		select {
		case state := <-states:
			return protocol.JobReply{Status: wire.JobStatus{ID: r.ID, State: state}}, nil
		default:
			return protocol.JobReply{}, rpc.Errorf(rpc.NotLeader, "no leader is known")
		}
	})
	c, _ := serve(t, mux)
	states <- wire.Running
	var news []client.Progress
	job, err := c.Wait(t.Context(), "job-1", func(p client.Progress) {
		if news = append(news, p); len(news) == 2 {
			states <- wire.JobFailed
		}
	})
	if err != nil || job.State != wire.JobFailed {
		t.Fatal(job, err)
	}
	if news[0].Paused != nil || news[1].Status.State != wire.Running || !strings.Contains(fmt.Sprint(news[1].Paused), "has no leader") {
		t.Errorf("got %+v", news)
	}
}

func TestStageStartsAgainForANewLeader(t *testing.T) {
	content := strings.Repeat("0123456789abcdefg", 200_000)
	mux, stored, sent, failedOver := rpc.NewMux(), []byte{}, 0, false
	protocol.Stage.Handle(mux, func(_ context.Context, r protocol.StageRequest) (protocol.StageReply, error) {
		if sent += len(r.Data); len(stored) > 0 && !failedOver {
			stored, failedOver = nil, true
		}
		if r.Offset == int64(len(stored)) {
			stored = append(stored, r.Data...)
		}
		return protocol.StageReply{Done: int64(len(stored)) == r.Artifact.Size, Next: int64(len(stored))}, nil
	})
	c, path := inProcess(mux), write(t, t.TempDir(), "model.bin", content)
	want := wire.Artifact{Name: "model.bin", Digest: fmt.Sprintf("%x", sha256.Sum256([]byte(content))), Size: int64(len(content))}
	if got, err := c.Stage(t.Context(), path); err != nil || got != want || string(stored) != content || !failedOver {
		t.Fatalf("got %+v, %v and %d bytes; want %+v", got, err, len(stored), want)
	}
	sent = 0
	if _, err := c.Stage(t.Context(), path); err != nil || sent > 0 {
		t.Errorf("staging it again sent %d bytes: %v", sent, err)
	}
}

func TestStageProgramExaminesTheExecutable(t *testing.T) {
	mux := rpc.NewMux()
	protocol.Stage.Handle(mux, func(context.Context, protocol.StageRequest) (protocol.StageReply, error) {
		return protocol.StageReply{Done: true}, nil
	})
	c, self := inProcess(mux), must.Get(os.Executable()) // This test's own executable holds the protocol's text.
	if program, err := c.StageProgram(t.Context(), self); err != nil || program.Platform != runtime.GOOS+"/"+runtime.GOARCH {
		t.Errorf("got %+v, %v", program, err)
	}
	instead := func(text string) string {
		return string(bytes.ReplaceAll(must.Get(os.ReadFile(self)), []byte(protocol.WorkerProtocol), []byte(text)))
	}
	for want, content := range map[string]string{
		"another version of Lockstep": instead(fmt.Sprintf("%s%d;", protocol.WorkerProtocolPrefix, 9999)),
		"must call bsp.Main":          instead(strings.ToUpper(protocol.WorkerProtocol)),
		"not a Go executable":         "#!/bin/sh\n",
	} {
		if _, err := c.StageProgram(t.Context(), write(t, t.TempDir(), "program", content)); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestLogsFollowToTheEnd(t *testing.T) {
	replies := []protocol.LogsReply{
		{Pieces: []wire.LogPiece{{Text: "a\n"}}}, {Pieces: []wire.LogPiece{{Text: "b\n"}}}, {Missing: []string{"g1 is down"}},
		{Pieces: []wire.LogPiece{{Text: "c\n"}}, Ended: true}, {Ended: true},
	}
	mux := rpc.NewMux()
	protocol.Logs.Handle(mux, func(_ context.Context, r protocol.LogsRequest) (protocol.LogsReply, error) {
		reply := replies[r.Cursor["next"]]
		reply.Cursor = map[string]int64{"next": r.Cursor["next"] + 1}
		return reply, nil
	})
	for follow, want := range map[bool][]string{false: {"a\n", "b\n", "g1 is down"}, true: {"a\n", "b\n", "c\n"}} {
		var got []string
		missing, err := inProcess(mux).Logs(t.Context(), "job-1", follow, func(p wire.LogPiece) error { got = append(got, p.Text); return nil })
		if got = append(got, missing...); err != nil || !slices.Equal(got, want) {
			t.Errorf("follow %v: got %q, %v", follow, got, err)
		}
	}
}

func TestABadProfileNamesItsFault(t *testing.T) {
	for content, want := range map[string]string{
		"masters = ['a:1']\ncredentials = 'x'": `p.toml:2: unknown key "credentials"`,
		"masters = 'a:1'":                      "p.toml:1: ",
		"credential = 'x'":                     `needs both "masters" and "credential"`,
		"masters = ['a']\ncredential = 'x'":    "missing port",
		"masters = ['a:1']\ncredential = 'x'":  "/x: no such file",
		strings.Repeat("1000 2000\n", 200_000): "too large",
	} {
		if _, err := client.Open(write(t, t.TempDir(), "p.toml", content)); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%.40q: got %v, want %q", content, err, want)
		}
	}
}
