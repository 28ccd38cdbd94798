// Package scaffold writes the module of a new program.
package scaffold

import (
	"cmp"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// starter is a package of this module, so that it is compiled, linted and tested like any other.
//
//go:embed starter/*.go
var starter embed.FS

// needed are the modules that the packages for programs import. Listing them, at the source's versions and
// with its checksums, lets a new module build at once, with no `go mod tidy` and nothing else downloaded.
var needed = []string{
	"github.com/dustin/go-humanize",
	"github.com/hashicorp/go-msgpack/v2",
	"github.com/klauspost/compress",
	"github.com/pelletier/go-toml/v2",
	"github.com/ulikunitz/xz",
	"golang.org/x/sync",
	"golang.org/x/sys",
	"golang.org/x/term",
	"golang.org/x/text",
}

var notInName = regexp.MustCompile(`[^A-Za-z0-9_]+`)

// Create writes a module into dir, which it makes if need be. It returns a name for the executable.
// It refuses a folder that already has Go code, so it replaces nothing.
func Create(dir string, source Source) (name string, err error) {
	if dir, err = filepath.Abs(dir); err != nil {
		return "", err
	}
	name = cmp.Or(strings.Trim(notInName.ReplaceAllString(filepath.Base(dir), "-"), "-"), "program")
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	for _, entry := range entries {
		if file := entry.Name(); file == "go.mod" || file == "go.sum" || filepath.Ext(file) == ".go" {
			return "", fmt.Errorf("%s already has %s; name a new folder, or one without Go code", dir, file)
		}
	}
	code, err := fs.Sub(starter, "starter")
	if err == nil {
		err = os.CopyFS(dir, code)
	}
	if err != nil {
		return "", err
	}
	return name, errors.Join(
		os.WriteFile(filepath.Join(dir, "go.mod"), []byte(goMod(name, source)), 0o666),
		os.WriteFile(filepath.Join(dir, "go.sum"), source.sums, 0o666),
	)
}

func goMod(name string, source Source) string {
	var goVersion, indirect string
	for line := range strings.Lines(string(source.mod)) {
		switch words := strings.Fields(line); {
		case len(words) < 2:
		case words[0] == "go":
			goVersion = words[1]
		case slices.Contains(needed, words[0]):
			indirect += fmt.Sprintf("\t%s %s // indirect\n", words[0], words[1])
		}
	}
	return fmt.Sprintf(`module example.com/%s

go %s

require %[3]s v0.0.0

require (
%s)

// Lockstep is not published, so it comes from this folder.
replace %[3]s => %[5]q
`, name, goVersion, module, indirect, source.Dir)
}
