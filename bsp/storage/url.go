package storage

import (
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
)

// Scheme returns the scheme of url in lower case, and "file" for a plain path.
func Scheme(url string) string {
	prefix, _ := splitURL(url)
	if prefix == "" {
		return "file"
	}
	return strings.ToLower(strings.TrimSuffix(prefix, "://"))
}

// Path returns what follows the scheme of url: all of it for a plain path.
func Path(url string) string {
	_, rest := splitURL(url)
	return rest
}

// Join returns the URL of names below url.
func Join(url string, names ...string) string {
	prefix, rest := splitURL(url)
	return prefix + path.Join(append([]string{rest}, names...)...)
}

// Base returns the last name in url.
func Base(url string) string { return path.Base(Path(url)) }

// Dir returns the URL of the folder that holds url. The top folder of a scheme is its own parent.
func Dir(url string) string {
	prefix, rest := splitURL(url)
	dir := path.Dir(path.Clean(rest))
	if prefix != "" && dir == "." {
		return prefix
	}
	return prefix + dir
}

// IsPlace reports whether url can name a file or a folder. What [Dir] gives for a bucket or a namenode cannot.
func IsPlace(url string) bool { return Path(url) != "" || Scheme(url) == "groom" }

// Abs turns what a user typed into the one spelling of its URL, so that equal URLs mean equal files:
// a path or file:// URL becomes a clean absolute path, and another URL loses only idle slashes and dots.
// It refuses a URL that holds credentials, without repeating it: URLs end up in logs and job statuses.
func Abs(typed string) (string, error) {
	if typed == "" {
		return "", errors.New("the path is empty")
	}
	prefix, rest := splitURL(typed)
	scheme := Scheme(typed)
	switch {
	case oneSlash.MatchString(typed):
		scheme, _, _ = strings.Cut(typed, ":")
		return "", fmt.Errorf("write %s:// with two slashes, or ./%[1]s: for a local folder of that name", scheme)
	case prefix == "":
		return absPath(typed)
	case hasUserInfo(scheme, rest) || presigned.MatchString(rest):
		return "", fmt.Errorf("%s:// URLs may not hold a user name or a secret; "+
			"give credentials in the environment of the masters and grooms", scheme)
	case scheme == "file":
		return localPath(typed)
	}
	clean := path.Clean(rest)
	if clean == ".." || strings.HasPrefix(clean, "../") {
		return "", fmt.Errorf("%s leads out of the top folder of %s://", typed, scheme)
	}
	if scheme == "groom" { // it names no host, so groom:///a is groom://a
		clean = strings.TrimPrefix(clean, "/")
	}
	if clean == "." {
		clean = ""
	}
	return scheme + "://" + clean, nil
}

// oneSlash matches a mistyped URL, which would otherwise pass for a relative path.
var oneSlash = regexp.MustCompile(`(?i)^(file|groom|s3|hdfs):/[^/]`)

// absPath finds the file that the system would. It also expands ~, which shells leave in --input=~/edges.txt.
func absPath(typed string) (_ string, err error) {
	start := ""
	if rest, found := strings.CutPrefix(typed, "~/"); found {
		typed = rest
		start, err = os.UserHomeDir()
	} else if !filepath.IsAbs(typed) {
		start, err = os.Getwd()
	}
	if err != nil {
		return "", err
	}
	whole := start + "/" + typed + "/"
	// After a symbolic link, such as one in the working folder's name, .. leads to the parent of its target.
	if i := strings.LastIndex(whole, "/../"); i >= 0 {
		if folder, err := filepath.EvalSymlinks(whole[:i+len("/..")]); err == nil {
			whole = folder + whole[i+len("/.."):]
		}
	}
	return filepath.Clean(whole), nil
}

// Renames reports whether a folder at url can be moved, which is then one step. Object stores and the
// grooms' separate disks cannot do that, and renaming a symbolic link would leave its folder behind.
func Renames(url string) bool {
	if Scheme(url) != "file" {
		return Scheme(url) == "hdfs"
	}
	info, err := os.Lstat(Path(url))
	return err != nil || info.Mode()&os.ModeSymlink == 0
}

// presigned matches the query of a link that grants access by itself.
var presigned = regexp.MustCompile(`(?i)\?.*(signature|sig|token|credential)=`)

// hasUserInfo reports whether rest begins with user@ or user:secret@. A secret may hold slashes.
func hasUserInfo(scheme, rest string) bool {
	user, _, found := strings.Cut(rest, "@")
	if !found || scheme == "groom" {
		return false
	}
	host, _, hasPath := strings.Cut(user, "/")
	_, port, hasColon := strings.Cut(host, ":")
	isPort := port != "" && strings.Trim(port, "0123456789") == "" && scheme != "s3"
	return !hasPath || hasColon && !isPort && !strings.HasPrefix(host, "[")
}

// splitURL cuts url after its "scheme://". The prefix of a plain path is empty.
func splitURL(url string) (prefix, rest string) {
	scheme, rest, found := strings.Cut(url, "://")
	if !found || scheme == "" || strings.Trim(strings.ToLower(scheme), "abcdefghijklmnopqrstuvwxyz0123456789+-") != "" {
		return "", url
	}
	return url[:len(scheme)+len("://")], rest
}
