// Package symlink sees through symbolic links, to tell whether two URLs name one place.
//
// It is not for users, and may change in any release.
package symlink

import (
	"os"
	"path/filepath"
	"slices"

	"github.com/lockstep-bsp/lockstep/bsp/storage"
)

// isLink reports whether url is a symbolic link on this machine.
func isLink(url string) bool {
	if storage.Scheme(url) != "file" {
		return false
	}
	info, err := os.Lstat(storage.Path(url))
	return err == nil && info.Mode()&os.ModeSymlink != 0
}

// Follow returns where url leads if it is a symbolic link on this machine, and else url.
func Follow(url string) (string, error) {
	if !isLink(url) {
		return url, nil
	}
	return filepath.EvalSymlinks(storage.Path(url))
}

// Resolve returns the one name of a place on this machine, which need not exist: url without the symbolic
// links that lead to it. It returns any other URL as it is.
func Resolve(url string) string {
	if storage.Scheme(url) != "file" || storage.Dir(url) == url {
		return url
	}
	if resolved, err := filepath.EvalSymlinks(storage.Path(url)); err == nil {
		return resolved
	}
	return storage.Join(Resolve(storage.Dir(url)), storage.Base(url))
}

// Holder returns a function that reports whether the file at a URL is outer or lies directly in it. On this
// machine it sees through links and other spellings.
func Holder(outer string) func(url string) bool {
	if storage.Scheme(outer) != "file" {
		return func(url string) bool { return url == outer || storage.Dir(url) == outer }
	}
	holder, missing := os.Stat(storage.Path(outer))
	return func(url string) bool {
		if missing != nil || storage.Scheme(url) != "file" {
			return false
		}
		followed, err := Follow(url)
		if err != nil {
			followed = url
		}
		return slices.ContainsFunc(slices.Compact([]string{url, storage.Dir(url), storage.Dir(followed)}), func(candidate string) bool {
			info, err := os.Stat(storage.Path(candidate))
			return err == nil && os.SameFile(holder, info)
		})
	}
}
