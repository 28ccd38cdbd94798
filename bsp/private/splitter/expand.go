// Package splitter lists the files of a job's inputs, and cuts them into one split for each task.
//
// It is not for users, and may change in any release.
package splitter

import (
	"context"
	"errors"
	"fmt"
	iofs "io/fs"
	"path"
	"strings"

	"github.com/lockstep-bsp/lockstep/bsp/internal/record"
	"github.com/lockstep-bsp/lockstep/bsp/private/savedfile"
	"github.com/lockstep-bsp/lockstep/bsp/storage"
)

// InputFile is one file that a job reads.
type InputFile struct {
	storage.File
	Role string
	// Depth is that of a [storage.Range].
	Depth int
}

// maxDepth bounds how deep folders may nest in an input, which also ends a cycle of symbolic links.
const maxDepth = 16

// neverEmpty reports whether a file so named has some bytes even when it holds nothing.
func neverEmpty(name string) bool {
	return record.Unpacked(name) != name || strings.EqualFold(path.Ext(name), ".parquet") || savedfile.Named(name)
}

// Expand lists the files that inputs name, in the order of inputs and then of URLs. A folder stands for
// the files in it and in its subfolders. Folders and wildcards skip names that start with _ or a dot.
// A file named twice in one role is listed once. An input that names no file is an error, and so is a folder
// or a pattern that reaches into a Delta, Iceberg or Hudi table.
func Expand(ctx context.Context, fs storage.FS, inputs []storage.Input) ([]InputFile, error) {
	var files []InputFile
	seen := map[storage.Input]bool{}
	finder := tableFinder{fs, map[string][]storage.File{}, map[string]bool{}}
	for _, input := range inputs {
		found, err := expand(ctx, finder, input.URL)
		if err != nil {
			return nil, err
		}
		for _, file := range found {
			// No reader would notice, since an empty file is in no split.
			if file.Size == 0 && neverEmpty(file.URL) {
				return nil, fmt.Errorf("input %s has no bytes, so it was cut short; fetch it again, or remove it", file.URL)
			}
			if key := (storage.Input{URL: file.URL, Role: input.Role}); !seen[key] {
				seen[key] = true
				files = append(files, InputFile{file, input.Role, depth(input.URL, file.URL)})
			}
		}
	}
	return files, nil
}

// depth counts the folders above a file that an input names, matches with a wildcard, or holds.
func depth(input, file string) int {
	top, file := path.Clean(storage.Path(input)), path.Clean(storage.Path(file))
	for hasWildcard(path.Dir(top)) && !strings.HasPrefix(file, path.Dir(top)+"/") {
		top = path.Dir(top)
	}
	return strings.Count(file, "/") - strings.Count(top, "/")
}

func expand(ctx context.Context, fs tableFinder, url string) ([]storage.File, error) {
	matches, err := glob(ctx, fs, url)
	switch {
	case err != nil:
		return nil, fmt.Errorf("input: %w", err)
	case len(matches) == 0 && hasWildcard(storage.Path(url)):
		return nil, missingError(fmt.Sprintf("input %s matches no file", url))
	case len(matches) == 0:
		return nil, missingError(fmt.Sprintf("input %s: no such file or folder", url))
	}
	files, err := walk(ctx, fs, matches, 0)
	if err == nil && len(files) > 0 && files[0].URL != url { // Whoever names one file wants just what it holds.
		err = fs.refuse(ctx, files)
	}
	if err != nil {
		return nil, fmt.Errorf("input: %w", err)
	}
	if len(files) == 0 {
		return nil, fmt.Errorf("input %s holds no files (names that start with _ or . are skipped)", url)
	}
	return withoutNotes(files)
}

// missingError is a missing input, in words of its own.
type missingError string

func (e missingError) Error() string { return string(e) }
func (missingError) Unwrap() error   { return iofs.ErrNotExist }

// glob returns the files and folders that match url. A name that exists as written is no pattern.
func glob(ctx context.Context, fs storage.FS, url string) ([]storage.File, error) {
	file, err := fs.Stat(ctx, url)
	if err == nil {
		return []storage.File{file}, nil
	}
	if !errors.Is(err, iofs.ErrNotExist) {
		return nil, err
	}
	if !hasWildcard(storage.Path(url)) {
		return nil, nil
	}
	parents, err := glob(ctx, fs, storage.Dir(url))
	if err != nil {
		return nil, err
	}
	pattern := storage.Base(url)
	var matches []storage.File
	for _, parent := range parents {
		if !parent.Folder {
			continue
		}
		children, err := fs.List(ctx, parent.URL)
		if err != nil {
			return nil, err
		}
		for _, child := range children {
			matched, err := match(pattern, storage.Base(child.URL))
			if err != nil {
				return nil, fmt.Errorf("%s: %w", url, err)
			}
			if matched {
				matches = append(matches, child)
			}
		}
	}
	return matches, nil
}

// match is [path.Match], but only a hidden pattern matches a hidden name.
func match(pattern, name string) (bool, error) {
	matched, err := path.Match(pattern, name)
	return matched && (!hidden(name) || hidden(pattern)), err
}

// walk replaces each folder among entries with the files below it.
func walk(ctx context.Context, fs storage.FS, entries []storage.File, depth int) ([]storage.File, error) {
	var files []storage.File
	for _, entry := range entries {
		if !entry.Folder && entry.Version == "" {
			var err error
			if entry, err = fs.Stat(ctx, entry.URL); err != nil {
				return nil, err
			}
		}
		if !entry.Folder {
			files = append(files, entry)
			continue
		}
		if depth == maxDepth {
			return nil, fmt.Errorf("%s: folders nest more than %d deep", entry.URL, maxDepth)
		}
		children, err := fs.List(ctx, entry.URL)
		if err != nil {
			return nil, err
		}
		visible := children[:0]
		for _, child := range children {
			if !hidden(storage.Base(child.URL)) {
				visible = append(visible, child)
			}
		}
		below, err := walk(ctx, fs, visible, depth+1)
		if err != nil {
			return nil, err
		}
		files = append(files, below...)
	}
	return files, nil
}

// hidden follows Spark, for which _key=value is data.
func hidden(name string) bool {
	return strings.HasPrefix(name, "_") && !strings.Contains(name, "=") || strings.HasPrefix(name, ".")
}

func hasWildcard(s string) bool { return strings.ContainsAny(s, "*?[") }
