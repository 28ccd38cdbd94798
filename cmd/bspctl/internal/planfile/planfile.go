// Package planfile turns a plan's TOML into the settings and inputs of a job. What the keys mean is left to
// package algo, and to the flags of the same names.
package planfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/lockstep-bsp/lockstep/bsp/storage"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
)

// maxSize bounds a plan's file, in bytes.
const maxSize = 64 << 10

// Named reports whether a path is that of a plan.
func Named(path string) bool { return strings.EqualFold(filepath.Ext(path), ".toml") }

// File is a plan as it was written.
type File struct {
	path string
	// Flags are the keys at its top.
	Flags []wire.Setting
	// Settings and Inputs are those of its tables and steps.
	Settings []wire.Setting
	Inputs   []storage.Input
}

// Read reads a plan. Its errors start with the path.
func Read(path string) (*File, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, maxSize+1))
	if err != nil {
		return nil, err
	} else if len(text) > maxSize {
		return nil, fmt.Errorf("%s: a plan may have %d KiB", path, maxSize>>10)
	}
	var keys map[string]any
	if err := toml.Unmarshal(bytes.TrimPrefix(text, []byte("\uFEFF")), &keys); err != nil {
		if bad, ok := errors.AsType[*toml.DecodeError](err); ok {
			line, _ := bad.Position()
			path += ":" + strconv.Itoa(line)
		}
		return nil, fmt.Errorf("%s: %s", path, strings.TrimPrefix(err.Error(), "toml: "))
	}
	f := &File{path: path, Settings: []wire.Setting{{Name: "file", Value: path}}}
	if err := f.add(keys); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return f, nil
}

func (f *File) add(keys map[string]any) (err error) {
	for _, sort := range []string{"edges", "vertices", "step"} {
		sections, isList := keys[sort].([]any)
		if !isList && keys[sort] != nil {
			return fmt.Errorf("start each section with [[%s]], in double brackets", sort)
		}
		delete(keys, sort)
		for i, section := range sections {
			if err := f.addSection(sort, i+1, section); err != nil {
				return fmt.Errorf("[[%s]] %d: %w", sort, i+1, err)
			}
		}
	}
	f.Flags, err = settings(keys)
	return err
}

func (f *File) addSection(sort string, number int, section any) error {
	keys, _ := section.(map[string]any)
	if len(keys) == 0 {
		return errors.New("it has no keys")
	}
	own, err := settings(keys)
	role := sort + "." + strconv.Itoa(number)
	for _, s := range own {
		if s.Name == "input" && sort != "step" {
			if s.Value == "" {
				return errors.New("input is empty")
			}
			f.Inputs = append(f.Inputs, storage.Input{URL: f.Path(s.Value), Role: role})
		}
		f.Settings = append(f.Settings, wire.Setting{Name: role + "." + s.Name, Value: s.Value})
	}
	return err
}

// Path returns a path of the plan as the working folder sees it.
func (f *File) Path(written string) string {
	if written == "" || written == "-" || filepath.IsAbs(written) || strings.Contains(written, "://") {
		return written
	}
	folder, _ := filepath.Split(f.path)
	return folder + written // Cleaning would lose the slash that ends the name of a folder.
}

// joined are the flags that take a list as one value, with commas between. Any other list repeats its flag.
var joined = []string{"columns", "kinds"}

// settings spells keys as flags.
func settings(keys map[string]any) (list []wire.Setting, err error) {
	for _, key := range slices.Sorted(maps.Keys(keys)) {
		values, isList := keys[key].([]any)
		if !isList {
			values = []any{keys[key]}
		}
		var texts []string
		for _, value := range values {
			switch value.(type) {
			case map[string]any:
				return nil, fmt.Errorf("there is no section %.80q; a plan has [[edges]], [[vertices]] and [[step]]", key)
			case []any:
				return nil, fmt.Errorf("%.80s has a list inside a list", key)
			}
			texts = append(texts, fmt.Sprint(value))
		}
		name := strings.ReplaceAll(key, "_", "-")
		switch {
		case slices.Contains(joined, name):
			texts = []string{strings.Join(texts, ",")}
		case len(texts) == 0: // as in --missing=
			texts = []string{""}
		case name == "no-header":
			name, texts = "header", []string{strconv.FormatBool(texts[0] == "false")}
		}
		for _, text := range texts {
			list = append(list, wire.Setting{Name: name, Value: text})
		}
	}
	return list, nil
}
