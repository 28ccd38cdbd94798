package scaffold

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
)

const module = "github.com/lockstep-bsp/lockstep"

// Source is a copy of Lockstep's module. Since that is unpublished, a new program names it by its folder.
type Source struct {
	Dir       string
	mod, sums []byte
}

var moduleLine = regexp.MustCompile(`(?m)^module\s+` + regexp.QuoteMeta(module) + `\s*$`)

// OpenSource returns the source whose top folder is dir.
func OpenSource(dir string) (s Source, err error) {
	if s.Dir, err = filepath.Abs(dir); err != nil {
		return s, err
	}
	if s.mod, err = os.ReadFile(filepath.Join(s.Dir, "go.mod")); err == nil && !moduleLine.Match(s.mod) {
		err = errors.New("its go.mod is another module's")
	}
	if err == nil {
		s.sums, err = os.ReadFile(filepath.Join(s.Dir, "go.sum"))
	}
	if err != nil {
		return s, fmt.Errorf("%s is not the top of a Lockstep checkout: %w", dir, err)
	}
	return s, nil
}

// FindSource returns the source that was installed with this executable, or else the one it was built from.
func FindSource() (Source, bool) {
	var places []string
	if executable, err := os.Executable(); err == nil {
		if executable, err = filepath.EvalSymlinks(executable); err == nil {
			// The second is for a build with -trimpath that was left in its checkout.
			places = append(places, filepath.Join(executable, "../../share/lockstep/src"), filepath.Dir(executable))
		}
	}
	if _, thisFile, _, _ := runtime.Caller(0); filepath.IsAbs(thisFile) {
		places = append(places, filepath.Join(thisFile, "../../../../.."))
	}
	for _, dir := range places {
		if s, err := OpenSource(dir); err == nil {
			return s, true
		}
	}
	return Source{}, false
}
