// Package config reads and writes Lockstep's TOML files: a client's profile and the daemons' settings.
//
// It is not for users, and may change in any release.
package config

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/lockstep-bsp/lockstep/bsp/storage"
)

// maxSize is far above any real file. It gives a quick refusal to one who names a graph by mistake.
const maxSize = 1 << 20

// Read fills the struct at into from a file. A key that the struct lacks is an error, with its line.
func Read(path string, into any) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(f, unicode.BOMOverride(transform.Nop)), maxSize+1))
	if err != nil {
		return err
	}
	if len(text) > maxSize {
		return fmt.Errorf("%s is over %d MiB, too large for a file of settings", path, maxSize>>20)
	}
	err = toml.NewDecoder(bytes.NewReader(text)).DisallowUnknownFields().Decode(into)
	if unknown, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		line, _ := unknown.Errors[0].Position()
		return fmt.Errorf("%s:%d: unknown key %q", path, line, strings.Join(unknown.Errors[0].Key(), "."))
	}
	if bad, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := bad.Position()
		return fmt.Errorf("%s:%d: %s", path, line, strings.TrimPrefix(bad.Error(), "toml: "))
	}
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

// Resolve makes each relative path, read from the file at path, start at that file's folder.
// It leaves URLs and empty strings alone.
func Resolve(path string, paths ...*string) {
	for _, p := range paths {
		if *p != "" && storage.Path(*p) == *p && !filepath.IsAbs(*p) {
			*p = filepath.Join(filepath.Dir(path), *p)
		}
	}
}

// Format returns the text of a file that holds settings, under a comment of one line.
func Format(comment string, settings any) []byte {
	text, err := toml.Marshal(settings)
	if err != nil {
		panic(err) // It fails only for a type that TOML cannot hold.
	}
	return append([]byte("# "+comment+"\n"), text...)
}
