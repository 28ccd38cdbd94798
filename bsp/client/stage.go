package client

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/lockstep-bsp/lockstep/bsp/private/idfile"
	"github.com/lockstep-bsp/lockstep/bsp/private/pack"
	"github.com/lockstep-bsp/lockstep/bsp/private/protocol"
	"github.com/lockstep-bsp/lockstep/bsp/private/spool"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
)

// stagePiece bounds what the leader holds of an upload, and how long other calls wait behind one.
const stagePiece = 1 << 20

// Stage copies a local file to the cluster's store, for [wire.JobSpec.Files]. Files are stored under
// their SHA-256, so one that the store already holds is not sent again.
//
// It also takes a folder, less __pycache__ and the names that begin with a dot. Links are followed.
func (c *Client) Stage(ctx context.Context, path string) (wire.Artifact, error) {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return c.stageFolder(ctx, path)
	}
	return c.stageFile(ctx, path)
}

func (c *Client) stageFile(ctx context.Context, path string) (artifact wire.Artifact, err error) {
	f, size, err := openArtifact(path)
	if err != nil {
		return artifact, err
	}
	defer f.Close()
	return c.stage(ctx, f, path, size)
}

// StageStdin copies a stream to the cluster's store, where the inputs of spec with the URL [wire.Stdin] read it.
// The tasks share it, and may read it again. On its way it takes up a temporary file.
func (c *Client) StageStdin(ctx context.Context, stream io.Reader, spec *wire.JobSpec) error {
	artifact, err := c.stageStream(ctx, stream, "standard input")
	if err == nil {
		spec.Stdin = &artifact
	}
	return err
}

// stageStream goes through a temporary file, since an artifact's digest is sent before its content.
func (c *Client) stageStream(ctx context.Context, stream io.Reader, name string) (wire.Artifact, error) {
	f, size, err := spool.Copy(ctx, stream)
	if err != nil {
		return wire.Artifact{}, err
	}
	defer f.Close()
	return c.stage(ctx, f, name, size)
}

// StageVariables has the workers of spec start with variables, each given as NAME=value. They go to the cluster's
// store, and not into the spec or any status. Of two with one name, the later counts.
func (c *Client) StageVariables(ctx context.Context, variables []string, spec *wire.JobSpec) error {
	if err := protocol.CheckVariables(variables); err != nil || len(variables) == 0 {
		return err
	}
	data, err := pack.Marshal(protocol.Variables{Salt: rand.Text(), Set: variables})
	if err != nil {
		return err
	}
	artifact, err := c.stage(ctx, bytes.NewReader(data), "the job's variables", int64(len(data)))
	if err != nil {
		return err
	}
	artifact.Kind = wire.Variables
	spec.Files = append(spec.Files, artifact)
	return nil
}

// StageIDs adds to the side files of spec those that its settings name as lists of ids, as in source=@depots.txt. Their
// paths start at folder, or at the working folder if that is empty. A value that names no file is left to be an id.
func (c *Client) StageIDs(ctx context.Context, folder string, spec *wire.JobSpec) error {
	for _, file := range idfile.Find(spec.Settings, folder) {
		artifact, err := c.stageFileOrPipe(ctx, file.Path)
		if err != nil {
			return err
		}
		artifact.Name = file.SideFile
		spec.Files = append(spec.Files, artifact)
	}
	return nil
}

// stageFileOrPipe allows for the pipe that a shell makes of <(cut -f1 table.tsv).
func (c *Client) stageFileOrPipe(ctx context.Context, path string) (wire.Artifact, error) {
	if info, err := os.Stat(path); err != nil || info.Mode().IsRegular() {
		return c.stageFile(ctx, path)
	}
	pipe, err := os.Open(path)
	if err != nil {
		return wire.Artifact{}, err
	}
	defer pipe.Close()
	return c.stageStream(ctx, io.LimitReader(pipe, wire.MaxArtifactSize+1), path) // The master refuses that size.
}

func (c *Client) stage(ctx context.Context, f io.ReaderAt, path string, size int64) (artifact wire.Artifact, err error) {
	sum := sha256.New()
	if _, err := io.CopyN(sum, io.NewSectionReader(f, 0, size), size); err != nil {
		return artifact, err
	}
	artifact = wire.Artifact{Name: filepath.Base(path), Digest: hex.EncodeToString(sum.Sum(nil)), Size: size}

	request, piece := protocol.StageRequest{Artifact: artifact}, make([]byte, min(size, stagePiece))
	for {
		reply, err := protocol.Stage.Call(ctx, c.remote(), request)
		if err != nil {
			return artifact, fmt.Errorf("staging %s: %w", path, err)
		}
		if reply.Done {
			return artifact, nil
		}
		if reply.Next < 0 || reply.Next >= size {
			return artifact, fmt.Errorf("staging %s: the leader asked for offset %d of %d bytes", path, reply.Next, size)
		}
		request.Offset, request.Data = reply.Next, piece[:min(size-reply.Next, stagePiece)]
		if _, err := f.ReadAt(request.Data, request.Offset); err != nil {
			return artifact, fmt.Errorf("staging %s: %w", path, err)
		}
	}
}

// openArtifact opens a file that can be staged. It looks first, because opening a pipe would block.
func openArtifact(path string) (*os.File, int64, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, 0, err
	}
	if !info.Mode().IsRegular() {
		return nil, 0, fmt.Errorf("%s is not a plain file", path)
	}
	if info.Size() > wire.MaxArtifactSize {
		return nil, 0, fmt.Errorf("%s is over the limit of %d MiB for an executable or a side file; give large data as an input",
			path, wire.MaxArtifactSize>>20)
	}
	f, err := os.Open(path)
	return f, info.Size(), err
}
