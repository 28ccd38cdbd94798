// Package idfile is how a submitter and the tasks agree on the files that a setting such as source=@depots.txt names.
//
// It is not for users, and may change in any release.
package idfile

import (
	"fmt"
	"hash/crc64"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lockstep-bsp/lockstep/bsp/wire"
)

// SideFile returns the name of the side file that holds what a word such as @lists/depots.txt names.
func SideFile(word string) (name string, ok bool) {
	path, ok := strings.CutPrefix(word, "@")
	folder, name := filepath.Split(path)
	if folder != "" { // Two folders may have files of one name.
		name = fmt.Sprintf("%x-%s", crc64.Checksum([]byte(folder), crc64.MakeTable(crc64.ISO)), name)
	}
	return name, ok
}

// A File is a local one that a setting names.
type File struct{ Path, SideFile string }

// Find returns the files that some settings name, with paths that start at folder. A word that names no file may
// be an id that starts with @, which only the graph can tell.
func Find(settings []wire.Setting, folder string) (files []File) {
	for _, s := range settings {
		for _, word := range append(strings.Split(s.Value, ","), s.Value) {
			word = strings.TrimSpace(word)
			name, ok := SideFile(word)
			if !ok || slices.ContainsFunc(files, func(f File) bool { return f.SideFile == name }) {
				continue
			}
			path := word[1:]
			if folder != "" && !filepath.IsAbs(path) {
				path = strings.TrimSuffix(folder, "/") + "/" + path // Cleaning would take .. past a link.
			}
			if info, err := os.Stat(path); err == nil && !info.IsDir() {
				files = append(files, File{path, name})
			}
		}
	}
	return files
}
