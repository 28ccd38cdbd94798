package client

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/lockstep-bsp/lockstep/bsp/internal/record"
	"github.com/lockstep-bsp/lockstep/bsp/private/protocol"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
)

// IsScript reports whether a program is one for [Client.StageScript]: its name ends in .py, or it begins with #!.
func IsScript(path string) bool {
	if filepath.Ext(path) == ".py" {
		return true
	}
	f, _, err := openArtifact(path)
	if err != nil {
		return false
	}
	defer f.Close()
	head, _ := bufio.NewReader(f).Peek(len(record.ByteOrderMark + "#!"))
	return bytes.HasPrefix(head[record.PastMark(head, 0):], []byte("#!"))
}

// StageScript copies a script to the cluster's store and makes it the program of spec. The script must
// speak the streaming protocol, as one does that uses the Python package lockstep. The lock file that
// uv has made for it, if there is one, goes with it.
func (c *Client) StageScript(ctx context.Context, path string, spec *wire.JobSpec) error {
	script, err := c.stageFile(ctx, path)
	if err != nil {
		return err
	}
	spec.Program = wire.Program{Builtin: protocol.StreamingProgram}
	spec.Name = cmp.Or(spec.Name, script.Name)
	spec.Settings = append(spec.Settings, wire.Setting{Name: protocol.ScriptSetting, Value: script.Name})
	lock, err := c.stageFile(ctx, path+protocol.LockSuffix)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return addOnce(spec, script)
	case err != nil:
		return err
	}
	return errors.Join(addOnce(spec, script), addOnce(spec, lock))
}

// addOnce adds a side file, which may be there already, as after --file was given all of a folder's files.
func addOnce(spec *wire.JobSpec, file wire.Artifact) error {
	switch i := slices.IndexFunc(spec.Files, func(f wire.Artifact) bool { return f.Name == file.Name }); {
	case i < 0:
		spec.Files = append(spec.Files, file)
	case spec.Files[i] != file:
		return fmt.Errorf("two of the job's files are named %s, and tasks find them by name", file.Name)
	}
	return nil
}
