package client

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"fmt"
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
// speak the streaming protocol, as one does that uses the Python package lockstep.
func (c *Client) StageScript(ctx context.Context, path string, spec *wire.JobSpec) error {
	script, err := c.Stage(ctx, path)
	if err != nil {
		return err
	}
	spec.Program = wire.Program{Builtin: protocol.StreamingProgram}
	spec.Name = cmp.Or(spec.Name, script.Name)
	spec.Settings = append(spec.Settings, wire.Setting{Name: protocol.ScriptSetting, Value: script.Name})
	// The script may be among the side files already, with the modules that it imports.
	switch i := slices.IndexFunc(spec.Files, func(f wire.Artifact) bool { return f.Name == script.Name }); {
	case i < 0:
		spec.Files = append(spec.Files, script)
	case spec.Files[i] != script:
		return fmt.Errorf("the script and a side file are both named %s, and tasks find them by name", script.Name)
	}
	return nil
}
