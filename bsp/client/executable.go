package client

import (
	"context"
	"debug/buildinfo"
	"fmt"
	"io"
	"regexp"

	"github.com/lockstep-bsp/lockstep/bsp/private/protocol"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
)

// StageProgram copies an executable to the cluster's store, for [wire.JobSpec.Program]. Without running it,
// it refuses one that is not a Lockstep program, or whose version of Lockstep speaks another protocol.
func (c *Client) StageProgram(ctx context.Context, path string) (wire.Program, error) {
	platform, err := examine(path)
	if err != nil {
		return wire.Program{}, err
	}
	artifact, err := c.Stage(ctx, path)
	return wire.Program{Executable: &artifact, Platform: platform}, err
}

// examine checks an executable and returns its GOOS/GOARCH.
func examine(path string) (platform string, err error) {
	f, _, err := openArtifact(path)
	if err != nil {
		return "", err
	}
	defer f.Close()
	info, err := buildinfo.Read(f)
	if err != nil {
		return "", fmt.Errorf("%s is not a Go executable; run go build and submit the executable. A script needs a #! line or a .py name", path)
	}
	switch version, err := findProtocol(f); {
	case err != nil:
		return "", err
	case version == "":
		return "", fmt.Errorf("%s is not a Lockstep program: its main function must call bsp.Main", path)
	case version != protocol.WorkerProtocol:
		return "", fmt.Errorf("%s was built with another version of Lockstep (it has %q, not %q); rebuild it with this one",
			path, version, protocol.WorkerProtocol)
	}
	settings := map[string]string{}
	for _, s := range info.Settings {
		settings[s.Key] = s.Value
	}
	return settings["GOOS"] + "/" + settings["GOARCH"], nil
}

// searchWindow is small because fresh memory for a whole executable costs more than a short job does.
const searchWindow = 256 << 10

var anyProtocol = regexp.MustCompile(regexp.QuoteMeta(protocol.WorkerProtocolPrefix) + `\d{4};`)

// findProtocol returns [protocol.WorkerProtocol] if a file holds it, or else any other version of it, or nothing.
func findProtocol(file io.ReaderAt) (found string, err error) {
	window := make([]byte, searchWindow+len(protocol.WorkerProtocol)) // Windows overlap, so no cut hides it.
	for offset := int64(0); err == nil; offset += searchWindow {
		var n int
		n, err = file.ReadAt(window, offset)
		for _, version := range anyProtocol.FindAll(window[:n], -1) {
			if found = string(version); found == protocol.WorkerProtocol {
				return found, nil
			}
		}
	}
	if err != io.EOF {
		return "", err
	}
	return found, nil
}
