package splitter

import (
	"context"
	"errors"
	"fmt"
	iofs "io/fs"
	"regexp"
	"slices"
	"strings"

	"github.com/lockstep-bsp/lockstep/bsp/private/symlink"
	"github.com/lockstep-bsp/lockstep/bsp/storage"
)

// tableFormat is a kind of folder whose files hold more than its rows: only its log says which are current.
type tableFormat struct {
	name string
	// log is the subfolder that marks such a table. If entry is set, it must also hold a name that matches.
	log   string
	entry *regexp.Regexp
}

var tableFormats = []tableFormat{
	{"Delta", "_delta_log", nil},
	{"Hudi", ".hoodie", nil},
	{"Iceberg", "metadata", regexp.MustCompile(`^(v\d+|\d+-.+)(\.gz)?\.metadata\.json(\.gz)?$`)},
}

// tableFinder is a file system that remembers its listings, so that a search for tables among the folders
// of an input costs calls only for those above it.
type tableFinder struct {
	storage.FS
	listings map[string][]storage.File
	searched map[string]bool
}

func (t tableFinder) List(ctx context.Context, url string) ([]storage.File, error) {
	children, err := t.FS.List(ctx, url)
	if err == nil {
		t.listings[url] = slices.DeleteFunc(slices.Clone(children), func(child storage.File) bool { return !child.Folder })
	}
	return children, err
}

// refuse returns an error if one of files lies anywhere inside a table.
func (t tableFinder) refuse(ctx context.Context, files []storage.File) error {
	folders := map[string]bool{}
	for _, file := range files {
		followed, err := symlink.Follow(file.URL)
		if err != nil {
			return err
		}
		if folder := storage.Dir(followed); !folders[folder] {
			folders[folder] = true
			if err := t.climb(ctx, symlink.Resolve(folder)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (t tableFinder) climb(ctx context.Context, folder string) error {
	for ; !t.searched[folder] && storage.IsPlace(folder); folder = storage.Dir(folder) {
		t.searched[folder] = true
		for _, format := range tableFormats {
			// Rights to an input need not reach the folders above it.
			switch found, err := t.is(ctx, folder, format); {
			case found:
				return fmt.Errorf("%s is a table in the %s format, whose files also hold deleted and replaced rows; "+
					"export its current rows to plain Parquet and read that, as with Spark's spark.read.format(%q).load(TABLE).write.parquet(FOLDER)",
					folder, format.name, strings.ToLower(format.name))
			case err != nil && !errors.Is(err, iofs.ErrNotExist) && !errors.Is(err, iofs.ErrPermission):
				return err
			}
		}
	}
	return nil
}

func (t tableFinder) is(ctx context.Context, folder string, format tableFormat) (bool, error) {
	log := storage.Join(folder, format.log)
	if subfolders, listed := t.listings[folder]; listed && !slices.ContainsFunc(subfolders, func(f storage.File) bool { return f.URL == log }) {
		return false, nil
	}
	if file, err := t.Stat(ctx, log); err != nil || !file.Folder || format.entry == nil {
		return err == nil && file.Folder, err
	}
	entries, err := t.FS.List(ctx, log)
	return slices.ContainsFunc(entries, func(f storage.File) bool { return format.entry.MatchString(storage.Base(f.URL)) }), err
}
