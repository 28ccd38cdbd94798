package worker

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"

	"github.com/lockstep-bsp/lockstep/bsp/private/protocol"
	"github.com/lockstep-bsp/lockstep/bsp/private/rpc"
	"github.com/lockstep-bsp/lockstep/bsp/storage"
	"github.com/lockstep-bsp/lockstep/sync/group"
)

// Serve asks a groom for its assignment and runs it. Listen is called if there are other workers.
func Serve(ctx context.Context, program Program, groom rpc.Caller, listen func() (net.Listener, error), log io.Writer) error {
	welcome, err := protocol.WorkerHello.Call(ctx, groom, protocol.WorkerProtocol)
	if err != nil {
		return fmt.Errorf("greeting the groom: %w", err)
	}
	files := groomFiles{groom}
	c := Config{Welcome: welcome, Host: groomHost{groom}, Store: files, Fetch: files.fetch, Log: log, Alone: true}
	// Local inputs are opened here, with the worker's own rights and without a copy.
	inputs := storage.Schemes{}
	for _, split := range welcome.Assignment.Splits {
		for _, r := range split.Ranges {
			inputs[storage.Scheme(r.File.URL)] = files
		}
	}
	inputs["file"] = storage.Local{}
	c.Inputs = inputs
	if welcome.Address != "" {
		if c.Listener, err = listen(); err != nil {
			return err
		}
		defer c.Listener.Close()
	}
	return Run(ctx, program, c)
}

type groomHost struct{ groom rpc.Caller }

func (h groomHost) Arrive(ctx context.Context, a group.Arrival) (group.Pass, error) {
	return protocol.WorkerArrive.Call(ctx, h.groom, a)
}

func (h groomHost) Report(ctx context.Context, r protocol.AttemptReport) (protocol.Orders, error) {
	return protocol.WorkerReport.Call(ctx, h.groom, r)
}

// groomFiles reaches the attempt's files through its groom, so that a program links no storage client
// and holds no secret.
type groomFiles struct{ groom rpc.Caller }

var errTaskFiles = fmt.Errorf("a task can only read the remote files of its split: %w", errors.ErrUnsupported)

func (groomFiles) Stat(context.Context, string) (storage.File, error) {
	return storage.File{}, errTaskFiles
}
func (groomFiles) List(context.Context, string) ([]storage.File, error) { return nil, errTaskFiles }
func (groomFiles) Mkdir(context.Context, string, fs.FileMode) error     { return errTaskFiles }
func (groomFiles) Move(context.Context, string, string) error           { return errTaskFiles }
func (groomFiles) Remove(context.Context, string) error                 { return errTaskFiles }

func (f groomFiles) Open(ctx context.Context, file storage.File) (storage.Reader, error) {
	if _, err := protocol.WorkerRead.Call(ctx, f.groom, protocol.ReadRequest{File: file}); err != nil {
		return nil, err
	}
	return groomReader{ctx, f.groom, file}, nil
}

func (f groomFiles) fetch(ctx context.Context, file storage.File) (string, error) {
	return protocol.WorkerFetch.Call(ctx, f.groom, file.URL)
}

func (f groomFiles) Create(ctx context.Context, url string) (storage.Writer, error) {
	return &groomWriter{ctx: ctx, groom: f.groom, url: url}, nil
}

type groomReader struct {
	ctx   context.Context
	groom rpc.Caller
	file  storage.File
}

func (r groomReader) ReadAt(p []byte, offset int64) (n int, err error) {
	for n < len(p) {
		request := protocol.ReadRequest{File: r.file, Offset: offset + int64(n), Length: min(len(p)-n, rpc.MaxBulk)}
		reply, err := protocol.WorkerRead.Call(r.ctx, r.groom, request)
		if err != nil {
			return n, err
		}
		if n += copy(p[n:], reply.Data); len(reply.Data) < request.Length {
			return n, io.EOF
		}
	}
	return n, nil
}

func (groomReader) Close() error { return nil }

type groomWriter struct {
	ctx   context.Context
	groom rpc.Caller
	url   string
	ended bool
}

// writeSize bounds what the groom must allocate for one write.
const writeSize = 1 << 20

func (w *groomWriter) Write(p []byte) (n int, err error) {
	for n < len(p) {
		piece := p[n:min(len(p), n+writeSize)]
		if err := w.send(protocol.WriteRequest{Bulk: rpc.Bulk{Data: piece}}); err != nil {
			return n, err
		}
		n += len(piece)
	}
	return n, nil
}

func (w *groomWriter) Commit() error {
	w.ended = true
	return w.send(protocol.WriteRequest{Commit: true})
}

func (w *groomWriter) Abort() {
	if !w.ended {
		w.ended = true
		_ = w.send(protocol.WriteRequest{Abort: true}) // If this fails the attempt is over, and the groom aborts it.
	}
}

func (w *groomWriter) send(request protocol.WriteRequest) error {
	request.URL = w.url
	_, err := protocol.WorkerWrite.Call(w.ctx, w.groom, request)
	return err
}
