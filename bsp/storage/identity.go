package storage

import (
	"os"
	"path/filepath"
)

// IsLink reports whether url is a symbolic link on this machine.
func IsLink(url string) bool {
	if Scheme(url) != "file" {
		return false
	}
	info, err := os.Lstat(Path(url))
	return err == nil && info.Mode()&os.ModeSymlink != 0
}

// Follow returns where url leads if it is a symbolic link on this machine, and else url.
func Follow(url string) (string, error) {
	if !IsLink(url) {
		return url, nil
	}
	return filepath.EvalSymlinks(Path(url))
}

// Holds reports whether the file at url is outer or lies directly in it. On this machine it sees through
// links and other spellings.
func Holds(outer, url string) bool {
	if Scheme(outer) != "file" || Scheme(url) != "file" {
		return url == outer || Dir(url) == outer
	}
	holder, err := os.Stat(Path(outer))
	if err != nil {
		return false
	}
	followed, err := Follow(url)
	if err != nil {
		followed = url
	}
	for _, candidate := range []string{url, Dir(url), Dir(followed)} {
		if info, err := os.Stat(Path(candidate)); err == nil && os.SameFile(holder, info) {
			return true
		}
	}
	return false
}
