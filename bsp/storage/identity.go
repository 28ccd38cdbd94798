package storage

import (
	"os"
	"path/filepath"
	"slices"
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

// Resolve returns the one name of a place on this machine, which need not exist: url without the symbolic
// links that lead to it. It returns any other URL as it is.
func Resolve(url string) string {
	if Scheme(url) != "file" || Dir(url) == url {
		return url
	}
	if resolved, err := filepath.EvalSymlinks(Path(url)); err == nil {
		return resolved
	}
	return Join(Resolve(Dir(url)), Base(url))
}

// Holder returns a function that reports whether the file at a URL is outer or lies directly in it. On this
// machine it sees through links and other spellings.
func Holder(outer string) func(url string) bool {
	if Scheme(outer) != "file" {
		return func(url string) bool { return url == outer || Dir(url) == outer }
	}
	holder, missing := os.Stat(Path(outer))
	return func(url string) bool {
		if missing != nil || Scheme(url) != "file" {
			return false
		}
		followed, err := Follow(url)
		if err != nil {
			followed = url
		}
		return slices.ContainsFunc(slices.Compact([]string{url, Dir(url), Dir(followed)}), func(candidate string) bool {
			info, err := os.Stat(Path(candidate))
			return err == nil && os.SameFile(holder, info)
		})
	}
}
