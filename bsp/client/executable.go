package client

import (
	"bytes"
	"context"
	"debug/buildinfo"
	"fmt"
	"io"
	"regexp"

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
		return "", fmt.Errorf("%s is not a Go executable; build the program with go build, and submit the file that makes", path)
	}
	content, err := io.ReadAll(f)
	if err != nil {
		return "", err
	}
	if !bytes.Contains(content, []byte(wire.WorkerProtocol)) {
		anyVersion := regexp.MustCompile(regexp.QuoteMeta(wire.WorkerProtocolPrefix) + `\d{4};`)
		if other := anyVersion.Find(content); other != nil {
			return "", fmt.Errorf("%s was built with another version of Lockstep (it has %q, not %q); rebuild it with this one",
				path, other, wire.WorkerProtocol)
		}
		return "", fmt.Errorf("%s is not a Lockstep program: its main function must call bsp.Main", path)
	}
	settings := map[string]string{}
	for _, s := range info.Settings {
		settings[s.Key] = s.Value
	}
	return settings["GOOS"] + "/" + settings["GOARCH"], nil
}
